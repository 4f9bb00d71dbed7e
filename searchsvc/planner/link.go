package planner

import (
	"slices"

	"github.com/openwit/openwit/searchsvc/query"
)

// maxLinkedRows is the most rows that a scan may have for its keys to become another's filter.
const maxLinkedRows = 1000

// link says that a row of one table has no effect unless its key is among another table's. Both
// terms are columns of scans. It comes of a join's condition or of IN (SELECT …).
type link struct{ from, to *term }

// link notes that a column must equal one of a term's values, if those come straight from a scan.
func (p *planner) link(from, to *term) {
	for from.op == opColumn && from.source != nil && len(from.source.branches) == 1 && !from.source.recursive {
		from = from.source.branches[0].outputs[from.index].term
	}
	source, _ := from.column()
	target, isColumn := to.column()
	if isColumn && from.expr == source && from.table != to.table && source.As == target.As && (target.As == query.Text || target.As == query.Int) {
		p.links = append(p.links, link{from, to})
	}
}

// linkSubquery notes the link of a condition of the form column IN (SELECT …) or
// column = (SELECT …), on a lone table.
func (p *planner) linkSubquery(condition *term, t *table) {
	if condition.op != opAny && condition.op != opEqual {
		return
	}
	for i, key := range condition.args {
		subquery := condition.args[1-i]
		if subquery.op == opScalar {
			subquery = subquery.args[0]
		}
		if subquery.op == opQuery && key.table == t && len(subquery.source.branches[0].outputs) == 1 {
			p.link(subquery.source.branches[0].outputs[0].term, key)
		}
	}
}

// linkKeys notes the links of a join's equalities.
func (p *planner) linkKeys(j *join) {
	for _, equal := range j.on {
		if equal.op != opEqual {
			continue
		}
		for i, to := range equal.args {
			from, side := equal.args[1-i], j.sideOf(to.table)
			if side >= 0 && j.needsMatch[side] && j.sideOf(from.table) != side && j.sides[side].item.push(to.table, nil) {
				p.link(from, to)
			}
		}
	}
}

// followLinks looks up the keys of the scans that turn out to have few rows, and filters the linked
// scans by them, so that these can use their indexes. DuckDB still applies every condition.
func (w *writer) followLinks() {
	var followed []link
	for _, l := range w.links {
		from, to := l.from.table, l.to.table
		if !slices.Contains(w.tables, from) || !slices.Contains(w.tables, to) || slices.Contains(followed, link{l.to, l.from}) {
			continue
		}
		keys, few := w.keysIn(from, l.from.expr)
		if !few {
			continue
		}
		followed = append(followed, l)
		to.restrict(l.to, keys)
		if from.request.Top != nil {
			// Run again, it might break ties another way and give a key that the other scan has left out.
			from.restrict(l.from, keys)
		}
	}
}

// keySet is the values of a column.
type keySet struct {
	values []query.Literal
	null   bool
}

func (t *table) restrict(key *term, keys keySet) {
	column, _ := key.column()
	filter := query.Or{}
	if len(keys.values) > 0 {
		filter = append(filter, query.In{Column: column, Values: keys.values})
	}
	if keys.null && t.request.Top != nil {
		filter = append(filter, query.IsNull{Column: column})
	}
	if len(filter) == 1 {
		t.filters = append(t.filters, filter[0])
	} else {
		t.filters = append(t.filters, filter)
	}
	t.request.Filter = allOf(t.filters)
}

// keysIn gives the values that a key has in a table's scan, unless the scan has many rows.
func (w *writer) keysIn(t *table, key query.Expr) (keys keySet, few bool) {
	probe := t.request
	output := slices.IndexFunc(slices.Concat(probe.Columns, probe.GroupBy), func(expr query.Expr) bool {
		column, ok := expr.(query.Column)
		return ok && column == key
	})
	switch {
	case probe.Top != nil && (output < 0 || probe.Top.Limit > maxLinkedRows), probe.Top == nil && probe.Filter == nil:
		return keySet{}, false
	case probe.Top == nil:
		probe, output = query.Request{Table: probe.Table, Filter: probe.Filter, Columns: []query.Expr{key}, Top: &query.Top{Limit: maxLinkedRows + 1}}, 0
	}
	cursor, err := w.snapshot.Scan(w.ctx, &probe, []int{output})
	if err != nil {
		panic(failure{err})
	}
	defer cursor.Close()
	seen := map[query.Literal]bool{}
	for rows := 0; ; {
		chunk, err := cursor.Next()
		if err != nil {
			panic(failure{err})
		}
		if chunk == nil {
			return keys, true
		}
		if rows += chunk.Rows; rows > maxLinkedRows {
			return keySet{}, false
		}
		for row := range chunk.Rows {
			if value, present := literalAt(&chunk.Columns[0], row, key.Type()); !present {
				keys.null = true
			} else if !seen[value] {
				seen[value], keys.values = true, append(keys.values, value)
			}
		}
	}
}

func literalAt(values *query.Values, row int, typ query.Type) (query.Literal, bool) {
	switch {
	case values.Nulls != nil && values.Nulls.Has(uint32(row)):
		return query.Literal{}, false
	case typ == query.Text:
		return query.Literal{Type: typ, Text: string(values.Text.At(row))}, true
	}
	return query.Literal{Type: typ, Int: values.Words[row]}, true
}
