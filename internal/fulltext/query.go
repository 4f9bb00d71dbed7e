package fulltext

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/rowset"
)

// Query is a parsed query. It never changes, and is safe for concurrent use.
type Query struct {
	root  node
	terms []*Term
}

type operator uint8

const (
	leaf operator = iota
	not
	and
	or
)

type node struct {
	operator operator
	term     int // of a leaf: its place in Query.terms
	operands []node
}

// Terms gives the query's distinct leaves, each as a query of its own.
func (q *Query) Terms() []*Query {
	queries := make([]*Query, len(q.terms))
	for i := range q.terms {
		queries[i] = &Query{terms: q.terms[i : i+1]}
	}
	return queries
}

// Leaves describes the same leaves as Terms, in the same order. Callers must not change them.
func (q *Query) Leaves() []*Term { return q.terms }

// IsTerm reports whether the query is one leaf and nothing more.
func (q *Query) IsTerm() bool { return q.root.operator == leaf }

// String gives the query in a standard form, which parses to the same query.
func (q *Query) String() string {
	var b strings.Builder
	q.write(&b, &q.root)
	return b.String()
}

func (q *Query) write(b *strings.Builder, n *node) {
	if n.operator == leaf {
		b.WriteString(q.terms[n.term].text)
		return
	}
	for i := range n.operands {
		switch {
		case n.operator == not:
			b.WriteString("NOT ")
		case i > 0 && n.operator == and:
			b.WriteString(" AND ")
		case i > 0:
			b.WriteString(" OR ")
		}
		if operand := &n.operands[i]; operand.operator > n.operator {
			b.WriteByte('(')
			q.write(b, operand)
			b.WriteByte(')')
		} else {
			q.write(b, operand)
		}
	}
}

// Combine gives the rows that match the query, from the rows that match each of its Terms. It asks
// for each term once, and changes none of the sets that it is given.
func (q *Query) Combine(rows int, term func(i int) rowset.Set) rowset.Set {
	sets := make([]rowset.Set, len(q.terms))
	for i := range sets {
		sets[i] = term(i)
	}
	return q.root.combine(rows, sets, sets)
}

// CombineBounds is Combine for terms that are known only in part: term i matches at least the rows
// of least[i] and at most those of most[i]. It gives the same two bounds for the query.
func (q *Query) CombineBounds(rows int, least, most []rowset.Set) (atLeast, atMost rowset.Set) {
	return q.root.combine(rows, least, most), q.root.combine(rows, most, least)
}

// combine gives one bound of n. Under a negation, that takes the opposite bound of the terms.
func (n *node) combine(rows int, same, opposite []rowset.Set) rowset.Set {
	switch n.operator {
	case leaf:
		return slices.Clone(same[n.term])
	case not:
		result := rowset.Full(rows)
		result.AndNot(n.operands[0].combine(rows, opposite, same))
		return result
	}
	result := n.operands[0].combine(rows, same, opposite)
	for i := 1; i < len(n.operands); i++ {
		if operand := n.operands[i].combine(rows, same, opposite); n.operator == and {
			result.And(operand)
		} else {
			result.Or(operand)
		}
	}
	return result
}

func (n *node) holds(found []bool) bool {
	switch n.operator {
	case leaf:
		return found[n.term]
	case not:
		return !n.operands[0].holds(found)
	}
	decisive := n.operator == or
	for i := range n.operands {
		if n.operands[i].holds(found) == decisive {
			return decisive
		}
	}
	return !decisive
}
