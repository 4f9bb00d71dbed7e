package aggregate

import (
	"slices"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/expr"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// blockRows keeps a block's slots and codes within the processor's first cache.
const blockRows = 2048

// partial is the groups of one segment.
type partial struct {
	view   segment.View
	keys   []*dense.Vector
	slots  *slotter
	totals totals
}

func (t *Table) sum(s *segment.Segment, rows rowset.Set) (*partial, error) {
	exprs := slices.Clone(t.keys)
	for _, m := range t.measures {
		if m.of != nil {
			exprs = append(exprs, *m.of)
		}
	}
	view, err := expr.View(s, rows, exprs...)
	if err != nil {
		return nil, err
	}
	part := &partial{view: view, keys: make([]*dense.Vector, len(t.keys)), totals: t.newTotals()}
	for i, key := range t.keys {
		if part.keys[i], err = key.Read(view); err != nil {
			return nil, err
		}
	}
	part.slots = newSlotter(part.keys, view.Selected, view.Wanted)
	part.totals.grow(part.slots.count())
	part.count(part.totals.rows, view.Selected, view.Wanted)
	for i, m := range t.measures {
		if err := part.measure(m, part.totals.states[i]); err != nil {
			return nil, err
		}
	}
	return part, nil
}

// count counts some rows by group, without visiting them where that can be done.
func (p *partial) count(into counter, rows rowset.Set, total int) {
	switch {
	case len(p.keys) == 0:
		into[0] = int64(total)
	case len(p.keys) == 1 && p.slots.direct() && total == p.view.Len() && p.keys[0].Coded():
		for code, count := range p.keys[0].Counts() {
			into[code] = int64(count)
		}
	case p.slots.direct() && dense.Tally(into, p.keys, rows, total):
	default:
		p.eachBlock(rows, func(slots []uint32, _ dense.Block) { into.add(slots, nil, nil) })
	}
}

func (p *partial) eachBlock(rows rowset.Set, visit func(slots []uint32, block dense.Block)) {
	slots := make([]uint32, min(blockRows, p.view.Len()))
	for block := range dense.Blocks(rows, blockRows) {
		p.slots.assign(slots[:block.Len], block)
		visit(slots[:block.Len], block)
	}
}

// measure takes in the rows that pass a measure's filter and have its value.
func (p *partial) measure(m measure, into state) (err error) {
	rows := p.view.Selected
	if m.where != nil {
		if rows, err = expr.Where(p.view, m.where); err != nil {
			return err
		}
	}
	var values *dense.Vector
	if m.of != nil {
		if values, err = m.of.Read(p.view); err != nil {
			return err
		}
		rows = values.Present(rows)
		defer rows.Recycle()
	}
	if counts, ok := into.(*counter); ok {
		p.count(*counts, rows, rows.Count())
		return nil
	}
	if extreme := m.function == query.Min || m.function == query.Max; extreme && len(p.keys) == 0 && !values.Coded() && !rows.Empty() {
		// Finding the first row in an order passes over most rows by their zones.
		best, err := dense.Top(values, rows, []query.Order{{Descending: m.function == query.Max}}, 1, nil)
		into.add([]uint32{0}, []uint32{values.Code(best[0])}, values)
		return err
	}
	translate := func([]uint32) {}
	if m.names != nil {
		if translate, err = m.names.translator(p.view, values, p.view.Wanted); err != nil {
			return err
		}
	}
	codes := make([]uint32, min(blockRows, p.view.Len()))
	p.eachBlock(rows, func(slots []uint32, block dense.Block) {
		values.Codes(codes[:block.Len], block)
		translate(codes[:block.Len])
		into.add(slots, codes[:block.Len], values)
	})
	return nil
}
