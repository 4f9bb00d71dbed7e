// Package syntax is the tree that DuckDB's json_serialize_sql gives, as Go types. It holds the
// fields that the planner understands; the planner refuses every kind of node that it does not.
package syntax

import "encoding/json"

// Node is a query: a SELECT, a set operation or the body of a recursive CTE.
type Node struct {
	Type      string     `json:"type"`
	Modifiers []Modifier `json:"modifiers"`
	With      struct {
		Entries []CTE `json:"map"`
	} `json:"cte_map"`

	Select    []*Expr   `json:"select_list"`
	From      *TableRef `json:"from_table"`
	Where     *Expr     `json:"where_clause"`
	GroupBy   []*Expr   `json:"group_expressions"`
	GroupSets [][]int   `json:"group_sets"`
	Handling  string    `json:"aggregate_handling"`
	Having    *Expr     `json:"having"`
	Qualify   *Expr     `json:"qualify"`
	Sample    *Sample   `json:"sample"`

	SetOperation string  `json:"setop_type"`
	SetAll       bool    `json:"setop_all"`
	Children     []*Node `json:"children"`

	UnionAll   bool    `json:"union_all"`
	Left       *Node   `json:"left"`
	Right      *Node   `json:"right"`
	KeyTargets []*Expr `json:"key_targets"`
}

// Values of Node.Type, and the Node.Handling of GROUP BY ALL.
const (
	SelectNode       = "SELECT_NODE"
	SetOperationNode = "SET_OPERATION_NODE"
	RecursiveNode    = "RECURSIVE_CTE_NODE"
	GroupByAll       = "FORCE_AGGREGATES"
)

// CTE is one entry of a WITH clause.
type CTE struct {
	Name       string `json:"key"`
	Definition struct {
		Columns      []string `json:"aliases"`
		Materialized string   `json:"materialized"`
		Query        *Node    `json:"query_node"`
	} `json:"value"`
}

// Modifier is DISTINCT, ORDER BY or LIMIT.
type Modifier struct {
	Type       string  `json:"type"`
	DistinctOn []*Expr `json:"distinct_on_targets"`
	Orders     []Order `json:"orders"`
	Limit      *Expr   `json:"limit"`
	Offset     *Expr   `json:"offset"`
	LimitType  string  `json:"limit_type"`
}

// Values of Modifier.Type.
const (
	DistinctModifier = "DISTINCT_MODIFIER"
	OrderModifier    = "ORDER_MODIFIER"
	LimitModifier    = "LIMIT_MODIFIER"
)

// Order is one sort key.
type Order struct {
	Direction string `json:"type"`
	Nulls     string `json:"null_order"`
	Expr      *Expr  `json:"expression"`
}

// Descending reports whether the key is sorted by DESC.
func (o Order) Descending() bool { return o.Direction == "DESCENDING" }

// NullsFirst reports whether NULLs lead. They come last in either direction unless told.
func (o Order) NullsFirst() bool { return o.Nulls == "NULLS FIRST" || o.Nulls == "NULLS_FIRST" }

// Sample is TABLESAMPLE or USING SAMPLE.
type Sample struct {
	Size struct {
		Value json.Number `json:"value"`
	} `json:"sample_size"`
	Percentage bool   `json:"is_percentage"`
	Method     string `json:"method"`
	Seed       int64  `json:"seed"`
}

// Statement wraps a query.
type Statement struct {
	Node *Node `json:"node"`
}

// Path is a dotted name.
type Path struct {
	Parts []string `json:"path"`
}

// TableRef is an item of FROM.
type TableRef struct {
	Type    string   `json:"type"`
	Alias   string   `json:"alias"`
	Columns []string `json:"column_name_alias"`
	Sample  *Sample  `json:"sample"`

	Name Path      `json:"qualified_name"`
	At   *struct{} `json:"at_clause"`

	Subquery *Statement `json:"subquery"`
	Values   [][]*Expr  `json:"values"`

	Function   *Expr  `json:"function"`
	Ordinality string `json:"with_ordinality"`

	Left      *TableRef `json:"left"`
	Right     *TableRef `json:"right"`
	Condition *Expr     `json:"condition"`
	Using     []string  `json:"using_columns"`
	JoinType  string    `json:"join_type"`
	JoinKind  string    `json:"ref_type"`

	Show  string `json:"show_type"`
	Query *Node  `json:"query"`

	Source       *TableRef `json:"source"`
	Aggregates   []*Expr   `json:"aggregates"`
	Pivots       []Pivot   `json:"pivots"`
	Groups       []string  `json:"groups"`
	UnpivotNames []string  `json:"unpivot_names"`
	IncludeNulls bool      `json:"include_nulls"`
}

// Values of TableRef.Type.
const (
	EmptyRef    = "EMPTY"
	TableName   = "BASE_TABLE"
	SubqueryRef = "SUBQUERY"
	ValuesRef   = "EXPRESSION_LIST"
	FunctionRef = "TABLE_FUNCTION"
	JoinRef     = "JOIN"
	ShowRef     = "SHOW_REF"
	PivotRef    = "PIVOT"
)

// Pivot is one FOR … IN (…) of a PIVOT or UNPIVOT.
type Pivot struct {
	On           []*Expr  `json:"pivot_expressions"`
	UnpivotNames []string `json:"unpivot_names"`
	Entries      []struct {
		Expr  *Expr  `json:"star_expr"`
		Alias string `json:"alias"`
	} `json:"entries"`
}
