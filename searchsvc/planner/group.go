package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/query"
)

// grouping is how a block's rows are filtered and grouped.
type grouping struct {
	where, groupBy string
	// names holds the SQL of each key and aggregate.
	names map[*term]string
	// outputs is set if the scan gives the very groups, and holds the index of each key and aggregate.
	outputs map[*term]int
}

// group has the scan of t, if that is the block's one table, do as much of the grouping as it can.
func (w *writer) group(b *block, t *table, where []*term) grouping {
	if !b.grouped {
		return grouping{where: w.conditions(" WHERE ", where)}
	}
	var calls []*term
	for _, result := range b.results() {
		calls = appendAggregates(calls, result)
	}
	checkWidth(len(calls))
	if t != nil && w.pushdown {
		if len(where) == 0 && b.sets == nil && !b.uses(groupingSets) && len(b.groups)+len(calls) > 0 &&
			all(b.groups, func(key *term) bool { return key.expr != nil && key.table == t }) && all(calls, t.aggregates) {
			return groupInScan(t, b.groups, calls)
		}
		if g, ok := w.regroup(b, t, where, calls); ok {
			return g
		}
	}
	g := w.groupInDuckDB(b, where)
	for _, call := range calls {
		// A query around this one may have an aggregate of the same form.
		g.names[call] = string(w.appendForm(nil, call))
	}
	return g
}

func appendAggregates(calls []*term, t *term) []*term {
	switch {
	case t.has(isAggregate) && !slices.Contains(calls, t):
		return append(calls, t)
	case t.has(aggregates) && !t.has(isAggregate):
		for _, arg := range t.args {
			calls = appendAggregates(calls, arg)
		}
	}
	return calls
}

// aggregates reports whether the table's scan can compute an aggregate call.
func (t *table) aggregates(call *term) bool {
	return call.aggregate != nil && (call.table == nil || call.table == t)
}

func groupInScan(t *table, keys, calls []*term) grouping {
	t.request.Grouped = true
	t.request.GroupBy = mapped(keys, func(key *term) query.Expr { return key.expr })
	t.request.Aggregates = mapped(calls, func(call *term) query.Aggregate { return *call.aggregate })
	g := grouping{names: map[*term]string{}, outputs: map[*term]int{}}
	for i, output := range slices.Concat(keys, calls) {
		g.names[output], g.outputs[output] = t.outputSQL(i), i
	}
	return g
}

// groupInDuckDB writes all of a grouping but its aggregates.
func (w *writer) groupInDuckDB(b *block, where []*term) grouping {
	g := grouping{where: w.conditions(" WHERE ", where), names: map[*term]string{}}
	keys := mapped(b.groups, w.key)
	for i, key := range b.groups {
		if !key.constant() {
			g.names[key] = keys[i]
		}
	}
	if b.sets == nil {
		g.groupBy = " GROUP BY " + strings.Join(keys, ", ")
		if len(keys) == 0 {
			g.groupBy += "()"
		}
		return g
	}
	sets := mapped(b.sets, func(set []int) string {
		sql := strings.Join(mapped(set, func(i int) string { return keys[i] }), ", ")
		w.spend(len(sql) / 64)
		return "(" + sql + ")"
	})
	g.groupBy = " GROUP BY GROUPING SETS (" + strings.Join(sets, ", ") + ")"
	return g
}

// regroup serves keys and conditions that the scan cannot compute, such as lower(service), and
// grouping sets. The scan groups by the parts that they are made of, and DuckDB merges its groups.
func (w *writer) regroup(b *block, t *table, where, calls []*term) (grouping, bool) {
	parts := partFinder{table: t}
	ok := all(b.groups, func(key *term) bool { return parts.find(key, anyValues) }) &&
		all(where, func(condition *term) bool { return parts.find(condition, fewValues) }) &&
		all(calls, func(call *term) bool { return merges(t, call) || weighs(call) && parts.find(call.args[0], truthValues) })
	if !ok || len(parts.found) == 0 {
		return grouping{}, false
	}
	defer w.inSight(groupInScan(t, parts.found, nil).names, nil)()
	g := w.groupInDuckDB(b, where)
	partial := func(aggregate query.Aggregate) string {
		t.request.Aggregates = append(t.request.Aggregates, aggregate)
		return t.outputSQL(len(t.request.GroupBy) + len(t.request.Aggregates) - 1)
	}
	rows := ""
	for _, call := range calls {
		if merges(t, call) {
			g.names[call] = mergedSQL(*call.aggregate, partial)
			continue
		}
		if rows == "" {
			rows = partial(query.Aggregate{Function: query.CountRows})
		}
		g.names[call] = weighedSQL(call.op, w.term(call.args[0]), rows)
	}
	return g, true
}

// merges reports whether an aggregate can be made from its values over parts of the group.
func merges(t *table, call *term) bool {
	return t.aggregates(call) && call.aggregate.Function != query.CountDistinct && call.aggregate.Function != query.Percentile
}

func mergedSQL(aggregate query.Aggregate, partial func(query.Aggregate) string) string {
	switch aggregate.Function {
	case query.Min:
		return "min(" + partial(aggregate) + ")"
	case query.Max:
		return "max(" + partial(aggregate) + ")"
	case query.Sum:
		return "sum(" + partial(aggregate) + ")"
	case query.Avg:
		sum, count := aggregate, aggregate
		sum.Function, count.Function = query.Sum, query.Count
		return "(CAST(sum(" + partial(sum) + ") AS DOUBLE) / sum(" + partial(count) + "))"
	default:
		return "CAST(coalesce(sum(" + partial(aggregate) + "), 0) AS BIGINT)"
	}
}

// weighs reports whether an aggregate can be made from its distinct arguments and how many rows have
// each, as sum(CASE WHEN … THEN 1 ELSE 0 END) can.
func weighs(call *term) bool {
	if len(call.args) != 1 {
		return false
	}
	switch class := call.args[0].class; call.op {
	case "count":
		return true
	case "sum", "avg":
		return class.IsNumber()
	case "count_if", "countif":
		return class == signature.Bool
	}
	return false
}

func weighedSQL(function, value, rows string) string {
	counted := "sum(" + rows + ") FILTER (WHERE (" + value + ") IS NOT NULL)"
	switch function {
	case "count":
		return "CAST(coalesce(" + counted + ", 0) AS BIGINT)"
	case "sum":
		return "sum((" + value + ") * " + rows + ")"
	case "avg":
		return "(CAST(sum((" + value + ") * " + rows + ") AS DOUBLE) / " + counted + ")"
	}
	return "sum(CAST(" + value + " AS BIGINT) * " + rows + ")"
}

// variety says by what the scan may be asked to group. Grouping by a part that has a value for each
// row would take memory that streaming the rows does not.
type variety uint8

const (
	truthValues variety = iota
	// fewValues adds time buckets and the built-in columns that hold names and enums.
	fewValues
	// someValues adds the attributes that have held numbers but no fractions, such as status codes.
	someValues
	// anyValues is for a part of which the user asked for about as many groups.
	anyValues
)

var fewValuedColumns = []string{
	schema.Service.Name, schema.Dataset.Name, schema.Level.Name, schema.SeverityText.Name, schema.SeverityNumber.Name,
	schema.EventName.Name, schema.Name.Name, schema.SpanKind.Name, schema.Status.Name, schema.MetricType.Name,
	schema.Unit.Name, schema.Temporality.Name, schema.ScopeName.Name, schema.Signal.Name,
}

type partFinder struct {
	table *table
	found []*term
}

// find collects the largest parts of a term that the scan computes, and reports whether the term is
// made of those and constants alone.
func (f *partFinder) find(t *term, allowed variety) bool {
	switch {
	case t.constant():
		return true
	case t.has(volatile | subqueries | aggregates | windows | unnests):
		return false
	case t.expr != nil && t.table == f.table && varietyOf(t) <= allowed:
		if !slices.Contains(f.found, t) {
			f.found = append(f.found, t)
		}
		return true
	case t.expr != nil || len(t.args) == 0:
		return false
	}
	if t.op != opCoalesce {
		allowed = min(allowed, someValues)
	}
	return all(t.args, func(arg *term) bool { return f.find(arg, allowed) })
}

func varietyOf(t *term) variety {
	column, isColumn := t.column()
	attribute := t
	for attribute.op != opColumn && isColumn {
		attribute = attribute.args[0]
	}
	switch {
	case t.class == signature.Bool:
		return truthValues
	case !isColumn, column.Source == query.Builtin && slices.Contains(fewValuedColumns, column.Name):
		return fewValues
	case attribute.kinds&numberKinds == intKind:
		return someValues
	}
	return anyValues
}
