package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
)

// block is a bound SELECT. A set operation is a block that selects from it.
type block struct {
	with    []*source
	from    fromItem
	owners  []string
	sample  string
	where   []*term
	outputs []output
	// stars lists the relations whose whole rows it selects.
	stars []*relation

	grouped bool
	groups  []*term
	// sets is nil unless there are grouping sets, which it gives as indexes into groups.
	sets [][]int
	// groupsKnown is set once GROUP BY is bound.
	groupsKnown     bool
	having, qualify []*term

	distinct      bool
	distinctOn    []*term
	order         []sortKey
	limit, offset *term
	percent       bool

	// named says that the outputs are written with the user's names.
	named bool
}

type output struct {
	name string
	term *term
	// hidden marks what the query around this one needs but did not ask for by name.
	hidden bool
}

// item is an entry of a select list. It is bound when first needed, since other clauses name it.
type item struct {
	name    string
	aliased bool
	expr    *syntax.Expr
	starred *term
	term    *term
	binding bool
}

func (i *item) aggregates() bool { return i.expr.Find(isAggregateCall) != nil }

// query binds a query that can see the columns of s.
func (s *scope) query(node *syntax.Node) *block {
	if node == nil {
		fail("a query is missing")
	}
	s.descend()
	defer s.ascend()
	b := &block{}
	outer := s.with(node, b)
	inner := outer.nested(visible{})
	inner.block = b
	switch node.Type {
	case syntax.SelectNode:
		inner.selection(node)
	case syntax.SetOperationNode:
		inner.setOperation(node)
	default:
		fail("%s", readOnly)
	}
	for _, i := range inner.items {
		t := inner.bindItem(i)
		s.spend(t.size)
		if i.name == "" {
			i.name = inner.label(i.expr)
		}
		b.outputs = append(b.outputs, output{name: i.name, term: t})
	}
	inner.modifiers(node)
	return b
}

// label names the column of an expression that has no alias.
func (s *scope) label(e *syntax.Expr) string {
	switch e.Class {
	case syntax.ColumnRef:
		return s.resolve(e).name
	case syntax.Positional:
		return s.positional(e.Position).name
	}
	return e.Label(s.text)
}

func (s *scope) selection(node *syntax.Node) {
	b := s.block
	in := s.parent.from(node.From, true)
	if node.Sample != nil && in.item != nil {
		in.item, b.sample = sampled{item: in.item}, " USING SAMPLE "+sampleSQL(node.Sample)
	}
	b.from, b.owners, s.visible = in.item, in.owners, in.visible
	for _, e := range node.Select {
		s.items = append(s.items, s.expand(e)...)
		if e.Class == syntax.Star && e.Inner == nil {
			b.stars = s.starredRelations(e, b.stars)
		}
		checkWidth(len(s.items))
	}
	if len(s.items) == 0 {
		fail("the query selects no columns")
	}
	b.grouped = isGrouped(node, s.items)
	if node.Where != nil {
		s.filter(in, s.conditions(node.Where))
		if subquery, alone := in.item.(derived); alone && s.pushdown {
			s.narrow(node.Where, subquery, nil)
		}
	}
	s.groupBy(node)
	if node.Having != nil {
		b.having = s.condition(s.afterGrouping(node.Having)).conjuncts()
	}
	if node.Qualify != nil {
		isWindow := func(e *syntax.Expr) bool { return e.Class == syntax.Window }
		windowsFirst := s.preferring(func(alias *item, found *term) bool { return found.loose() && alias.expr.Find(isWindow) != nil })
		b.qualify = s.condition(windowsFirst.afterGrouping(node.Qualify)).conjuncts()
	}
}

func isGrouped(node *syntax.Node, items []*item) bool {
	if len(node.GroupSets) > 0 || node.Handling == syntax.GroupByAll || node.Having != nil ||
		node.Qualify.Find(isAggregateCall) != nil || slices.ContainsFunc(items, (*item).aggregates) {
		return true
	}
	return slices.ContainsFunc(node.Modifiers, func(m syntax.Modifier) bool {
		return slices.ContainsFunc(m.Orders, func(o syntax.Order) bool { return o.Expr.Find(isAggregateCall) != nil })
	})
}

// conditions binds WHERE or ON. A condition on COLUMNS must hold for each of them.
func (s *scope) conditions(e *syntax.Expr) []*term {
	whole := s.logic(opAnd, mapped(s.expand(e), s.bindItem)...)
	s.spend(whole.size)
	return whole.conjuncts()
}

// filter places the conditions of WHERE as near to the scans as they can go.
func (s *scope) filter(in input, conditions []*term) {
	if t, alone := in.item.(*table); alone {
		t.where = append(t.where, conditions...)
		for _, condition := range conditions {
			s.linkSubquery(condition, t)
		}
		return
	}
	for _, condition := range conditions {
		if s.pushdown && condition.filter != nil && slices.Contains(in.tables, condition.table) && in.item.push(condition.table, condition.filter) {
			continue
		}
		s.block.where = append(s.block.where, condition)
		for _, t := range in.tables {
			if implied := impliedFilter(condition, t); s.pushdown && implied != nil && condition.filter == nil {
				in.item.push(t, implied)
			}
		}
	}
}

func (s *scope) bindItem(i *item) *term {
	if i.term != nil {
		return i.term
	}
	home := *s
	if slices.Contains(s.items, i) {
		home.prefer, home.inputs, home.path = nil, nil, nil
	}
	home.starred, i.binding = i.starred, true
	i.term, i.binding = home.afterGrouping(i.expr), false
	return i.term
}

// afterGrouping binds an expression that sees groups, if there are any. Where it would read a column
// that is not grouped by, a name means the select list's alias instead.
func (s *scope) afterGrouping(e *syntax.Expr) *term {
	t, b := s.expr(e), s.block
	if b == nil || !b.grouped || !b.groupsKnown || b.covers(t) {
		return t
	}
	return s.preferring(func(_ *item, found *term) bool { return !slices.Contains(b.groups, found) }).expr(e)
}

// covers reports whether a term has one value for each group.
func (b *block) covers(t *term) bool {
	return t.has(isAggregate) || slices.Contains(b.groups, t) || !b.owns(t) && all(t.args, b.covers)
}

// owns reports whether a term is a column of the block's own FROM.
func (b *block) owns(t *term) bool { return t.op == opColumn && slices.Contains(b.owners, t.owner) }

func (s *scope) groupBy(node *syntax.Node) {
	b := s.block
	if node.Handling == syntax.GroupByAll {
		for _, i := range s.items {
			if !i.aggregates() {
				if t := s.bindItem(i); !t.constant() && !t.has(aggregates) {
					b.groups = append(b.groups, t)
				}
			}
		}
	}
	// An attribute that the user never heard of must not take the place of an alias.
	aliasesFirst := s.preferring(func(alias *item, found *term) bool {
		return found.loose() && !alias.aggregates() && !s.bindItem(alias).contains(func(t *term) bool { return t == found })
	})
	for _, e := range node.GroupBy {
		if i := s.ordinal(e, "GROUP BY"); i != nil {
			b.groups = append(b.groups, s.bindItem(i))
		} else {
			b.groups = append(b.groups, aliasesFirst.expr(e))
		}
		checkWidth(len(b.groups))
	}
	if sets := node.GroupSets; len(sets) > 1 || len(sets) == 1 && len(sets[0]) < len(b.groups) {
		b.sets = sets
		s.spend(len(sets) * len(b.groups))
	} else {
		b.groups = essential(b.groups)
	}
	b.groupsKnown = true
}

// essential leaves out the keys that tell no groups apart. One stays, or no rows would give a group.
func essential(keys []*term) []*term {
	var kept []*term
	for _, key := range keys {
		if !key.constant() && !slices.Contains(kept, key) {
			kept = append(kept, key)
		}
	}
	if len(kept) == 0 {
		return keys[:min(len(keys), 1)]
	}
	return kept
}

// ordinal gives the item that a number stands for, or nil if e is no number.
func (s *scope) ordinal(e *syntax.Expr, clause string) *item {
	if e.Class != syntax.Constant || e.Literal.Kind != syntax.IntegerLiteral {
		return nil
	}
	position, err := strconv.Atoi(e.Literal.Text)
	if err != nil || position < 1 || position > len(s.items) {
		fail("%s %s is not between 1 and %d", clause, e.Literal.Text, len(s.items))
	}
	return s.items[position-1]
}

func (s *scope) modifiers(node *syntax.Node) {
	b := s.block
	key := func(e *syntax.Expr) *term { return s.resultKey(e, node.Type == syntax.SetOperationNode) }
	var asked []sortKey
	for _, modifier := range node.Modifiers {
		switch modifier.Type {
		case syntax.DistinctModifier:
			b.distinct, b.distinctOn = len(modifier.DistinctOn) == 0, essential(mapped(modifier.DistinctOn, key))
		case syntax.OrderModifier:
			for _, order := range modifier.Orders {
				for _, t := range s.orderTerms(order.Expr, key) {
					asked = append(asked, sortKey{t, order.Descending(), order.NullsFirst()})
				}
				checkWidth(len(asked))
			}
		case syntax.LimitModifier:
			if b.limit != nil || b.offset != nil {
				fail("a query has two LIMIT clauses")
			}
			b.limit, b.offset, b.percent = s.count(modifier.Limit), s.count(modifier.Offset), modifier.LimitType == "PERCENTAGE"
		default:
			fail("the clause %s is not supported", modifier.Type)
		}
	}
	b.order = s.sorted(asked, !b.grouped && !b.distinct)
	b.distinctAsGroups()
}

func (s *scope) orderTerms(e *syntax.Expr, key func(*syntax.Expr) *term) []*term {
	switch {
	case e.Class != syntax.Star:
		return []*term{key(e)}
	case e.Inner == nil && e.Relation == "" && len(e.Exclude) == 0:
		return mapped(s.items, s.bindItem)
	}
	return mapped(s.expand(e), s.bindItem)
}

// resultKey binds a key of ORDER BY or DISTINCT ON, where a name is first a column of the result.
func (s *scope) resultKey(e *syntax.Expr, ofSetOperation bool) *term {
	if e.Class == syntax.Positional {
		e = syntax.NewConstant(syntax.IntegerLiteral, strconv.Itoa(e.Position))
	}
	if i := s.ordinal(e, "ORDER BY"); i != nil {
		return i.term
	}
	var name string
	switch {
	case e.Class == syntax.Constant && e.Literal.Kind == syntax.StringLiteral:
		fail("ORDER BY %s has no effect; a column's name takes double quotes", e.Label(s.text))
	case e.Class == syntax.ColumnRef && (len(e.Names) == 1 || ofSetOperation):
		name = e.Names[len(e.Names)-1]
	case ofSetOperation:
		name = e.Label(s.text)
	}
	i := slices.IndexFunc(s.items, func(i *item) bool { return i.name == name && i.aliased })
	if i < 0 {
		i = slices.IndexFunc(s.items, func(i *item) bool { return i.name == name })
	}
	if i < 0 {
		// A column of the result does not stand in for an attribute that differs from it in case.
		i = slices.IndexFunc(s.items, func(i *item) bool { return strings.EqualFold(i.name, name) && (i.aliased || !i.term.loose()) })
	}
	if i >= 0 {
		return s.items[i].term
	}
	t := s.afterGrouping(e)
	s.spend(t.size)
	return t
}

// count binds LIMIT or OFFSET, and gives nil for none.
func (s *scope) count(e *syntax.Expr) *term {
	if e == nil {
		return nil
	}
	t := s.parent.nested(visible{}).expr(e)
	if isNull(t) {
		return nil
	}
	return cmp.Or(s.spelledNumber(t), s.fold(t))
}

// distinctAsGroups restates SELECT DISTINCT as GROUP BY, which the scan can do.
func (b *block) distinctAsGroups() {
	if !b.distinct || b.grouped || len(b.qualify) > 0 || b.uses(windows|unnests|volatile|subqueries) {
		return
	}
	b.groups = essential(mapped(b.outputs, func(o output) *term { return o.term }))
	if all(b.order, func(key sortKey) bool { return b.covers(key.term) }) && !slices.ContainsFunc(b.groups, func(t *term) bool { return t.op == opRest }) {
		b.grouped, b.distinct = true, false
	} else {
		b.groups = nil
	}
}

// results lists the terms that are computed after grouping.
func (b *block) results() []*term {
	outputs, keys := mapped(b.outputs, func(o output) *term { return o.term }), mapped(b.order, func(k sortKey) *term { return k.term })
	return slices.Concat(outputs, keys, b.having, b.qualify, b.distinctOn)
}

func (b *block) uses(some traits) bool {
	return slices.ContainsFunc(b.results(), func(t *term) bool { return t.has(some) })
}

// keepsRows reports whether the block gives one row for each row or group, before any limit.
func (b *block) keepsRows() bool {
	return !b.distinct && len(b.distinctOn) == 0 && len(b.having) == 0 && len(b.qualify) == 0 && !b.uses(windows|unnests)
}

// plainTable gives the table of a block that only filters and computes its rows, or nil.
func (b *block) plainTable() *table {
	t, _ := b.from.(*table)
	if t == nil || b.grouped || !b.keepsRows() || len(b.with) > 0 || len(b.order) > 0 || b.limit != nil || b.offset != nil ||
		b.uses(volatile|subqueries) || slices.ContainsFunc(t.where, func(t *term) bool { return t.has(volatile) }) {
		return nil
	}
	return t
}

// reach is relation.reach for the rows that the block selects with *.
func (b *block) reach(name string, find func(*table) *term) *term {
	return reachOne(b.stars, name, find)
}
