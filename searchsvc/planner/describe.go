package planner

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// Describe gives the lines with which EXPLAIN shows what each scan does, and what is left to DuckDB.
func (s *Statement) Describe() []string {
	var lines []string
	for i, scan := range s.Scans {
		request := scan.Request
		lines = append(lines, fmt.Sprintf("Scan %d: %s", i, request.Table))
		line := func(label string, parts ...string) {
			if len(parts) > 0 {
				lines = append(lines, "  "+label+": "+strings.Join(parts, ", "))
			}
		}
		if request.Filter != nil {
			line("filter", describeFilter(request.Filter, false))
		}
		columns, keys, aggregates := mapped(request.Columns, describeExpr), mapped(request.GroupBy, describeExpr), mapped(request.Aggregates, describeAggregate)
		line("columns", columns...)
		line("group by", keys...)
		line("aggregates", aggregates...)
		if top := request.Top; top != nil {
			outputs := append(append(columns, keys...), aggregates...)
			line("order by", mapped(top.Order, func(o query.Order) string { return outputs[o.Output] + direction(o.Descending, o.NullsFirst) })...)
			line("limit", strconv.Itoa(top.Limit))
		}
	}
	if s.Direct != nil {
		return append(lines, "Finish: nothing to compute; the result is the scan's rows")
	}
	return append(lines, "Finish: "+s.SQL)
}

func describeColumn(c query.Column) string {
	var name string
	switch c.Source {
	case query.Builtin:
		return c.Name
	case query.Field:
		name = syntax.Quote(c.Name)
	case query.Attribute:
		name = "attr(" + quoteText(c.Name) + ")"
	case query.ResourceAttribute:
		name = "resource(" + quoteText(c.Name) + ")"
	}
	if c.As == query.Text {
		return name
	}
	return name + "::" + typeName(c.As)
}

func describeExpr(expr query.Expr) string {
	switch e := expr.(type) {
	case query.TimeBucket:
		return fmt.Sprintf("time_bucket(%s, %s)", time.Duration(e.Width), describeColumn(e.Of))
	case query.Truth:
		return "(" + describeFilter(e.Of, false) + ")"
	}
	return describeColumn(expr.(query.Column))
}

func describeAggregate(a query.Aggregate) string {
	argument := "*"
	if a.Of != nil {
		argument = describeExpr(a.Of)
	}
	text := [...]string{
		query.CountRows: "count(", query.Count: "count(", query.CountDistinct: "count(DISTINCT ", query.Sum: "sum(",
		query.Avg: "avg(", query.Min: "min(", query.Max: "max(", query.Percentile: fmt.Sprintf("p%.0f(", 100*a.Fraction),
	}[a.Function] + argument + ")"
	if a.Where != nil {
		text += " FILTER (" + describeFilter(a.Where, false) + ")"
	}
	return text
}

func describeFilter(filter query.Filter, nested bool) string {
	joined := func(members []query.Filter, word string) string {
		text := strings.Join(mapped(members, func(member query.Filter) string { return describeFilter(member, true) }), word)
		if nested {
			return "(" + text + ")"
		}
		return text
	}
	switch f := filter.(type) {
	case query.And:
		return joined(f, " AND ")
	case query.Or:
		if len(f) == 0 {
			return "false"
		}
		return joined(f, " OR ")
	case query.Not:
		return "NOT " + describeFilter(f.Of, true)
	case query.IsNull:
		return describeColumn(f.Column) + " IS NULL"
	case query.Compare:
		return describeColumn(f.Column) + " " + operators[f.Operator] + " " + describeLiteral(f.Value)
	case query.In:
		const shown = 8
		values := mapped(f.Values[:min(len(f.Values), shown)], describeLiteral)
		if len(f.Values) > shown {
			values = append(values, fmt.Sprintf("and %d more", len(f.Values)-shown))
		}
		return describeColumn(f.Column) + " IN (" + strings.Join(values, ", ") + ")"
	case query.Pattern:
		return describeColumn(f.Column) + " ~ " + quoteText(f.Regexp.String())
	}
	match := filter.(query.Match)
	if match.Column == nil {
		return "match(" + quoteText(match.Query.String()) + ")"
	}
	return "match(" + describeColumn(*match.Column) + ", " + quoteText(match.Query.String()) + ")"
}

func describeLiteral(l query.Literal) string {
	switch l.Type {
	case query.Text:
		return quoteText(l.Text)
	case query.Float:
		return strconv.FormatFloat(l.Float, 'g', -1, 64)
	case query.Bool:
		return strconv.FormatBool(l.Int != 0)
	case query.Time:
		return "'" + time.Unix(0, l.Int).UTC().Format(time.RFC3339Nano) + "'"
	case query.Uint:
		return strconv.FormatUint(uint64(l.Int), 10)
	default:
		return strconv.FormatInt(l.Int, 10)
	}
}
