package filter

import (
	"regexp/syntax"
	"slices"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// literal is text that a pattern needs.
type literal struct {
	text     string
	foldCase bool
}

// maxAlternatives is the most literals that are worth looking for, one by one, to find any of them.
const maxAlternatives = 16

// pattern runs the regular expression, which is slow, only on text that has the literals it
// needs, and not at all if it is no more than literals and wildcards.
func pattern(p query.Pattern) Filter {
	tree, err := syntax.Parse(p.Regexp.String(), syntax.Perl)
	if err != nil {
		return &leaf{column: p.Column, price: costText, test: dense.TextWhere(p.Regexp.Match)}
	}
	needs := neededLiterals(tree)
	slices.SortStableFunc(needs, func(a, b []literal) int { return shortest(b) - shortest(a) })
	wildcards, isGlob := parseGlob(tree)
	onlyContains := isGlob && wildcards.onlyContains()

	test := func(v *dense.Vector, entries rowset.Set) rowset.Set {
		if len(needs) > 0 && !v.Hex {
			entries = containingAny(v, entries, needs[0])
			if onlyContains && !needs[0][0].foldCase {
				return entries
			}
		}
		if isGlob {
			return dense.TextWhere(wildcards.matcher(p.Regexp))(v, entries)
		}
		return dense.TextWhere(p.Regexp.Match)(v, entries)
	}
	return &leaf{column: p.Column, price: costText, test: test, consult: func(c *segment.Column) (answer, bool) {
		return askText(c, needs, onlyContains)
	}}
}

// neededLiterals lists sets of literals. Any text that matches holds one from every set.
func neededLiterals(tree *syntax.Regexp) [][]literal {
	switch tree.Op {
	case syntax.OpLiteral:
		return [][]literal{{{string(tree.Rune), tree.Flags&syntax.FoldCase != 0}}}
	case syntax.OpCapture, syntax.OpPlus:
		return neededLiterals(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return neededLiterals(tree.Sub[0])
		}
	case syntax.OpConcat:
		var needs [][]literal
		for _, part := range tree.Sub {
			needs = append(needs, neededLiterals(part)...)
		}
		return needs
	case syntax.OpAlternate:
		var either []literal
		for _, branch := range tree.Sub {
			needs := neededLiterals(branch)
			if len(needs) == 0 {
				return nil
			}
			either = append(either, slices.MaxFunc(needs, func(a, b []literal) int { return shortest(a) - shortest(b) })...)
		}
		if len(either) <= maxAlternatives {
			return [][]literal{either}
		}
	}
	return nil
}

func shortest(either []literal) int {
	return len(slices.MinFunc(either, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
}

// containingAny gives at least the entries that hold one of the literals.
func containingAny(v *dense.Vector, entries rowset.Set, either []literal) rowset.Set {
	found := make(rowset.Set, len(entries))
	for _, needle := range either {
		if needle.foldCase {
			found.Or(v.MayContainFolded(entries, needle.text))
		} else {
			found.Or(v.Containing(entries, []byte(needle.text)))
		}
	}
	return found
}

// askText finds the rows that may hold a literal from every set. With enough, there is one
// literal, and a row that holds it passes.
func askText(c *segment.Column, needs [][]literal, enough bool) (answer, bool) {
	text := c.Text()
	if text == nil {
		return answer{}, false
	}
	var candidates rowset.Set
	// The longest literals come first, and the rest would exclude little more.
	for _, either := range needs[:min(len(needs), 3)] {
		if len(either) == 0 || len(either) > maxAlternatives || shortest(either) == 0 {
			continue
		}
		var holding rowset.Set
		for _, needle := range either {
			sure, maybe := text.Containing(needle.text, needle.foldCase)
			if enough {
				return answer{sure, maybe}, true
			}
			holding = rowset.Union(holding, rowset.Union(sure, maybe))
		}
		if holding.Empty() {
			return answer{}, true
		}
		if candidates != nil {
			holding.And(candidates)
		}
		candidates = holding
	}
	return answer{maybe: candidates}, candidates != nil
}
