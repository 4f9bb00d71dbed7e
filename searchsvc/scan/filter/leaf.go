package filter

import (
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
	// equals, if set, is the one text that passes.
	equals string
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
	return allOf{l}.Rows(s, among)
}

// doubt is what a leaf's indexes left open.
type doubt struct {
	column *segment.Column
	test   dense.Test
	// rows is those that need a look, or nil for all.
	rows rowset.Set
}

// prune drops the rows that are known to fail without reading any. It gives no doubt if all the
// others are known to pass.
func (l *leaf) prune(s *segment.Segment, among rowset.Set) (rowset.Set, *doubt, error) {
	switch l.Judge(s) {
	case None:
		return nil, nil, nil
	case All:
		return among, nil, nil
	case Unknown:
	}
	c, err := s.Column(l.column)
	if err != nil {
		return nil, nil, err
	}
	kept, open := l.pruneBy(s, c, among)
	return kept, open, nil
}

func (l *leaf) pruneBy(s *segment.Segment, c *segment.Column, among rowset.Set) (rowset.Set, *doubt) {
	if c.Absent() {
		return nil, nil
	}
	known, indexed := l.ask(s, c)
	if !indexed {
		return among, &doubt{column: c, test: l.test}
	}
	kept := known.sure
	if kept == nil {
		kept = known.maybe.Clone()
	}
	kept.Or(known.maybe)
	if kept != nil && !s.IsAll(among) {
		kept.And(among)
	}
	if known.maybe == nil {
		return kept, nil
	}
	return kept, &doubt{c, l.test, known.maybe}
}

// settle gives the rows, among some of those that were kept, that pass.
func (d *doubt) settle(among rowset.Set) (rowset.Set, error) {
	if d == nil || among == nil {
		return among, nil
	}
	if d.rows == nil {
		return d.column.Select(among, d.test)
	}
	defer d.rows.Recycle()
	if d.rows.And(among); d.rows.Empty() {
		return among, nil
	}
	passed, err := d.column.Select(d.rows, d.test)
	d.rows.AndNot(passed)
	passed.Recycle()
	return without(among, d.rows), err
}

func (l *leaf) ask(s *segment.Segment, c *segment.Column) (answer, bool) {
	kind, stored := c.StoredKind()
	if !stored {
		return l.askBodies(c)
	}
	if bitmaps := c.Bitmaps(); bitmaps != nil {
		sure := rowset.Borrow(rowset.Words(s.Rows))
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

// askBodies prunes a look-up in JSON bodies. A value that many rows have is better found by taking
// the key out of every body once, since that is then cached.
func (l *leaf) askBodies(c *segment.Column) (answer, bool) {
	const manyRows = 1024
	if l.equals == "" || c.Cached() {
		return answer{}, false
	}
	maybe, ok := c.MayHold(l.equals)
	return answer{maybe: maybe}, ok && maybe.Count() < manyRows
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
			maybe = rowset.Union(maybe, bloom.Candidates(value))
		}
		return answer{maybe: maybe}, true
	}
}
