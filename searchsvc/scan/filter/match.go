package filter

import (
	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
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
			return dense.TextWhere(q.Matcher().Matches)(v, entries)
		},
		consult: func(c *segment.Column) (answer, bool) {
			text := c.Text()
			if text == nil {
				return answer{}, false
			}
			sure, maybe, err := text.Search(q)
			return answer{sure, maybe}, err == nil
		},
	}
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
		found[i] = union(rowset.New(s.Rows), overflowed)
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
