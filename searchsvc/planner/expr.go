package planner

import (
	"slices"
	"strconv"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
)

// expr binds an expression.
func (s *scope) expr(e *syntax.Expr) *term { return follow(s.bind(e), s.path) }

func (s *scope) bind(e *syntax.Expr) *term {
	if e == nil {
		fail("an expression is missing")
	}
	s.descend()
	defer s.ascend()
	switch e.Class {
	case syntax.Constant:
		return s.literal(e.Literal)
	case syntax.Parameter:
		return s.parameter(e.Parameter)
	case syntax.ColumnRef:
		return s.resolve(e).term
	case syntax.Positional:
		return s.positional(e.Position).term
	case syntax.Star:
		if s.starred == nil {
			fail("* and COLUMNS cannot be used here")
		}
		return s.starred
	case syntax.Comparison:
		return s.compare(comparisonOperator(e.Type), s.expr(e.Left), s.expr(e.Right))
	case syntax.Between:
		return s.between(s.expr(e.Input), s.expr(e.Lower), s.expr(e.Upper))
	case syntax.Conjunction:
		if e.Type == syntax.And {
			return s.logic(opAnd, s.exprs(e.Children)...)
		}
		return s.logic(opOr, s.exprs(e.Children)...)
	case syntax.Operator:
		return s.operator(e)
	case syntax.Case:
		return s.caseExpr(e)
	case syntax.Cast:
		return s.cast(s.expr(e.Child), e.CastTo, e.Try)
	case syntax.Collate:
		collations := mapped(strings.Split(e.Collation, "."), syntax.Quote)
		return s.sql(of(signature.Other), "("+hole+" COLLATE "+strings.Join(collations, ".")+")", s.convert(s.expr(e.Child), signature.Text))
	case syntax.Function, syntax.Window:
		return s.function(e)
	case syntax.Subquery:
		return s.subquery(e)
	case syntax.Lambda:
		if e.LambdaSyntax == "SINGLE_ARROW" {
			return s.call("json_extract", s.expr(e.LambdaInputs), s.expr(e.Inner))
		}
		fail("a lambda cannot be used here")
	}
	fail("an expression of the kind %s is not supported", e.Class)
	return nil
}

// exprs binds a list of arguments, in which *COLUMNS(…) stands for several.
func (s *scope) exprs(exprs []*syntax.Expr) []*term {
	terms := make([]*term, 0, len(exprs))
	for _, e := range exprs {
		if e == nil || e.Type != syntax.Unpack {
			terms = append(terms, s.expr(e))
			continue
		}
		for _, item := range s.expand(e.Children[0]) {
			terms = append(terms, s.bindItem(item))
		}
	}
	return terms
}

func comparisonOperator(comparison string) string {
	operator := syntax.ComparisonSQL(comparison)
	if operator == "" {
		fail("the comparison %s is not supported", comparison)
	}
	return operator
}

func (s *scope) operator(e *syntax.Expr) *term {
	args := s.exprs(e.Children)
	if len(args) == 0 && e.Type != "ARRAY_CONSTRUCTOR" {
		fail("%s has no arguments", e.Label(s.text))
	}
	switch e.Type {
	case syntax.Not:
		return s.not(args[0])
	case syntax.IsNull:
		return s.isNull(args[0])
	case syntax.IsNotNull:
		return s.not(s.isNull(args[0]))
	case syntax.In:
		return s.in(args[0], args[1:])
	case syntax.NotIn:
		return s.not(s.in(args[0], args[1:]))
	case syntax.Coalesce:
		return s.coalesce(args)
	case "OPERATOR_TRY":
		return s.sql(args[0].settled(), "TRY("+hole+")", args[0])
	case "GROUPING_FUNCTION":
		return s.add(term{form: "GROUPING(" + holes(len(args), ", ") + ")", args: args, shape: of(signature.Int), traits: varies | groupingSets})
	case "ARRAY_CONSTRUCTOR":
		return s.list(args)
	case "ARRAY_EXTRACT":
		return s.subscript(args[0], args[1])
	case "ARRAY_SLICE":
		for i, arg := range args[1:] {
			args[i+1] = s.convert(arg, signature.Int)
		}
		args[0] = s.convert(args[0], signature.Text)
		return s.sql(args[0].settled(), "("+hole+")["+holes(len(args)-1, ":")+"]", args...)
	case "STRUCT_EXTRACT":
		name, _ := args[1].text()
		return s.member(args[0], name)
	}
	fail("the operator %s is not supported", e.Type)
	return nil
}

func (p *planner) coalesce(args []*term) *term {
	result := p.unify(args)
	return p.add(term{op: opCoalesce, form: "coalesce(" + holes(len(args), ", ") + ")", args: args, shape: result})
}

func (p *planner) list(members []*term) *term {
	result := p.unify(members).list()
	return p.add(term{op: "list_value", form: "list_value(" + holes(len(members), ", ") + ")", args: members, shape: result})
}

func (p *planner) subscript(t, index *term) *term {
	switch {
	case t.loose() && index.textual():
		t = p.convert(t, signature.JSON)
	case t.loose():
		t = p.convert(t, signature.List)
	}
	result := t.member()
	switch {
	case t.class == signature.List:
		index = p.convert(index, signature.Int)
	case t.class == signature.JSON:
		path, _ := index.text()
		if key, plain := plainKey(path); plain {
			return p.member(t, key)
		}
		result = of(signature.JSON)
	case t.textual():
		result = t.settled()
	}
	return p.sql(result, "("+hole+")["+hole+"]", t, index)
}

// member gives a field of a struct or of JSON.
func (p *planner) member(t *term, name string) *term {
	t = p.convert(t, signature.JSON)
	member := term{form: "(" + hole + ")." + syntax.Quote(name), args: []*term{t}, shape: of(signature.Any)}
	if t.class == signature.JSON {
		member.op, member.name, member.shape = opMember, name, of(signature.JSON)
	} else if field, ok := t.fields[strings.ToLower(name)]; ok {
		member.shape = field
	}
	return p.add(member)
}

func (s *scope) caseExpr(e *syntax.Expr) *term {
	var conditions, results []*term
	for _, branch := range e.Cases {
		conditions = append(conditions, s.convert(s.expr(branch.When), signature.Bool))
		results = append(results, s.expr(branch.Then))
	}
	return s.choice(conditions, append(results, s.expr(e.Else)))
}

// choice is a CASE. It has one result more than it has conditions.
func (p *planner) choice(conditions, results []*term) *term {
	result := p.unify(results)
	var args []*term
	for i, condition := range conditions {
		args = append(args, condition, results[i])
	}
	form := "CASE" + strings.Repeat(" WHEN "+hole+" THEN "+hole, len(conditions)) + " ELSE " + hole + " END"
	return p.sql(result, form, append(args, results[len(conditions)])...)
}

func (s *scope) subquery(e *syntax.Expr) *term {
	b := s.query(e.Subquery.Node)
	inner := s.queryTerm(b)
	switch e.SubqueryType {
	case "SCALAR":
		return s.add(term{op: opScalar, form: "(" + hole + ")", args: []*term{inner}, shape: b.outputs[0].term.settled()})
	case "EXISTS":
		inner.source.prunable = true
		return s.sql(of(signature.Bool), "EXISTS("+hole+")", inner)
	case "ANY":
		operator, left := comparisonOperator(e.Comparison), s.expr(e.Child)
		if members := b.listedConstants(); operator == "=" && len(members) > 0 && !left.has(volatile|subqueries|unnests) {
			return s.in(left, members)
		}
		if left.op == "row" && len(left.args) == len(b.outputs) && len(b.outputs) > 1 {
			members := slices.Clone(left.args)
			for i := range members {
				members[i], b.outputs[i].term = s.comparable(operator, members[i], b.outputs[i].term)
			}
			left = s.call("row", members...)
		} else {
			left, b.outputs[0].term = s.comparable(operator, left, b.outputs[0].term)
		}
		t := term{form: "(" + hole + " " + operator + " ANY(" + hole + "))", args: []*term{left, inner}, shape: of(signature.Bool)}
		if operator == "=" {
			t.op = opAny
		}
		return s.add(t)
	}
	fail("a subquery of the kind %s is not supported", e.SubqueryType)
	return nil
}

// listedConstants gives the rows of the query that DuckDB's parser makes of ANY([…]), or else nil.
func (b *block) listedConstants() []*term {
	t := b.outputs[0].term
	if b.from != nil || len(b.outputs) > 1 || len(b.where) > 0 || len(b.results()) > 1 || b.limit != nil || b.offset != nil ||
		t.op != "unnest" || len(t.args) != 1 || t.args[0].op != "list_value" || !t.args[0].constant() {
		return nil
	}
	return t.args[0].args
}

// queryTerm gives a block's SQL as a term.
func (p *planner) queryTerm(b *block) *term {
	return p.add(term{op: opQuery, name: p.newAlias("q"), source: &source{branches: []*block{b}}, traits: varies | subqueries})
}

// lambda binds a function that is applied to the members of a list.
func (s *scope) lambda(e *syntax.Expr, list shape) *term {
	inputs := []*syntax.Expr{e.LambdaInputs}
	if e.LambdaInputs.FunctionName() == "row" {
		inputs = mapped(e.LambdaInputs.Arguments, func(argument syntax.Argument) *syntax.Expr { return argument.Expr })
	}
	inner := *s
	inner.inputs = slices.Clone(s.inputs)
	var names []string
	for i, input := range inputs {
		if len(input.Names) != 1 {
			fail("%s cannot be a parameter of a lambda", input.Label(s.text))
		}
		t := term{form: "x" + strconv.Itoa(s.lambdas+i), shape: of(signature.Any), traits: varies}
		if i == 0 {
			t.shape = list.member()
		}
		names = append(names, t.form)
		inner.inputs = append(inner.inputs, column{name: input.Names[0], term: s.add(t)})
	}
	inner.lambdas += len(inputs)
	return s.sql(of(signature.Lambda), "lambda "+strings.Join(names, ", ")+": "+hole, inner.expr(e.Inner))
}
