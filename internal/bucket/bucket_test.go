package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/vfs/faultfs"
)

var errInjected = errors.New("injected failure")

func open(t *testing.T, location string) *Bucket {
	t.Helper()
	b, err := Open(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b
}

func put(t *testing.T, b *Bucket, path, text string) {
	t.Helper()
	require.NoError(t, b.PutBytes(t.Context(), path, []byte(text)))
}

func read(b *Bucket, path string, offset, length int) (string, error) {
	data := make([]byte, length)
	err := b.Object(path).ReadRange(context.Background(), data, int64(offset))
	return string(data), err
}

func TestLocations(t *testing.T) {
	for location, want := range map[string]string{
		"some/folder":                   "some/folder",
		"file:///var/a%20b":             "/var/a b",
		"file://localhost/var/data":     "/var/data",
		"file://./data":                 "./data",
		"file:///var/data?create_dir=1": "/var/data",
	} {
		got, err := ParseLocation(location)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for location, want := range map[string]string{
		"":                      "empty",
		"s3://logs":             "no driver for s3://",
		"ftp://me:secret@x":     "not a kind of bucket",
		"file://data/bucket":    "names no folder",
		"file://me:secret@x/y":  "names no folder",
		"file://":               "names no folder",
		"file:///data?prefix=a": "takes no prefix",
	} {
		_, err := ParseLocation(location)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestObjects(t *testing.T) {
	dir := t.TempDir()
	b := open(t, "file://"+dir+"/new")
	put(t, b, "a/b/c", "0123456789")
	assert.FileExists(t, filepath.Join(dir, "new/a/b/c"))
	got, err := read(b, "a/b/c", 7, 3)
	require.NoError(t, err)
	assert.Equal(t, "789", got)
	_, err = read(b, "a/b/c", 8, 3)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.ErrorContains(t, err, "offset 8 of a/b/c")

	put(t, b, "a/b/c", "replaced")
	got, err = read(b, "a/b/c", 0, 8)
	require.NoError(t, err)
	assert.Equal(t, "replaced", got)

	for range 2 {
		require.NoError(t, b.Delete(t.Context(), "a/b/c"))
	}
	_, err = read(b, "a/b/c", 0, 1)
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.ErrorContains(t, b.PutBytes(t.Context(), "../outside", nil), "leads out of the bucket")
	_, err = read(b, "../outside", 0, 1)
	require.ErrorContains(t, err, "leads out of the bucket")
}

func TestAnUnfinishedPutLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir)
	putHalf := func(ctx context.Context, then func() error) error {
		return b.Put(ctx, "object", func(w io.Writer) error {
			_, err := io.WriteString(w, "half")
			require.NoError(t, err)
			return then()
		})
	}
	require.ErrorIs(t, putHalf(t.Context(), func() error { return errInjected }), errInjected)
	assert.Panics(t, func() { _ = putHalf(t.Context(), func() error { panic("a bug") }) })
	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, putHalf(ctx, func() error { cancel(); return nil }), context.Canceled)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestPowerLossLeavesAWholeObject(t *testing.T) {
	old, replacement := strings.Repeat("o", 5000), strings.Repeat("n", 5000)
	for seed := range uint64(200) {
		random, disk := rand.New(rand.NewPCG(seed, 0)), faultfs.New()
		b, err := OpenFolder(disk, "/bucket")
		require.NoError(t, err)
		put(t, b, "a/object", old)
		stepsLeft := random.IntN(10)
		disk.SetHook(func(faultfs.Op, string) error {
			if stepsLeft--; stepsLeft < 0 {
				return errInjected
			}
			return nil
		})
		allowed := []string{replacement}
		if b.PutBytes(t.Context(), "a/object", []byte(replacement)) != nil {
			allowed = append(allowed, old)
		}
		require.NoError(t, b.Close())

		b, err = OpenFolder(disk.Crash(random), "/bucket")
		require.NoError(t, err)
		got, err := read(b, "a/object", 0, len(old))
		require.NoError(t, err, "seed %d", seed)
		require.Contains(t, allowed, got, "seed %d", seed)
		require.NoError(t, b.Close())
	}
}

func TestOpenFilesAreBounded(t *testing.T) {
	b, err := OpenFolder(faultfs.New(), "/bucket")
	require.NoError(t, err)
	defer b.Close()
	for i := range maxOpenFiles + 50 {
		put(t, b, fmt.Sprint(i), fmt.Sprintf("%03d", i))
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for i := range maxOpenFiles + 50 {
				got, err := read(b, fmt.Sprint(i), 0, 3)
				assert.NoError(t, err)
				assert.Equal(t, fmt.Sprintf("%03d", i), got)
			}
		})
	}
	readers.Wait()
	assert.Equal(t, maxOpenFiles, b.folder.files.recent.Len())
}

func TestPairing(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir)
	require.ErrorContains(t, b.Pair(t.Context(), "one", true), "use the bucket that holds them")
	require.NoError(t, b.Pair(t.Context(), "one", false))
	require.NoError(t, b.Pair(t.Context(), "one", true))
	require.NoError(t, b.PutJournalEntry(t.Context(), JournalEntry{Number: 1}))
	require.ErrorContains(t, b.Pair(t.Context(), "two", true), "belongs to store one, but the catalog to store two")
	require.ErrorContains(t, b.Pair(t.Context(), "two", false), "the catalog is new")
	require.NoError(t, os.Remove(filepath.Join(dir, identityPath)))
	require.ErrorContains(t, b.Pair(t.Context(), "two", false), "has a journal of commits")
}

func TestAFolderThatIsMovedAwayTakesNoObjects(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "bucket")
	b := open(t, dir)
	require.NoError(t, b.Pair(t.Context(), "one", false))
	require.NoError(t, os.Rename(dir, dir+".away"))
	require.ErrorContains(t, b.PutBytes(t.Context(), "a/b", nil), "not there as it was")
	assert.NoDirExists(t, dir)
	require.NoError(t, os.Rename(dir+".away", dir))
	put(t, b, "a/b", "back")
}

func TestDatasetNames(t *testing.T) {
	for _, name := range []string{"default", "team-a_1.eu", "7", strings.Repeat("a", 64)} {
		require.NoError(t, CheckDataset(name))
	}
	for _, name := range []string{"", "..", "a/b", "Prod", "a\n", "-a", strings.Repeat("a", 65)} {
		require.Error(t, CheckDataset(name), name)
	}
}

func BenchmarkReadRange(b *testing.B) {
	objects, err := Open(b.Context(), b.TempDir())
	require.NoError(b, err)
	defer objects.Close()
	page := make([]byte, 16<<10)
	require.NoError(b, objects.PutBytes(b.Context(), "data/logs/default/file.parquet", page))
	object := objects.Object("data/logs/default/file.parquet")
	for b.Loop() {
		if err := object.ReadRange(b.Context(), page, 0); err != nil {
			b.Fatal(err)
		}
	}
}
