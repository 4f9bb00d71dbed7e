package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/query"
)

const (
	distinctFrom    = "IS DISTINCT FROM"
	notDistinctFrom = "IS NOT DISTINCT FROM"
)

// operators spells each query.Operator.
var operators = []string{
	query.Equal: "=", query.NotEqual: "!=", query.Less: "<", query.LessOrEqual: "<=", query.Greater: ">", query.GreaterOrEqual: ">=",
}

var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<="}

func isEquality(operator string) bool { return mirrored[operator] == "" }

// condition gives a term as a truth value.
func (p *planner) condition(t *term) *term { return p.fold(p.convert(t, signature.Bool)) }

// logic joins conditions with opAnd or opOr.
func (p *planner) logic(op string, members ...*term) *term {
	joined := term{op: op, shape: of(signature.Bool)}
	for _, member := range members {
		switch member = p.condition(member); {
		case member.isBool(op == opOr):
			return member
		case member.isBool(op == opAnd):
		case member.op == op:
			joined.args = append(joined.args, member.args...)
		default:
			joined.args = append(joined.args, member)
		}
	}
	switch {
	case len(joined.args) == 0:
		return p.boolean(op == opAnd)
	case len(joined.args) == 1 && joined.args[0].class == signature.Bool:
		return joined.args[0]
	case len(joined.args) == 1:
		return p.sql(joined.shape, "CAST("+hole+" AS BOOLEAN)", joined.args[0])
	}
	first := joined.args[0].table
	var filters []query.Filter
	if all(joined.args, func(t *term) bool { return t.filter != nil && t.table == first }) {
		joined.table, filters = first, mapped(joined.args, func(t *term) query.Filter { return t.filter })
	}
	word, filter := " AND ", query.Filter(query.And(filters))
	if op == opOr {
		word, filter = " OR ", query.Or(filters)
	}
	if joined.form = "(" + holes(len(joined.args), word) + ")"; filters != nil {
		joined.filter = filter
	}
	return p.add(joined)
}

func (p *planner) not(t *term) *term {
	if t = p.condition(t); t.value != nil && t.class == signature.Bool {
		return p.boolean(t.isBool(false))
	}
	negated := term{form: "(NOT " + hole + ")", args: []*term{t}, shape: of(signature.Bool)}
	if t.filter != nil {
		negated.table, negated.filter = t.table, query.Not{Of: t.filter}
	}
	return p.add(negated)
}

func (p *planner) isNull(t *term) *term {
	if t.value != nil || isNull(t) {
		return p.boolean(isNull(t))
	}
	if t.op == opJSON {
		t = t.args[0]
	}
	test := term{form: "(" + hole + " IS NULL)", args: []*term{t}, shape: of(signature.Bool)}
	if column, ok := t.column(); ok {
		test.table, test.filter = t.table, query.IsNull{Column: column}
	}
	return p.add(test)
}

// comparable converts the two sides of a comparison.
func (p *planner) comparable(operator string, a, b *term) (*term, *term) {
	a, b = p.unwrapBeside(a, b), p.unwrapBeside(b, a)
	switch {
	case a.loose() && b.loose():
		switch {
		case a.class.IsNumber() && b.class.IsNumber():
		case a.computed || b.computed || !isEquality(operator) && (a.hasNumbers() || b.hasNumbers()):
			a, b = p.asNumber(a), p.asNumber(b)
		case a.class != b.class:
			a, b = p.asText(a), p.asText(b)
		}
	case a.loose():
		a, b = p.against(operator, a, b)
	case b.loose():
		b, a = p.against(operator, b, a)
	case a.op == opDate && b.constant():
		a = a.args[0]
	}
	sides := [...]*term{a, b}
	p.unifyTimes(sides[:])
	return sides[0], sides[1]
}

func (p *planner) against(operator string, loose, firm *term) (*term, *term) {
	if number := p.spelledNumber(firm); number != nil && loose.computed {
		return loose, number
	}
	switch {
	case firm.class != signature.Any:
		return p.like(loose, firm.class), firm
	case loose.class == signature.Text && isEquality(operator):
		return loose, p.asText(firm)
	}
	return p.asOrdered(loose), firm
}

func (p *planner) compare(operator string, a, b *term) *term {
	if a.constant() && !b.constant() {
		operator, a, b = cmp.Or(mirrored[operator], operator), b, a
	}
	position := slices.Index(operators, operator)
	if position < 0 {
		return p.compareDistinct(operator, a, b)
	}
	if x, ok := a.whole(); ok && a.class == signature.Int && operator == "=" {
		if y, ok := b.whole(); ok && b.class == signature.Int {
			return p.boolean(x == y)
		}
	}
	a = p.unwrapBeside(a, b)
	if a.loose() && !a.computed && b.class.IsNumber() {
		if b = p.fold(b); b.value != nil {
			return p.compareNumber(query.Operator(position), a, b)
		}
		if a.mixed() && b.class == signature.Int && !b.loose() && operator == "=" {
			// The doubles are what a join can hash, and the integers tell apart those that round alike.
			digits := p.sql(of(signature.Bool), "coalesce("+hole+" = "+hole+", true)", p.read(a, query.Int), b)
			return p.logic(opAnd, p.compare(operator, p.read(a, query.Float), b), digits)
		}
	}
	a, b = p.comparable(operator, a, b)
	if a.expr == nil || !b.constant() {
		return p.comparison(operator, a, b, nil)
	}
	b, literal, known := p.literalOf(b, a.expr.Type())
	var filter query.Filter
	switch expr := a.expr.(type) {
	case query.Column:
		filter = query.Compare{Column: expr, Operator: query.Operator(position), Value: literal}
	case query.TimeBucket:
		filter = compareBucket(expr, query.Operator(position), literal.Int)
	}
	if !known {
		filter = nil
	}
	return p.comparison(operator, a, b, filter)
}

func (p *planner) comparison(operator string, a, b *term, filter query.Filter) *term {
	t := term{form: "(" + hole + " " + operator + " " + hole + ")", args: []*term{a, b}, shape: of(signature.Bool)}
	n, whole := b.whole()
	switch position := slices.Index(operators, operator); {
	case filter != nil:
		t.table, t.filter = a.table, filter
	case whole && n == 0 && operator == ">" && slices.Contains([]string{"strpos", "instr", "position"}, a.op):
		t.table, t.filter = p.textFilter("contains", a.args)
	case position >= 0:
		t.table, t.implies = p.bound(query.Operator(position), a, b)
	}
	if operator != "=" {
		return p.add(t)
	}
	t.op = opEqual
	if a.op == "lower" {
		t.table, t.filter = p.textFilter(operator, t.args)
	}
	return p.add(t)
}

// literalOf gives a constant as the scan compares it with a column of a type, if DuckDB would
// compare it the same way.
func (p *planner) literalOf(t *term, typ query.Type) (*term, query.Literal, bool) {
	if number := p.spelledNumber(t); number != nil && (typ == query.Float || classOf(typ) == number.class) {
		t = number
	}
	if t = p.fold(t); t.value == nil {
		return t, query.Literal{}, false
	}
	literal := t.value.Literal
	switch {
	case typ == query.Float && t.class.IsNumber():
		t = p.double(t.value.float())
		return t, t.value.Literal, true
	case typ == query.Uint && literal.Type == query.Int && literal.Int >= 0:
		literal.Type = query.Uint
	}
	return t, literal, literal.Type == typ && t.settled().class == classOf(typ)
}

// compareNumber compares an attribute with a known number, by their exact values.
func (p *planner) compareNumber(operator query.Operator, a, b *term) *term {
	literal := b.value.Literal
	if literal.Type != query.Int {
		b = p.double(b.value.float())
		literal = b.value.Literal
	}
	small := math.Abs(b.value.float()) < exactDoubles
	number, as := p.read(a, query.Float), query.Number
	switch {
	case a.class == signature.Int && literal.Type == query.Int:
		number, as, small = a, query.Int, true
	case a.class == signature.Float && small:
		b = p.double(b.value.float())
		as, literal = query.Float, b.value.Literal
	}
	var filter query.Filter
	if column, ok := a.column(); ok {
		column.As = as
		filter = query.Compare{Column: column, Operator: operator, Value: literal}
	}
	if small {
		return p.comparison(operators[operator], number, b, filter)
	}
	// Near so large a number, every double is an integer.
	is := " " + operators[operator] + " "
	return p.add(term{
		form: "coalesce(coalesce(" + hole + ", TRY_CAST(" + hole + " AS HUGEINT))" + is + "TRY_CAST(" + hole + " AS HUGEINT), " + hole + is + hole + ")",
		args: []*term{p.read(a, query.Int), number, b, number, b}, shape: of(signature.Bool), table: a.table, filter: filter,
	})
}

func (p *planner) compareDistinct(operator string, a, b *term) *term {
	var same *term
	if isNull(b) {
		same = p.isNull(a)
	} else if equal := p.compare("=", a, b); equal.filter != nil && equal.op == opEqual {
		same = p.logic(opAnd, p.not(p.isNull(equal.args[0])), equal)
	} else {
		a, b = p.comparable(operator, a, b)
		return p.comparison(operator, a, b, nil)
	}
	if operator == distinctFrom {
		return p.not(same)
	}
	return same
}

func (p *planner) between(t, lower, upper *term) *term {
	if t.has(volatile | subqueries | unnests) {
		// It must be computed only once.
		sides := []*term{t, lower, upper}
		p.unify(sides)
		return p.sql(of(signature.Bool), "("+hole+" BETWEEN "+hole+" AND "+hole+")", sides...)
	}
	return p.logic(opAnd, p.compare(">=", t, lower), p.compare("<=", t, upper))
}

func (p *planner) in(t *term, members []*term) *term {
	if len(members) == 1 && members[0].op == "list_value" && !t.constant() && t.class != signature.List && t.class != signature.Any && !t.kinds.Has(schema.JSON) {
		// This is IN (?) with an array for its parameter.
		members = members[0].args
	}
	if t.constant() && !slices.ContainsFunc(members, func(member *term) bool { return member.loose() }) {
		sides := append([]*term{t}, members...)
		p.unifyTimes(sides)
		return p.sql(of(signature.Bool), "("+hole+" IN ("+holes(len(members), ", ")+"))", sides...)
	}
	equals := mapped(members, func(member *term) *term { return p.compare("=", t, member) })
	if len(equals) < 2 || !all(equals, func(e *term) bool { return e.op == opEqual && e.args[0] == equals[0].args[0] }) {
		return p.logic(opOr, equals...)
	}
	left := equals[0].args[0]
	in := term{form: "(" + hole + " IN (" + holes(len(members), ", ") + "))", args: []*term{left}, shape: of(signature.Bool)}
	var list query.In
	for _, equal := range equals {
		in.args = append(in.args, equal.args[1])
		if compare, ok := equal.filter.(query.Compare); ok && (list.Values == nil || compare.Column == list.Column) {
			list.Column, list.Values = compare.Column, append(list.Values, compare.Value)
		}
	}
	switch {
	case len(list.Values) == len(equals):
		in.table, in.filter = equals[0].table, list
	case all(equals, func(e *term) bool { return e.filter != nil }):
		return p.logic(opOr, equals...)
	}
	return p.add(in)
}
