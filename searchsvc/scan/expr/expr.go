// Package expr computes a request's expressions over a segment.
package expr

import (
	"fmt"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/filter"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	query.Expr
	// whenTrue and whenFalse are the two sides of a Truth.
	whenTrue, whenFalse filter.Filter
}

// Compile prepares an expression.
func Compile(source query.Expr) Expr {
	e := Expr{Expr: source}
	if truth, ok := source.(query.Truth); ok {
		e.whenTrue, e.whenFalse = filter.True(truth.Of), filter.False(truth.Of)
	}
	return e
}

// IsObject reports whether the expression is all the attributes of one place.
func (e Expr) IsObject() bool {
	column, ok := e.Expr.(query.Column)
	return ok && segment.IsObject(column)
}

// View picks the cheaper way to compute the expressions for some rows.
func View(s *segment.Segment, rows rowset.Set, exprs ...Expr) (segment.View, error) {
	cheap, many := true, s.Count(rows) >= segment.FewRows
	for _, e := range exprs {
		source := e.Expr
		if bucket, ok := source.(query.TimeBucket); ok {
			source = bucket.Of
		}
		if wanted, ok := source.(query.Column); ok {
			c, err := s.Column(wanted)
			if err != nil {
				return segment.View{}, err
			}
			cheap = cheap && (many && c.Compact() || c.Cached())
		}
	}
	return s.View(rows, cheap), nil
}

// Read gives the expression's value for at least the selected rows of a view.
func (e Expr) Read(view segment.View) (*dense.Vector, error) {
	switch source := e.Expr.(type) {
	case query.Column:
		return readColumn(view, source)
	case query.TimeBucket:
		return readBuckets(view, source)
	case query.Truth:
		return e.readTruth(view)
	}
	panic(fmt.Sprintf("unknown expression %T", e.Expr))
}

func readColumn(view segment.View, wanted query.Column) (*dense.Vector, error) {
	c, err := view.Column(wanted)
	if err != nil {
		return nil, err
	}
	return view.Read(c)
}

// readBuckets caches the buckets of a whole column, since a chart asks for the same width again.
func readBuckets(view segment.View, bucket query.TimeBucket) (*dense.Vector, error) {
	c, err := view.Column(bucket.Of)
	if err != nil {
		return nil, err
	}
	compute := func() (*dense.Vector, error) {
		times, err := view.Read(c)
		if err != nil {
			return nil, err
		}
		return times.Bucket(bucket.Width, bucket.Origin), nil
	}
	if !view.Whole() {
		return compute()
	}
	return segment.Remember(c, fmt.Sprint("buckets ", bucket.Width, bucket.Origin%bucket.Width), compute)
}

func (e Expr) readTruth(view segment.View) (*dense.Vector, error) {
	codes := make([]uint32, view.Len())
	for entry, side := range []filter.Filter{e.whenFalse, e.whenTrue} {
		rows, err := Where(view, side)
		if err != nil {
			return nil, err
		}
		for row := range rows.All {
			codes[row] = uint32(entry) + 1
		}
	}
	truth := &dense.Vector{Type: query.Bool, Rows: view.Len(), Words: []int64{0, 1}}
	truth.SetCodes(codes)
	return truth, nil
}

// Where gives the selected rows of a view that pass a filter, in the view's numbering.
func Where(view segment.View, f filter.Filter) (rowset.Set, error) {
	passed, err := f.Rows(view.Segment, view.SegmentRows(view.Selected))
	if passed != nil && view.Whole() || err != nil {
		return passed, err
	}
	rows := rowset.New(view.Len())
	if passed != nil {
		for row := range view.Selected.All {
			if passed.Has(view.SegmentRow(row)) {
				rows.Add(row)
			}
		}
	}
	return rows, nil
}
