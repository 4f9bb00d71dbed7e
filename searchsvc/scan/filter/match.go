package filter

import (
	"encoding/hex"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

func match(m query.Match) Filter {
	if m.Column == nil {
		return everyField{m.Query}
	}
	// A query of only negations is true of a NULL, which has no words.
	if m.Query.Matcher().Matches(nil) {
		return anyOf{matchLeaf(*m.Column, m.Query), complement{present(*m.Column)}}
	}
	return matchLeaf(*m.Column, m.Query)
}

func matchLeaf(column query.Column, q *fulltext.Query) *leaf {
	return &leaf{
		column: column, price: costText,
		test: func(v *dense.Vector, entries rowset.Set) rowset.Set {
			return dense.TextWhere(q.Matcher().Matches)(v, withClues(v, entries, q))
		},
		consult: func(c *segment.Column) (answer, bool) {
			if kind, _ := c.StoredKind(); kind != schema.String && kind != schema.JSON && q.IsTerm() {
				return askSpelling(c, kind, q)
			}
			text := c.Text()
			if text == nil {
				return answer{}, false
			}
			sure, maybe, err := text.Search(q)
			return answer{sure, maybe}, err == nil
		},
	}
}

// withClues gives at least the entries that match, by looking for the text that each term needs.
func withClues(v *dense.Vector, entries rowset.Set, q *fulltext.Query) rowset.Set {
	if v.Hex || v.Type != query.Text {
		return entries
	}
	terms, none := q.Leaves(), make(rowset.Set, len(entries))
	least, most := make([]rowset.Set, len(terms)), make([]rowset.Set, len(terms))
	for i, term := range terms {
		least[i], most[i] = none, entries
		for _, clue := range term.Clues() {
			most[i] = v.MayContainFolded(most[i], clue)
		}
	}
	_, possible := q.CombineBounds(v.Entries(), least, most)
	possible.And(entries)
	return possible
}

// askSpelling rules out a column of ids, numbers or booleans that cannot spell a term.
func askSpelling(c *segment.Column, kind schema.Kind, q *fulltext.Query) (answer, bool) {
	term := q.Leaves()[0]
	alphabet, specials := "0123456789e", []string{"NaN", "Infinity", "true", "false"}
	if kind == schema.TraceID || kind == schema.SpanID {
		alphabet, specials = "0123456789abcdef", nil
		if term.Kind == fulltext.Phrase {
			id, err := hex.DecodeString(term.Words[0])
			if err != nil || len(term.Words) > 1 || len(id) != len(pcommon.TraceID{}) && len(id) != len(pcommon.SpanID{}) {
				return answer{}, true
			}
			return askBloom([][]byte{id})(c)
		}
	}
	isSpecial := slices.ContainsFunc(specials, func(text string) bool { return q.Matcher().Matches([]byte(text)) })
	return answer{}, !isSpecial && strings.Trim(strings.Join(term.Clues(), ""), alphabet) != ""
}

// everyField finds each term of a query in any field, and then combines the terms' rows.
type everyField struct{ query *fulltext.Query }

func (everyField) cost() cost { return costEveryField }

func (everyField) Judge(*segment.Segment) Verdict { return Unknown }

func (f everyField) Rows(s *segment.Segment, among rowset.Set) (rowset.Set, error) {
	columns, err := s.TextColumns()
	if err != nil {
		return nil, err
	}
	terms := f.query.Terms()
	found := make([]rowset.Set, len(terms))
	for i, term := range terms {
		overflowed, err := s.SelectOverflowed(among, term.Matcher().Matches)
		if err != nil {
			return nil, err
		}
		found[i] = rowset.Union(rowset.New(s.Rows), overflowed)
		inColumn := matchLeaf(query.Column{}, term)
		for _, c := range columns {
			kept, open := inColumn.pruneBy(s, c, among)
			rows, err := open.settle(kept)
			if err != nil {
				return nil, err
			}
			found[i].Or(rows)
		}
	}
	rows := f.query.Combine(s.Rows, func(i int) rowset.Set { return found[i] })
	rows.And(among)
	return rows, nil
}
