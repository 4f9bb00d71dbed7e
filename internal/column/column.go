// Package column holds columns in memory, in the one form that the Parquet writer, the Parquet
// reader, the index builder and the scan share. NULLs take no space and no time.
package column

import (
	"context"

	"github.com/openwit/openwit/internal/schema"
)

// Span is the rows from Start up to, but not including, End.
type Span struct{ Start, End uint32 }

// Vector is the values of one column, in row order. It never changes once built.
type Vector struct {
	// Present lists the rows that have a value: ascending, not empty and not touching. The n-th
	// row that it covers has the n-th value.
	Present []Span
	// Words holds the values of the fixed kinds: an int64, the bits of a uint64 or float64, or 0
	// and 1. Text holds those of the other kinds.
	Words []int64
	Text  Strings
	// Codes, unless nil, makes Words or Text a dictionary of distinct values: the n-th value is
	// the entry Codes[n].
	Codes []uint32
}

// Count is the number of values.
func (v *Vector) Count() int {
	if v.Codes != nil {
		return len(v.Codes)
	}
	return v.Entries()
}

// Entries is the length of Words or Text.
func (v *Vector) Entries() int { return len(v.Words) + v.Text.Len() }

// Entry is the index in Words or Text of the n-th value.
func (v *Vector) Entry(n int) int {
	if v.Codes != nil {
		return int(v.Codes[n])
	}
	return n
}

// All yields each row that has a value, with that value's index in Words or Text.
func (v *Vector) All(yield func(row uint32, entry int) bool) {
	n := 0
	for _, span := range v.Present {
		for row := span.Start; row < span.End; row++ {
			if !yield(row, v.Entry(n)) {
				return
			}
			n++
		}
	}
}

// MarkPresent adds the rows from start to end, which follow all earlier ones, to Present.
func (v *Vector) MarkPresent(start, end uint32) {
	if last := len(v.Present) - 1; last >= 0 && v.Present[last].End == start {
		v.Present[last].End = end
		return
	}
	v.Present = append(v.Present, Span{start, end})
}

// Size is the memory held, in bytes.
func (v *Vector) Size() int {
	return 8*cap(v.Present) + 8*cap(v.Words) + v.Text.Size() + 4*cap(v.Codes)
}

// Column is a field and its values.
type Column struct {
	schema.Field
	Vector
}

// Set is the rows of one file, by column.
type Set struct {
	Table   schema.Table
	Dataset string
	Rows    int
	// Columns holds the columns that have at least one value, by ascending id.
	Columns []Column
	// Derived lists the keys that can be read from these rows but have no column: keys of bodies,
	// paths into map attributes, and what lies in the overflow column. It may list too many.
	Derived []schema.Key
	// MoreDerived says that Derived was cut short, so that any key may be there.
	MoreDerived bool
}

// Column finds a column by id, or returns nil.
func (s *Set) Column(id schema.FieldID) *Column {
	for i := range s.Columns {
		if s.Columns[i].ID == id {
			return &s.Columns[i]
		}
	}
	return nil
}

// RangeReader reads parts of one stored object. It is safe for concurrent use.
type RangeReader interface {
	// ReadRange fills dst with the bytes at offset, or fails.
	ReadRange(ctx context.Context, dst []byte, offset int64) error
}

// RunLength counts the codes at the start that equal the first.
func RunLength(codes []uint32) int {
	const stride = 128 // arrays are compared with vector instructions
	first, rest := codes[0], codes
	for len(rest) > stride && rest[stride] == first && *(*[stride]uint32)(rest) == *(*[stride]uint32)(rest[1:]) {
		rest = rest[stride:]
	}
	for len(rest) >= 4 && (rest[0]^first)|(rest[1]^first)|(rest[2]^first)|(rest[3]^first) == 0 {
		rest = rest[4:]
	}
	for len(rest) > 0 && rest[0] == first {
		rest = rest[1:]
	}
	return len(codes) - len(rest)
}
