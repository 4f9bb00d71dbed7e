package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

var attributeFunctions = map[string]query.Source{"field": query.Field, "attr": query.Attribute, "resource": query.ResourceAttribute}

// invocation is a call with its arguments bound.
type invocation struct {
	name     string
	function *signature.Function
	args     []*term
	// labels holds the names of the last arguments, which were given by name.
	labels []string
}

func (c *invocation) positional() []*term { return c.args[:len(c.args)-len(c.labels)] }

// opening is the call's SQL up to the end of its arguments.
func (c *invocation) opening(distinct bool) string {
	form := syntax.Quote(c.name) + "("
	if distinct {
		form += "DISTINCT "
	}
	parts := mapped(c.positional(), func(*term) string { return hole })
	for _, label := range c.labels {
		parts = append(parts, syntax.Quote(label)+" := "+hole)
	}
	return form + strings.Join(parts, ", ")
}

func lookUpFunction(name string) *signature.Function {
	function := signature.Lookup(name)
	if function == nil {
		fail("the function %s does not exist or is not allowed%s", name, suggest(name, append(signature.Names(), "match", "field", "attr", "resource")))
	}
	return function
}

func (s *scope) function(e *syntax.Expr) *term {
	name, arguments := e.FunctionName(), e.Arguments
	if name == "" || e.ExportState {
		fail("the call %s is not supported", e.Label(s.text))
	}
	_, readsAttribute := attributeFunctions[name]
	ours := readsAttribute || name == "match"

	var within *relation
	if path := e.Function.Parts[:len(e.Function.Parts)-1]; len(path) > 0 && !isSchema(path) {
		if within = s.relation(path[0]); within == nil || len(path) > 1 || !ours {
			// x.f(y) is f(x, y).
			within = nil
			arguments = append([]syntax.Argument{{Expr: columnRef(path...)}}, arguments...)
		}
	}
	if ours {
		return s.ownFunction(e, within, arguments)
	}

	function := lookUpFunction(name)
	inner := s
	if function.Aggregate && e.Class == syntax.Function {
		inner = s.preferring(nil)
	}
	c := inner.arguments(invocation{name: name, function: function}, arguments)
	switch {
	case e.Class == syntax.Window:
		return s.window(e, c)
	case function.Aggregate:
		return inner.aggregateCall(e, c)
	case e.Distinct || e.Filter != nil || len(e.OrderBy.Orders) > 0:
		fail("%s is not an aggregate function, so it takes no DISTINCT, FILTER or ORDER BY", name)
	}
	return s.scalar(c)
}

func isSchema(path []string) bool {
	name := strings.ToLower(strings.Join(path, "."))
	return name == "main" || name == "openwit" || name == "system.main" || name == "openwit.main"
}

func (s *scope) ownFunction(e *syntax.Expr, within *relation, arguments []syntax.Argument) *term {
	name := e.FunctionName()
	if e.Class == syntax.Window || e.Distinct || e.Filter != nil {
		fail("%s is not an aggregate function", name)
	}
	args := mapped(arguments, func(argument syntax.Argument) *term { return s.expr(argument.Expr) })
	switch {
	case name == "match" && len(args) == 1:
		return s.matchRow(within, args[0])
	case name == "match" && len(args) == 2:
		return s.matchText(args[0], args[1])
	case name == "match":
		fail("match takes a query, or a column and a query")
	case len(args) == 1:
		if key, known := s.fold(args[0]).text(); known {
			return s.field(name, within, key)
		}
	}
	fail("%s takes one constant string: %[1]s('key')", name)
	return nil
}

func (s *scope) arguments(c invocation, arguments []syntax.Argument) invocation {
	for _, argument := range arguments {
		switch e := argument.Expr; {
		case e.Class == syntax.Star && !e.Columns && c.name == "count":
		case e.Class == syntax.Lambda && len(c.args) > 0 && c.function.Takes(len(c.args), signature.Lambda):
			c.args[0] = s.convert(c.args[0], signature.List)
			c.args = append(c.args, s.lambda(e, c.args[0].shape))
		case argument.Name != "":
			c.args, c.labels = append(c.args, s.expr(e)), append(c.labels, argument.Name)
		case c.name == "struct_pack" && e.Class == syntax.ColumnRef:
			named := s.resolve(e)
			c.args, c.labels = append(c.args, named.term), append(c.labels, named.name)
		case len(c.labels) > 0:
			fail("in a call of %s, an argument with no name follows one with a name", c.name)
		default:
			c.args = append(c.args, s.exprs([]*syntax.Expr{e})...)
		}
	}
	return c
}

// call binds a plain call of a scalar function.
func (p *planner) call(name string, args ...*term) *term {
	return p.scalar(invocation{name: name, function: lookUpFunction(name), args: args})
}

func (p *planner) scalar(c invocation) *term {
	if len(c.labels) == 0 {
		if t := p.rewrite(c.name, c.args); t != nil {
			return t
		}
	}
	t := term{op: c.name, shape: p.fit(&c), args: c.args, form: c.opening(false) + ")"}
	if len(c.labels) > 0 {
		t.op = ""
	} else {
		t.value = arithmetic(c.name, c.args)
		t.table, t.filter = p.textFilter(c.name, c.args)
		if len(c.args) == 2 && strings.Trim(c.name, "+-*/%~!|&<>^@") == "" {
			t.form = "(" + hole + " " + c.name + " " + hole + ")"
		}
	}
	switch {
	case c.function.Volatile:
		t.traits = varies | volatile
	case c.name == "unnest" || c.name == "regexp_split_to_table" || c.name == "generate_subscripts":
		t.traits = varies | unnests
		if c.name == "unnest" && len(c.args) > 0 && (len(c.labels) > 0 || c.args[0].class == signature.Other) {
			t.op, t.shape = opSpread, of(signature.Any)
		}
	case t.op == "lower" && len(c.args) != 1:
		t.op = ""
	}
	return p.add(t)
}

// rewrite gives a call as something that the planner knows more about, or nil.
func (p *planner) rewrite(name string, args []*term) *term {
	switch {
	case name == "list_value" || name == "list_pack":
		return p.list(args)
	case name == "if" && len(args) == 3:
		return p.choice([]*term{p.convert(args[0], signature.Bool)}, args[1:])
	case (name == "contains" || name == "list_contains") && len(args) == 2 && args[0].op == "list_value":
		// Unlike IN, these pass over the NULLs of the list.
		if members := args[0].args; len(members) > 0 && all(members, func(t *term) bool { return t.value != nil }) {
			return p.in(args[1], members)
		}
	case slices.Contains(operators, name) && len(args) == 2:
		return p.compare(name, args[0], args[1])
	}
	return p.timeCall(name, args)
}

// fit converts a call's arguments to what its function takes, and gives the shape of its result.
func (p *planner) fit(c *invocation) shape {
	args := c.positional()
	if result, ok := p.fitGeneric(c.name, args); ok {
		return result
	}
	classes := func(looseAs func(*term) signature.Class) []signature.Class { return mapped(args, looseAs) }
	own := func(t *term) signature.Class { return t.class }

	drifts := false
	if slices.ContainsFunc(args, func(t *term) bool { return t.loose() }) {
		overloads := c.function.Matching(classes(func(t *term) signature.Class {
			if t.loose() || t.class == signature.Zoned {
				return signature.Any
			}
			return t.class
		}))
		for i, arg := range args {
			if arg.loose() {
				args[i] = p.fitLoose(arg, args[0].member(), mapped(overloads, func(o signature.Overload) signature.Class { return o.Parameter(i) }))
				drifts = drifts || args[i].class.IsNumber()
			}
		}
	}
	if slices.ContainsFunc(args, func(t *term) bool { return t.class == signature.Nanos }) {
		for i, arg := range args {
			if arg.class == signature.Zoned {
				args[i] = p.asMicros(arg)
			}
		}
	}
	best, found := c.function.Best(classes(own))
	if !found {
		return of(signature.Any)
	}
	for i, arg := range args {
		switch parameter := best.Parameter(i); {
		case parameter == signature.Timestamp && arg.class == signature.Nanos:
			args[i] = p.asMicros(arg)
		case parameter == signature.Zoned && arg.class == signature.Nanos:
			args[i] = p.sql(of(parameter), "CAST("+hole+" AS TIMESTAMPTZ)", p.asMicros(arg))
		case parameter == signature.Timestamp && arg.class == signature.Quoted:
			if _, ok := arg.moment(); ok {
				args[i] = p.asMicros(arg)
			}
		}
	}
	if result, ok := listResult(c.name, args); ok {
		return result
	}
	if drifts && best.Result.IsNumber() {
		return computedNumber(best.Result)
	}
	return of(best.Result)
}

// fitLoose converts an attribute to one of the classes that a function takes in its place. sought
// is the shape of the members of the call's first argument, if that is a list.
func (p *planner) fitLoose(t *term, sought shape, taken []signature.Class) *term {
	takes := func(class signature.Class) bool { return slices.Contains(taken, class) }
	switch {
	case takes(signature.JSON):
		return p.convert(t, signature.JSON)
	case t.mixed() && takes(signature.Float):
		return p.asNumber(t)
	case takes(t.class):
		return t
	}
	for _, class := range [...]signature.Class{
		signature.Float, signature.Text, signature.Int, signature.Any, signature.Bool,
		signature.Nanos, signature.Timestamp, signature.Zoned, signature.Date, signature.Interval, signature.List,
	} {
		switch {
		case !takes(class):
		case class == signature.Any:
			return p.like(t, sought.class)
		default:
			return p.convert(t, class)
		}
	}
	return t
}

// fitGeneric is fit for the functions that give back one of their arguments, or a list of them.
func (p *planner) fitGeneric(name string, args []*term) (shape, bool) {
	if len(args) == 0 {
		return shape{}, false
	}
	switch name {
	case "nullif":
		return p.unify(args), true
	case "greatest", "least":
		if slices.ContainsFunc(args, func(t *term) bool { return t.hasNumbers() }) {
			for i, arg := range args {
				args[i] = p.convert(arg, signature.Float)
			}
		}
		return p.unify(args), true
	case "lag", "lead":
		if len(args) != 3 {
			return args[0].settled(), true
		}
		values := []*term{args[0], args[2]}
		result := p.unify(values)
		args[0], args[2] = values[0], values[1]
		return result, true
	case "any_value", "arbitrary", "first", "last", "mode", "first_value", "last_value", "nth_value", "fill":
		return args[0].settled(), true
	case "list", "array_agg", "approx_top_k":
		return args[0].list(), true
	case "min", "max":
		args[0] = p.asOrdered(args[0])
		if len(args) > 1 {
			return args[0].list(), true
		}
		if args[0].hasNumbers() {
			return computedNumber(args[0].class), true
		}
		return args[0].settled(), true
	case "median":
		if args[0].class == signature.Nanos {
			return args[0].shape, true
		}
	case "count", "approx_count_distinct":
		return of(signature.Int), true
	}
	if strings.HasPrefix(name, "arg") && len(args) > 1 || (name == "max_by" || name == "min_by") && len(args) > 1 {
		if args[1] = p.asOrdered(args[1]); args[1].class == signature.Nanos {
			// DuckDB would round them to microseconds.
			args[1] = p.call("epoch_ns", args[1])
		}
		if len(args) > 2 {
			return args[0].list(), true
		}
		return args[0].settled(), true
	}
	return shape{}, false
}

// listResult follows the members of lists through the functions that keep, make or pick them.
func listResult(name string, args []*term) (shape, bool) {
	if len(args) == 0 {
		return shape{}, false
	}
	switch strings.TrimPrefix(strings.TrimPrefix(name, "list_"), "array_") {
	case "unnest", "extract", "element", "first", "last":
		return args[0].member(), true
	case "sort", "reverse_sort", "distinct", "filter", "where", "select":
		return args[0].shape, args[0].class == signature.List
	case "transform", "apply":
		if last := args[len(args)-1]; last.class == signature.Lambda {
			return last.args[0].list(), true
		}
	case "string_split", "str_split", "split", "string_to_array", "regexp_split_to_array", "regexp_extract_all", "json_keys":
		return of(signature.Text).list(), true
	case "range", "generate_series":
		return of(seriesClass(args)).list(), true
	}
	return shape{}, false
}

func seriesClass(args []*term) signature.Class {
	switch {
	case len(args) < 3 || args[2].class == signature.Int:
		return signature.Int
	case args[0].class == signature.Zoned || args[1].class == signature.Zoned:
		return signature.Zoned
	case isTime(args[0].class):
		return signature.Timestamp
	}
	return signature.Any
}
