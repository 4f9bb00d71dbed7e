package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/schema"
)

// Snapshot is the catalog at one version. It never changes, and shares with its successors
// whatever they leave alone.
type Snapshot struct {
	Version int64
	// WALs lists every write-ahead log ever registered, by ascending stream.
	WALs   []WAL
	tables [len(schema.Tables)]tableState
}

type tableState struct {
	files  []*File
	fields *fieldSet
	keys   *Keys
}

func emptySnapshot() *Snapshot {
	s := &Snapshot{}
	for i := range s.tables {
		s.tables[i] = tableState{fields: newFieldSet(), keys: NewKeys(nil, true)}
	}
	return s
}

// Files lists the table's files by ascending id. Callers must not change the slice.
func (s *Snapshot) Files(table schema.Table) []*File { return slices.Clip(s.tables[table].files) }

// Keys gives the keys that the table's files hold or once held.
func (s *Snapshot) Keys(table schema.Table) *Keys { return s.tables[table].keys }

// HasCommits reports whether any file was ever committed.
func (s *Snapshot) HasCommits() bool {
	return slices.ContainsFunc(s.WALs, func(w WAL) bool { return w.Commits > 0 })
}

// load reads what changed since the latest snapshot, and makes the result the latest.
func (c *Catalog) load(ctx context.Context) (*Snapshot, error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	tx, err := c.db.BeginTx(ctx, c.dialect.snapshot)
	if err != nil {
		return nil, err
	}
	defer rollback(tx)
	last := c.Latest()
	next := *last
	if err := tx.QueryRowContext(ctx, `SELECT version FROM store`).Scan(&next.Version); err != nil {
		return nil, err
	}
	if next.Version <= last.Version {
		return last, nil
	}
	for _, loadPart := range []func(context.Context, *sql.Tx, *Snapshot) error{
		next.loadWALs, next.loadFields, next.loadKeys, next.loadFiles,
	} {
		if err := loadPart(ctx, tx, last); err != nil {
			return nil, err
		}
	}
	c.latest.Store(&next)
	return &next, nil
}

func checkTable(table schema.Table) error {
	if int(table) >= len(schema.Tables) {
		return fmt.Errorf("table %d is unknown to this build", table)
	}
	return nil
}

func checkKey(table schema.Table, key schema.Key) error {
	if key.Place > schema.Body || key.Kind > schema.SpanID {
		return fmt.Errorf("key %q has place %d and kind %d, which this build does not know", key.Name, key.Place, key.Kind)
	}
	return checkTable(table)
}
