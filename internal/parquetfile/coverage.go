package parquetfile

import (
	"math"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// coverage has a bit for each of 64 equal stretches of a file's rows, set if a column has a value
// there. Rows are sorted by service and most keys belong to a few services, so it spares the fetch
// of a whole row the reads of most columns.
type coverage uint64

const fullCoverage coverage = math.MaxUint64

func stretchRows(rows int) uint32 { return uint32((rows + 63) / 64) }

func coverageOf(present []column.Span, rows int) coverage {
	if present[0] == (column.Span{End: uint32(rows)}) {
		return fullCoverage
	}
	var covered coverage
	var reached uint32 // the end of the last stretch marked
	size := stretchRows(rows)
	for _, span := range present {
		if span.End > reached {
			first, end := span.Start/size, (span.End-1)/size+1
			covered |= 1<<end - 1<<first
			reached = end * size
		}
	}
	return covered
}

// MayHaveValue reports whether a column may have a value in any of the rows. It reads nothing.
func (f *File) MayHaveValue(id schema.FieldID, rows []uint32) bool {
	i, found := f.find(id)
	if !found {
		return false
	}
	covered, size := f.extents[i][0].coverage, stretchRows(f.Rows)
	for _, row := range rows {
		if covered>>(row/size)&1 != 0 {
			return true
		}
	}
	return false
}
