package wal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

// wreck is a log to be damaged. Its segments hold requests 1-3, 4-6 and 7-10, and 9 and 10 shared
// an fsync.
type wreck struct {
	t *testing.T
	folder
	disk *faultfs.FS
	// sequences are those that the requests were given.
	sequences map[int64]uint64
	id        string
	next      uint64
}

type ending string

const (
	killed ending = "killed"
	closed ending = "closed"
)

func newWreck(t *testing.T, end ending) *wreck {
	fs := faultfs.New()
	l := open(t, Options{FS: fs, SegmentBytes: 3 * frameBytes})
	appendEach(t, l, 1, 2, 3, 4, 5, 6, 7, 8)
	require.NoError(t, errors.Join(appendGroup(l, 9, 10)...))
	w := &wreck{t: t, sequences: map[int64]uint64{}, id: l.ID(), next: l.Next()}
	for _, f := range replayAll(t, l, 0) {
		w.sequences[f.ReceivedAt] = f.Sequence
	}
	if end == closed {
		require.NoError(t, l.Close())
	}
	w.mount(fs.Kill())
	return w
}

func (w *wreck) mount(fs *faultfs.FS) { w.disk, w.folder = fs, folder{fs, testDir} }

// at is the offset of a segment's frame, counting from 0.
func at(frame int) int { return fileheader.Size + frame*frameBytes }

func (w *wreck) edit(path string, change func([]byte) []byte) {
	writeFile(w.t, w.fs, path, change(readFile(w.t, w.fs, path)))
}

func (w *wreck) flip(segment uint64, offset int) {
	w.edit(w.segmentPath(segment), func(b []byte) []byte { b[offset] ^= 0x10; return b })
}

func (w *wreck) cut(segment uint64, size int) {
	w.edit(w.segmentPath(segment), func(b []byte) []byte { return b[:size] })
}

func (w *wreck) zero(segment uint64, from, to int) {
	w.edit(w.segmentPath(segment), func(b []byte) []byte { clear(b[from:to]); return b })
}

func (w *wreck) extend(segment uint64, tail []byte) {
	w.edit(w.segmentPath(segment), func(b []byte) []byte { return append(b, tail...) })
}

func (w *wreck) delete(path string) {
	require.NoError(w.t, errors.Join(w.fs.Remove(path), w.fs.SyncDir(testDir)))
}

func (w *wreck) statePath() string {
	files, err := w.list()
	require.NoError(w.t, err)
	return w.path(files.states[0])
}

func (w *wreck) corruption() *CorruptionError {
	before := filesIn(w.t, w.fs, testDir)
	_, err := Open(Options{FS: w.fs, Dir: testDir})
	var corrupt *CorruptionError
	require.ErrorAs(w.t, err, &corrupt)
	require.Equal(w.t, before, filesIn(w.t, w.fs, testDir), "a refused start changed the folder")
	return corrupt
}

// requireAllBut checks that the log opens as itself with the other requests, and goes on from there.
func (w *wreck) requireAllBut(lost ...int64) {
	want := slices.DeleteFunc([]int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, func(n int64) bool { return slices.Contains(lost, n) })
	l := open(w.t, Options{FS: w.fs})
	require.Equal(w.t, want, requestsIn(w.t, l))
	for _, f := range replayAll(w.t, l, 0) {
		require.Equal(w.t, w.sequences[f.ReceivedAt], f.Sequence)
	}
	require.Equal(w.t, w.id, l.ID())
	require.GreaterOrEqual(w.t, l.Next(), w.next, "a sequence would be given twice")
	appendEach(w.t, l, 11)
	require.Equal(w.t, append(want, 11), requestsIn(w.t, open(w.t, Options{FS: w.disk.Kill()})))
}

func TestTornTailIsTrimmed(t *testing.T) {
	for _, c := range []struct {
		name   string
		end    ending
		damage func(*wreck)
		lost   []int64
	}{
		{"no damage", killed, func(*wreck) {}, nil},
		{"cut in the last header", killed, func(w *wreck) { w.cut(3, at(3)+10) }, []int64{10}},
		{"cut in the last payload", killed, func(w *wreck) { w.cut(3, at(4)-1) }, []int64{10}},
		{"cut between frames", killed, func(w *wreck) { w.cut(3, at(2)) }, []int64{9, 10}},
		{"last sector never written", killed, func(w *wreck) { w.zero(3, at(4)-64, at(4)) }, []int64{10}},
		{"hole before an intact frame of the same sync", killed, func(w *wreck) { w.zero(3, at(2), at(2)+64) }, []int64{9, 10}},
		{"zeros after the end", killed, func(w *wreck) { w.extend(3, make([]byte, 9000)) }, nil},
		{"noise after the end", killed, func(w *wreck) { w.extend(3, noise(1, 9000)) }, nil},
		{"noise after a clean stop", closed, func(w *wreck) { w.extend(3, noise(1, 50)) }, nil},
		{"noise after an older segment", killed, func(w *wreck) { w.extend(1, noise(1, 50)) }, nil},
		{"stale frames after the end", killed, func(w *wreck) {
			w.extend(3, readFile(w.t, w.fs, w.segmentPath(3))[at(0):])
			w.extend(3, readFile(w.t, w.fs, w.segmentPath(2))[at(0):])
		}, nil},
		{"unfinished segment", killed, func(w *wreck) { writeFile(w.t, w.fs, w.segmentPath(4)+".tmp", []byte("OWW")) }, nil},
		{"files of the user's", closed, func(w *wreck) { writeFile(w.t, w.fs, w.statePath()+".bak", nil) }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWreck(t, c.end)
			c.damage(w)
			report, err := Repair(w.fs, testDir)
			require.NoError(t, err)
			require.Equal(t, Report{Frames: 10 - len(c.lost), Rows: uint64(30 - 3*len(c.lost))}, report)
			w.requireAllBut(c.lost...)
		})
	}
}

type corruptionCase struct {
	name   string
	end    ending
	damage func(*wreck)
	// segment and offset are what the error names; segment 0 is the state file.
	segment uint64
	offset  int
	lost    []int64
}

func corruptionCases() []corruptionCase {
	return []corruptionCase{
		{"payload in an old segment", killed, func(w *wreck) { w.flip(1, at(1)+150) }, 1, at(1), []int64{2}},
		{"length in a frame's header", killed, func(w *wreck) { w.flip(2, at(0)+25) }, 2, at(0), []int64{4}},
		{"last frame of an old segment", killed, func(w *wreck) { w.flip(2, at(3)-1) }, 2, at(2), []int64{6}},
		{"newest segment, proven by a later frame", killed, func(w *wreck) { w.flip(3, at(1)+50) }, 3, at(1), []int64{8}},
		{"last frame after a clean stop", closed, func(w *wreck) { w.flip(3, at(4)-1) }, 3, at(3), []int64{10}},
		{"cut after a clean stop", closed, func(w *wreck) { w.cut(3, at(3)) }, 3, at(3), []int64{10}},
		{"old segment cut", killed, func(w *wreck) { w.cut(1, at(1)+7) }, 1, at(1), []int64{2, 3}},
		{"zeros across two frames", killed, func(w *wreck) { w.zero(2, at(0)+190, at(1)+10) }, 2, at(0), []int64{4, 5}},
		{"damage in every segment", closed, func(w *wreck) { w.flip(1, at(0)); w.flip(2, at(1)); w.flip(3, at(2)) }, 1, at(0), []int64{1, 5, 9}},
		{"damage before a padded end", killed, func(w *wreck) { w.flip(1, at(0)); w.extend(3, make([]byte, 99)) }, 1, at(0), []int64{1}},
		{"segment's header", killed, func(w *wreck) { w.flip(2, 20) }, 2, 0, nil},
		{"newest segment emptied", killed, func(w *wreck) { w.cut(3, 0) }, 3, 0, []int64{7, 8, 9, 10}},
		{"first segment missing", killed, func(w *wreck) { w.delete(w.segmentPath(1)) }, 1, 0, []int64{1, 2, 3}},
		{"middle segment missing", killed, func(w *wreck) { w.delete(w.segmentPath(2)) }, 2, 0, []int64{4, 5, 6}},
		{"newest segment missing", killed, func(w *wreck) { w.delete(w.segmentPath(3)) }, 3, 0, []int64{7, 8, 9, 10}},
		{"segment of another log", killed, func(w *wreck) {
			writeFile(w.t, w.fs, w.segmentPath(2), readFile(w.t, newWreck(w.t, killed).fs, w.segmentPath(2)))
		}, 2, 0, []int64{4, 5, 6}},
		{"state file missing", killed, func(w *wreck) { w.delete(w.statePath()) }, 0, 0, nil},
		{"state file's content", closed, func(w *wreck) { w.edit(w.statePath(), bytes.ToLower) }, 0, 0, nil},
		{"state file's name", closed, func(w *wreck) {
			require.NoError(w.t, w.fs.Rename(w.statePath(), w.path("state-3-4-0-0-0-00000000")))
		}, 0, 0, nil},
		{"state file from a backup", killed, func(w *wreck) {
			require.NoError(w.t, w.fs.Rename(w.statePath(), w.path(state{first: 1, next: 2}.name())))
		}, 2, 0, nil},
		{"second state file from a backup", killed, func(w *wreck) {
			writeFile(w.t, w.fs, w.path(state{1, 4, fileheader.Size, 18, 0}.name()), readFile(w.t, w.fs, w.statePath()))
		}, 0, 0, nil},
	}
}

func TestProvenCorruptionStopsStartUpUntilItIsRepaired(t *testing.T) {
	for _, c := range corruptionCases() {
		t.Run(c.name, func(t *testing.T) {
			w := newWreck(t, c.end)
			c.damage(w)
			corrupt := w.corruption()
			if c.segment == 0 {
				require.Contains(t, corrupt.Path, w.path(statePrefix))
			} else {
				require.ErrorContains(t, corrupt, fmt.Sprintf("%s at offset %d:", w.segmentPath(c.segment), c.offset))
			}
			require.ErrorContains(t, corrupt, "`otelcol-openwit repair-wal /data/wal`")

			before := filesIn(t, w.fs, testDir)
			report, err := Repair(w.fs, testDir)
			require.NoError(t, err)
			require.True(t, report.Repaired)
			require.Equal(t, 10-len(c.lost), report.Frames)
			require.Equal(t, c.lost == nil, report.Losses == nil, "%v", report)
			for _, loss := range report.Losses {
				if original, existed := before[loss.Path[len(testDir)+1:]]; existed {
					require.Contains(t, report.SetAside, loss.Path+damagedSuffix)
					require.Equal(t, original, readFile(t, w.fs, loss.Path+damagedSuffix))
				}
			}
			w.requireAllBut(c.lost...)
		})
	}
}

func TestEveryFlippedByteOfAClosedLogIsFoundAndCostsAtMostItsFrame(t *testing.T) {
	for offset := range at(4) {
		w := newWreck(t, closed)
		w.flip(3, offset)
		require.Equal(t, w.segmentPath(3), w.corruption().Path)
		_, err := Repair(w.fs, testDir)
		require.NoError(t, err)
		if offset < fileheader.Size {
			w.requireAllBut()
		} else {
			w.requireAllBut(int64(7 + (offset-fileheader.Size)/frameBytes))
		}
	}
}

func TestInterruptedRepairCanBeRunAgain(t *testing.T) {
	for _, c := range corruptionCases() {
		t.Run(c.name, func(t *testing.T) {
			for step, interrupted := 1, true; interrupted; step++ {
				for way := range uint64(4) {
					w := newWreck(t, c.end)
					c.damage(w)
					fs, steps := w.disk, 0
					fs.SetHook(func(op faultfs.Op, _ string) error {
						if !changesDisk(op) {
							return nil
						}
						if steps++; steps != step {
							return nil
						}
						switch way {
						case 0:
							return syscall.ENOSPC
						case 1:
							w.mount(fs.Kill())
						default:
							w.mount(fs.Crash(rand.New(rand.NewPCG(uint64(step), way))))
						}
						return nil
					})
					_, _ = Repair(fs, testDir)
					interrupted = steps >= step
					fs.SetHook(nil)
					_, err := Repair(w.fs, testDir)
					require.NoError(t, err, "step %d, way %d", step, way)
					w.requireAllBut(c.lost...)
				}
			}
		})
	}
}

func TestRepairLetsLostRequestsBeSentAgain(t *testing.T) {
	w := &wreck{t: t}
	w.mount(faultfs.New())
	l := open(t, Options{FS: w.fs})
	for n := range int64(3) {
		require.NoError(t, deliver(l, n, nil))
	}
	require.NoError(t, l.Identities().Save())
	require.NoError(t, l.Close())
	w.flip(1, at(1)+100)
	_, err := Repair(w.fs, testDir)
	require.NoError(t, err)

	l = open(t, Options{FS: w.fs})
	for n := range int64(3) {
		require.NoError(t, deliver(l, n, nil))
	}
	require.Equal(t, []int64{0, 2, 1}, requestsIn(t, l))
}

func TestLogThatCannotTellItsSequenceStartsAfresh(t *testing.T) {
	w := newWreck(t, closed)
	l := open(t, Options{FS: w.fs})
	require.NoError(t, deliver(l, 11, nil))
	require.NoError(t, l.Release(l.Next()))
	require.NoError(t, l.Close())
	require.NoError(t, w.fs.Rename(w.statePath(), w.path("state-5-5-0-0-0-00000000")))
	_, err := Repair(w.fs, testDir)
	require.NoError(t, err)

	l = open(t, Options{FS: w.fs})
	require.NotEqual(t, w.id, l.ID())
	require.Zero(t, l.Stats().Identities)
}

func TestAnotherLogsSegmentIsNeverTakenForAReleasedOne(t *testing.T) {
	w := newWreck(t, closed)
	l := open(t, Options{FS: w.fs})
	require.NoError(t, l.Release(9))
	require.NoError(t, l.Close())
	foreign := readFile(t, newWreck(t, closed).fs, w.segmentPath(1))
	writeFile(t, w.fs, w.segmentPath(1), foreign)
	require.ErrorContains(t, w.corruption(), "from another WAL")
	_, err := Repair(w.fs, testDir)
	require.NoError(t, err)
	require.Equal(t, foreign, readFile(t, w.fs, w.segmentPath(1)+damagedSuffix))
	w.requireAllBut(1, 2, 3)
}

func TestReadErrorIsNeverTakenForATornTail(t *testing.T) {
	for step, failed := 1, true; failed; step++ {
		w, reads := newWreck(t, killed), 0
		w.disk.SetHook(func(op faultfs.Op, _ string) error {
			if op == faultfs.Read {
				if reads++; reads == step {
					return syscall.EIO
				}
			}
			return nil
		})
		l, err := Open(Options{FS: w.fs, Dir: testDir})
		w.disk.SetHook(nil)
		if failed = reads >= step; failed {
			require.ErrorIs(t, err, syscall.EIO)
		} else {
			require.NoError(t, l.Close())
		}
		w.requireAllBut()
	}
}

func TestDamageAfterOpenStopsReplay(t *testing.T) {
	w := newWreck(t, closed)
	l := open(t, Options{FS: w.fs})
	visit := func(*Frame) error { return nil }
	w.flip(2, at(1))
	require.ErrorContains(t, l.Replay(0, visit), "000000000002.wal at offset 264")
	w.delete(w.segmentPath(1))
	require.ErrorContains(t, l.Replay(0, visit), "000000000001.wal at offset 0: the segment is missing")
}

func TestRepairCommandInTheErrorCanBePasted(t *testing.T) {
	require.ErrorContains(t, &CorruptionError{Path: "/my data/it's/1.wal"}, `repair-wal '/my data/it'\''s'`)
}
