package dense

import (
	"slices"
	"sort"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
)

// runs holds codes that seldom change from one row to the next. Files are sorted by service and
// host, and by time within those, so resources and time buckets mostly are such.
type runs []run

// run is the rows from the end of the run before it up to its own.
type run struct{ end, code uint32 }

// rowsPerRun is the least mean length at which runs beat a code for each row.
const rowsPerRun = 32

// fewRunsOf gives a stored column as runs, unless they are too many.
func fewRunsOf(stored *column.Vector, rows int) (found runs, ok bool) {
	most, left := rows/rowsPerRun, stored.Codes
	if left == nil || len(stored.Present) > most {
		return nil, false
	}
	var reached uint32
	for _, span := range stored.Present {
		if span.Start > reached {
			found = append(found, run{end: span.Start})
		}
		for reached = span.Start; reached < span.End; {
			// A column that changes at every row shows it early.
			if len(found) > min(most, 256+int(reached)/8) {
				return nil, false
			}
			length := column.RunLength(left[:span.End-reached])
			reached += uint32(length)
			found, left = append(found, run{reached, left[0] + 1}), left[length:]
		}
	}
	if int(reached) < rows {
		found = append(found, run{end: uint32(rows)})
	}
	return found, true
}

// orByRow gives the runs if they are few, and otherwise a code for each of their rows.
func (r runs) orByRow(entries int) codes {
	rows := int(r[len(r)-1].end)
	if len(r) <= 1+rows/rowsPerRun {
		return slices.Clone(r)
	}
	each := newCodes(rows, entries)
	var start uint32
	for _, next := range r {
		each.fill(start, next.end, next.code)
		start = next.end
	}
	return each
}

// from gives the runs from the one that holds a row.
func (r runs) from(row uint32) runs {
	return r[sort.Search(len(r), func(i int) bool { return r[i].end > row }):]
}

func (r runs) at(row uint32) uint32 { return r.from(row)[0].code }

func (r runs) size() int { return 8 * cap(r) }

func (r runs) combine(dst []uint32, block Block, radix uint32) {
	if len(dst) == 0 {
		return
	}
	r = r.from(block.Row(0))
	if block.Rows != nil {
		for i, row := range block.Rows[:len(dst)] {
			for row >= r[0].end {
				r = r[1:]
			}
			dst[i] = dst[i]*radix + r[0].code
		}
		return
	}
	for row := block.Start; len(dst) > 0; row, r = r[0].end, r[1:] {
		part, code := dst[:min(len(dst), int(r[0].end-row))], r[0].code
		for i := range part {
			part[i] = part[i]*radix + code
		}
		dst = dst[len(part):]
	}
}

func (r runs) where(among rowset.Set, wanted []uint8) rowset.Set {
	found := rowset.Borrow(len(among))
	var start uint32
	for _, next := range r {
		if wanted[next.code] != 0 {
			found.AddRange(start, next.end)
		}
		start = next.end
	}
	found.And(among)
	return found
}
