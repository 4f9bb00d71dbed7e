package filter

import (
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// leaf passes the rows whose value in one column is not NULL and passes a test.
type leaf struct {
	column query.Column
	test   dense.Test
	price  cost
	// keys, if set, is the exact range of keys that pass.
	keys *keyRange
	// consult, if set, asks the column's indexes.
	consult func(c *segment.Column) (answer, bool)
}

// answer is what an index knows: sure rows pass, maybe rows need a look, and the others fail.
// Either may be nil for no rows. The sets are the receiver's to change.
type answer struct{ sure, maybe rowset.Set }

func present(of query.Column) Filter {
	if of.As == query.Number {
		of.As = query.Float
	}
	return &leaf{column: of, test: dense.Any, price: costCompare}
}

func (l *leaf) cost() cost { return l.price }

func (l *leaf) Judge(s *segment.Segment) Verdict {
	if l.column.Source != query.Builtin {
		return Unknown
	}
	if l.column.Name == schema.Timestamp.Name && l.keys != nil {
		return l.keys.judge(s.MinTime, s.MaxTime)
	}
	if l.column.Name == schema.Service.Name && len(s.Services) > 0 {
		var names column.Vector
		for _, name := range s.Services {
			names.Text.Append([]byte(name))
		}
		switch l.passing(&names, schema.String).Count() {
		case 0:
			return None
		case len(s.Services):
			return All
		}
	}
	return Unknown
}

func (l *leaf) passing(values *column.Vector, kind schema.Kind) rowset.Set {
	return l.test(dense.OfEntries(values, kind), rowset.Full(values.Entries()))
}

func (l *leaf) Rows(s *segment.Segment, among rowset.Set) (rowset.Set, error) {
	switch l.Judge(s) {
	case None:
		return nil, nil
	case All:
		return among, nil
	case Unknown:
	}
	c, err := s.Column(l.column)
	if err != nil {
		return nil, err
	}
	return l.rowsOf(s, c, among)
}

func (l *leaf) rowsOf(s *segment.Segment, c *segment.Column, among rowset.Set) (rowset.Set, error) {
	if c.Absent() {
		return nil, nil
	}
	known, indexed := l.ask(s, c)
	if indexed {
		if known.sure != nil {
			known.sure.And(among)
		}
		if known.maybe != nil {
			known.maybe.And(among)
		}
		if among = known.maybe; among.Empty() {
			return known.sure, nil
		}
	}
	view := s.View(among, c.Cached())
	values, err := view.Read(c)
	if err != nil {
		return nil, err
	}
	passed := view.SegmentRows(values.Select(view.Selected, l.test))
	if passed == nil {
		return known.sure, nil
	}
	passed.Or(known.sure)
	return passed, nil
}

func (l *leaf) ask(s *segment.Segment, c *segment.Column) (answer, bool) {
	kind, stored := c.StoredKind()
	if !stored {
		return answer{}, false
	}
	if bitmaps := c.Bitmaps(); bitmaps != nil {
		sure := rowset.New(s.Rows)
		for entry := range l.passing(bitmaps.Values, kind).All {
			bitmaps.AddTo(int(entry), sure)
		}
		return answer{sure: sure}, true
	}
	if l.consult != nil {
		if known, ok := l.consult(c); ok {
			return known, true
		}
	}
	// A column in memory has finer zones of its own.
	if l.keys != nil && !c.Cached() {
		return l.keys.askZones(c, s.Rows)
	}
	return answer{}, false
}

// askBloom finds the rows that may hold one of the values, given as they are stored.
func askBloom(values [][]byte) func(*segment.Column) (answer, bool) {
	return func(c *segment.Column) (answer, bool) {
		bloom := c.Bloom()
		if bloom == nil {
			return answer{}, false
		}
		var maybe rowset.Set
		for _, value := range values {
			if rows := bloom.Candidates(value); maybe == nil {
				maybe = slices.Clone(rows)
			} else {
				maybe.Or(rows)
			}
		}
		return answer{maybe: maybe}, true
	}
}
