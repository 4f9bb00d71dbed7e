package planner

import (
	"slices"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// joinRule says, for the left side and then the right, what a type of join does.
type joinRule struct {
	// padded: the side's columns may be all NULL in the result.
	padded [2]bool
	// needsMatch: a row of the side has no effect unless it satisfies the condition.
	needsMatch [2]bool
}

var joinRules = map[string]joinRule{
	"INNER": {needsMatch: [2]bool{true, true}},
	"SEMI":  {needsMatch: [2]bool{true, true}},
	"ANTI":  {needsMatch: [2]bool{false, true}},
	"LEFT":  {padded: [2]bool{false, true}, needsMatch: [2]bool{false, true}},
	"RIGHT": {padded: [2]bool{true, false}, needsMatch: [2]bool{true, false}},
	"FULL":  {padded: [2]bool{true, true}},
}

type join struct {
	sides [2]input
	// kind is CROSS, POSITIONAL, ASOF, or else has a plain condition.
	kind, typ string
	joinRule
	on []*term
}

func (s *scope) join(ref *syntax.TableRef) input {
	rule, known := joinRules[ref.JoinType]
	if !known || !slices.Contains([]string{"REGULAR", "NATURAL", "CROSS", "POSITIONAL", "ASOF"}, ref.JoinKind) {
		fail("a %s %s join is not supported", ref.JoinKind, ref.JoinType)
	}
	switch ref.JoinKind {
	case "POSITIONAL":
		rule = joinRules["FULL"]
	case "ASOF":
		rule.needsMatch = [2]bool{}
	}
	left := s.from(ref.Left, false)
	right := s.nested(left.visible).from(ref.Right, false)
	j := &join{sides: [2]input{left, right}, kind: ref.JoinKind, typ: ref.JoinType, joinRule: rule}
	for i, side := range j.sides {
		for _, t := range side.tables {
			t.padded = t.padded || rule.padded[i]
		}
	}
	both := input{
		item:    j,
		visible: visible{slices.Concat(left.columns, right.columns), slices.Concat(left.relations, right.relations)},
		owners:  slices.Concat(left.owners, right.owners), tables: slices.Concat(left.tables, right.tables),
	}
	using := ref.Using
	if ref.JoinKind == "NATURAL" {
		using = sharedNames(left.columns, right.columns)
	}
	if len(using) > 0 {
		both.columns = s.using(j, using)
	} else if ref.Condition != nil {
		j.on = s.nested(both.visible).conditions(ref.Condition)
	}
	if s.pushdown {
		j.on = slices.DeleteFunc(slices.Clone(j.on), func(t *term) bool {
			side := j.sideOf(t.table)
			return t.filter != nil && side >= 0 && rule.needsMatch[side] && j.sides[side].item.push(t.table, t.filter)
		})
		s.linkKeys(j)
	}
	if ref.JoinType == "SEMI" || ref.JoinType == "ANTI" {
		both.visible = left.visible
	}
	return both
}

func sharedNames(left, right []column) []string {
	var names []string
	for _, c := range left {
		if !c.hidden && named(right, c.name, false).term != nil {
			names = append(names, c.name)
		}
	}
	if len(names) == 0 {
		fail("the two sides of a NATURAL JOIN have no column in common")
	}
	return names
}

// using sets the condition of a join on columns of one name, and gives the join's columns.
func (s *scope) using(j *join, names []string) []column {
	left, right := slices.Clone(j.sides[0].columns), slices.Clone(j.sides[1].columns)
	for i, name := range names {
		var found [2]column
		for side := range found {
			only := &scope{planner: s.planner, visible: j.sides[side].visible}
			found[side] = only.resolve(columnRef(name))
		}
		operator := "="
		if j.kind == "ASOF" && i == len(names)-1 {
			operator = ">="
		}
		j.on = append(j.on, s.compare(operator, found[0].term, found[1].term).conjuncts()...)

		merged := found[0]
		switch j.typ {
		case "RIGHT":
			merged.term = found[1].term
		case "FULL":
			merged.term = s.coalesce([]*term{found[0].term, found[1].term})
		}
		right = slices.DeleteFunc(right, func(c column) bool { return c == found[1] })
		if at := slices.Index(left, found[0]); at >= 0 {
			left[at] = merged
		} else {
			left = append(left, merged)
		}
	}
	return append(left, right...)
}

// sideOf gives the side that holds a table, or -1.
func (j *join) sideOf(t *table) int {
	return slices.IndexFunc(j.sides[:], func(side input) bool { return slices.Contains(side.tables, t) })
}

func (j *join) push(target *table, filter query.Filter) bool {
	side := j.sideOf(target)
	if side < 0 || j.kind == "POSITIONAL" || j.kind == "ASOF" && side == 1 {
		return false
	}
	if j.needsMatch[1-side] {
		j.pushAcross(target, filter, 1-side)
	}
	if !j.padded[side] {
		return j.sides[side].item.push(target, filter)
	}
	if j.kind != "ASOF" && rejectsNulls(filter) {
		// The rows that come out padded for want of a match are dropped by the same filter, later.
		j.sides[side].item.push(target, filter)
	}
	return false
}

// pushAcross puts a filter on a join key on the other side's key too.
func (j *join) pushAcross(target *table, filter query.Filter, side int) {
	for _, equal := range j.on {
		if equal.op != opEqual {
			continue
		}
		for i, key := range equal.args {
			other := equal.args[1-i]
			from, _ := key.column()
			to, isColumn := other.column()
			if key.table != target || !isColumn || j.sideOf(other.table) != side || from.As != to.As {
				continue
			}
			if moved := onColumn(filter, from, to); moved != nil {
				j.sides[side].item.push(other.table, moved)
			}
		}
	}
}

// onColumn restates a comparison on one column for another, or gives nil.
func onColumn(filter query.Filter, from, to query.Column) query.Filter {
	switch f := filter.(type) {
	case query.Compare:
		if f.Column == from {
			f.Column = to
			return f
		}
	case query.In:
		if f.Column == from {
			f.Column = to
			return f
		}
	}
	return nil
}

// rejectsNulls reports whether a filter is sure not to hold for a row of NULLs.
func rejectsNulls(filter query.Filter) bool {
	switch f := filter.(type) {
	case query.Compare, query.In, query.Pattern:
		return true
	case query.And:
		return slices.ContainsFunc(f, rejectsNulls)
	case query.Or:
		return all(f, rejectsNulls)
	case query.Not:
		_, ok := f.Of.(query.IsNull)
		return ok
	}
	return false
}

func (j *join) write(w *writer) string {
	words, on := j.kind, ""
	if j.kind != "CROSS" && j.kind != "POSITIONAL" {
		if words, on = j.typ, " ON true"; len(j.on) > 0 {
			on = w.conditions(" ON ", j.on)
		}
		if j.kind == "ASOF" {
			words = "ASOF " + words
		}
	}
	// The right side may use columns of the left, which must know of that before it is written.
	right := j.sides[1].item.write(w)
	if _, nested := j.sides[1].item.(*join); nested {
		right = "(" + right + ")"
	}
	return j.sides[0].item.write(w) + " " + words + " JOIN " + right + on
}
