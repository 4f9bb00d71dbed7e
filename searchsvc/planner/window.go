package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
)

var frameExclusions = map[string]string{"CURRENT_ROW": " EXCLUDE CURRENT ROW", "GROUP": " EXCLUDE GROUP", "TIES": " EXCLUDE TIES"}

func (s *scope) window(e *syntax.Expr, c invocation) *term {
	if s.block == nil {
		fail("a window function cannot be used here")
	}
	t := term{shape: s.fitAggregate(&c), traits: varies | windows}
	nulls := ""
	if e.IgnoreNulls {
		nulls = " IGNORE NULLS"
	}
	s.clauses(e.Distinct, e.ArgumentOrders, e.WindowFilter, !s.block.grouped).write(&t, &c, nulls)

	t.form += " OVER ("
	if len(e.Partitions) > 0 {
		t.form, t.args = t.form+"PARTITION BY "+holes(len(e.Partitions), ", "), append(t.args, s.exprs(e.Partitions)...)
	}
	unit := "RANGE"
	for _, other := range [...]string{"ROWS", "GROUPS"} {
		if strings.HasSuffix(e.Start, other) || strings.HasSuffix(e.End, other) {
			unit = other
		}
	}
	if unit == "RANGE" && len(e.Orders) == 1 && (e.StartOffset != nil || e.EndOffset != nil) {
		order := e.Orders[0]
		appendOrder(&t, []sortKey{{s.convert(s.expr(order.Expr), s.rangeClass(e)), order.Descending(), order.NullsFirst()}})
	} else {
		appendOrder(&t, s.sortKeys(e.Orders, s.expr, !s.block.grouped && ignoresPeers(e, unit)))
	}
	t.form += " " + unit + " BETWEEN "
	s.frameBound(&t, e.Start, e.StartOffset)
	t.form += " AND "
	s.frameBound(&t, e.End, e.EndOffset)
	t.form += frameExclusions[e.FrameExclusion] + ")"
	return s.add(t)
}

// rangeClass is the class of the sort key that a frame's offsets can be added to.
func (s *scope) rangeClass(e *syntax.Expr) signature.Class {
	for _, offset := range [...]*syntax.Expr{e.StartOffset, e.EndOffset} {
		if offset != nil && s.expr(offset).class == signature.Interval {
			return signature.Nanos
		}
	}
	return signature.Float
}

// ignoresPeers reports whether a window has the same meaning when ties in its order are broken.
func ignoresPeers(e *syntax.Expr, unit string) bool {
	name := e.FunctionName()
	switch {
	case slices.Contains([]string{"row_number", "lag", "lead", "ntile"}, name):
		return true
	case slices.Contains([]string{"rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist", "fill"}, name),
		e.FrameExclusion == "GROUP", e.FrameExclusion == "TIES":
		return false
	case e.Start == "UNBOUNDED_PRECEDING" && e.End == "UNBOUNDED_FOLLOWING":
		return true
	}
	return unit == "ROWS" || name == "first_value" && e.Start == "UNBOUNDED_PRECEDING" && e.End == "CURRENT_ROW_RANGE" && !e.IgnoreNulls
}

func (s *scope) frameBound(t *term, bound string, offset *syntax.Expr) {
	switch {
	case bound == "UNBOUNDED_PRECEDING" || bound == "UNBOUNDED_FOLLOWING":
		t.form += strings.ReplaceAll(bound, "_", " ")
	case strings.HasPrefix(bound, "CURRENT_ROW"):
		t.form += "CURRENT ROW"
	case strings.HasPrefix(bound, "EXPR_PRECEDING"):
		t.form, t.args = t.form+hole+" PRECEDING", append(t.args, s.convert(s.expr(offset), signature.Int))
	case strings.HasPrefix(bound, "EXPR_FOLLOWING"):
		t.form, t.args = t.form+hole+" FOLLOWING", append(t.args, s.convert(s.expr(offset), signature.Int))
	default:
		fail("the frame bound %s is not supported", bound)
	}
}
