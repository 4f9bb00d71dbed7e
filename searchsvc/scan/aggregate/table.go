// Package aggregate groups rows and computes aggregates on dictionary codes. Each segment is
// summed on its own, in arrays indexed by its own codes, and then merged into the query's table.
package aggregate

import (
	"sync"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/cache"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/expr"
	"github.com/openwit/openwit/searchsvc/scan/filter"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// Table is the groups of one request. Add is safe for concurrent use.
type Table struct {
	request *query.Request
	// reserve charges the query for memory, and fails past its limit.
	reserve func(bytes int) error

	keys     []expr.Expr
	keyNames []*names
	measures []measure
	// measureOf gives each aggregate's measure, or -1 for a plain count of rows.
	measureOf []int

	mu       sync.Mutex
	groups   groups
	totals   totals
	reserved int
}

// measure is what one or more aggregates are computed from.
type measure struct {
	function query.Function
	of       *expr.Expr    // nil to count rows
	where    filter.Filter // nil for every row
	names    *names        // only for CountDistinct
}

// totals is the state of each group, in one segment or in the whole query.
type totals struct {
	rows   counter
	states []state
}

func (t *Table) newTotals() totals {
	fresh := totals{states: make([]state, len(t.measures))}
	for i, m := range t.measures {
		fresh.states[i] = newState(m)
	}
	return fresh
}

func (t *totals) grow(slots int) {
	t.rows.grow(slots)
	for _, s := range t.states {
		s.grow(slots)
	}
}

// New prepares a grouped request. The caller must Close the table.
func New(request *query.Request, shared *cache.Cache, reserve func(bytes int) error) *Table {
	t := &Table{request: request, reserve: reserve, groups: groups{keys: make([][]uint32, len(request.GroupBy))}}
	for _, key := range request.GroupBy {
		t.keys = append(t.keys, expr.Compile(key))
		t.keyNames = append(t.keyNames, openNames(shared, request.Table, key))
	}
	sketches := map[query.Column]int{}
	for _, a := range request.Aggregates {
		if a.Function == query.CountRows && a.Where == nil {
			t.measureOf = append(t.measureOf, -1)
			continue
		}
		// Several percentiles of one column read one sketch.
		if column, ok := a.Of.(query.Column); ok && a.Function == query.Percentile && a.Where == nil {
			if earlier, seen := sketches[column]; seen {
				t.measureOf = append(t.measureOf, earlier)
				continue
			}
			sketches[column] = len(t.measures)
		}
		m := measure{function: a.Function}
		if a.Function != query.CountRows {
			m.of = new(expr.Compile(a.Of))
		}
		if a.Where != nil {
			m.where = filter.True(a.Where)
		}
		if a.Function == query.CountDistinct {
			m.names = openNames(shared, request.Table, a.Of)
		}
		t.measureOf, t.measures = append(t.measureOf, len(t.measures)), append(t.measures, m)
	}
	t.totals = t.newTotals()
	if len(t.keys) == 0 {
		t.groups.count = 1
		t.totals.grow(1)
	}
	return t
}

func (t *Table) eachNames(visit func(*names)) {
	for _, n := range t.keyNames {
		visit(n)
	}
	for _, m := range t.measures {
		if m.names != nil {
			visit(m.names)
		}
	}
}

// Close hands the values that the query has numbered to later queries.
func (t *Table) Close() { t.eachNames((*names).close) }

// Add takes in some rows of a segment.
func (t *Table) Add(s *segment.Segment, rows rowset.Set) error {
	part, err := t.sum(s, rows)
	if err != nil {
		return err
	}
	used := make([]uint32, 0, len(part.totals.rows))
	for slot, count := range part.totals.rows {
		if count > 0 {
			used = append(used, uint32(slot))
		}
	}
	keyCodes := part.slots.codes(used)
	for i, codes := range keyCodes {
		translate, err := t.keyNames[i].translator(part.view, part.keys[i], len(codes))
		if err != nil {
			return err
		}
		translate(codes)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	into := t.groups.find(keyCodes, len(used))
	t.totals.grow(t.groups.count)
	t.totals.rows.merge(&part.totals.rows, used, into)
	size := t.groups.size() + t.totals.rows.size()
	for i, total := range t.totals.states {
		total.merge(part.totals.states[i], used, into)
		size += total.size()
	}
	t.eachNames(func(n *names) { size += n.growth() })
	size, t.reserved = size-t.reserved, size
	return t.reserve(size)
}

// chunkGroups is the number of groups in a chunk of output.
const chunkGroups = 8192

// Emit gives the chosen outputs of the groups, or of the top ones, once all rows are in.
func (t *Table) Emit(outputs []int, emit func(*query.Chunk) error) error {
	wanted, err := t.top()
	if err != nil {
		return err
	}
	for block := range dense.Blocks(wanted, chunkGroups) {
		chunk := &query.Chunk{Rows: block.Len, Columns: make([]query.Values, len(outputs))}
		for i, output := range outputs {
			if chunk.Columns[i], err = t.values(output, block); err != nil {
				return err
			}
		}
		if err := emit(chunk); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) values(output int, groups dense.Block) (query.Values, error) {
	if output < len(t.keys) {
		codes := make([]uint32, groups.Len)
		for i := range codes {
			codes[i] = t.groups.keys[output][groups.Row(i)]
		}
		return t.keyNames[output].values(codes)
	}
	output -= len(t.keys)
	var from state = &t.totals.rows
	if m := t.measureOf[output]; m >= 0 {
		from = t.totals.states[m]
	}
	result := results{rows: groups.Len}
	for i := range groups.Len {
		from.finish(&result, groups.Row(i), t.request.Aggregates[output])
	}
	return result.Values, nil
}

func (t *Table) top() (rowset.Set, error) {
	all, top := rowset.Full(t.groups.count), t.request.Top
	if top == nil || len(top.Order) == 0 || top.Limit < 1 || top.Limit >= t.groups.count {
		return all, nil
	}
	types := t.request.Outputs()
	key := func(order query.Order, groups dense.Block) (*dense.Vector, error) {
		values, err := t.values(order.Output, groups)
		if types[order.Output] == query.Huge {
			return hugeAsText(values, groups.Len), err
		}
		return dense.FromValues(values, types[order.Output], groups.Len), err
	}
	first, err := key(top.Order[0], dense.Block{Len: t.groups.count})
	if err != nil {
		return nil, err
	}
	winners, err := dense.Top(first, all, top.Order, top.Limit, func(order query.Order, groups []uint32) (*dense.Vector, error) {
		return key(order, dense.Listed(groups))
	})
	wanted := rowset.New(t.groups.count)
	for _, group := range winners {
		wanted.Add(group)
	}
	return wanted, err
}
