package bucket

import (
	"context"
	"errors"

	"gocloud.dev/gcerrors"

	"github.com/openwit/openwit/internal/schema"
)

const journalFormat = "openwit.journal"

// JournalEntry describes one commit of one WAL. It is written after the commit's files and before
// the catalog's transaction, and a flush that starts over after a crash overwrites it. So every
// entry of a stream but the last was committed, the last names whole files that may be adopted,
// and a file that no entry names is an orphan.
type JournalEntry struct {
	StoreID string        `json:"store_id"`
	Stream  schema.Stream `json:"stream"`
	WAL     string        `json:"wal"`
	Node    string        `json:"node"`
	// Number counts the stream's commits from 1, and ID is the commit's in the catalog.
	Number int64         `json:"number"`
	ID     string        `json:"id"`
	Table  string        `json:"table"`
	Files  []JournalFile `json:"files"`
	// Positions holds, by table, the sequence below which all rows are in files after the commit.
	Positions map[string]uint64 `json:"positions"`
}

// JournalFile is a file that a commit adds.
type JournalFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	Rows int    `json:"rows"`
}

// PutJournalEntry writes an entry, replacing any of the same stream and number.
func (b *Bucket) PutJournalEntry(ctx context.Context, entry JournalEntry) error {
	return putRecord(ctx, b, journalPath(entry.Stream, entry.Number), journalFormat, entry)
}

// JournalEntry reads an entry, or returns nil if there is none.
func (b *Bucket) JournalEntry(ctx context.Context, stream schema.Stream, number int64) (*JournalEntry, error) {
	entry, err := getRecord[*JournalEntry](ctx, b, journalPath(stream, number), journalFormat)
	if errors.Is(err, gcerrors.ErrNotFound) {
		return nil, nil
	}
	return entry, err
}
