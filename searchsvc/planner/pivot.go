package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
)

// unpivoted restates a PIVOT or an UNPIVOT as a plain query.
func (s *scope) unpivoted(ref *syntax.TableRef) *syntax.Node {
	if len(ref.Pivots) != 1 || len(ref.Pivots[0].On) > 1 || len(ref.UnpivotNames) > 1 || len(ref.Pivots[0].Entries) == 0 {
		fail("PIVOT and UNPIVOT take one column and a list of its values")
	}
	// The source is bound here only to learn its columns.
	names := s.nested(s.from(ref.Source, true).visible)
	if len(ref.UnpivotNames) > 0 {
		return names.unpivot(ref)
	}
	return names.pivot(ref)
}

// columnsBut gives the columns of * that none of the expressions names.
func (s *scope) columnsBut(exprs []*syntax.Expr) []*syntax.Expr {
	var others []*syntax.Expr
	for _, i := range s.star(&syntax.Expr{}) {
		namesIt := func(e *syntax.Expr) bool {
			return e.Class == syntax.ColumnRef && strings.EqualFold(e.Names[len(e.Names)-1], i.name)
		}
		if !slices.ContainsFunc(exprs, func(e *syntax.Expr) bool { return e.Find(namesIt) != nil }) {
			others = append(others, columnRef(i.name))
		}
	}
	return others
}

func (s *scope) pivot(ref *syntax.TableRef) *syntax.Node {
	pivot, calls := ref.Pivots[0], ref.Aggregates
	if len(calls) == 0 {
		calls = []*syntax.Expr{syntax.NewCall("count_star")}
	}
	node := &syntax.Node{Type: syntax.SelectNode, From: ref.Source, Handling: syntax.GroupByAll}
	if node.Select = mapped(ref.Groups, func(name string) *syntax.Expr { return columnRef(name) }); len(ref.Groups) == 0 {
		node.Select = s.columnsBut(slices.Concat(calls, pivot.On))
	}
	for _, entry := range pivot.Entries {
		value := entry.Expr
		if value == nil || len(pivot.On) == 0 {
			fail("PIVOT takes a list of constants after IN")
		}
		if value.Class == syntax.ColumnRef {
			value = syntax.NewConstant(syntax.StringLiteral, strings.Join(value.Names, "."))
		}
		for _, call := range calls {
			if !isAggregateCall(call) || call.Filter != nil {
				fail("PIVOT takes plain aggregate calls, and %s is not one", call.Label(s.text))
			}
			cell := *call
			cell.Filter = &syntax.Expr{Class: syntax.Comparison, Type: "COMPARE_NOT_DISTINCT_FROM", Left: pivot.On[0], Right: value}
			if cell.Alias = cmp.Or(entry.Alias, value.Literal.Text, value.Label(s.text)); len(calls) > 1 || call.Alias != "" {
				cell.Alias += "_" + cmp.Or(call.Alias, call.Label(s.text))
			}
			node.Select = append(node.Select, &cell)
			checkWidth(len(node.Select))
		}
	}
	return node
}

func (s *scope) unpivot(ref *syntax.TableRef) *syntax.Node {
	pivot := ref.Pivots[0]
	var labels, values []*syntax.Expr
	for _, entry := range pivot.Entries {
		if entry.Expr == nil || entry.Expr.Class != syntax.ColumnRef && entry.Expr.Class != syntax.Star || len(pivot.UnpivotNames) != 1 {
			fail("UNPIVOT takes a list of columns")
		}
		for _, i := range s.expand(entry.Expr) {
			value := entry.Expr
			if value.Class == syntax.Star {
				value = columnRef(i.name)
			}
			values = append(values, value)
			labels = append(labels, syntax.NewConstant(syntax.StringLiteral, cmp.Or(entry.Alias, s.label(value))))
		}
	}
	unnest := func(members []*syntax.Expr, alias string) *syntax.Expr {
		call := syntax.NewCall("unnest", syntax.NewCall("list_value", members...))
		call.Alias = alias
		return call
	}
	node := &syntax.Node{
		Type: syntax.SelectNode, From: ref.Source,
		Select: append(s.columnsBut(values), unnest(labels, pivot.UnpivotNames[0]), unnest(values, ref.UnpivotNames[0])),
	}
	if ref.IncludeNulls {
		return node
	}
	return &syntax.Node{
		Type: syntax.SelectNode, Select: []*syntax.Expr{{Class: syntax.Star}},
		From:  &syntax.TableRef{Type: syntax.SubqueryRef, Subquery: &syntax.Statement{Node: node}},
		Where: &syntax.Expr{Class: syntax.Operator, Type: syntax.IsNotNull, Children: []*syntax.Expr{columnRef(ref.UnpivotNames[0])}},
	}
}
