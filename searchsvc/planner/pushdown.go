package planner

import (
	"github.com/openwit/openwit/searchsvc/query"
)

// maxTop is the most rows that the scan is asked to rank. DuckDB can spill a larger sort.
const maxTop = 100_000

// filter gives the scan the conditions on a table that it can apply, and returns the rest.
func (w *writer) filter(t *table) []*term {
	if !w.pushdown {
		return t.where
	}
	var rest []*term
	for _, condition := range t.where {
		if implied := impliedFilter(condition, t); implied != nil {
			t.filters = append(t.filters, implied)
		}
		if condition.filter == nil || condition.table != t {
			rest = append(rest, condition)
		}
	}
	t.request.Filter = allOf(t.filters)
	return rest
}

func allOf(filters []query.Filter) query.Filter {
	switch len(filters) {
	case 0:
		return nil
	case 1:
		return filters[0]
	}
	return query.And(filters)
}

// impliedFilter gives a filter on a table that holds wherever a condition does, or nil.
func impliedFilter(condition *term, t *table) query.Filter {
	if condition.filter != nil && condition.table == t {
		return condition.filter
	}
	if condition.implies != nil && condition.table == t {
		return condition.implies
	}
	if condition.op != opAnd && condition.op != opOr {
		return nil
	}
	var members []query.Filter
	for _, arg := range condition.args {
		if member := impliedFilter(arg, t); member != nil {
			members = append(members, member)
		} else if condition.op == opOr {
			return nil
		}
	}
	if condition.op == opOr {
		return query.Or(members)
	}
	return allOf(members)
}

// pushTop is for a block whose rows are those of its scan. It has the scan keep only those within
// the limit, and notes if that leaves DuckDB nothing to compute.
func (w *writer) pushTop(b *block, t *table, g grouping) {
	offset, limit, known := b.bounds()
	isOutput := func(term *term) bool {
		_, isGroupOutput := g.outputs[term]
		return isGroupOutput || !b.grouped && term.table == t && w.scanned(term)
	}
	index := func(term *term) int {
		if b.grouped {
			return g.outputs[term]
		}
		return t.output(term)
	}
	if !known || !all(b.order, func(key sortKey) bool { return isOutput(key.term) }) {
		return
	}
	stored := func(o output) *term {
		if o.term.op == opJSON {
			return o.term.args[0]
		}
		return o.term
	}
	if b == w.root && all(b.outputs, func(o output) bool { return isOutput(stored(o)) }) {
		w.direct = &Direct{Offset: offset, Limit: limit, Columns: mapped(b.outputs, func(o output) DirectColumn {
			return DirectColumn{Output: index(stored(o)), JSON: o.term.op == opJSON}
		})}
	}
	order := mapped(b.order, func(key sortKey) query.Order {
		return query.Order{Output: index(key.term), Descending: key.descending, NullsFirst: key.nullsFirst}
	})
	if b == w.root && w.direct != nil {
		w.direct.Order = order
	}
	if limit != NoLimit && offset+limit <= maxTop && (!b.grouped || len(b.groups) > 0) {
		t.request.Top = &query.Top{Order: order, Limit: offset + limit}
	}
}

// bounds gives OFFSET and LIMIT, if they are known counts.
func (b *block) bounds() (offset, limit int, known bool) {
	counts := [...]int{0, NoLimit}
	for i, t := range [...]*term{b.offset, b.limit} {
		if t == nil {
			continue
		}
		n, whole := t.whole()
		if !whole || n < 0 {
			return 0, 0, false
		}
		counts[i] = int(n)
	}
	return counts[0], counts[1], !b.percent
}
