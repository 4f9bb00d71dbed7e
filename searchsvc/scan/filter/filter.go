// Package filter finds the rows of a segment for which a condition holds. It asks the catalog's
// bounds first, then the indexes, and reads values only for the rows that are still in doubt.
package filter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// Filter is a compiled condition. It is safe for concurrent use.
type Filter interface {
	// Judge tells what is known without reading anything.
	Judge(s *segment.Segment) Verdict
	// Rows gives the rows, among those given, that pass, and may give nil for none. The result is
	// either the set given, which is left unchanged, or a new one that belongs to the caller.
	Rows(s *segment.Segment, among rowset.Set) (rowset.Set, error)
	cost() cost
}

// Verdict is how many of a segment's rows pass.
type Verdict uint8

// The verdicts, ordered so that AND is the lowest of its members' and OR the highest.
const (
	None Verdict = iota
	Unknown
	All
)

// cost orders the members of an AND, so that the dear ones see the fewest rows.
type cost uint8

const (
	costLookup cost = iota // a bloom filter or bitmap may settle it
	costCompare
	costText
	costEveryField
)

// True compiles the filter that passes the rows where a condition is true; nil is always true.
func True(condition query.Filter) Filter { return compile(condition, true) }

// False compiles the filter that passes the rows where a condition is false, and not NULL.
func False(condition query.Filter) Filter { return compile(condition, false) }

// compile moves every NOT down to the leaves, which is all that three-valued logic needs.
func compile(condition query.Filter, want bool) Filter {
	switch c := condition.(type) {
	case nil:
		return junction(nil, want, want)
	case query.And:
		return junction(c, want, want)
	case query.Or:
		return junction(c, !want, want)
	case query.Not:
		return compile(c.Of, !want)
	case query.IsNull:
		return orComplement(present(c.Column), !want)
	case query.Compare:
		return perType(c.Column, func(column query.Column) Filter { return comparison(column, c.Operator, c.Value, want) })
	case query.In:
		return perType(c.Column, func(column query.Column) Filter { return membership(column, c.Values, want) })
	case query.Pattern:
		if want {
			return pattern(c)
		}
		return allOf{complement{pattern(c)}, present(c.Column)}
	case query.Match:
		return orComplement(match(c), want)
	}
	panic(fmt.Sprintf("unknown filter %T", condition))
}

func junction(members []query.Filter, needsAll, want bool) Filter {
	compiled := make([]Filter, len(members))
	for i, member := range members {
		compiled[i] = compile(member, want)
	}
	slices.SortStableFunc(compiled, func(a, b Filter) int { return cmp.Compare(a.cost(), b.cost()) })
	if needsAll {
		return allOf(compiled)
	}
	return anyOf(compiled)
}

func dearest(members []Filter) cost {
	highest := costLookup
	for _, member := range members {
		highest = max(highest, member.cost())
	}
	return highest
}

type allOf []Filter

func (f allOf) cost() cost { return dearest(f) }

func (f allOf) Judge(s *segment.Segment) Verdict {
	verdict := All
	for _, member := range f {
		verdict = min(verdict, member.Judge(s))
	}
	return verdict
}

// Rows asks every member's indexes before it reads a value for any.
func (f allOf) Rows(s *segment.Segment, among rowset.Set) (_ rowset.Set, err error) {
	left := among
	// narrow moves on to fewer rows, and reports whether there are any.
	narrow := func(rows rowset.Set) bool {
		if !left.Is(rows) && !left.Is(among) {
			left.Recycle()
		}
		left = rows
		return err == nil && !left.Empty()
	}
	var rows rowset.Set
	doubts := make([]*doubt, len(f))
	for i, member := range f {
		if l, isLeaf := member.(*leaf); isLeaf {
			if rows, doubts[i], err = l.prune(s, left); !narrow(rows) {
				return nil, err
			}
		}
	}
	for i, member := range f {
		if _, isLeaf := member.(*leaf); isLeaf {
			rows, err = doubts[i].settle(left)
		} else {
			rows, err = member.Rows(s, left)
		}
		if !narrow(rows) {
			return nil, err
		}
	}
	return left, nil
}

type anyOf []Filter

func (f anyOf) cost() cost { return dearest(f) }

func (f anyOf) Judge(s *segment.Segment) Verdict {
	verdict := None
	for _, member := range f {
		verdict = max(verdict, member.Judge(s))
	}
	return verdict
}

func (f anyOf) Rows(s *segment.Segment, among rowset.Set) (rowset.Set, error) {
	failed := slices.Clone(among)
	for _, member := range f {
		passed, err := member.Rows(s, failed)
		if err != nil {
			return nil, err
		}
		if failed.AndNot(passed); failed.Empty() {
			break
		}
	}
	return without(among, failed), nil
}

// complement passes every row that its member does not, NULLs included.
type complement struct{ of Filter }

func orComplement(f Filter, same bool) Filter {
	if same {
		return f
	}
	return complement{f}
}

func (f complement) cost() cost { return f.of.cost() }

func (f complement) Judge(s *segment.Segment) Verdict { return All - f.of.Judge(s) }

func (f complement) Rows(s *segment.Segment, among rowset.Set) (rowset.Set, error) {
	passed, err := f.of.Rows(s, among)
	rest := without(among, passed)
	if !passed.Is(among) {
		passed.Recycle()
	}
	return rest, err
}

func without(rows, unwanted rowset.Set) rowset.Set {
	rest := rows.Clone()
	rest.AndNot(unwanted)
	return rest
}
