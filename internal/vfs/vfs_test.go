package vfs_test

import (
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

// onEach holds the simulated file system to what the real one does.
func onEach(t *testing.T, test func(t *testing.T, files vfs.FS, dir string)) {
	inBlocks := faultfs.New()
	inBlocks.SetBlockBytes(512)
	for name, files := range map[string]vfs.FS{"real": vfs.OS{}, "simulated": faultfs.New(), "simulated in blocks": inBlocks} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a", "b")
			require.NoError(t, files.MkdirAll(dir))
			test(t, files, dir)
		})
	}
}

func read(t *testing.T, files vfs.FS, path string) string {
	file, err := files.Open(path)
	require.NoError(t, err)
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<40))
	require.NoError(t, err)
	return string(content)
}

func publish(files vfs.FS, path, content string) error {
	file, err := vfs.Publish(files, path, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
	if err != nil {
		return err
	}
	return file.Close()
}

func TestFilesAndFolders(t *testing.T) {
	onEach(t, func(t *testing.T, files vfs.FS, dir string) {
		one, two := filepath.Join(dir, "one"), filepath.Join(dir, "two")
		_, err := files.Open(one)
		require.ErrorIs(t, err, fs.ErrNotExist)
		require.ErrorIs(t, files.Remove(one), fs.ErrNotExist)
		require.ErrorIs(t, files.Rename(one, two), fs.ErrNotExist)
		_, err = files.Create(filepath.Join(dir, "absent", "one"))
		require.ErrorIs(t, err, fs.ErrNotExist)

		file, err := files.CreateNew(one)
		require.NoError(t, err)
		_, err = files.CreateNew(one)
		require.ErrorIs(t, err, fs.ErrExist)
		_, err = file.WriteAt([]byte("abc"), 2)
		require.NoError(t, err)
		require.NoError(t, file.Truncate(4))
		n, err := file.ReadAt(make([]byte, 9), 1)
		require.Equal(t, io.EOF, err)
		require.Equal(t, 3, n)
		require.NoError(t, file.Close())
		require.ErrorIs(t, file.Sync(), fs.ErrClosed)

		require.NoError(t, publish(files, two, "replaced"))
		require.NoError(t, files.Rename(one, two))
		require.Equal(t, "\x00\x00ab", read(t, files, two))
		info, err := files.Stat(two)
		require.NoError(t, err)
		require.Equal(t, vfs.Info{Size: 4}, info)
		require.NoError(t, files.MkdirAll(filepath.Join(dir, "folder", "deeper")))
		names, err := files.List(dir)
		require.NoError(t, err)
		require.Equal(t, []string{"folder", "two"}, names)
	})
}

func TestLockHasOneHolder(t *testing.T) {
	onEach(t, func(t *testing.T, files vfs.FS, dir string) {
		for range 2 {
			lock, err := files.Lock(filepath.Join(dir, "lock"))
			require.NoError(t, err)
			_, err = files.Lock(filepath.Join(dir, "lock"))
			require.ErrorIs(t, err, vfs.ErrLocked)
			require.NoError(t, lock.Close())
		}
	})
}

func TestPublishLeavesTheOldFileOrTheNewAtEveryCrash(t *testing.T) {
	old, replacement := strings.Repeat("o", 300), strings.Repeat("n", 200)
	for seed := range uint64(300) {
		files, random := faultfs.New(), rand.New(rand.NewPCG(seed, 0))
		require.NoError(t, files.MkdirAll("/d"))
		require.NoError(t, publish(files, "/d/f", old))
		var rebooted *faultfs.FS
		stepsLeft := 1 + seed%6
		files.SetHook(func(faultfs.Op, string) error {
			if stepsLeft--; stepsLeft == 0 {
				rebooted = files.Crash(random)
			}
			return nil
		})
		if publish(files, "/d/f", replacement) == nil {
			require.Equal(t, replacement, read(t, files.Crash(random), "/d/f"), "seed %d", seed)
		} else {
			require.Contains(t, []string{old, replacement}, read(t, rebooted, "/d/f"), "seed %d", seed)
		}
	}
}

func TestFailedPublishFreesItsSpace(t *testing.T) {
	files := faultfs.New()
	require.NoError(t, files.MkdirAll("/d"))
	files.SetLimit(5)
	require.True(t, vfs.IsFull(publish(files, "/d/f", "too much")))
	require.Zero(t, files.Used())
}

func TestAppenderLeavesItsBytesAndLessThanABlockOfZeros(t *testing.T) {
	onEach(t, func(t *testing.T, files vfs.FS, dir string) {
		var appender vfs.Appender
		for _, sizes := range [][]int{{1, 4090, 1, 0, 4096, 100}, {1<<20 - 5, 2<<20 + 3, 7}} {
			path, want := filepath.Join(dir, "f"), "start"
			require.NoError(t, publish(files, path, want))
			file, err := files.Open(path)
			require.NoError(t, err)
			appender.Reset(file, []byte(want))
			for i, size := range sizes {
				more := bytes.Repeat([]byte{byte('a' + i)}, size)
				n, err := appender.Write(more)
				require.NoError(t, err)
				require.Equal(t, size, n)
				require.NoError(t, appender.Flush())
				want += string(more)
				got := read(t, files, path)
				require.True(t, want == strings.TrimRight(got, "\x00"), "after write %d of %v", i, sizes)
				require.Less(t, len(got), len(want)+vfs.MaxBlockBytes)
			}
			require.NoError(t, file.Close())
		}
	})
}

func TestAppenderKeepsItsFirstError(t *testing.T) {
	files := faultfs.New()
	require.NoError(t, files.MkdirAll("/d"))
	file, err := files.Create("/d/f")
	require.NoError(t, err)
	var appender vfs.Appender
	appender.Reset(file, nil)
	files.SetLimit(10)
	_, err = appender.Write(make([]byte, 3<<20))
	require.ErrorIs(t, err, syscall.ENOSPC)
	files.SetLimit(-1)
	require.ErrorIs(t, appender.Flush(), syscall.ENOSPC, "a flush hid the gap before it")
}

func TestDirectWriteThatIsRefusedGoesThroughTheCache(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	file, err := vfs.OS{}.Create(path)
	require.NoError(t, err)
	defer file.Close()
	bypasser, ok := file.(vfs.CacheBypasser)
	if !ok || bypasser.BypassCache() == 1 {
		t.Skip("this system has no direct writes")
	}
	_, err = file.WriteAt([]byte("unaligned"), 1)
	require.NoError(t, err)
	require.Equal(t, "\x00unaligned", read(t, vfs.OS{}, path))
}
