package dedup

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

func liveHeapBytes() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestSetStaysExactAndWithinItsBudgetFarPastIt(t *testing.T) {
	const budget, identities = 512 << 10, 300_000
	before := liveHeapBytes()
	options := Options{FS: vfs.OS{}, Dir: t.TempDir(), MemoryBytes: budget}
	f := &fixture{t: t}
	f.clock.Store(time.Now().UnixNano())
	var err error
	f.Set, err = Open(options)
	require.NoError(t, err)
	for n := 0; n < identities; n += 5000 {
		require.Zero(t, f.known(n, n+5000), "a new key was taken for a stored one")
		f.record(n, n+5000)
		f.tidy()
	}
	require.NoError(t, f.Save())
	require.Less(t, len(f.runs), 12)
	f.Close()

	f.Set, err = Open(options)
	require.NoError(t, err)
	defer f.Close()
	for n := 0; n < identities; n += 1000 {
		require.Equal(t, 200, f.known(n, n+200))
	}
	require.EqualValues(t, identities, f.Usage().Identities)
	require.Less(t, liveHeapBytes()-before, int64(budget), "the keys alone take %d bytes", identities*IdentityBytes)
}

func TestFilterThatLetsEverythingThroughDropsNothing(t *testing.T) {
	f := newFixture(t, 1)
	f.record(0, 2000)
	require.NoError(t, f.Save())
	require.Equal(t, filter{1<<64 - 1}, f.runs[0].filter)
	require.Equal(t, 2000, f.known(0, 2000))
	require.Zero(t, f.known(2000, 4000))
}

func TestFilterSavesNearlyAllReads(t *testing.T) {
	f, reads := newFixture(t, 0), 0
	f.record(0, 10_240)
	require.NoError(t, f.Save())
	f.fs.SetHook(func(faultfs.Op, string) error { reads++; return nil })
	require.Zero(t, f.known(20_000, 30_000))
	require.Less(t, reads, 200)
}

func TestUsageForetellsTheDisk(t *testing.T) {
	for _, count := range []int{1, pageIdentities - 1, pageIdentities, pageIdentities + 1} {
		f := newFixture(t, 0)
		f.record(0, count)
		foretold := f.Usage()
		require.NoError(t, f.Save())
		require.Equal(t, Usage{int64(count), f.fs.Used()}, foretold)
		require.Equal(t, foretold, f.Usage())
		require.Equal(t, count, f.known(-5, count+5))
	}
}

func TestFramesThatARunCoversAreNotLoadedAgain(t *testing.T) {
	f := newFixture(t, 0)
	f.record(0, 10)
	require.NoError(t, f.Save())
	f.record(10, 15)
	f.restart()
	f.position = 0
	f.record(0, 10)
	f.record(10, 15)
	require.Len(t, f.recent.expires, 5)
	require.Equal(t, 15, f.known(0, 20))
}

func (f *fixture) saveRuns(runs, size int, apart time.Duration) {
	for run := range runs {
		f.record(run*size, (run+1)*size)
		require.NoError(f.t, f.Save())
		f.pass(apart)
	}
}

func TestTidyMergesRunsAndDeletesWhatHasExpired(t *testing.T) {
	f := newFixture(t, 0)
	f.record(1000, 1010)
	f.pass(30 * time.Minute)
	f.record(0, 1)
	require.NoError(t, f.Save())
	f.saveRuns(3, 100, 10*time.Minute)
	f.tidy()
	require.Len(t, f.files(), 1)
	require.Equal(t, Usage{300, f.fs.Used()}, f.Usage(), "the expired keys are gone, and key 0 is there once")

	f.pass(35 * time.Minute)
	require.Equal(t, 200, f.known(0, 2000))
	f.pass(15 * time.Minute)
	f.tidy()
	require.Empty(t, f.files())
	require.Zero(t, f.Usage())
}

func TestMergeKeepsAKeysLatestExpiry(t *testing.T) {
	f := newFixture(t, 0)
	for range mergeWidth {
		f.saveRuns(1, 10, 10*time.Minute)
	}
	f.tidy()
	f.pass(49 * time.Minute)
	require.Equal(t, 10, f.known(0, 10))
}

func TestMergeThatCannotFinishLeavesItsInputs(t *testing.T) {
	f := newFixture(t, 0)
	f.saveRuns(mergeWidth, 200, 0)
	files, usage, plenty := f.files(), f.Usage(), func() int64 { return 1 << 40 }
	require.NoError(t, f.Tidy(t.Context(), func() int64 { return 100 }))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, f.Tidy(ended, plenty), context.Canceled)
	f.fs.SetLimit(f.fs.Used() + 100)
	require.ErrorIs(t, f.Tidy(t.Context(), plenty), syscall.ENOSPC)
	require.Equal(t, files, f.files())
	require.Equal(t, usage, f.Usage())
	require.Equal(t, 800, f.known(0, 1000))
}

func TestSpillThatFailsRefusesRequestsAndForgetsNothing(t *testing.T) {
	f := newFixture(t, 10*8*tableEntryBytes)
	f.fs.SetLimit(0)
	f.record(0, 10)
	require.ErrorIs(t, admit(f.under(Request), f, "", lines(fineTime)), syscall.ENOSPC)
	require.Equal(t, 10, f.known(0, 20), "the second table has room")
	f.record(10, 20)
	for range 3 {
		require.ErrorIs(t, admit(f.under(Request), f, "", lines(fineTime)), syscall.ENOSPC)
	}
	f.fs.SetLimit(-1)
	send(f, Request, lines(fineTime))
	f.restart()
	require.Equal(t, 20, f.known(0, 30))
}

func TestUnreadableRunFailsTheRequestRatherThanGuess(t *testing.T) {
	f := newFixture(t, 0)
	send(f, Request, lines(fineTime))
	require.NoError(t, f.Save())
	f.fs.SetHook(func(faultfs.Op, string) error { return syscall.EIO })
	require.ErrorIs(t, admit(f.under(Request), f, "", lines(fineTime)), syscall.EIO)
	f.fs.SetHook(nil)
	send(f, Request, lines(fineTime))
	require.Len(t, f.stored, 1)
}

func (f *fixture) putRun(content []byte) {
	_, err := vfs.Publish(f.fs, filepath.Join(testDir, runName(1)), func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
	require.NoError(f.t, err)
	f.restart()
}

// runOf is a run of the keys from 0 up to count.
func runOf(t testing.TB, count int) []byte {
	keys := make([]Key, count)
	for n := range keys {
		keys[n] = keyOf(n)
	}
	slices.SortFunc(keys, Key.compare)
	var run bytes.Buffer
	require.NoError(t, encodeRun(&run, 1, func(yield func(Identity, error) bool) {
		for _, key := range keys {
			if !yield(Identity{key, 2 * wholeSecond}, nil) {
				return
			}
		}
	}))
	return run.Bytes()
}

func TestDamagedRunForgetsOnlyWhatIsDamaged(t *testing.T) {
	const count = 3*pageIdentities + 10
	flip := func(offsets ...int) func([]byte) []byte {
		return func(run []byte) []byte {
			for _, offset := range offsets {
				run[fileheader.Size+offset] ^= 1
			}
			return run
		}
	}
	for name, c := range map[string]struct {
		damage func([]byte) []byte
		lost   int
	}{
		"nothing":          {flip(), 0},
		"first page":       {flip(5), pageIdentities},
		"two middle pages": {flip(pageBytes, 3*pageBytes-1), 2 * pageIdentities},
		"last page cut":    {func(run []byte) []byte { return run[:len(run)-IdentityBytes] }, 10},
		"header":           {flip(-20), count},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 0)
			f.putRun(c.damage(runOf(t, count)))
			require.Equal(t, count-c.lost, f.known(0, 2*count))
			for n := range mergeWidth {
				f.record(-n-1, -n)
				require.NoError(t, f.Save())
			}
			f.tidy()
			require.Equal(t, count-c.lost, f.known(0, 2*count), "after a merge")
		})
	}
}

// FuzzRun loads any bytes as a run. With resum, the first page's checksum is made right.
func FuzzRun(f *testing.F) {
	f.Add(runOf(f, 3), true)
	f.Add(runOf(f, pageIdentities+1), false)
	f.Fuzz(func(t *testing.T, run []byte, resum bool) {
		if end := min(len(run), fileheader.Size+pageBytes) - sumBytes; resum && end > fileheader.Size {
			run = slices.Clone(run)
			binary.LittleEndian.PutUint32(run[end:], fileheader.Checksum(0, run[fileheader.Size:end]))
		}
		f := newFixture(t, 0)
		f.putRun(run)
		for n := range 200 {
			if f.known(n, n+1) == 1 {
				require.True(t, bytes.Contains(run, keyOf(n).appendTo(nil)), "key %d came from nowhere", n)
			}
		}
	})
}
