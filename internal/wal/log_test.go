package wal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

func TestFramesOfEveryShapeComeBackFromARealDisk(t *testing.T) {
	options := Options{Dir: filepath.Join(t.TempDir(), "new", "wal"), SegmentBytes: 2 << 20}
	l := open(t, options)
	var sent []*Frame
	for i, size := range []int{0, 1, 3900, 4096, 70_000, 1<<20 - 1, 3 << 20, 5, 1 << 20} {
		f := &Frame{ReceivedAt: int64(-i), Dataset: strings.Repeat("é", i), Parts: []Part{
			{Table: schema.Tables[i%len(schema.Tables)], Rows: uint32(i + 1), Payload: noise(int64(i), size)},
		}}
		for j := range i {
			f.Identities = append(f.Identities, dedup.Identity{Key: dedup.Key{Hi: uint64(i), Lo: uint64(j)}, Expires: 7})
		}
		require.NoError(t, l.Append(f, nil))
		sent = append(sent, f)
	}
	require.Equal(t, sent, replayAll(t, l, 0))
	id, next := l.ID(), l.Next()
	require.NoError(t, l.Close())

	l = open(t, options)
	require.Equal(t, sent, replayAll(t, l, 0))
	require.Equal(t, sent[4:], replayAll(t, l, sent[4].Sequence+1), "a frame that straddles the position is replayed")
	require.Equal(t, id, l.ID())
	require.Equal(t, next, l.Next(), "a clean stop skips no sequence")
}

func TestFramesThatCannotBeStored(t *testing.T) {
	l := open(t, Options{FS: faultfs.New(), MaxBytes: 1 << 20})
	require.NoError(t, l.Append(&Frame{}, func(*Frame) { t.Error("a frame without rows was published") }))
	require.ErrorIs(t, l.Append(&Frame{Parts: []Part{{Rows: 1, Payload: make([]byte, 1<<20)}}}, nil), ErrTooLarge)
	require.ErrorIs(t, l.Append(&Frame{Dataset: strings.Repeat("d", 1<<16), Parts: []Part{{Rows: 1}}}, nil), ErrTooLarge)
	require.ErrorContains(t, l.Append(&Frame{Parts: []Part{{Table: 200, Rows: 1}}}, nil), "no table 200")
	huge := &Frame{}
	for payload := make([]byte, 1<<20); len(huge.Parts) < MaxFrameBytes>>20; {
		huge.Parts = append(huge.Parts, Part{Rows: 1, Payload: payload})
	}
	require.ErrorContains(t, l.Append(huge, nil), "the limit is 1073741824")
	appendEach(t, l, 1)
	require.Equal(t, []int64{1}, requestsIn(t, l))
}

func TestClosedLogRefusesEverything(t *testing.T) {
	l := open(t, Options{FS: faultfs.New()})
	require.NoError(t, l.Close())
	require.NoError(t, l.Close())
	require.ErrorIs(t, l.Append(frameOf(1), nil), ErrClosed)
	require.ErrorIs(t, l.Release(1), ErrClosed)
	require.ErrorIs(t, l.Replay(0, nil), ErrClosed)
	require.ErrorIs(t, deliver(l, 1, nil), dedup.ErrClosed)
}

const childDirVariable = "WAL_TEST_CHILD_DIR"

// holdAsChild is the other process: it appends, says so, and keeps the log open until it is killed.
func holdAsChild(t *testing.T, dir string) {
	appendEach(t, open(t, Options{Dir: dir}), 1, 2, 3)
	fmt.Println("appended")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestSecondProcessIsRefusedUntilTheFirstIsKilled(t *testing.T) {
	if dir := os.Getenv(childDirVariable); dir != "" {
		holdAsChild(t, dir)
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childDirVariable+"="+dir)
	_, err := child.StdinPipe()
	require.NoError(t, err)
	stdout, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "appended\n", line)

	_, err = Open(Options{Dir: dir})
	require.ErrorIs(t, err, vfs.ErrLocked)
	require.ErrorContains(t, err, dir)
	_, err = Repair(vfs.OS{}, dir)
	require.ErrorIs(t, err, vfs.ErrLocked)

	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	core, warnings := observer.New(zap.WarnLevel)
	require.Equal(t, []int64{1, 2, 3}, requestsIn(t, open(t, Options{Dir: dir, Logger: zap.New(core)})))
	require.Empty(t, warnings.All(), "padding is not an unfinished write")
}

func TestWaitersShareOneSyncAndNoneIsAnsweredBeforeIt(t *testing.T) {
	fs := faultfs.New()
	l := open(t, Options{FS: fs})
	appendEach(t, l, 1)
	syncing, proceed := make(chan struct{}), make(chan struct{})
	fs.SetHook(func(op faultfs.Op, _ string) error {
		if op == faultfs.Sync {
			syncing <- struct{}{}
			<-proceed
		}
		return nil
	})
	first := make(chan error, 1)
	go func() { first <- l.Append(frameOf(2), nil) }()
	<-syncing
	var published []int64
	var waiters []<-chan error
	for n := int64(3); n <= 10; n++ {
		waiters = append(waiters, queueUp(l, frameOf(n), func(f *Frame) { published = append(published, f.ReceivedAt) }))
	}
	require.Empty(t, first)
	proceed <- struct{}{}
	require.NoError(t, <-first)

	<-syncing
	require.Empty(t, published)
	require.EqualValues(t, 6, l.Next())
	for _, waiter := range waiters {
		require.Empty(t, waiter)
	}
	proceed <- struct{}{}
	for _, waiter := range waiters {
		require.NoError(t, <-waiter)
	}
	require.Equal(t, []int64{3, 4, 5, 6, 7, 8, 9, 10}, published)
	require.Equal(t, Stats{Bytes: 64 + 10*frameBytes, AppendedBytes: 10 * frameBytes, Syncs: 3}, l.Stats())
}

func failOnce(fs *faultfs.FS, failing faultfs.Op, fault func() error) {
	fs.SetHook(func(op faultfs.Op, _ string) error {
		if op != failing {
			return nil
		}
		fs.SetHook(nil)
		return fault()
	})
}

func TestFailedSyncFailsItsGroupAndResumesInAFreshSegment(t *testing.T) {
	fs := faultfs.New()
	var health []error
	l := open(t, Options{FS: fs, OnHealth: func(err error) { health = append(health, err) }})
	appendEach(t, l, 1)
	failOnce(fs, faultfs.Sync, func() error { return syscall.EIO })
	for _, err := range appendGroup(l, 2, 3) {
		require.ErrorIs(t, err, syscall.EIO)
		require.ErrorContains(t, err, "000000000001.wal at offset 264")
	}
	require.EqualValues(t, 3, l.Next())
	require.EqualValues(t, 2, l.Stats().FailedAppends)

	fs.SetHook(func(op faultfs.Op, path string) error {
		assert.False(t, op == faultfs.Sync && path == l.segmentPath(1), "the failed file was synced again")
		return nil
	})
	appendEach(t, l, 3, 4)
	require.Len(t, health, 2)
	require.ErrorIs(t, health[0], syscall.EIO)
	require.NoError(t, health[1])
	require.Equal(t, []int64{1, 3, 4}, requestsIn(t, open(t, Options{FS: fs.Kill()})))
}

func TestFailedFrameStaysVoidEvenIfItCannotBeCutOff(t *testing.T) {
	fs := faultfs.New()
	l := open(t, Options{FS: fs})
	appendEach(t, l, 1)
	fs.SetHook(func(op faultfs.Op, _ string) error {
		if op == faultfs.Write {
			return nil
		}
		return syscall.EIO
	})
	require.Error(t, l.Append(frameOf(2), nil))
	fs.SetHook(nil)
	appendEach(t, l, 2)
	require.Equal(t, []int64{1, 2}, requestsIn(t, open(t, Options{FS: fs.Kill()})))
}

func TestDiskThatKeepsFailingDoesNotFillWithSegments(t *testing.T) {
	fs := faultfs.New()
	l := open(t, Options{FS: fs})
	fs.SetLimit(3*64 + 10)
	for range 50 {
		require.ErrorIs(t, l.Append(frameOf(1), nil), ErrFull)
	}
	require.Len(t, filesIn(t, fs, testDir), 2)
}

func TestDiskFullInTheMiddleOfARecordThenFreed(t *testing.T) {
	for _, block := range []int{1, 128} {
		for free := int64(0); free < 100; free += 7 {
			fs := faultfs.New()
			fs.SetBlockBytes(block)
			l := open(t, Options{FS: fs})
			require.NoError(t, deliver(l, 1, nil))
			fs.SetLimit(fs.Used() + free)
			for range 3 {
				err := deliver(l, 2, nil)
				require.ErrorIs(t, err, ErrFull)
				require.ErrorContains(t, err, "free some space")
			}
			require.Equal(t, []int64{1}, requestsIn(t, l), "reading works meanwhile")
			require.NoError(t, deliver(l, 1, nil), "so does recognising a retry")

			fs.SetLimit(-1)
			for _, n := range []int64{2, 2, 3} {
				require.NoError(t, deliver(l, n, nil))
			}
			rebooted := fs.Crash(rand.New(rand.NewPCG(uint64(free), 0)))
			require.Equal(t, []int64{1, 2, 3}, requestsIn(t, open(t, Options{FS: rebooted})))
		}
	}
}

func TestLogThatFillsItsDiskOpensAndFreesItself(t *testing.T) {
	fs := faultfs.New()
	options := Options{FS: fs, SegmentBytes: 500}
	l := open(t, options)
	for n := range int64(10) {
		require.NoError(t, deliver(l, n, nil))
	}
	fs.SetLimit(fs.Used())
	options.FS = fs.Kill()
	l = open(t, options)
	require.ErrorIs(t, deliver(l, 10, nil), ErrFull)
	require.NoError(t, l.Release(l.Next()))
	require.NoError(t, l.Close())

	l = open(t, options)
	for n := range int64(11) {
		require.NoError(t, deliver(l, n, nil))
	}
	require.Equal(t, []int64{10}, requestsIn(t, l), "the identities of the freed segments were kept")
}

func TestIdentitiesThatAFullDiskRefusedAreSavedOnceItIsFreed(t *testing.T) {
	fs := faultfs.New()
	l := open(t, Options{FS: fs})
	require.NoError(t, deliver(l, 1, nil))
	fs.SetLimit(0)
	require.NoError(t, l.Release(l.Next()))
	require.True(t, vfs.IsFull(l.Tidy(t.Context())))
	fs.SetLimit(-1)
	require.NoError(t, l.Tidy(t.Context()))

	l = open(t, Options{FS: fs.Kill()})
	require.NoError(t, deliver(l, 1, nil))
	require.Empty(t, requestsIn(t, l))
}

func TestSizeLimitRefusesUntilRelease(t *testing.T) {
	fs := faultfs.New()
	l := open(t, Options{FS: fs, MaxBytes: 1000})
	outcomes := appendGroup(l, 1, 2, 3, 4)
	require.NoError(t, errors.Join(outcomes[:3]...))
	require.ErrorIs(t, outcomes[3], ErrFull)
	require.ErrorContains(t, outcomes[3], "(max_size_mib); room returns as data reaches the bucket")
	require.NoError(t, l.Release(l.Next()))
	appendEach(t, l, 4)

	var err error
	for n := int64(5); err == nil; n++ {
		require.NoError(t, l.Release(l.Next()))
		err = deliver(l, n, nil)
		require.LessOrEqual(t, fs.Used(), int64(1000))
	}
	require.ErrorContains(t, err, "shorten the window")
}

func TestSequencesEndBeforeTheyOverflowARowID(t *testing.T) {
	f := folder{faultfs.New(), testDir}
	require.NoError(t, f.fs.MkdirAll(testDir))
	require.NoError(t, f.createState(newID(), state{first: 1, next: 1, sequenceLimit: lastSequence - 4}))
	l := open(t, Options{FS: f.fs})
	appendEach(t, l, 1)
	err := l.Append(frameOf(2), nil)
	require.ErrorIs(t, err, ErrFull)
	require.ErrorContains(t, err, "move the folder away")
	require.Equal(t, []int64{1}, requestsIn(t, l))
}

func TestReleaseDeletesOnlyWholeSegmentsBelowThePosition(t *testing.T) {
	fs := faultfs.New()
	l := open(t, Options{FS: fs, SegmentBytes: 2 * frameBytes})
	appendEach(t, l, 1, 2, 3, 4, 5)
	for _, step := range []struct {
		below, released uint64
		left            []int64
	}{{5, 0, []int64{1, 2, 3, 4, 5}}, {6, 6, []int64{3, 4, 5}}, {14, 12, []int64{5}}, {2, 12, []int64{5}}, {15, 15, nil}} {
		require.NoError(t, l.Release(step.below))
		require.Equal(t, step.left, requestsIn(t, l))
		require.Equal(t, step.released, l.Released())
		require.Equal(t, fs.Used()-64, l.Stats().Bytes)
	}
	l = open(t, Options{FS: fs.Kill()})
	require.EqualValues(t, 15, l.Next())
	require.EqualValues(t, 15, l.Released())
}

func TestReplayMayReleaseAndStopsAtTheVisitorsError(t *testing.T) {
	l := open(t, Options{FS: faultfs.New(), SegmentBytes: 1})
	appendEach(t, l, 1, 2, 3, 4)
	var seen []int64
	err := l.Replay(0, func(f *Frame) error {
		if seen = append(seen, f.ReceivedAt); f.ReceivedAt == 3 {
			return io.ErrNoProgress
		}
		return l.Release(6)
	})
	require.ErrorIs(t, err, io.ErrNoProgress)
	require.Equal(t, []int64{1, 3}, seen)
}

func TestPanicFailsOnlyItsOwnAppends(t *testing.T) {
	fs, panics := faultfs.New(), 0
	l := open(t, Options{FS: fs, OnPanic: func(string) { panics++ }})
	appendEach(t, l, 1)
	failOnce(fs, faultfs.Sync, func() error { panic("in the file system") })
	for _, err := range appendGroup(l, 2, 3) {
		require.ErrorIs(t, err, supervise.ErrPanic)
	}
	require.Equal(t, []int64{1}, requestsIn(t, l))

	require.ErrorIs(t, deliver(l, 4, func(*Frame) { panic("in the buffer") }), supervise.ErrPanic)
	taken := false
	require.NoError(t, deliver(l, 4, func(*Frame) { taken = true }))
	require.True(t, taken, "rows that nobody took over made their retry a duplicate")
	require.Equal(t, 2, panics)
}

func TestConcurrentAppendsArePublishedInSequence(t *testing.T) {
	l := open(t, Options{Dir: t.TempDir(), SegmentBytes: 8 << 10})
	var published []int64
	var senders sync.WaitGroup
	for sender := range int64(8) {
		senders.Go(func() {
			for i := range int64(25) {
				assert.NoError(t, l.Append(frameOf(sender*100+i), func(f *Frame) {
					assert.EqualValues(t, 3*len(published), f.Sequence)
					published = append(published, f.ReceivedAt)
				}))
			}
		})
	}
	senders.Wait()
	require.Len(t, published, 200)
	require.Equal(t, published, requestsIn(t, l))
}
