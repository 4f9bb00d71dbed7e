package filter

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

var opposite = [...]query.Operator{
	query.Equal: query.NotEqual, query.NotEqual: query.Equal,
	query.Less: query.GreaterOrEqual, query.GreaterOrEqual: query.Less,
	query.Greater: query.LessOrEqual, query.LessOrEqual: query.Greater,
}

func comparison(column query.Column, operator query.Operator, literal query.Literal, want bool) Filter {
	if !want {
		operator = opposite[operator]
	}
	if operator == query.Equal || operator == query.NotEqual {
		return membership(column, []query.Literal{literal}, operator == query.Equal)
	}
	if column.As != query.Text {
		keys := rangeOf(column.As, operator, literal)
		return &leaf{column: column, test: dense.Between(keys.low, keys.high), price: costCompare, keys: &keys}
	}
	return &leaf{column: column, price: costCompare, test: dense.TextWhere(func(text []byte) bool {
		if string(text) == literal.Text {
			return operator == query.LessOrEqual || operator == query.GreaterOrEqual
		}
		return (string(text) < literal.Text) == (operator == query.Less || operator == query.LessOrEqual)
	})}
}

func membership(column query.Column, literals []query.Literal, want bool) Filter {
	var in *leaf
	if column.As == query.Text {
		in = textMembership(column, literals)
	} else {
		in = wordMembership(column, literals)
	}
	if want {
		return in
	}
	return &leaf{column: column, test: in.test.Negated(), price: costCompare}
}

func wordMembership(column query.Column, literals []query.Literal) *leaf {
	var keys []int64
	var stored [][]byte
	for _, literal := range literals {
		if equal := rangeOf(column.As, query.Equal, literal); equal.low == equal.high {
			keys = append(keys, equal.low)
			stored = append(stored, binary.LittleEndian.AppendUint64(nil, uint64(equal.low)))
		}
	}
	slices.Sort(keys)
	in := &leaf{column: column, price: costLookup}
	// Only these types' keys are the words that the bloom filter was given.
	if column.As == query.Int || column.As == query.Time {
		in.consult = askBloom(stored)
	}
	if len(keys) == 1 {
		in.keys, in.test = &keyRange{keys[0], keys[0]}, dense.Between(keys[0], keys[0])
		return in
	}
	in.test = dense.WordWhere(func(key int64) bool {
		_, found := slices.BinarySearch(keys, key)
		return found
	})
	return in
}

func textMembership(column query.Column, literals []query.Literal) *leaf {
	var texts, ids textSet
	for _, literal := range literals {
		texts.add([]byte(literal.Text))
		if id, err := hex.DecodeString(literal.Text); err == nil && literal.Text == strings.ToLower(literal.Text) {
			ids.add(id)
		}
	}
	var equals string
	if len(literals) == 1 {
		equals = literals[0].Text
	}
	return &leaf{
		column: column, price: costLookup, equals: equals,
		test: func(v *dense.Vector, entries rowset.Set) rowset.Set {
			if v.Hex {
				return ids.find(v, entries)
			}
			return texts.find(v, entries)
		},
		consult: func(c *segment.Column) (answer, bool) {
			if kind, _ := c.StoredKind(); kind == schema.TraceID || kind == schema.SpanID {
				return askBloom(ids.list)(c)
			}
			if known, ok := askBloom(texts.list)(c); ok {
				return known, true
			}
			anyText := make([]literal, len(literals))
			for i := range literals {
				anyText[i].text = literals[i].Text
			}
			return askText(c, [][]literal{anyText}, false)
		},
	}
}

// textSet is some values as they are stored.
type textSet struct {
	list    [][]byte
	members map[string]bool
}

func (t *textSet) add(value []byte) {
	if t.members == nil {
		t.members = map[string]bool{}
	}
	t.list, t.members[string(value)] = append(t.list, value), true
}

func (t *textSet) find(v *dense.Vector, entries rowset.Set) rowset.Set {
	if len(t.list) == 1 && len(t.list[0]) > 0 {
		entries = v.Containing(entries, t.list[0])
	}
	found := make(rowset.Set, len(entries))
	for entry := range entries.All {
		if t.members[string(v.Text.At(int(entry)))] {
			found.Add(entry)
		}
	}
	return found
}

// number tests a value as an integer where it is one, and as a double elsewhere.
type number struct {
	column               query.Column
	asInt, asFloat, both Filter
}

func perType(column query.Column, build func(query.Column) Filter) Filter {
	if column.As != query.Number {
		return build(column)
	}
	integers, doubles := column, column
	integers.As, doubles.As = query.Int, query.Float
	n := number{column: integers, asInt: build(integers), asFloat: build(doubles)}
	n.both = anyOf{n.asInt, allOf{n.asFloat, complement{present(integers)}}}
	return n
}

func (n number) cost() cost { return n.asInt.cost() }

func (number) Judge(*segment.Segment) Verdict { return Unknown }

func (n number) Rows(s *segment.Segment, among rowset.Set) (rowset.Set, error) {
	c, err := s.Column(n.column)
	if err != nil {
		return nil, err
	}
	switch kinds := c.Kinds(); {
	case kinds.Only(schema.Int):
		return n.asInt.Rows(s, among)
	case kinds.Only(schema.Double):
		return n.asFloat.Rows(s, among)
	}
	return n.both.Rows(s, among)
}
