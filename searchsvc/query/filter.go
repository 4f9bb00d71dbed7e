package query

import (
	"regexp"

	"github.com/openwit/openwit/internal/fulltext"
)

// Filter is a condition on a row, in SQL's three-valued logic.
type Filter interface{ isFilter() }

// And is true when all of its members are, and so when it has none.
type And []Filter

// Or is true when one of its members is.
type Or []Filter

// Not swaps true and false.
type Not struct{ Of Filter }

// IsNull is true where the column is NULL, and otherwise false.
type IsNull struct{ Column Column }

// Operator is a comparison.
type Operator uint8

// The comparisons. Text compares by bytes; NaN equals itself and is above every other number.
const (
	Equal Operator = iota
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// Literal is a constant that is not NULL. Its type is its column's; for a Number column it is Int
// or Float, and integers and doubles are compared by their exact values.
type Literal struct {
	Type Type
	// Int holds an Int, a Time, the bits of a Uint, or a Bool as 0 or 1.
	Int   int64
	Float float64
	Text  string
}

// Compare compares a column with a constant.
type Compare struct {
	Column   Column
	Operator Operator
	Value    Literal
}

// In is true where the column equals one of the values.
type In struct {
	Column Column
	Values []Literal
}

// Pattern is true where the expression matches somewhere in a Text column. LIKE, ILIKE,
// contains, starts_with and regexp_matches all become one; the scan finds the literals in it.
type Pattern struct {
	Column Column
	Regexp *regexp.Regexp
}

// Match is the full-text filter on a Text column. It is never NULL: a NULL has no words.
type Match struct {
	// Column is nil to search every field of the row.
	Column *Column
	Query  *fulltext.Query
}

func (And) isFilter()     {}
func (Or) isFilter()      {}
func (Not) isFilter()     {}
func (IsNull) isFilter()  {}
func (Compare) isFilter() {}
func (In) isFilter()      {}
func (Pattern) isFilter() {}
func (Match) isFilter()   {}
