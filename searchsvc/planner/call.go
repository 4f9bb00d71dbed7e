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
		if t.op = ""; c.name == "struct_pack" && len(c.labels) == len(c.args) {
			t.fields = map[string]shape{}
			for i, label := range c.labels {
				t.fields[strings.ToLower(label)] = c.args[i].settled()
			}
		}
	} else {
		t.value = arithmetic(c.name, c.args)
		t.table, t.filter = p.textFilter(c.name, c.args)
		if len(c.args) == 2 && strings.Trim(c.name, "+-*/%~!|&<>^@") == "" {
			t.form = "(" + hole + " " + c.name + " " + hole + ")"
		}
		if len(c.args) == 2 && (c.name == "->>" || strings.HasPrefix(c.name, "json_extract")) {
			p.extracted(&t)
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
	case (name == "len" || name == "length") && len(args) == 1:
		return p.length(args[0])
	case (name == "//" || name == "%") && len(args) == 2:
		return p.divide(name, args[0], args[1])
	case slices.Contains(operators, name) && len(args) == 2:
		return p.compare(name, args[0], args[1])
	}
	return p.timeCall(name, args)
}
