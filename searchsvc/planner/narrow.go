package planner

import (
	"slices"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// narrowing is a filter that a condition outside some subqueries implies for a table inside them.
// The condition itself stays where it is.
type narrowing struct {
	table  *table
	filter query.Filter
	// through lists the subqueries. A CTE among them may yet be read by a query that wants all its rows.
	through []*source
}

// step is the way into one branch of a subquery.
type step struct {
	derived
	branch *block
}

// narrow finds what a WHERE over a subquery, a CTE or a set operation means for the tables inside.
// It binds the conditions again for each table, with the table's terms in place of the columns.
func (s *scope) narrow(where *syntax.Expr, item fromItem, path []step) {
	switch item := item.(type) {
	case derived:
		for _, b := range item.source.branches {
			if !item.source.recursive && b.commutesWithFilter() {
				s.narrow(where, b.from, append(slices.Clip(path), step{item, b}))
			}
		}
	case *table:
		inner := *s
		inner.path = path
		for _, e := range conjunctsOf(where) {
			// Binding a subquery again would make new scans, and no statement may be refused for this work.
			if s.work > maxTerms/4 || e.Find(func(e *syntax.Expr) bool { return e.Class == syntax.Subquery }) != nil {
				continue
			}
			for _, condition := range inner.conditions(e) {
				if filter := impliedFilter(condition, item); filter != nil {
					s.narrowings = append(s.narrowings, narrowing{item, filter, mapped(path, func(s step) *source { return s.source })})
				}
			}
		}
	}
}

func conjunctsOf(e *syntax.Expr) []*syntax.Expr {
	if e.Class != syntax.Conjunction || e.Type != syntax.And {
		return []*syntax.Expr{e}
	}
	return slices.Concat(mapped(e.Children, conjunctsOf)...)
}

// commutesWithFilter reports whether a filter on columns that the block passes on has the same effect
// before it as after it.
func (b *block) commutesWithFilter() bool {
	return b.limit == nil && b.offset == nil && len(b.distinctOn) == 0 && b.sets == nil && !b.uses(windows)
}

// follow gives the term behind a column of a subquery, as far along a path as it is read the same way.
func follow(t *term, path []step) *term {
	for _, step := range path {
		if t.op != opColumn || t.owner != step.alias || t.source != step.source {
			break
		}
		inner := step.branch.outputs[t.index].term
		if inner.class != t.class || inner.loose() && (!t.loose() || inner.computed != t.computed) {
			break
		}
		t = inner
	}
	return t
}

func (p *planner) applyNarrowings() {
	for _, n := range p.narrowings {
		if all(n.through, func(src *source) bool { return src.readers == 1 }) {
			n.table.push(n.table, n.filter)
		}
	}
}
