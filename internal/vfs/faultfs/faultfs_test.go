package faultfs

import (
	"bytes"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/vfs"
)

// A simulation proves little unless the disk really is this cruel.

func create(t *testing.T) (*FS, vfs.File) {
	fs := New()
	require.NoError(t, fs.MkdirAll("/d"))
	file, err := fs.Create("/d/f")
	require.NoError(t, err)
	return fs, file
}

func fill(t *testing.T, file vfs.File, letter byte, firstSector, sectors int) {
	_, err := file.WriteAt(bytes.Repeat([]byte{letter}, sectors*sectorBytes), int64(firstSector*sectorBytes))
	require.NoError(t, err)
}

// outcomes lists what many power cuts leave of the file: a letter for each whole sector.
func outcomes(fs *FS) map[string]bool {
	found := map[string]bool{}
	for seed := range uint64(500) {
		node := fs.Crash(rand.New(rand.NewPCG(seed, 0))).names["/d/f"]
		if node == nil {
			found["absent"] = true
			continue
		}
		var letters []byte
		for end := sectorBytes; end <= len(node.cached); end += sectorBytes {
			letters = append(letters, max(node.cached[end-1], '-'))
		}
		found[string(letters)] = true
	}
	return found
}

func TestCrashKeepsWhatWasSyncedAndAnyShareOfTheRest(t *testing.T) {
	fs, file := create(t)
	require.NoError(t, fs.SyncDir("/d"))
	fill(t, file, 's', 0, 1)
	require.NoError(t, file.Sync())
	fill(t, file, 'u', 1, 2)
	require.Equal(t, map[string]bool{"s": true, "su": true, "s-": true, "suu": true, "s-u": true, "su-": true, "s--": true}, outcomes(fs))
	require.ErrorIs(t, file.Sync(), ErrDead)
}

func TestNameNeedsItsFolderSyncedEvenAfterAKill(t *testing.T) {
	fs, file := create(t)
	fill(t, file, 's', 0, 1)
	require.NoError(t, file.Sync())
	fs = fs.Kill()
	_, err := fs.Stat("/d/f")
	require.NoError(t, err)
	require.Equal(t, map[string]bool{"s": true, "absent": true}, outcomes(fs))
}

func TestSecondSyncDoesNotBringBackWhatTheFirstLost(t *testing.T) {
	fs, file := create(t)
	require.NoError(t, fs.SyncDir("/d"))
	for sector := range 20 {
		fill(t, file, 'u', sector, 1)
		fs.SetHook(func(Op, string) error { return syscall.EIO })
		require.ErrorIs(t, file.Sync(), syscall.EIO)
		fs.SetHook(nil)
		require.NoError(t, file.Sync())
	}
	require.NotContains(t, string(fs.names["/d/f"].cached), "\x00")
	left := outcomes(fs)
	require.Len(t, left, 1)
	for letters := range left {
		require.Contains(t, letters, "-")
	}
}

func TestFullDiskTakesPartOfAWriteAndAllowsOverwriting(t *testing.T) {
	fs, file := create(t)
	fs.SetLimit(4)
	n, err := file.WriteAt([]byte("abcdef"), 0)
	require.True(t, vfs.IsFull(err))
	require.Equal(t, 4, n)
	_, err = file.WriteAt([]byte("ABCD"), 0)
	require.NoError(t, err)
}
