package planner

import (
	"slices"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/query"
)

// Setup gives the statements that make the macros which planned SQL calls. The first three read a
// value as the scan reads an attribute.
func Setup() []string {
	return []string{
		`CREATE MACRO openwit_double(t) AS CASE WHEN regexp_full_match(t, '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|-?Infinity') THEN TRY_CAST(t AS DOUBLE) END`,
		`CREATE MACRO openwit_bigint(t) AS CASE WHEN regexp_full_match(t, '[+-]?\d+') THEN TRY_CAST(t AS BIGINT) END`,
		`CREATE MACRO openwit_text(f) AS CASE WHEN isnan(f) THEN 'NaN' WHEN isinf(f) THEN if(f > 0, 'Infinity', '-Infinity') ELSE CAST(f AS VARCHAR) END`,
		// DuckDB's own cast rounds, which would put the last instant of a day in the next.
		`CREATE MACRO openwit_micros(t) AS make_timestamp((epoch_ns(t) - (epoch_ns(t) % 1000 + 1000) % 1000) // 1000)`,
		`CREATE MACRO openwit_nanos(t) AS CAST(CASE WHEN t > TIMESTAMP '2262-04-11' THEN TIMESTAMP '2262-04-11' WHEN t < TIMESTAMP '1677-09-24' THEN TIMESTAMP '1677-09-24' ELSE t END AS TIMESTAMP_NS)`,
		`CREATE MACRO openwit_bucket(t, width, origin) AS make_timestamp_ns(epoch_ns(t) - ((epoch_ns(t) - origin) % width + width) % width)`,
	}
}

// naturalType is the type of an attribute where nothing calls for another.
func naturalType(kinds schema.KindSet) query.Type {
	for _, kind := range [...]schema.Kind{schema.Int, schema.Double, schema.Bool} {
		if kinds.Only(kind) {
			return query.TypeOf(kind)
		}
	}
	return query.Text
}

// read gives a loose term as Text, Int, Float or Bool, by the rules of query.Column. The scan does
// that for its own columns; the form does it for values that have been grouped or passed on.
func (p *planner) read(t *term, as query.Type) *term {
	class := classOf(as)
	if t.class == class {
		return t
	}
	read := term{form: conversion(t.class, as), args: []*term{t}, shape: of(class)}
	if class.IsNumber() {
		read.shape = computedNumber(class)
	}
	if column, ok := t.column(); ok && t.loose() && !t.computed {
		column.As = as
		read.table, read.expr, read.filter = t.table, column, isTrue(column)
	}
	return p.add(read)
}

func conversion(from signature.Class, to query.Type) string {
	text := "CAST(" + hole + " AS VARCHAR)"
	switch from {
	case signature.Text:
		text = hole
	case signature.Float:
		text = "openwit_text(" + hole + ")"
	}
	switch {
	case to == query.Text:
		return text
	case to == query.Bool:
		return "CASE " + text + " WHEN 'true' THEN true WHEN 'false' THEN false END"
	case to == query.Int:
		return "openwit_bigint(" + text + ")"
	case from == signature.Int:
		return "CAST(" + hole + " AS DOUBLE)"
	}
	return "openwit_double(" + text + ")"
}

// isTrue is the filter that a Bool column is, and nil for any other.
func isTrue(column query.Column) query.Filter {
	if column.As != query.Bool {
		return nil
	}
	return query.Compare{Column: column, Operator: query.Equal, Value: query.Literal{Type: query.Bool, Int: 1}}
}

func (p *planner) asText(t *term) *term {
	if t.class == signature.Quoted || t.class == signature.Null {
		return t
	}
	return p.read(t, query.Text)
}

func (p *planner) asNumber(t *term) *term {
	switch {
	case t.class.IsNumber():
		return t
	case t.kinds&(numberKinds|stringKind) == intKind:
		return p.read(t, query.Int)
	}
	return p.read(t, query.Float)
}

// asOrdered gives a term whose values compare by size, as numbers if some of them are.
func (p *planner) asOrdered(t *term) *term {
	if t.mixed() {
		return p.asNumber(t)
	}
	return t
}

// convert gives a loose term as a class, with NULL for the values that have no such reading. Any
// other term stays as it is, but for JSON that is wanted as a list or a number.
func (p *planner) convert(t *term, to signature.Class) *term {
	switch {
	case t.class == signature.JSON && to == signature.List:
		return p.jsonAsList(t)
	case t.class == signature.JSON && to == signature.Float:
		t = p.unwrap(t)
	case !t.loose():
		return t
	}
	switch to {
	case signature.Text, signature.Quoted:
		return p.asText(t)
	case signature.Float:
		return p.asNumber(t)
	case signature.Int:
		if t.class == signature.Int {
			return t
		}
		return p.sql(computedNumber(to), "coalesce("+hole+", TRY_CAST("+hole+" AS BIGINT))", p.read(t, query.Int), p.read(t, query.Float))
	case signature.Bool:
		return p.read(t, query.Bool)
	case signature.JSON:
		return p.sql(of(to), "TRY_CAST("+hole+" AS JSON)", p.asText(t))
	case signature.List:
		members := shape{class: to, element: signature.Text, kinds: jsonKind}
		return p.sql(members, "json_extract_string("+hole+", '$[*]')", p.convert(t, signature.JSON))
	case signature.Interval:
		return p.sql(of(to), "TRY_CAST("+hole+" AS INTERVAL)", p.asText(t))
	case signature.Nanos, signature.Timestamp, signature.Zoned, signature.Date:
		return p.sql(of(signature.Nanos), "TRY_CAST(TRY_CAST("+hole+" AS TIMESTAMPTZ_NS) AS TIMESTAMP_NS)", p.asText(t))
	default:
		return t
	}
}

// like gives a loose term as what it is to be used with. Any number will do beside an integer.
func (p *planner) like(t *term, other signature.Class) *term {
	switch other {
	case signature.Int:
		other = signature.Float
	case signature.JSON:
		other = signature.Text
	}
	return p.convert(t, other)
}

// unify converts the alternatives of a CASE, a list or the like to one type, and gives its shape.
func (p *planner) unify(terms []*term) shape {
	var (
		kinds    schema.KindSet
		computed bool
		firm     []*term
	)
	for _, t := range terms {
		if t.loose() {
			kinds, computed = kinds|t.kinds, computed || t.computed
		} else {
			firm = append(firm, t)
		}
	}
	target := commonClass(firm)
	if target == signature.Null {
		if target = commonClass(terms); !computed && naturalType(kinds) == query.Text || target == signature.Any {
			target = signature.Text
		}
	}
	for i, t := range terms {
		terms[i] = p.like(t, target)
	}
	p.unifyTimes(terms)

	result := of(commonClass(terms)).settled()
	switch {
	case result.class == signature.List:
		if lists := slices.DeleteFunc(slices.Clone(terms), isNull); all(lists, func(t *term) bool { return t.shape == lists[0].shape }) {
			return lists[0].shape
		}
	case kinds == 0:
	case result.class.IsNumber() && (computed || !all(firm, isNull)):
		return computedNumber(result.class)
	case result.class == signature.Text && !all(firm, isNull):
		result.kinds = kinds | stringKind
	case all(firm, isNull):
		result.kinds = kinds
	}
	return result
}

func isNull(t *term) bool { return t.class == signature.Null }

// commonClass is the class to which DuckDB brings some terms, or Any if that is not known.
func commonClass(terms []*term) signature.Class {
	common := signature.Null
	for _, t := range terms {
		switch class := t.class; {
		case class == common, class == signature.Null:
		case common == signature.Null, common == signature.Quoted:
			common = class
		case class == signature.Quoted:
		case class.IsNumber() && common.IsNumber():
			common = signature.Float
		default:
			return signature.Any
		}
	}
	return common
}

// present readies a block to be the result: its columns get their names, and numbers that are held
// as text, so as to keep every digit of the integers among them, are shown as numbers.
func (p *planner) present(b *block) {
	b.named = true
	for i, output := range b.outputs {
		switch t := output.term; {
		case t.exact != nil:
			b.outputs[i].term = p.asJSON(t.exact, 0)
		case !slices.Contains(b.groups, t):
			b.outputs[i].term = p.showNumbers(t)
		}
	}
}

// divide is // or % on an attribute that is not all integers. Its integers must still give what they
// gave alone, and DuckDB's // on doubles keeps the fraction. It gives nil for any other operands.
func (p *planner) divide(operator string, a, b *term) *term {
	whole := func(t *term) bool { return t.class == signature.Int }
	if whole(a) && whole(b) || !a.loose() && !whole(a) || !b.loose() && !whole(b) {
		return nil
	}
	form := "(" + hole + " " + operator + " nullif(" + hole + ", 0))"
	rough := p.sql(computedNumber(signature.Float), form, p.read(a, query.Float), p.read(b, query.Float))
	if operator == "//" {
		rough = p.sql(computedNumber(signature.Int), "TRY_CAST(trunc("+hole+") AS BIGINT)", rough)
	}
	if a.class == signature.Float || b.class == signature.Float {
		return rough
	}
	exact := p.sql(of(signature.Int), form, p.read(a, query.Int), p.read(b, query.Int))
	return p.sql(rough.shape, "coalesce("+hole+", "+hole+")", exact, rough)
}
