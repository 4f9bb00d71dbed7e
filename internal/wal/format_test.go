package wal

import (
	"bytes"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

var update = flag.Bool("update", false, "write the golden files anew")

const goldenDir = "testdata/v1"

func goldenID() logID { return logID([]byte("0123456789abcdef")) }

func goldenOptions(fs vfs.FS) Options {
	return Options{FS: fs, Dir: testDir, SegmentBytes: 2 * frameBytes, Now: func() time.Time { return time.Unix(1_800_000_000, 0) }}
}

// goldenCopy is a log whose requests 1 and 2 have been released, and whose 3 to 5 have not.
func goldenCopy(t testing.TB) *faultfs.FS {
	fs := faultfs.New()
	entries, err := os.ReadDir(goldenDir)
	require.NoError(t, err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(goldenDir, entry.Name()))
		require.NoError(t, err)
		writeFile(t, fs, filepath.Join(testDir, entry.Name()), content)
	}
	return fs
}

func TestWriterStillGivesTheGoldenFiles(t *testing.T) {
	fs := faultfs.New()
	fs.SetBlockBytes(vfs.MaxBlockBytes)
	require.NoError(t, fs.MkdirAll(testDir))
	require.NoError(t, folder{fs, testDir}.createState(goldenID(), state{first: 1, next: 1}))
	l := open(t, goldenOptions(fs))
	for n := int64(1); n <= 5; n++ {
		require.NoError(t, deliver(l, n, nil))
		require.NoError(t, l.Release(map[int64]uint64{3: 6}[n]))
	}
	require.NoError(t, l.Close())
	written := filesIn(t, fs, testDir)
	if *update {
		require.NoError(t, os.RemoveAll(goldenDir))
		for name, content := range written {
			writeFile(t, vfs.OS{}, filepath.Join(goldenDir, name), content)
		}
	}
	require.Equal(t, filesIn(t, goldenCopy(t), testDir), written, "a changed format needs a new version")
}

func TestGoldenLogOpensAndKnowsItsRetries(t *testing.T) {
	l := open(t, goldenOptions(goldenCopy(t)))
	require.Equal(t, "30313233343536373839616263646566", l.ID())
	require.EqualValues(t, 6, l.Released())
	for n := int64(1); n <= 6; n++ {
		require.NoError(t, deliver(l, n, nil))
	}
	require.Equal(t, []int64{3, 4, 5, 6}, requestsIn(t, l))
}

// relabel marks a file as written in version 9.
func relabel(t *testing.T, fs vfs.FS, name string, oldestReader uint16) {
	path := filepath.Join(testDir, name)
	content := readFile(t, fs, path)
	format := fileheader.Format{Magic: string(content[:8]), Version: 9, OldestReader: oldestReader}
	var header bytes.Buffer
	require.NoError(t, format.Write(&header, fileheader.Fields(content[12:60])))
	copy(content, header.Bytes())
	writeFile(t, fs, path, content)
}

func TestNewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	for name := range filesIn(t, goldenCopy(t), testDir) {
		t.Run(name, func(t *testing.T) {
			fs := goldenCopy(t)
			relabel(t, fs, name, 2)
			before := filesIn(t, fs, testDir)
			_, err := Open(goldenOptions(fs))
			require.ErrorIs(t, err, fileheader.ErrNewer)
			require.ErrorContains(t, err, name)
			require.NotContains(t, err.Error(), "repair-wal")
			if _, err = Repair(fs, testDir); !strings.HasSuffix(name, ".ids") {
				require.ErrorIs(t, err, fileheader.ErrNewer)
			}
			require.Equal(t, before, filesIn(t, fs, testDir))

			relabel(t, fs, name, 1)
			require.Equal(t, []int64{3, 4, 5}, requestsIn(t, open(t, goldenOptions(fs))), "a newer file that allows this reader")
		})
	}
}

// FuzzSegment puts any bytes in place of the newest segment, sealed or not.
func FuzzSegment(f *testing.F) {
	path := filepath.Join(testDir, segmentName(3))
	golden := filesIn(f, goldenCopy(f), testDir)
	f.Add(golden[segmentName(3)], true)
	f.Add(golden[segmentName(3)][:100], false)
	f.Add(append(bytes.Clone(golden[segmentName(3)]), golden[segmentName(2)]...), false)
	f.Fuzz(func(t *testing.T, content []byte, sealed bool) {
		fs := faultfs.New()
		for name, content := range golden {
			if s, ok := parseStateName(name); ok && !sealed {
				s.sealedLength = 0
				name = s.name()
			}
			writeFile(t, fs, filepath.Join(testDir, name), content)
		}
		writeFile(t, fs, path, content)
		if l, err := Open(goldenOptions(fs)); err == nil {
			require.NoError(t, l.Close())
		}
		if _, err := Repair(fs, testDir); err != nil {
			require.ErrorIs(t, err, fileheader.ErrNewer)
			return
		}
		require.Contains(t, [][]int64{{3, 4}, {3, 4, 5}}, requestsIn(t, open(t, goldenOptions(fs))))
	})
}

// FuzzFrame gives its bytes valid checksums, so that they reach the decoders behind those.
func FuzzFrame(f *testing.F) {
	frame := frameOf(1)
	frame.Identities = []dedup.Identity{{Key: dedup.Key{Hi: 1, Lo: 2}, Expires: 3}}
	encoded, err := encodeFrame(frame)
	require.NoError(f, err)
	description, payloads := encoded.head[frameHeaderBytes:], append(noise(1, 100), noise(-1, 23)...)
	f.Add(uint64(0), int64(fileheader.Size), description, payloads)
	f.Add(uint64(math.MaxUint64), int64(-1), description, payloads)
	f.Fuzz(func(t *testing.T, sequence uint64, synced int64, description, payloads []byte) {
		stored := append(append(make([]byte, frameHeaderBytes), description...), payloads...)
		seed := frameSeed(goldenID(), 1)
		frameHeader{sequence, synced, uint32(len(description)), uint32(len(payloads)), fileheader.Checksum(0, stored[frameHeaderBytes:])}.
			put(stored, seed, fileheader.Size)
		place := folder{faultfs.New(), testDir}
		writeFile(t, place.fs, place.segmentPath(1), append(make([]byte, fileheader.Size), stored...))
		r, err := place.readSegment(goldenID(), 1, 0)
		require.NoError(t, err)
		frame, err := r.next(0)
		if err != nil {
			require.ErrorIs(t, err, errBadFrame)
			return
		}
		encoded, err := encodeFrame(frame)
		require.NoError(t, err)
		var again bytes.Buffer
		encoded.writeTo(&again, seed, fileheader.Size, synced)
		require.Equal(t, stored, again.Bytes())
		_, err = r.next(0)
		require.ErrorIs(t, err, io.EOF)
	})
}

func FuzzFileNames(f *testing.F) {
	f.Add(state{1, 4, 64, 1 << 40, 7}.name())
	f.Add(segmentName(12))
	f.Add("state-+1-1--5-0-0-00000000")
	f.Fuzz(func(t *testing.T, name string) {
		if s, ok := parseStateName(name); ok {
			require.Equal(t, name, s.name())
			require.Regexp(t, statePattern, name)
			require.LessOrEqual(t, s.first, s.next)
		}
		if number, ok := parseSegmentName(name); ok {
			require.Equal(t, name, segmentName(number))
		}
	})
}
