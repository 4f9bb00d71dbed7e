package wal

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/vfs/faultfs"
)

func changesDisk(op faultfs.Op) bool {
	switch op {
	case faultfs.Create, faultfs.Write, faultfs.Truncate, faultfs.Sync, faultfs.Remove, faultfs.Rename, faultfs.SyncDir:
		return true
	default:
		return false
	}
}

// simulation plays a store and its senders over a log. The senders retry until they are
// acknowledged, and now and then after that, as if the reply had been lost.
type simulation struct {
	t      *testing.T
	name   string
	random *rand.Rand
	// plan is asked before each change to the disk, which it knows by its number.
	plan  func(s *simulation, step int) error
	steps int
	// faults counts what the plan has done. An error that no fault explains is a bug.
	faults int
	// refusals counts the errors since the disk became full.
	refusals int
	full     bool

	fs *faultfs.FS
	// rebooted is the disk for the next process, once this one has died.
	rebooted *faultfs.FS
	log      *Log
	// buffer dies with the process. The bucket holds the rows below position for good.
	buffer, bucket []*Frame
	position, next uint64
	acknowledged   map[int64]bool
	// given is the sequence at which each request was first visible.
	given map[int64]uint64
}

func (s *simulation) hook(op faultfs.Op, _ string) error {
	if !changesDisk(op) {
		return nil
	}
	s.steps++
	return s.plan(s, s.steps)
}

func (s *simulation) cutPower() { s.faults, s.rebooted = s.faults+1, s.fs.Crash(s.random) }
func (s *simulation) kill()     { s.faults, s.rebooted = s.faults+1, s.fs.Kill() }

func (s *simulation) fail() error {
	s.faults++
	return syscall.EIO
}

func (s *simulation) fillDisk() {
	s.full = true
	s.fs.SetLimit(s.fs.Used() + s.random.Int64N(frameBytes))
}

// try runs an action, and reports whether it worked.
func (s *simulation) try(action func() error) bool {
	faults := s.faults
	err := action()
	if s.faults == faults && !s.full && s.rebooted == nil {
		require.NoError(s.t, err, s.name)
	}
	if s.full && err != nil {
		s.refusals++
	}
	return err == nil
}

// freeDisk ends a full disk once it has refused a few times. Upkeep then runs, as it does each second.
func (s *simulation) freeDisk() {
	if s.full && s.refusals > 2 {
		s.full = false
		s.fs.SetLimit(-1)
		if s.log != nil {
			require.NoError(s.t, s.log.Tidy(context.Background()), s.name)
		}
	}
}

func (s *simulation) boot() {
	for s.freeDisk(); s.log == nil || s.rebooted != nil; s.freeDisk() {
		if s.rebooted != nil {
			s.fs, s.rebooted = s.rebooted, nil
		}
		s.fs.SetHook(s.hook)
		s.try(func() (err error) {
			// Small limits make a few dozen requests rotate segments, and spill and merge identities.
			s.log, err = Open(Options{FS: s.fs, Dir: testDir, SegmentBytes: 3 * frameBytes, DedupMemoryBytes: 2 << 10})
			require.NotErrorAs(s.t, err, new(*CorruptionError), s.name)
			return err
		})
		if s.log != nil && s.rebooted == nil {
			s.buffer = replayAll(s.t, s.log, s.position)
			for _, f := range s.buffer {
				require.Equal(s.t, frameOf(f.ReceivedAt).Parts, f.Parts, s.name)
			}
		}
	}
	s.check()
}

// check demands each acknowledged request exactly once, and any other at most once.
func (s *simulation) check() {
	if s.log.Next() < s.next {
		s.t.Fatalf("%s: the sequence went back from %d to %d", s.name, s.next, s.log.Next())
	}
	s.next = s.log.Next()
	stored := map[int64]bool{}
	var end uint64
	for _, frames := range [][]*Frame{s.bucket, s.buffer} {
		for _, f := range frames {
			sequence, seen := s.given[f.ReceivedAt]
			if stored[f.ReceivedAt] || f.Sequence < end || seen && sequence != f.Sequence {
				s.t.Fatalf("%s: request %d is stored twice, or has moved, at sequence %d", s.name, f.ReceivedAt, f.Sequence)
			}
			stored[f.ReceivedAt], s.given[f.ReceivedAt], end = true, f.Sequence, f.End()
		}
	}
	for n := range s.acknowledged {
		if !stored[n] {
			s.t.Fatalf("%s: acknowledged request %d is lost", s.name, n)
		}
	}
}

func (s *simulation) send(n int64) bool {
	sent := s.try(func() error { return deliver(s.log, n, func(f *Frame) { s.buffer = append(s.buffer, f) }) })
	if sent {
		s.acknowledged[n] = true
	}
	return sent
}

func (s *simulation) flush(frames int) {
	s.position = s.log.Next()
	if frames < len(s.buffer) {
		s.position = s.buffer[frames].Sequence
	}
	s.bucket, s.buffer = append(s.bucket, s.buffer[:frames]...), s.buffer[frames:]
	s.try(func() error { return s.log.Release(s.position) })
}

// simulate runs the workload of a seed under a plan, and returns how many steps the disk saw.
func simulate(t *testing.T, name string, seed uint64, plan func(*simulation, int) error) int {
	s := &simulation{
		t: t, name: fmt.Sprintf("seed %d, %s", seed, name), random: rand.New(rand.NewPCG(seed, uint64(len(name)))),
		plan: plan, fs: faultfs.New(), acknowledged: map[int64]bool{}, given: map[int64]uint64{},
	}
	s.fs.SetBlockBytes([]int{1, 128, 512}[seed%3])
	script := rand.New(rand.NewPCG(seed, 0))
	var requests int64
	for range 50 {
		s.boot()
		switch choice := script.IntN(20); {
		case choice < 10:
			s.send(requests)
			requests++
		case choice < 14:
			s.send(script.Int64N(requests + 1))
		case choice < 17:
			s.flush(min(script.IntN(6), len(s.buffer)))
		case choice < 18:
			s.try(func() error { return s.log.Tidy(context.Background()) })
		case s.full:
			// A restart on a full disk may forget identities, as Release says.
		case choice < 19:
			s.try(s.log.Close)
			s.log = nil
		default:
			s.kill()
		}
	}
	for n := range requests {
		for s.boot(); !s.send(n); s.boot() {
			s.flush(len(s.buffer))
		}
	}
	s.boot()
	steps := s.steps
	if !s.full {
		s.plan = func(*simulation, int) error { return nil }
		s.cutPower()
		s.boot()
	}
	return steps
}

// collectSeldom is for thousands of short runs on a tiny heap, which otherwise spend their time in the collector.
func collectSeldom(t *testing.T) {
	percent := debug.SetGCPercent(1500)
	t.Cleanup(func() { debug.SetGCPercent(percent) })
}

func TestFaultAtEveryStep(t *testing.T) {
	collectSeldom(t)
	for name, fault := range map[string]func(s *simulation, since int) error{
		"power loss": func(s *simulation, since int) error {
			if since == 0 {
				s.cutPower()
			}
			return nil
		},
		"kill, then power loss during recovery": func(s *simulation, since int) error {
			if since == 0 {
				s.kill()
			} else if since < 8 && s.random.IntN(4) == 0 {
				s.cutPower()
			}
			return nil
		},
		"one error": func(s *simulation, since int) error {
			if since == 0 {
				return s.fail()
			}
			return nil
		},
		"errors, then kill, then power loss": func(s *simulation, since int) error {
			switch {
			case since < 3:
				return s.fail()
			case since == 3:
				s.kill()
			case since == 12:
				s.cutPower()
			}
			return nil
		},
		"full disk, later freed": func(s *simulation, since int) error {
			if since == 0 {
				s.fillDisk()
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				steps := simulate(t, "no fault", seed, func(*simulation, int) error { return nil })
				require.Greater(t, steps, 100)
				for first := 1; first <= steps; first++ {
					simulate(t, fmt.Sprintf("step %d", first), seed, func(s *simulation, step int) error {
						if step == first {
							s.random = rand.New(rand.NewPCG(seed, uint64(step)))
						}
						if step < first {
							return nil
						}
						return fault(s, step-first)
					})
				}
			}
		})
	}
}

func TestRandomFaults(t *testing.T) {
	collectSeldom(t)
	for seed := range uint64(400) {
		simulate(t, "random faults", seed, func(s *simulation, _ int) error {
			switch roll := s.random.IntN(100); {
			case roll < 8:
				return s.fail()
			case roll < 10:
				s.kill()
			case roll < 12:
				s.cutPower()
			}
			return nil
		})
	}
}

func TestPowerLossUnderConcurrentSendersAndRelease(t *testing.T) {
	const senders, requests = 6, 40
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		fs := faultfs.New()
		fs.SetBlockBytes(128)
		options := Options{FS: fs, SegmentBytes: 4 * frameBytes, DedupMemoryBytes: 2 << 10}
		l := open(t, options)
		cutPower := sync.OnceValue(func() *faultfs.FS { return fs.Crash(random) })
		var stepsLeft atomic.Int64
		stepsLeft.Store(random.Int64N(200))
		fs.SetHook(func(op faultfs.Op, _ string) error {
			if changesDisk(op) && stepsLeft.Add(-1) == 0 {
				cutPower()
			}
			return nil
		})

		var mu sync.Mutex
		var position uint64
		copies := map[int64]int{}
		var buffer []*Frame
		var acknowledged [requests]atomic.Bool
		publish := func(f *Frame) {
			mu.Lock()
			defer mu.Unlock()
			buffer = append(buffer, f)
		}
		flush := func() uint64 {
			mu.Lock()
			defer mu.Unlock()
			for _, f := range buffer {
				copies[f.ReceivedAt]++
				position = f.End()
			}
			buffer = nil
			return position
		}
		var running sync.WaitGroup
		for sender := range int64(senders) {
			// Pairs of senders race with the same requests.
			running.Go(func() {
				for n := sender / 2; n < requests && deliver(l, n, publish) == nil; n += senders / 2 {
					acknowledged[n].Store(true)
					if n%7 == 0 {
						_, _ = l.Release(flush()), l.Tidy(t.Context())
					}
				}
			})
		}
		running.Wait()

		options.FS = cutPower()
		l = open(t, options)
		buffer = replayAll(t, l, position)
		flush()
		for n := range int64(requests) {
			assert.False(t, acknowledged[n].Load() && copies[n] == 0, "seed %d: request %d is lost", seed, n)
			require.NoError(t, deliver(l, n, publish))
			flush()
			require.Equal(t, 1, copies[n], "seed %d: copies of request %d", seed, n)
		}
	}
}
