package aggregate

import (
	"slices"

	"github.com/openwit/openwit/internal/rowset"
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

// input is one measure's values in one segment.
type input struct {
	values    *dense.Vector // nil to count rows
	where     rowset.Set    // nil for every row
	translate func(codes []uint32)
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
	count := view.Wanted
	part := &partial{view: view, keys: make([]*dense.Vector, len(t.keys)), totals: t.newTotals()}
	for i, key := range t.keys {
		if part.keys[i], err = key.Read(view); err != nil {
			return nil, err
		}
	}
	part.slots = newSlotter(part.keys, count)
	if len(t.measures) == 0 && part.countAtOnce(count) {
		return part, nil
	}

	inputs := make([]input, len(t.measures))
	for i, m := range t.measures {
		if inputs[i], err = m.read(view, count); err != nil {
			return nil, err
		}
	}
	var slots, keptSlots, codes [blockRows]uint32
	for block := range dense.Blocks(view.Selected, blockRows) {
		blockSlots := slots[:block.Len]
		part.slots.assign(blockSlots, block)
		part.totals.grow(part.slots.count())
		part.totals.rows.add(blockSlots, nil, nil)
		for i, in := range inputs {
			kept := in.keep(keptSlots[:block.Len], codes[:block.Len], blockSlots, block)
			part.totals.states[i].add(keptSlots[:kept], codes[:kept], in.values)
		}
	}
	return part, nil
}

// countAtOnce counts the rows of each group without visiting them, where that can be done.
func (p *partial) countAtOnce(count int) bool {
	if len(p.keys) == 0 {
		p.totals.rows = counter{int64(count)}
		return true
	}
	if !p.slots.direct() {
		return false
	}
	p.totals.grow(p.slots.count())
	if len(p.keys) > 1 || count < p.view.Len() || !p.keys[0].Coded() {
		return dense.Tally(p.totals.rows, p.keys, p.view.Selected, count)
	}
	for code, rows := range p.keys[0].Counts() {
		p.totals.rows[code] = int64(rows)
	}
	return true
}

func (m measure) read(view segment.View, count int) (in input, err error) {
	if m.where != nil {
		if in.where, err = expr.Where(view, m.where); err != nil {
			return in, err
		}
	}
	if m.of == nil {
		return in, nil
	}
	if in.values, err = m.of.Read(view); err != nil || m.names == nil {
		return in, err
	}
	in.translate, err = m.names.translator(view, in.values, count)
	return in, err
}

// keep lists the slot and code of each row of a block that counts, and returns how many do.
func (in input) keep(keptSlots, codes, slots []uint32, block dense.Block) int {
	if in.values != nil {
		in.values.Codes(codes, block)
	} else {
		for i := range codes {
			codes[i] = 1
		}
	}
	if in.where != nil {
		for i := range codes {
			if !in.where.Has(block.Row(i)) {
				codes[i] = 0
			}
		}
	}
	kept := 0
	for i, code := range codes {
		keptSlots[kept], codes[kept] = slots[i], code
		// Adds 1 for any code but 0, without a branch to mispredict.
		kept += int((uint64(code) + 1<<32 - 1) >> 32)
	}
	if in.translate != nil {
		in.translate(codes[:kept])
	}
	return kept
}
