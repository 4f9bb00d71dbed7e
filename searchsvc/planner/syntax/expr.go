package syntax

import "strings"

// Expr is an expression of any class.
type Expr struct {
	Class string `json:"class"`
	Type  string `json:"type"`
	Alias string `json:"alias"`
	// Offset and Length place the node in the statement's bytes. Length is 0 if the parser made it up.
	Offset uint64 `json:"query_location"`
	Length uint64 `json:"query_location_length"`

	Names     []string `json:"column_names"`
	Literal   Literal  `json:"literal"`
	Parameter string   `json:"identifier"`
	Position  int      `json:"index"`

	Children []*Expr `json:"children"`
	Child    *Expr   `json:"child"`
	Left     *Expr   `json:"left"`
	Right    *Expr   `json:"right"`
	Input    *Expr   `json:"input"`
	Lower    *Expr   `json:"lower"`
	Upper    *Expr   `json:"upper"`
	Cases    []When  `json:"case_checks"`
	Else     *Expr   `json:"else_expr"`

	CastTo    *Expr  `json:"type_expr"`
	Try       bool   `json:"try_cast"`
	TypeName  string `json:"type_name"`
	Collation string `json:"collation"`

	Function    Path       `json:"qualified_name"`
	Arguments   []Argument `json:"arguments"`
	Filter      *Expr      `json:"filter"`
	Distinct    bool       `json:"distinct"`
	IsOperator  bool       `json:"is_operator"`
	ExportState bool       `json:"export_state"`
	OrderBy     struct {
		Orders []Order `json:"orders"`
	} `json:"order_bys"`

	Partitions     []*Expr `json:"partitions"`
	Orders         []Order `json:"orders"`
	ArgumentOrders []Order `json:"arg_orders"`
	WindowFilter   *Expr   `json:"filter_expr"`
	IgnoreNulls    bool    `json:"ignore_nulls"`
	Start          string  `json:"start"`
	End            string  `json:"end"`
	StartOffset    *Expr   `json:"start_expr"`
	EndOffset      *Expr   `json:"end_expr"`
	FrameExclusion string  `json:"exclude_clause"`

	Subquery     *Statement `json:"subquery"`
	SubqueryType string     `json:"subquery_type"`
	Comparison   string     `json:"comparison_type"`

	// Inner is the body of a lambda, or what COLUMNS selects by.
	Inner        *Expr  `json:"expr"`
	LambdaInputs *Expr  `json:"lhs"`
	LambdaSyntax string `json:"syntax_type"`

	Relation         string            `json:"relation_name"`
	Columns          bool              `json:"columns"`
	Exclude          []string          `json:"exclude_list"`
	QualifiedExclude []QualifiedColumn `json:"qualified_exclude_list"`
	Replace          []struct {
		Name string `json:"key"`
		Expr *Expr  `json:"value"`
	} `json:"replace_list"`
	Rename []struct {
		From QualifiedColumn `json:"key"`
		To   string          `json:"value"`
	} `json:"rename_list"`
}

// Values of Expr.Class.
const (
	Between     = "BETWEEN"
	Case        = "CASE"
	Cast        = "CAST"
	Collate     = "COLLATE"
	ColumnRef   = "COLUMN_REF"
	Comparison  = "COMPARISON"
	Conjunction = "CONJUNCTION"
	Constant    = "CONSTANT"
	Function    = "FUNCTION"
	Lambda      = "LAMBDA"
	Operator    = "OPERATOR"
	Parameter   = "PARAMETER"
	Positional  = "POSITIONAL_REFERENCE"
	Star        = "STAR"
	Subquery    = "SUBQUERY"
	Type        = "TYPE"
	Window      = "WINDOW"
)

// Values of Expr.Type.
const (
	And       = "CONJUNCTION_AND"
	Not       = "OPERATOR_NOT"
	IsNull    = "OPERATOR_IS_NULL"
	IsNotNull = "OPERATOR_IS_NOT_NULL"
	In        = "COMPARE_IN"
	NotIn     = "COMPARE_NOT_IN"
	Equal     = "COMPARE_EQUAL"
	Coalesce  = "OPERATOR_COALESCE"
	Unpack    = "OPERATOR_UNPACK"
)

// Literal is a constant as it was written.
type Literal struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// Values of Literal.Kind.
const (
	NullLiteral    = "NULL_LITERAL"
	BooleanLiteral = "BOOLEAN"
	IntegerLiteral = "INTEGER"
	NumericLiteral = "NUMERIC"
	StringLiteral  = "STRING"
	HexLiteral     = "HEX"
	BitLiteral     = "BIT"
)

// When is one branch of a CASE.
type When struct {
	When *Expr `json:"when_expr"`
	Then *Expr `json:"then_expr"`
}

// Argument is an argument of a call, with its name if it was given one.
type Argument struct {
	Name string `json:"name"`
	Expr *Expr  `json:"expression"`
}

// QualifiedColumn is a column that a star excludes or renames.
type QualifiedColumn struct {
	Table  string `json:"table"`
	Column string `json:"column"`
}

// NewConstant makes a constant node.
func NewConstant(kind, text string) *Expr {
	return &Expr{Class: Constant, Literal: Literal{Kind: kind, Text: text}}
}

// NewCall makes a call of a function.
func NewCall(name string, arguments ...*Expr) *Expr {
	call := &Expr{Class: Function, Function: Path{Parts: []string{name}}}
	for _, argument := range arguments {
		call.Arguments = append(call.Arguments, Argument{Expr: argument})
	}
	return call
}

// FunctionName is the lower-case name of a called function, or "" for another kind of node.
func (e *Expr) FunctionName() string {
	if e.Class != Function && e.Class != Window || len(e.Function.Parts) == 0 {
		return ""
	}
	return strings.ToLower(e.Function.Parts[len(e.Function.Parts)-1])
}

// Find returns the first node at or under e that is wanted, or nil. It enters no subquery.
func (e *Expr) Find(wanted func(*Expr) bool) *Expr {
	if e == nil || wanted(e) {
		return e
	}
	var found *Expr
	search := func(children ...*Expr) {
		for _, child := range children {
			if found == nil && child != nil {
				found = child.Find(wanted)
			}
		}
	}
	search(e.Child, e.Left, e.Right, e.Input, e.Lower, e.Upper, e.Else, e.Filter, e.WindowFilter, e.LambdaInputs, e.Inner)
	search(e.Children...)
	search(e.Partitions...)
	for _, argument := range e.Arguments {
		search(argument.Expr)
	}
	for _, branch := range e.Cases {
		search(branch.When, branch.Then)
	}
	for _, orders := range [...][]Order{e.OrderBy.Orders, e.Orders, e.ArgumentOrders} {
		for _, order := range orders {
			search(order.Expr)
		}
	}
	return found
}

// Written is the node's text in the statement, or "" if it has none.
func (e *Expr) Written(statement string) string {
	if size := uint64(len(statement)); e.Offset > size || e.Length > size-e.Offset {
		return ""
	}
	// DuckDB counts after it has replaced Unicode spaces, so a position may fall inside a character.
	return strings.ToValidUTF8(statement[e.Offset:e.Offset+e.Length], "")
}

// ComparisonSQL gives the operator of a comparison's type, or "" if there is none.
func ComparisonSQL(comparison string) string {
	switch comparison {
	case Equal:
		return "="
	case "COMPARE_NOTEQUAL":
		return "!="
	case "COMPARE_LESSTHAN":
		return "<"
	case "COMPARE_LESSTHANOREQUALTO":
		return "<="
	case "COMPARE_GREATERTHAN":
		return ">"
	case "COMPARE_GREATERTHANOREQUALTO":
		return ">="
	case "COMPARE_DISTINCT_FROM":
		return "IS DISTINCT FROM"
	case "COMPARE_NOT_DISTINCT_FROM":
		return "IS NOT DISTINCT FROM"
	}
	return ""
}
