package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/store/storetest"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

var simulatedTables = []schema.Table{schema.Logs, schema.Traces}

// simulation is a machine and a sender that remembers what it was told.
type simulation struct {
	*storetest.Rig
	t        *testing.T
	requests []*request
	records  int
}

type request struct {
	table        schema.Table
	first, count int
	acknowledged bool
}

func newSimulation(t *testing.T) *simulation {
	s := &simulation{Rig: storetest.New(t), t: t}
	s.WALOptions.SegmentBytes = 2 << 10
	return s
}

func (s *simulation) newRequest(table schema.Table, count int) *request {
	r := &request{table: table, first: s.records, count: count}
	s.requests, s.records = append(s.requests, r), s.records+count
	return r
}

func (s *simulation) send(r *request) {
	if s.Store != nil && s.Send(r.table, r.first, r.count) == nil {
		r.acknowledged = true
	}
}

// check demands each acknowledged request once, and each other one whole or not at all.
func (s *simulation) check() {
	s.t.Helper()
	for _, table := range simulatedTables {
		stored := s.Stored(table)
		var want []int
		for _, r := range s.requests {
			if _, found := slices.BinarySearch(stored, r.first); r.table == table && (r.acknowledged || found) {
				want = append(want, storetest.Numbers(r.first, r.count)...)
			}
		}
		require.Equal(s.t, want, stored, table)
	}
}

// settle ends the faults, sends every request again as if all replies had been lost, and demands a
// store in perfect order.
func (s *simulation) settle() {
	s.t.Helper()
	s.Mend()
	if s.Store == nil {
		s.Start()
	}
	s.check()
	for _, r := range s.requests {
		require.NoError(s.t, s.Send(r.table, r.first, r.count))
		r.acknowledged = true
	}
	require.NoError(s.t, s.Store.Flush(s.t.Context()))
	s.check()
	require.Zero(s.t, s.Store.Stats().BufferBytes)
	for _, table := range simulatedTables {
		for _, file := range s.Files(table) {
			require.NoError(s.t, store.Indexer{Bucket: s.Bucket}.Check(s.t.Context(), file))
		}
	}
	s.checkJournal()
}

// checkJournal demands that the bucket alone names exactly the catalog's files.
func (s *simulation) checkJournal() {
	s.t.Helper()
	var listed, journalled []string
	for _, table := range simulatedTables {
		for _, file := range s.Files(table) {
			listed = append(listed, file.Path)
		}
	}
	for _, wal := range s.Catalog.Latest().WALs {
		for number := range wal.Commits {
			entry, err := s.Bucket.JournalEntry(s.t.Context(), wal.Stream, number+1)
			require.NoError(s.t, err)
			require.NotNil(s.t, entry)
			for _, file := range entry.Files {
				journalled = append(journalled, file.Path)
			}
		}
	}
	require.ElementsMatch(s.t, listed, journalled)
}

// life goes through everything that a store does, whatever fails.
func (s *simulation) life() {
	if s.TryStart() != nil {
		return
	}
	s.send(s.newRequest(schema.Logs, 40))
	s.send(s.newRequest(schema.Traces, 3))
	_ = s.Store.Flush(s.t.Context())
	s.send(s.newRequest(schema.Logs, 2))
}

func changesSomething(op faultfs.Op, path string) bool {
	reads := []faultfs.Op{faultfs.Open, faultfs.Read, faultfs.Stat, faultfs.List, faultfs.Lock, faultfs.Mkdir}
	return !slices.Contains(reads, op) || strings.HasPrefix(path, storetest.CatalogDir)
}

// atEveryStep runs a life once for each of its writes, syncs and catalog calls, with a fault there.
func atEveryStep(t *testing.T, run func(t *testing.T, random *rand.Rand, s *simulation, isTheStep func(faultfs.Op, string) bool)) {
	var steps atomic.Int64
	s := newSimulation(t)
	s.Disk.SetHook(func(op faultfs.Op, path string) error {
		if changesSomething(op, path) {
			steps.Add(1)
		}
		return nil
	})
	s.life()
	require.Greater(t, steps.Load(), int64(50))
	for step := range steps.Load() {
		t.Run(fmt.Sprint("step ", step), func(t *testing.T) {
			t.Parallel()
			var seen atomic.Int64
			run(t, rand.New(rand.NewPCG(uint64(step), 1)), newSimulation(t), func(op faultfs.Op, path string) bool {
				return changesSomething(op, path) && seen.Add(1) == step+1
			})
		})
	}
}

func TestPowerLossAtEveryStep(t *testing.T) {
	atEveryStep(t, func(t *testing.T, random *rand.Rand, s *simulation, isTheStep func(faultfs.Op, string) bool) {
		disk, left := s.Disk, make(chan *faultfs.FS, 1)
		disk.SetHook(func(op faultfs.Op, path string) error {
			if isTheStep(op, path) {
				left <- disk.Crash(random)
			}
			return nil
		})
		s.life()
		require.Len(t, left, 1)
		s.Reboot(<-left)
		s.settle()
	})
}

// The power is cut afterwards, since that is when a sync that was wrongly trusted shows.
func TestFailureAtEveryStep(t *testing.T) {
	atEveryStep(t, func(_ *testing.T, random *rand.Rand, s *simulation, isTheStep func(faultfs.Op, string) bool) {
		s.Disk.SetHook(func(op faultfs.Op, path string) error {
			if isTheStep(op, path) {
				return storetest.ErrInjected
			}
			return nil
		})
		s.life()
		s.settle()
		s.Crash(random)
		s.Start()
		s.check()
	})
}

// failSome fails one in so many of the operations that match.
func failSome(seed uint64, odds int, matches func(faultfs.Op, string) bool) faultfs.Hook {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 2))
	return func(op faultfs.Op, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if matches(op, path) && random.IntN(odds) == 0 {
			return storetest.ErrInjected
		}
		return nil
	}
}

func (s *simulation) startTrouble(random *rand.Rand) {
	switch random.IntN(6) {
	case 0:
		s.Break(storetest.BucketDir)
	case 1:
		s.Disk.SetHook(failSome(random.Uint64(), 2, func(_ faultfs.Op, path string) bool { return strings.HasPrefix(path, storetest.CatalogDir) }))
	case 2:
		s.Disk.SetHook(failSome(random.Uint64(), 4, func(op faultfs.Op, _ string) bool { return op == faultfs.Sync }))
	case 3:
		s.Disk.SetHook(failSome(random.Uint64(), 20, changesSomething))
	case 4:
		s.Disk.SetLimit(s.Disk.Used() + random.Int64N(8<<10))
	}
}

// Senders, the background flush and the faults run at once, so a seed fixes the plan but not the
// interleaving.
func TestRandomTrouble(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 3))
			s := newSimulation(t)
			s.Options.Limits = store.Limits{FlushRows: 40, FlushBytes: 1 << 20, FlushAge: time.Hour, BufferBytes: 1 << 20}
			s.Start()
			for range 15 {
				s.startTrouble(random)
				for range 1 + random.IntN(4) {
					s.newRequest(simulatedTables[random.IntN(2)], 1+random.IntN(30))
				}
				var senders sync.WaitGroup
				for _, r := range s.requests {
					if !r.acknowledged {
						senders.Go(func() { s.send(r) })
					}
				}
				if random.IntN(3) == 0 {
					_ = s.Store.Flush(t.Context())
				}
				senders.Wait()
				switch random.IntN(6) {
				case 0:
					s.Crash(random)
				case 1:
					s.Kill()
				case 2:
					_ = s.Stop()
				}
				s.Mend()
				if s.Store == nil {
					s.Start()
				}
				s.check()
			}
			s.settle()
		})
	}
}
