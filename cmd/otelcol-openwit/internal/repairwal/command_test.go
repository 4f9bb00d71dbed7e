package repairwal

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/internal/wal"
)

func run(args ...string) (string, error) {
	var out strings.Builder
	command := Command()
	command.SilenceUsage, command.SilenceErrors = true, true
	command.SetOut(&out)
	command.SetArgs(append([]string{}, args...))
	err := command.Execute()
	return out.String(), err
}

func TestRepairsTheFolderThatStartUpNames(t *testing.T) {
	dir := t.TempDir()
	log, err := wal.Open(wal.Options{Dir: dir})
	require.NoError(t, err)
	for minute, text := range []string{"first", "second", "third"} {
		receivedAt := time.Date(2026, 1, 2, 3, minute, 0, 0, time.UTC).UnixNano()
		require.NoError(t, log.Append(&wal.Frame{ReceivedAt: receivedAt, Parts: []wal.Part{{Rows: 5, Payload: []byte(text)}}}, nil))
	}
	_, err = run(dir)
	require.ErrorContains(t, err, "locked by another process")
	require.NoError(t, log.Close())

	segment := filepath.Join(dir, "000000000001.wal")
	content, err := os.ReadFile(segment)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(segment, []byte(strings.Replace(string(content), "second", "SECOND", 1)), 0o600))
	_, err = wal.Open(wal.Options{Dir: dir})
	require.ErrorContains(t, err, segment+" at offset 130")
	require.ErrorContains(t, err, "otelcol-openwit "+Command().Name()+" "+dir)

	out, err := run(dir)
	require.NoError(t, err)
	require.Equal(t, `The WAL is repaired. Saved 2 frames (10 rows).
Lost: 67 bytes at offset 130 of `+segment+`, received after 2026-01-02T03:00:00Z, received before 2026-01-02T03:02:00Z.
Rows of lost frames that had already reached the bucket are still there.
A damaged original is kept as `+segment+`.damaged; delete it when you no longer need it.
`, out)

	out, err = run(dir)
	require.NoError(t, err)
	require.Equal(t, "The WAL is sound, with 2 frames (10 rows). Nothing was changed.\n", out)
}

func TestWrongFolderIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "state-of-the-art.txt"), nil, 0o600))
	_, err := run(dir)
	require.ErrorContains(t, err, "holds no WAL")
	_, err = run(filepath.Join(dir, "absent"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	require.Equal(t, "state-of-the-art.txt", entries[0].Name())
}

func TestNeedsExactlyOneFolder(t *testing.T) {
	for _, args := range [][]string{nil, {""}, {"a", "b"}} {
		_, err := run(args...)
		require.ErrorIs(t, err, exit.ErrUsage)
	}
}
