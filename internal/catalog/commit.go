package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/openwit/openwit/internal/schema"
)

// Commit moves a run of one table's rows from a WAL into files.
type Commit struct {
	// ID is unique to this commit, and lets a retry recognise its earlier self.
	ID string
	// From is the WAL as it stands before the commit, and To is its positions afterwards.
	From  WAL
	To    Positions
	Table schema.Table
	Files []NewFile
	// WALBytes is the size of the rows in the WAL.
	WALBytes int64
}

// NewFile is a file that a commit adds. The catalog sets its ID and Table.
type NewFile struct {
	File
	Columns []ColumnStats
	// Keys lists the keys that can be read from the file, and MoreKeys says that there are others.
	Keys     []schema.Key
	MoreKeys bool
}

// Number is the commit's place among those of its WAL, from 1.
func (c *Commit) Number() int64 { return c.From.Commits + 1 }

// Commit adds the files and advances the positions, both or neither, and returns the files as
// listed. After an error the outcome is unknown; the same call can be repeated until it succeeds.
func (c *Catalog) Commit(ctx context.Context, commit *Commit) ([]*File, error) {
	var firstID int64
	snapshot, err := c.write(ctx, "commit files", func(w *change) (err error) {
		if firstID, err = w.findCommit(commit); errors.Is(err, sql.ErrNoRows) {
			firstID, err = w.applyCommit(commit)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	files := snapshot.Files(commit.Table)
	at, _ := findFile(files, firstID)
	return files[at : at+len(commit.Files) : at+len(commit.Files)], nil
}

// findCommit gives the id of the first file of a commit that has been applied already.
func (w *change) findCommit(commit *Commit) (firstID int64, err error) {
	if len(commit.Files) == 0 {
		return 0, errors.New("a commit needs a file")
	}
	err = w.tx.QueryRowContext(w.ctx, `SELECT f.id FROM wal_batches b, files f
		WHERE b.stream = $1 AND b.number = $2 AND b.id = $3 AND f.path = $4`,
		commit.From.Stream, commit.Number(), commit.ID, commit.Files[0].Path).Scan(&firstID)
	return firstID, err
}

func (w *change) applyCommit(commit *Commit) (firstID int64, err error) {
	wal, err := w.expect(commit.From)
	if err != nil {
		return 0, err
	}
	for table, position := range commit.To {
		if position < wal.Positions[table] {
			return 0, fmt.Errorf("positions may not go back from %v to %v", wal.Positions, commit.To)
		}
	}
	wal.State, wal.Commits, wal.Positions = Active, commit.Number(), commit.To
	w.saveWAL(wal)
	w.insertWALBatch(commit)
	w.insertKeys(commit.Table, commit.Files)

	var lastID int64
	if err := w.tx.QueryRowContext(w.ctx, `UPDATE store SET last_file_id = last_file_id + $1 RETURNING last_file_id`, len(commit.Files)).Scan(&lastID); err != nil {
		return 0, err
	}
	firstID = lastID - int64(len(commit.Files)) + 1
	for i := range commit.Files {
		w.insertFile(firstID+int64(i), commit.Table, &commit.Files[i])
	}
	return firstID, nil
}

func (w *change) insertWALBatch(commit *Commit) {
	whole := File{MinTime: math.MaxInt64, MaxTime: math.MinInt64, MinID: math.MaxInt64}
	for _, file := range commit.Files {
		whole.Rows += file.Rows
		whole.MinTime, whole.MaxTime = min(whole.MinTime, file.MinTime), max(whole.MaxTime, file.MaxTime)
		whole.MinID, whole.MaxID = min(whole.MinID, file.MinID), max(whole.MaxID, file.MaxID)
	}
	w.exec(`INSERT INTO wal_batches (stream, number, id, table_id, node, first_row_id, last_row_id, row_count, size, min_time, max_time)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		commit.From.Stream, commit.Number(), commit.ID, commit.Table, commit.From.Node,
		whole.MinID, whole.MaxID, whole.Rows, commit.WALBytes, whole.MinTime, whole.MaxTime)
}
