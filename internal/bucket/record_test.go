package bucket

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var goldenEntry = JournalEntry{
	StoreID: "STORE", Stream: 3, WAL: "WAL", Node: "node <1>", Number: 12, ID: "COMMIT", Table: "logs",
	Files:     []JournalFile{{Path: "data/logs/default/2024-05-01/000003-0000000012-abc.parquet", Size: 4096, Rows: 100}},
	Positions: map[string]uint64{"logs": 1200, "traces": 1100, "metrics": 1200, "rejected": 1200},
}

func golden(t testing.TB) string {
	data, err := os.ReadFile("testdata/journal-v1.json")
	require.NoError(t, err)
	return string(data)
}

func TestJournal(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir)
	require.NoError(t, b.PutJournalEntry(t.Context(), goldenEntry))
	written, err := os.ReadFile(filepath.Join(dir, "journal/000003/0000000012.json"))
	require.NoError(t, err)
	assert.Equal(t, golden(t), string(written))

	entry, err := b.JournalEntry(t.Context(), 3, 12)
	require.NoError(t, err)
	assert.Equal(t, &goldenEntry, entry)
	entry, err = b.JournalEntry(t.Context(), 3, 13)
	require.NoError(t, err)
	assert.Nil(t, entry)
}

func TestUnreadableRecordsAreRefused(t *testing.T) {
	b := open(t, t.TempDir())
	for _, test := range []struct{ old, replacement, want string }{
		{`"rows":100`, `"rows":101`, "checksum does not match"},
		{`"oldest_reader":1`, `"oldest_reader":2`, "upgrade Openwit"},
		{`openwit.journal`, `openwit.store`, "its format is"},
		{`}}}`, ``, "damaged"},
	} {
		put(t, b, journalPath(3, 12), strings.Replace(golden(t), test.old, test.replacement, 1))
		_, err := b.JournalEntry(t.Context(), 3, 12)
		require.ErrorContains(t, err, test.want)
		require.ErrorContains(t, err, "journal/000003/0000000012.json")
	}
}

func FuzzDecodeRecord(f *testing.F) {
	f.Add([]byte(golden(f)))
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := decodeRecord[JournalEntry](journalFormat, data)
		if err != nil {
			return
		}
		encoded, err := encodeRecord(journalFormat, entry)
		require.NoError(t, err)
		again, err := decodeRecord[JournalEntry](journalFormat, encoded)
		require.NoError(t, err)
		require.Equal(t, entry, again)
	})
}
