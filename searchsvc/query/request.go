// Package query is the language in which planners ask the scan for rows, and in which the scan
// answers. Everything in a request has exactly the meaning that it has in DuckDB's SQL.
package query

import "github.com/openwit/openwit/internal/schema"

// Request is one read of one table. It gives either rows (Columns) or, when Grouped, one row for
// each group (GroupBy, then Aggregates). Those are its outputs.
type Request struct {
	Table schema.Table
	// Filter keeps the rows for which it is true. Nil keeps all.
	Filter Filter

	Columns []Expr

	// Grouped with no GroupBy gives exactly one row, even of no input.
	Grouped    bool
	GroupBy    []Expr
	Aggregates []Aggregate

	// Top, if set, lets the scan leave out every output row but the first Top.Limit.
	Top *Top
}

// Top says which output rows are wanted. The scan may give more, and in any order, so the
// caller still sorts and limits.
type Top struct {
	// Order is empty when any rows will do.
	Order []Order
	Limit int
}

// Order is one sort key.
type Order struct {
	// Output is an index into the request's outputs.
	Output     int
	Descending bool
	NullsFirst bool
}

// Outputs lists the types of the request's outputs.
func (r *Request) Outputs() []Type {
	exprs := r.Columns
	if r.Grouped {
		exprs = r.GroupBy
	}
	types := make([]Type, 0, len(exprs)+len(r.Aggregates))
	for _, expr := range exprs {
		types = append(types, expr.Type())
	}
	for _, aggregate := range r.Aggregates {
		types = append(types, aggregate.Type())
	}
	return types
}

// Function is an aggregate function.
type Function uint8

// The aggregate functions. All but CountRows pass over NULLs.
const (
	CountRows Function = iota
	Count
	CountDistinct
	// Sum, Avg and Percentile take an Int or a Float.
	Sum
	Avg
	Min
	Max
	// Percentile is within 1% of quantile_cont.
	Percentile
)

// Aggregate is one aggregate call.
type Aggregate struct {
	Function Function
	// Of is nil for CountRows.
	Of Expr
	// Fraction is the rank of a Percentile, from 0 to 1.
	Fraction float64
	// Where is the call's FILTER clause, or nil.
	Where Filter
}

// Type is the type of the aggregate's result.
func (a Aggregate) Type() Type {
	switch a.Function {
	case CountRows, Count, CountDistinct:
		return Int
	case Avg, Percentile:
		return Float
	case Sum:
		if a.Of.Type() == Int {
			return Huge
		}
	case Min, Max:
	}
	return a.Of.Type()
}
