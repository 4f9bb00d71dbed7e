// Package parquetfile writes a column.Set as a standard Parquet file, and reads such a file back
// by column and by page. A NULL costs nothing either way: the work is in proportion to the values
// and their runs. docs/formats/parquet.md describes the format.
package parquetfile

import (
	"errors"
	"fmt"

	"github.com/openwit/openwit/internal/schema"
)

const (
	magic = "PAR1"
	// formatVersion is the version that this package writes, and the newest that it reads.
	formatVersion = 1
	// oldestReader is the lowest formatVersion that can read what this package writes.
	oldestReader = 1
	// checksumBytes is the size of the CRC-32 that comes before the footer.
	checksumBytes = 4
	// tailBytes is the footer's length and the magic number.
	tailBytes = 8
)

// The errors that reading gives, besides those of the column.RangeReader.
var (
	ErrDamaged = errors.New("damaged Parquet file")
	ErrTooNew  = errors.New("the Parquet file needs a newer Openwit")
)

func damaged(what string, offset int64, cause error) error {
	return fmt.Errorf("%w: %s at offset %d: %w; restore the file from a copy", ErrDamaged, what, offset, cause)
}

// Meta is what a file says about itself, so that a catalog can be rebuilt from the bucket.
type Meta struct {
	StoreID string
	Table   schema.Table
	Dataset string
	// Derived and MoreDerived are those of the column.Set.
	Derived     []schema.Key
	MoreDerived bool
	// Sources lists the ranges of row ids that the rows were taken from.
	Sources []IDRange
	// Replaces lists the paths of the files whose rows this one took over.
	Replaces []string
}

// IDRange is the row ids from First to Last, both included.
type IDRange struct{ First, Last int64 }

// Info is what Write learnt about the file.
type Info struct {
	Size    int64
	Columns []ColumnInfo
}

// ColumnInfo describes one column of the set. For observed times it bounds them, not their stored form.
type ColumnInfo struct {
	ID schema.FieldID
	// Values counts the rows that are not NULL, and NaNs those of them that are NaN.
	Values, NaNs int64
	// Bytes is the size of the column's pages, with those of a time's nanoseconds.
	Bytes int64
	// Min and Max bound the values other than NaN, or are nil if unknown. A fixed kind's bound is
	// its word, as 8 bytes little-endian. Long text has shorter bounds that need not be values.
	Min, Max []byte
}
