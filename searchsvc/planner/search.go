package planner

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/searchsvc/planner/pattern"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/query"
)

// textFilter gives the scan's filter for a call of LIKE or one of its kin, or nil.
func (p *planner) textFilter(name string, args []*term) (*table, query.Filter) {
	if len(args) < 2 || len(args) > 3 {
		return nil, nil
	}
	subject, folding := args[0], pattern.Exact
	if subject.op == "lower" {
		subject, folding = subject.args[0], pattern.LowerText
	}
	translate := translator(name, folding, len(args) == 3)
	if _, scanned := subject.column(); translate == nil || !scanned {
		return nil, nil
	}
	var texts [2]string
	for i, arg := range args[1:] {
		var known bool
		if texts[i], known = p.fold(arg).text(); !known {
			return nil, nil
		}
	}
	table, filter := patternFilter(subject, translate(texts[0], texts[1]))
	if filter != nil && (name[0] == '!' || strings.HasPrefix(name, "not_")) {
		filter = query.Not{Of: filter}
	}
	return table, filter
}

// translator finds how a function's pattern, with its escape character or options, becomes a
// regular expression.
func translator(name string, folding pattern.Folding, hasOption bool) func(text, option string) *regexp.Regexp {
	literal := func(atStart, atEnd bool) func(string, string) *regexp.Regexp {
		if hasOption {
			return nil
		}
		return func(text, _ string) *regexp.Regexp { return pattern.Literal(text, atStart, atEnd, folding) }
	}
	switch name {
	case "contains":
		return literal(false, false)
	case "starts_with", "prefix", "^@":
		return literal(true, false)
	case "ends_with", "suffix":
		return literal(false, true)
	case "regexp_matches", "regexp_full_match":
		if folding != pattern.Exact {
			return nil
		}
		return func(text, options string) *regexp.Regexp {
			return pattern.Regexp(text, options, name == "regexp_full_match")
		}
	case "~~*", "!~~*", "ilike_escape", "not_ilike_escape":
		folding = pattern.LowerBoth
	case "~~", "!~~", "like_escape", "not_like_escape":
	default:
		return nil
	}
	if hasOption != strings.HasSuffix(name, "_escape") {
		return nil
	}
	return func(text, escape string) *regexp.Regexp {
		switch {
		case escape == "":
			return pattern.Like(text, pattern.NoEscape, folding)
		case len(escape) == 1 && escape[0] < utf8.RuneSelf:
			return pattern.Like(text, rune(escape[0]), folding)
		}
		return nil
	}
}

func patternFilter(subject *term, expression *regexp.Regexp) (*table, query.Filter) {
	column, ok := subject.column()
	if !ok || column.As != query.Text || expression == nil {
		return nil, nil
	}
	return subject.table, query.Pattern{Column: column, Regexp: expression}
}

func parseSearch(text string) *fulltext.Query {
	parsed, err := fulltext.Parse(text)
	if err != nil {
		fail("match: %v", err)
	}
	return parsed
}

// matchText is match(column, 'query').
func (p *planner) matchText(subject, search *term) *term {
	if subject.op == opJSON {
		subject = subject.args[0]
	}
	subject, search = p.asText(subject), p.fold(p.asText(search))
	t := term{form: "openwit_match(" + hole + ", " + hole + ")", args: []*term{subject, search}, shape: of(signature.Bool)}
	if text, known := search.text(); known {
		parsed := parseSearch(text)
		if column, ok := subject.column(); ok {
			t.table, t.filter = subject.table, query.Match{Column: &column, Query: parsed}
		}
	}
	return p.add(t)
}

// matchRow is match('query'). Only the scan sees every field, so it is one of the table's columns.
func (s *scope) matchRow(within *relation, search *term) *term {
	text, known := s.fold(search).text()
	if !known {
		fail("the query of match('query') must be a constant string")
	}
	parsed := parseSearch(text)
	return s.ofRow("match", within, false, func(t *table) *term {
		return s.add(term{
			op: opColumn, owner: t.alias, name: "match(" + quoteText(text) + ")", shape: of(signature.Bool), traits: varies,
			table: t, filter: query.Match{Query: parsed},
		})
	})
}
