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
	subject, folding := args[0], foldingOf(name)
	if subject.op == "lower" {
		subject, folding = subject.args[0], max(folding, pattern.LowerText)
	}
	translate := translator(name, len(args) == 3)
	column, scanned := subject.column()
	if translate == nil || !scanned || column.As != query.Text {
		return nil, nil
	}
	var texts [2]string
	for i, arg := range args[1:] {
		var known bool
		if texts[i], known = p.fold(arg).text(); !known {
			return nil, nil
		}
	}
	exact := translate(texts[0], texts[1], folding)
	if exact == nil {
		return nil, nil
	}
	filter := query.Filter(query.Pattern{Column: column, Regexp: exact})
	if folding != pattern.Exact {
		filter = bySimpleFolding(column, filter, translate(texts[0], texts[1], pattern.Simple), pattern.Exceptions(texts[0]))
	}
	if name[0] == '!' || strings.HasPrefix(name, "not_") {
		filter = query.Not{Of: filter}
	}
	return subject.table, filter
}

// bySimpleFolding restates a filter that ignores case in terms of (?i), which the indexes can answer.
// The exact filter is left only the rare rows that hold a character on which the two differ.
func bySimpleFolding(column query.Column, exact query.Filter, simple *regexp.Regexp, exceptions []rune) query.Filter {
	if simple == nil {
		return exact
	}
	usual := query.Pattern{Column: column, Regexp: simple}
	if len(exceptions) == 0 {
		return usual
	}
	rare := query.Or(mapped(exceptions, func(r rune) query.Filter {
		return query.Pattern{Column: column, Regexp: pattern.Literal(string(r), false, false, pattern.Exact)}
	}))
	return query.Or{query.And{usual, query.Not{Of: rare}}, query.And{rare, exact}}
}

func foldingOf(name string) pattern.Folding {
	if strings.HasSuffix(name, "~~*") || strings.HasSuffix(name, "ilike_escape") {
		return pattern.LowerBoth
	}
	return pattern.Exact
}

// translation makes a regular expression of a pattern, with its escape character or options, or gives nil.
type translation func(text, option string, folding pattern.Folding) *regexp.Regexp

// translator gives the translation for a function or operator, or nil.
func translator(name string, hasOption bool) translation {
	literal := func(atStart, atEnd bool) translation {
		if hasOption {
			return nil
		}
		return func(text, _ string, folding pattern.Folding) *regexp.Regexp {
			return pattern.Literal(text, atStart, atEnd, folding)
		}
	}
	switch name {
	case "=":
		return literal(true, true)
	case "contains":
		return literal(false, false)
	case "starts_with", "prefix", "^@":
		return literal(true, false)
	case "ends_with", "suffix":
		return literal(false, true)
	case "regexp_matches", "regexp_full_match":
		return func(text, options string, folding pattern.Folding) *regexp.Regexp {
			if folding != pattern.Exact {
				return nil
			}
			return pattern.Regexp(text, options, name == "regexp_full_match")
		}
	case "~~", "!~~", "like_escape", "not_like_escape", "~~*", "!~~*", "ilike_escape", "not_ilike_escape":
		if hasOption == strings.HasSuffix(name, "_escape") {
			return translateLike
		}
	}
	return nil
}

func translateLike(text, escape string, folding pattern.Folding) *regexp.Regexp {
	switch {
	case escape == "":
		return pattern.Like(text, pattern.NoEscape, folding)
	case len(escape) == 1 && escape[0] < utf8.RuneSelf:
		return pattern.Like(text, rune(escape[0]), folding)
	}
	return nil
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
