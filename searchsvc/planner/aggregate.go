package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

var percentiles = map[string]float64{"p50": 0.5, "p90": 0.9, "p95": 0.95, "p99": 0.99}

func isAggregateCall(e *syntax.Expr) bool {
	if e.Class != syntax.Function {
		return false
	}
	function := signature.Lookup(e.FunctionName())
	return function != nil && function.Aggregate
}

// clauses is what an aggregate call has beside its arguments.
type clauses struct {
	distinct bool
	order    []sortKey
	filter   *term
}

func (s *scope) clauses(distinct bool, orders []syntax.Order, filter *syntax.Expr, breakTies bool) clauses {
	c := clauses{distinct: distinct}
	if distinct {
		// DuckDB lets these be sorted only by the argument itself.
		for _, order := range orders {
			c.order = append(c.order, sortKey{s.expr(order.Expr), order.Descending(), order.NullsFirst()})
		}
	} else {
		c.order = s.sortKeys(orders, s.expr, breakTies)
	}
	if filter != nil {
		c.filter = s.condition(s.expr(filter))
	}
	return c
}

// write puts a call and its clauses in a term. inside goes before the closing bracket.
func (c clauses) write(t *term, call *invocation, inside string) {
	t.form, t.args = call.opening(c.distinct), slices.Clone(call.args)
	appendOrder(t, c.order)
	t.form += inside + ")"
	if c.filter != nil {
		t.form, t.args = t.form+" FILTER (WHERE "+hole+")", append(t.args, c.filter)
	}
}

func appendOrder(t *term, keys []sortKey) {
	separator := " ORDER BY "
	for _, key := range keys {
		t.form, t.args, separator = t.form+separator+hole+key.direction(), append(t.args, key.term), ", "
	}
}

func (s *scope) aggregateCall(e *syntax.Expr, c invocation) *term {
	if s.block == nil {
		fail("the aggregate %s cannot be used here", e.Label(s.text))
	}
	with := s.clauses(e.Distinct, e.OrderBy.Orders, e.Filter, true)
	if len(c.args) == 1 && len(with.order) > 0 && strings.HasPrefix(c.name, "quantile") {
		// This is WITHIN GROUP, whose one sort key is the value.
		with.order = []sortKey{{s.asOrdered(s.expr(e.OrderBy.Orders[0].Expr)), e.OrderBy.Orders[0].Descending(), false}}
	}
	if len(c.args) > 1 && picksByKey(c.name) && c.args[1].class == signature.Nanos {
		if id := s.arrival(c.args[1]); id != nil {
			// Of rows with equal times, the later to arrive is the later.
			c.args[1] = s.sql(of(signature.Int), "(CAST(epoch_ns("+hole+") AS HUGEINT) * 18446744073709551616 + "+hole+")", c.args[1], id)
		}
	}
	var given *term
	if len(c.args) == 1 {
		given = c.args[0]
	}
	t := s.aggregate(c, with, nil)
	isColumn := func(t *term) bool { return t.op == opColumn }
	if t.contains(isColumn) && !t.contains(s.block.owns) {
		fail("%s must be over the rows of its own query", e.Label(s.text))
	}
	if given != nil && given.mixed() && given.kinds&numberKinds == intKind && given.kinds&stringKind != 0 {
		if exact := s.exactly(c, with, given, t); exact != nil {
			c.args = []*term{given}
			return s.aggregate(c, with, exact)
		}
	}
	return t
}

// exactly gives the sum, minimum or maximum of integers that are mixed with strings, as text. It
// has every digit unless a string that spells a fraction had a part in it.
func (s *scope) exactly(c invocation, with clauses, mixed, rounded *term) *term {
	over := func(name string, as query.Type) *term {
		return s.aggregate(invocation{name: name, function: signature.Lookup(name), args: []*term{s.read(mixed, as)}}, with, nil)
	}
	var whole *term
	switch c.name {
	case "min", "max":
		whole = s.compare("=", s.read(over(c.name, query.Int), query.Float), rounded)
	case "sum":
		whole = s.compare("=", over("count", query.Int), over("count", query.Float))
	default:
		return nil
	}
	return s.choice([]*term{whole}, []*term{s.asText(over(c.name, query.Int)), s.asText(rounded)})
}

func (p *planner) aggregate(c invocation, with clauses, exact *term) *term {
	c.args = slices.Clone(c.args)
	name := c.name
	t := term{shape: p.fitAggregate(&c), traits: varies | aggregates | isAggregate, exact: exact, name: name}
	with.write(&t, &c, "")
	if exact != nil {
		t.name += " exactly"
	}
	if len(with.order) > 0 || len(c.labels) > 0 {
		return p.add(t)
	}
	if !with.distinct && with.filter == nil {
		t.op = c.name
	}
	t.table, t.aggregate = scanAggregate(name, c.args, with)
	return p.add(t)
}

// fitAggregate is fit, and also spells the percentiles and count(*) as DuckDB knows them.
func (p *planner) fitAggregate(c *invocation) shape {
	if c.name == "count" && len(c.args) == 0 {
		c.name = "count_star"
	}
	if (c.name == "min" || c.name == "max") && len(c.args) == 1 {
		if text := p.spelling(c.args[0]); text != nil {
			// As in ORDER BY, numbers come in their order and before any text.
			key := p.sql(of(signature.Other), "row(coalesce("+hole+", 'NaN'), "+hole+", "+hole+")", p.read(text, query.Float), p.read(text, query.Int), text)
			c.name = "arg_" + c.name
			c.function, c.args = signature.Lookup(c.name), []*term{c.args[0], key}
		}
	}
	fraction, isPercentile := percentiles[c.name]
	if isPercentile && len(c.args) != 1 {
		fail("%s takes one argument", c.name)
	}
	if !isPercentile {
		return p.fit(c)
	}
	values := p.convert(c.args[0], signature.Float)
	c.name, c.function, c.args = "quantile_cont", signature.Lookup("quantile_cont"), []*term{values, p.double(fraction)}
	return p.fit(c)
}

func scanAggregate(name string, args []*term, with clauses) (*table, *query.Aggregate) {
	var (
		from      *table
		aggregate query.Aggregate
	)
	if with.filter != nil {
		if from, aggregate.Where = with.filter.table, with.filter.filter; aggregate.Where == nil {
			return nil, nil
		}
	}
	if !with.distinct && (name == "count_star" || name == "count") && (len(args) == 0 || len(args) == 1 && args[0].value != nil) {
		return from, &aggregate
	}
	fraction, isPercentile := percentiles[name]
	if len(args) != 1 && !isPercentile || args[0].expr == nil || from != nil && from != args[0].table {
		return nil, nil
	}
	aggregate.Of = args[0].expr
	numeric := aggregate.Of.Type() == query.Int || aggregate.Of.Type() == query.Float
	switch {
	case name == "count" && with.distinct:
		aggregate.Function = query.CountDistinct
	case name == "min":
		aggregate.Function = query.Min
	case name == "max":
		aggregate.Function = query.Max
	case with.distinct:
		return nil, nil
	case name == "count":
		aggregate.Function = query.Count
	case name == "sum" && numeric:
		aggregate.Function = query.Sum
	case (name == "avg" || name == "mean") && numeric:
		aggregate.Function = query.Avg
	case isPercentile && numeric:
		aggregate.Function, aggregate.Fraction = query.Percentile, fraction
	default:
		return nil, nil
	}
	return args[0].table, &aggregate
}
