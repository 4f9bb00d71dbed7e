package planner

import (
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// canonicalType gives one lower-case name for each type that the planner treats on its own.
func canonicalType(name string) string {
	switch name = strings.ToLower(name); name {
	case "text", "string", "char", "bpchar", "nvarchar":
		return "varchar"
	case "float8":
		return "double"
	case "int8", "int64", "long":
		return "bigint"
	case "int", "int4", "int32", "signed":
		return "integer"
	case "bool", "logical":
		return "boolean"
	case "datetime", "timestamp_us":
		return "timestamp"
	case "timestamp with time zone":
		return "timestamptz"
	}
	return name
}

func typeShape(typ *syntax.Expr) shape {
	switch name := canonicalType(typ.TypeName); name {
	case "varchar":
		return of(signature.Text)
	case "json":
		return of(signature.JSON)
	case "boolean":
		return of(signature.Bool)
	case "double", "float", "float4", "real", "decimal", "numeric", "dec":
		return of(signature.Float)
	case "timestamp_ns":
		return of(signature.Nanos)
	case "timestamp", "timestamp_ms", "timestamp_s":
		return of(signature.Timestamp)
	case "timestamptz", "timestamptz_ns":
		return of(signature.Zoned)
	case "date":
		return of(signature.Date)
	case "interval":
		return of(signature.Interval)
	case "list", "array":
		if len(typ.Children) > 0 {
			return typeShape(typ.Children[0]).list()
		}
	case "short", "int1", "int2", "int16", "int128":
		return of(signature.Int)
	default:
		if strings.HasSuffix(name, "int") || strings.HasSuffix(name, "integer") || strings.HasPrefix(name, "uint") {
			return of(signature.Int)
		}
	}
	return of(signature.Other)
}

func (p *planner) typeSQL(typ *syntax.Expr) string {
	p.descend()
	defer p.ascend()
	if typ.Class == syntax.Constant {
		return p.literal(typ.Literal).form
	}
	if typ.Class != syntax.Type {
		fail("%s is not a type", typ.Label(p.text))
	}
	parts := mapped(typ.Children, func(child *syntax.Expr) string {
		if child.Alias != "" {
			return syntax.Quote(child.Alias) + " " + p.typeSQL(child)
		}
		return p.typeSQL(child)
	})
	switch name := strings.ToLower(typ.TypeName); {
	case len(parts) == 0:
		return syntax.Quote(typ.TypeName)
	case name == "list" || name == "array":
		return parts[0] + "[" + strings.Join(parts[1:], ", ") + "]"
	case name == "struct" || name == "union" || name == "map":
		return name + "(" + strings.Join(parts, ", ") + ")"
	}
	return syntax.Quote(typ.TypeName) + "(" + strings.Join(parts, ", ") + ")"
}

func (p *planner) cast(t *term, typ *syntax.Expr, try bool) *term {
	if typ == nil {
		fail("a cast has no type")
	}
	name, result := canonicalType(typ.TypeName), typeShape(typ)
	if t.loose() {
		// A value of another type must not fail the query.
		try = true
		switch {
		case name == "varchar":
			t = p.asText(t)
		case name == "double":
			t = p.read(t, query.Float)
		case isTime(result.class):
			t = p.convert(t, signature.Nanos)
		}
	}
	try = try || name == "json" && t.mayNotBeJSON()
	if at, ok := t.moment(); ok && t.textual() && (name == "timestamp" || name == "timestamp_ns" || name == "timestamptz") {
		return p.instant(at, result.class)
	}
	if at, ok := t.moment(); ok && name == "date" && (!t.textual() || len(t.value.Text) <= len("2006-01-02")) {
		return p.instant(at.Truncate(day), signature.Date)
	}
	if name == "date" && t.class == signature.Nanos {
		return p.add(term{op: opDate, form: "CAST(" + hole + " AS DATE)", args: []*term{p.bucket(t, day, bucketOrigin)}, shape: result})
	}

	verb := "CAST("
	if try {
		verb = "TRY_CAST("
	}
	cast := term{form: verb + hole + " AS " + p.typeSQL(typ) + ")", args: []*term{t}, shape: result, value: p.castValue(t, name)}
	switch {
	case t.expr != nil && strings.EqualFold(typeName(t.expr.Type()), name):
		cast.form, cast.table, cast.expr, cast.filter = hole, t.table, t.expr, t.filter
	case t.class.IsInstant() && result.class.IsInstant():
		cast.op = opRetimed
	case t.expr != nil && t.expr.Type() == query.Int && result.class == signature.Int:
		cast.op = opResized
	case t.textual() && name == "timestamp_ns":
		// Only a cast to a zoned type honours an offset.
		cast.form = verb + verb + hole + " AS TIMESTAMPTZ_NS) AS TIMESTAMP_NS)"
	case t.textual() && result.class == signature.Timestamp:
		cast.form = strings.Replace(cast.form, hole, "CAST("+verb+hole+" AS TIMESTAMPTZ) AS TIMESTAMP)", 1)
	}
	return p.add(cast)
}

// castValue works out the casts in which DuckDB's parser wraps an INTERVAL, or gives nil.
func (p *planner) castValue(t *term, to string) *value {
	if length, ok := t.duration(); ok && to == "interval" {
		return &value{Literal: query.Literal{Type: query.Int, Int: int64(length)}}
	}
	if number := p.spelledNumber(t); number != nil {
		t = number
	}
	switch n, whole := t.whole(); {
	case whole && to == "double":
		return &value{Literal: query.Literal{Type: query.Float, Float: float64(n)}}
	case whole && (to == "bigint" || to == "integer" && n == int64(int32(n))):
		return &value{Literal: query.Literal{Type: query.Int, Int: n}}
	}
	return nil
}

func typeName(typ query.Type) string {
	return [...]string{
		query.Text: "VARCHAR", query.Int: "BIGINT", query.Uint: "UBIGINT", query.Float: "DOUBLE",
		query.Bool: "BOOLEAN", query.Time: "TIMESTAMP_NS", query.Huge: "HUGEINT", query.Number: "NUMBER",
	}[typ]
}
