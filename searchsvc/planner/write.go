package planner

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// writer writes bound blocks as SQL, and fills in the scans' requests as it meets their columns.
// It writes whatever reads a subquery before the subquery itself, which then knows the columns used.
type writer struct {
	*planner
	tables []*table
	// names holds the SQL of the keys and aggregates of the groups in sight, and grouped the aliases
	// of the FROM items whose own columns are out of sight.
	names   map[*term]string
	grouped []string

	root   *block
	direct *Direct
}

func (p *planner) write(root *block, kind Kind) *Statement {
	p.applyNarrowings()
	w := &writer{planner: p, root: root}
	statement := &Statement{Kind: kind, SQL: w.block(root, nil)}
	if p.pushdown && kind != Explain {
		w.followLinks()
	}
	statement.Scans = mapped(w.tables, func(t *table) Scan {
		scan := Scan{Request: &t.request, Types: t.request.Outputs(), Rows: estimateRows(&t.request)}
		for i := range scan.Types {
			scan.Names = append(scan.Names, outputName(i))
		}
		return scan
	})
	if w.direct != nil {
		statement.Direct, statement.Names = w.direct, mapped(root.outputs, func(o output) string { return o.name })
	}
	return statement
}

func estimateRows(request *query.Request) int {
	const someGroups = 10_000
	switch {
	case request.Grouped && len(request.GroupBy) == 0:
		return 1
	case request.Top != nil:
		return max(request.Top.Limit, 1)
	case request.Grouped:
		return someGroups
	}
	return 0
}

func (w *writer) scan(t *table) string {
	if w.tables = append(w.tables, t); len(w.tables) > maxScans {
		fail("the statement reads tables more than %d times", maxScans)
	}
	return "openwit_scan(" + strconv.Itoa(len(w.tables)-1) + ") " + t.alias
}

func (w *writer) term(t *term) string { return string(w.appendTerm(nil, t)) }

func (w *writer) appendTerm(dst []byte, t *term) []byte {
	w.spend(1 + len(t.form)/64)
	if name, ok := w.names[t]; ok {
		w.spend(len(name) / 64)
		return append(dst, name...)
	}
	switch {
	case t.op == opColumn && slices.Contains(w.grouped, t.owner):
		fail("the column %s must be in GROUP BY or inside an aggregate function", syntax.Quote(t.name))
	case w.scanned(t):
		return append(dst, t.table.outputSQL(t.table.output(t))...)
	case t.op == opColumn && t.source != nil:
		if t.source.used == nil {
			t.source.used = map[int]bool{}
		}
		t.source.used[t.index] = true
	case t.op == opQuery:
		sql := w.source(t.source)
		w.spend(len(sql) / 64)
		return append(dst, sql...)
	case t.op == opRest:
		return append(dst, restSQL(t)...)
	}
	return w.appendForm(dst, t)
}

func (w *writer) appendForm(dst []byte, t *term) []byte {
	form := t.form
	for _, arg := range t.args {
		before, after, _ := strings.Cut(form, hole)
		dst, form = w.appendTerm(append(dst, before...), arg), after
	}
	return append(dst, form...)
}

// scanned reports whether a term is best read from the rows of its table's scan.
func (w *writer) scanned(t *term) bool {
	if t.expr == nil || slices.Contains(w.grouped, t.table.alias) {
		return false
	}
	_, isColumn := t.column()
	return isColumn || t.op == opColumn || w.pushdown && !t.table.padded
}

func restSQL(t *term) string {
	var known []string
	for i, o := range t.source.branches[0].outputs {
		if !o.spreads() {
			known = append(known, outputName(i))
		}
	}
	if len(known) == 0 {
		return t.owner + ".*"
	}
	return t.owner + ".* EXCLUDE (" + strings.Join(known, ", ") + ")"
}

// conditions writes a clause of conditions that must all hold, or nothing if there are none.
func (w *writer) conditions(keyword string, conditions []*term) string {
	if len(conditions) == 0 {
		return ""
	}
	return keyword + strings.Join(mapped(conditions, w.term), " AND ")
}

// key writes a term where DuckDB would take a bare constant for a position.
func (w *writer) key(t *term) string {
	if t.constant() {
		return "coalesce(" + w.term(t) + ")"
	}
	return w.term(t)
}

func (w *writer) source(src *source) string {
	switch {
	case src.sql != "":
	case len(src.branches) == 1:
		src.sql = w.block(src.branches[0], src)
	default:
		src.sql = "(" + strings.Join(mapped(src.branches, func(b *block) string { return w.block(b, src) }), ") "+src.operator+" (") + ")"
	}
	return src.sql
}

// inSight has terms written by the given names, and the columns of some FROM items refused, until
// the function that it gives is called.
func (w *writer) inSight(names map[*term]string, grouped []string) (restore func()) {
	outerNames, outerGrouped := w.names, w.grouped
	if w.names = names; len(outerNames) > 0 {
		w.names = maps.Clone(outerNames)
		maps.Copy(w.names, names)
	}
	w.grouped = slices.Concat(outerGrouped, grouped)
	return func() { w.names, w.grouped = outerNames, outerGrouped }
}

// block writes a SELECT. If it is a query of a prunable source, it leaves out the columns not needed.
func (w *writer) block(b *block, src *source) string {
	t, alone := b.from.(*table)
	where := b.where
	if alone {
		where = w.filter(t)
	}
	g := w.group(b, t, where)
	restore := func() {}
	if b.grouped {
		restore = w.inSight(g.names, b.owners)
	}
	if alone && w.pushdown && len(where) == 0 && (!b.grouped || g.outputs != nil) && b.keepsRows() {
		w.pushTop(b, t, g)
	}

	sql := "SELECT "
	if len(b.distinctOn) > 0 {
		sql += "DISTINCT ON (" + strings.Join(mapped(b.distinctOn, w.key), ", ") + ") "
	} else if b.distinct {
		sql += "DISTINCT "
	}
	list, written := w.selectList(b, src)
	tail := g.where + g.groupBy
	if g.outputs != nil {
		tail += w.conditions(" WHERE ", b.having)
	} else {
		tail += w.conditions(" HAVING ", b.having)
	}
	tail += w.conditions(" QUALIFY ", b.qualify) + b.sample + w.orderBy(b, written)
	restore()
	tail += w.limit(b)

	switch {
	case alone:
		list += " FROM " + w.scan(t)
	case b.from != nil:
		list += " FROM " + b.from.write(w)
	}
	return w.with(b.with) + sql + list + tail
}

// selectList also gives the terms that it wrote.
func (w *writer) selectList(b *block, src *source) (string, []*term) {
	var (
		parts   []string
		written []*term
	)
	prune := src != nil && src.prunable && !b.distinct
	for i, o := range b.outputs {
		if prune && !src.used[i] && !o.term.has(aggregates|unnests) {
			continue
		}
		sql := w.term(o.term)
		switch {
		case o.term.op == opRest:
		case b.named:
			sql += " AS " + syntax.Quote(o.name)
		default:
			sql += " AS " + outputName(i)
		}
		parts, written = append(parts, sql), append(written, o.term)
	}
	if len(parts) == 0 {
		return "1", nil
	}
	if slices.ContainsFunc(b.outputs, output.spreads) {
		written = nil
	}
	return strings.Join(parts, ", "), written
}

func (w *writer) orderBy(b *block, written []*term) string {
	if len(b.order) == 0 {
		return ""
	}
	return " ORDER BY " + strings.Join(mapped(b.order, func(key sortKey) string {
		if i := slices.Index(written, key.term); i >= 0 {
			return strconv.Itoa(i+1) + key.direction()
		}
		return w.term(key.term) + key.direction()
	}), ", ")
}

func (w *writer) limit(b *block) string {
	sql := ""
	if b.limit != nil {
		if sql = " LIMIT " + w.term(b.limit); b.percent {
			sql += " PERCENT"
		}
	}
	if b.offset != nil {
		sql += " OFFSET " + w.term(b.offset)
	}
	return sql
}

func (w *writer) with(sources []*source) string {
	var parts []string
	keyword := "WITH "
	for _, src := range slices.Backward(sources) {
		if src.referenced {
			parts = append(parts, src.name+" AS "+src.options+"("+w.source(src)+")")
			if src.recursive {
				keyword = "WITH RECURSIVE "
			}
		}
	}
	if len(parts) == 0 {
		return ""
	}
	slices.Reverse(parts)
	return keyword + strings.Join(parts, ", ") + " "
}
