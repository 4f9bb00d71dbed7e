package query

import (
	"context"
	"errors"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// ErrMemory marks the error of a scan that needed more memory than its query may use.
var ErrMemory = errors.New("the query needs more memory than its limit")

// Snapshot is the tables at one moment: files and unflushed rows, each row once. It serves one
// query, and is safe for concurrent use.
type Snapshot interface {
	// Keys tells which attributes a table has ever had.
	Keys(ctx context.Context, table schema.Table) (Keys, error)
	// Scan starts a request. The cursor's chunks hold the outputs whose indexes are listed, in
	// that order; with none listed they hold only a row count.
	Scan(ctx context.Context, request *Request, outputs []int) (Cursor, error)
	// Stats sums the work of the scans so far.
	Stats() Stats
}

// Keys is the attribute names of one table.
type Keys interface {
	// Kinds gives the types with which an exact name has arrived; none if it never has.
	Kinds(source Source, name string) schema.KindSet
	// Names lists, in no order, every name that the Field source can find.
	Names() []string
	// Complete is false when the table has had more names than the catalog lists.
	Complete() bool
}

// Cursor gives a scan's output. Next is safe for concurrent use.
type Cursor interface {
	// Next returns a chunk of one row or more, or nil at the end.
	Next() (*Chunk, error)
	// Close stops the scan and waits for its workers.
	Close()
}

// Chunk is some output rows, by column. It stays valid for as long as it is held.
type Chunk struct {
	Rows    int
	Columns []Values
}

// Values is one output of a chunk, with an entry for every row, NULL or not.
type Values struct {
	// Nulls is nil when no row is NULL.
	Nulls rowset.Set
	// Words holds every type but Text: integers and times, the bits of a Uint or Float, a Bool as
	// 0 or 1, and a Huge as two words, the low one first.
	Words []int64
	// Text is valid UTF-8.
	Text column.Strings
}

// Stats is the work that a query's scans did.
type Stats struct {
	// FilesTotal counts the files of the tables scanned, and FilesRead those whose columns or
	// indexes gave rows to examine. The others were pruned by the catalog or by their indexes.
	FilesTotal           int64 `json:"files_total"`
	FilesRead            int64 `json:"files_read"`
	FilesPrunedByCatalog int64 `json:"files_pruned_by_catalog"`
	FilesPrunedByIndex   int64 `json:"files_pruned_by_index"`
	// RowsScanned counts the rows left after pruning, and RowsUnflushed those among them that are
	// in no file yet.
	RowsScanned   int64 `json:"rows_scanned"`
	RowsUnflushed int64 `json:"rows_unflushed"`
	RowsMatched   int64 `json:"rows_matched"`
	// BytesRead is what came from the bucket rather than the cache.
	BytesRead int64 `json:"bytes_read"`
}
