package segment

import (
	"slices"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/cache"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// View is a way to read some of a segment's rows. A whole view decodes and caches whole columns.
// A narrow one reads only the pages that its rows are on, and numbers those rows from 0.
type View struct {
	*Segment
	// Selected is the wanted rows, in the view's numbering, and Wanted is their number.
	Selected rowset.Set
	Wanted   int
	// listed is the rows of a narrow view, and nil in a whole one.
	listed []uint32
}

const (
	// FewRows is the number of rows below which a view is narrow, unless they are all the rows.
	FewRows = 2048
	// Past that, a view is whole once it wants one row in this many.
	wholeShare = 16
)

// View picks the cheaper way to read some rows. That is the whole view if the caller knows that
// its columns are cheap to have whole.
func (s *Segment) View(rows rowset.Set, cheap bool) View {
	count := s.Count(rows)
	s.examine(count)
	if cheap || count == s.Rows || count >= max(FewRows, s.Rows/wholeShare) {
		return View{Segment: s, Selected: rows, Wanted: count}
	}
	return s.Narrow(slices.AppendSeq(make([]uint32, 0, count), rows.All))
}

// Narrow is the narrow view of some rows, which ascend and are at least one.
func (s *Segment) Narrow(rows []uint32) View {
	return View{Segment: s, Selected: rowset.Full(len(rows)), Wanted: len(rows), listed: rows}
}

// Within is the narrow view of some of this view's rows.
func (v View) Within(rows []uint32) View {
	listed := make([]uint32, len(rows))
	for i, row := range rows {
		listed[i] = v.SegmentRow(row)
	}
	return v.Narrow(listed)
}

// Listed gives the segment's numbers for the rows of a narrow view.
func (v View) Listed() []uint32 { return v.listed }

// Whole reports whether the view has the segment's own numbering.
func (v View) Whole() bool { return v.listed == nil }

// Len is the number of rows in the vectors that the view gives.
func (v View) Len() int {
	if v.Whole() {
		return v.Rows
	}
	return len(v.listed)
}

// SegmentRow gives the segment's number for a row of the view.
func (v View) SegmentRow(row uint32) uint32 {
	if v.Whole() {
		return row
	}
	return v.listed[row]
}

// SegmentRows gives the segment's numbers for rows of the view. It may return its argument.
func (v View) SegmentRows(rows rowset.Set) rowset.Set {
	if v.Whole() || rows == nil {
		return rows
	}
	lifted := rowset.Borrow(rowset.Words(v.Rows))
	for row := range rows.All {
		lifted.Add(v.listed[row])
	}
	return lifted
}

// Read gives a column's value for each row of the view.
func (v View) Read(c *Column) (*dense.Vector, error) {
	switch {
	case c.asStored:
		return v.stored(c.origins[0].key)
	case c.object != schema.Builtin:
		return v.object(c.object)
	}
	return v.cachedOr(c.cacheKey, func() (*dense.Vector, error) { return v.convert(c) })
}

func (v View) stored(key schema.Key) (*dense.Vector, error) {
	return v.cachedOr(v.columnKey(cachedStored, key, 0), func() (*dense.Vector, error) {
		if v.Whole() {
			values, err := v.source.readColumn(key)
			return dense.FromStored(values, key.Kind, v.Rows), err
		}
		gatherer := dense.NewGatherer(key.Kind, len(v.listed))
		if err := v.source.gather(&gatherer, key, v.listed); err != nil {
			return nil, err
		}
		return gatherer.Vector()
	})
}

// cachedOr takes the view's rows from the whole column if the cache has it, and else reads them.
func (v View) cachedOr(key cache.Key, read func() (*dense.Vector, error)) (*dense.Vector, error) {
	if err := v.Err(); err != nil {
		return nil, err
	}
	if v.Whole() {
		return load(v.Segment, key, read)
	}
	if whole, ok := cache.Peek[*dense.Vector](v.reader.Cache, key); ok {
		return whole.Gather(v.listed)
	}
	return read()
}
