package syntax

import (
	"cmp"
	"strings"
	"unicode"
)

// Label is the name of the result column of an expression that has no alias. Calls and operators
// are spelt as DuckDB spells them; anything longer is named by its text in the statement.
func (e *Expr) Label(statement string) string {
	labels := func(exprs []*Expr, separator string) string {
		parts := make([]string, len(exprs))
		for i, expr := range exprs {
			parts[i] = expr.Label(statement)
		}
		return strings.Join(parts, separator)
	}
	switch e.Class {
	case ColumnRef:
		parts := make([]string, len(e.Names))
		for i, name := range e.Names {
			parts[i] = quoteIfNeeded(name)
		}
		return strings.Join(parts, ".")
	case Constant:
		if e.Literal.Kind == StringLiteral {
			return "'" + strings.ReplaceAll(e.Literal.Text, "'", "''") + "'"
		}
		return cmp.Or(e.Literal.Text, "NULL")
	case Parameter:
		return "$" + e.Parameter
	case Function:
		return e.callLabel(statement)
	case Comparison:
		return "(" + labels([]*Expr{e.Left, e.Right}, " "+ComparisonSQL(e.Type)+" ") + ")"
	case Conjunction:
		return "(" + labels(e.Children, " "+strings.TrimPrefix(e.Type, "CONJUNCTION_")+" ") + ")"
	case Between:
		return "(" + e.Input.Label(statement) + " BETWEEN " + labels([]*Expr{e.Lower, e.Upper}, " AND ") + ")"
	case Cast:
		cast := "CAST(" + e.Child.Label(statement) + " AS " + cmp.Or(e.CastTo.Written(statement), e.CastTo.TypeName) + ")"
		if e.Try {
			return "TRY_" + cast
		}
		return cast
	case Collate:
		return e.Child.Label(statement) + " COLLATE " + e.Collation
	case Lambda:
		if e.LambdaSyntax == "SINGLE_ARROW" {
			return "(" + labels([]*Expr{e.LambdaInputs, e.Inner}, " -> ") + ")"
		}
	case Operator:
		return e.operatorLabel(statement, labels)
	}
	return cmp.Or(e.Written(statement), strings.ToLower(e.Class))
}

func (e *Expr) operatorLabel(statement string, labels func([]*Expr, string) string) string {
	word := strings.ReplaceAll(e.Type[strings.IndexByte(e.Type, '_')+1:], "_", " ")
	switch e.Type {
	case Not:
		return "(NOT " + labels(e.Children, "") + ")"
	case IsNull, IsNotNull:
		return "(" + labels(e.Children, "") + " " + word + ")"
	case In, NotIn:
		return "(" + e.Children[0].Label(statement) + " " + word + " (" + labels(e.Children[1:], ", ") + "))"
	case "ARRAY_EXTRACT", "ARRAY_SLICE":
		// The parser makes an empty list of a bound that is left out.
		return e.Children[0].Label(statement) + "[" + strings.ReplaceAll(labels(e.Children[1:], ":"), "list_value()", "") + "]"
	case "STRUCT_EXTRACT":
		return "(" + e.Children[0].Label(statement) + ")." + e.Children[1].Literal.Text
	case "ARRAY_CONSTRUCTOR":
		word = "ARRAY"
	case "GROUPING_FUNCTION":
		word = "GROUPING"
	}
	return word + "(" + labels(e.Children, ", ") + ")"
}

func (e *Expr) callLabel(statement string) string {
	if len(e.OrderBy.Orders) > 0 || e.Length > 0 && strings.HasPrefix(strings.ToUpper(e.Written(statement)), "INTERVAL") {
		return cmp.Or(e.Written(statement), e.FunctionName())
	}
	arguments := make([]string, len(e.Arguments))
	for i, argument := range e.Arguments {
		arguments[i] = argument.Expr.Label(statement)
		if argument.Name != "" {
			arguments[i] = quoteIfNeeded(argument.Name) + " := " + arguments[i]
		}
	}
	name := strings.Join(e.Function.Parts, ".")
	if e.IsOperator && len(arguments) == 2 {
		return "(" + arguments[0] + " " + name + " " + arguments[1] + ")"
	}
	if e.IsOperator && len(arguments) == 1 {
		return "(" + name + "(" + arguments[0] + "))"
	}
	label := name + "("
	if e.Distinct {
		label += "DISTINCT "
	}
	label += strings.Join(arguments, ", ") + ")"
	if e.Filter != nil {
		label += " FILTER (WHERE " + e.Filter.Label(statement) + ")"
	}
	return label
}

// Quote writes a name as an SQL identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quoteIfNeeded(name string) string {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return Quote(name)
		}
	}
	return name
}
