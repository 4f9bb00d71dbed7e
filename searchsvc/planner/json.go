package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/query"
)

// arrayMembers gives the class of the members of each built-in column that is a JSON array.
var arrayMembers = map[string]signature.Class{
	schema.Events.Name: signature.JSON, schema.Links.Name: signature.JSON, schema.Exemplars.Name: signature.JSON,
	schema.ResourceEntities.Name: signature.JSON, schema.Quantiles.Name: signature.Other, schema.ExplicitBounds.Name: signature.Float,
	schema.BucketCounts.Name: signature.Int, schema.PositiveCounts.Name: signature.Int, schema.NegativeCounts.Name: signature.Int,
}

var attributeObjects = map[string]query.Source{query.AttributesColumn: query.Attribute, query.ResourceColumn: query.ResourceAttribute}

// looseText is the shape of text that came out of JSON, where it may have been of any type.
var looseText = shape{class: signature.Text, kinds: stringKind}

func (p *planner) asJSON(text *term, members signature.Class) *term {
	return p.add(term{op: opJSON, form: "CAST(" + hole + " AS JSON)", args: []*term{text}, shape: shape{class: signature.JSON, element: members}})
}

// jsonAsList gives a JSON array as a list, and anything else as NULL.
func (p *planner) jsonAsList(t *term) *term {
	switch members := of(t.element).list(); t.element {
	case signature.Int:
		return p.sql(members, "TRY_CAST("+hole+" AS UBIGINT[])", t)
	case signature.Float:
		return p.sql(members, "TRY_CAST("+hole+" AS DOUBLE[])", t)
	case signature.Other:
		return p.sql(members, "from_json("+hole+`, '[{"quantile": "DOUBLE", "value": "DOUBLE"}]')`, t)
	default:
		return p.sql(of(signature.JSON).list(), "TRY_CAST("+hole+" AS JSON[])", t)
	}
}

// unwrap gives JSON as loose text, in which a string has lost its quotes.
func (p *planner) unwrap(t *term) *term {
	text := term{form: "json_extract_string(" + hole + ", '$')", args: []*term{t}, shape: looseText}
	if key, plain := plainKey(t.name); t.op == opMember && plain && key == t.name {
		p.scanKey(&text, t.args[0], key)
	}
	return p.add(text)
}

// spelling gives the text of a value that was picked out of JSON, and so may be a number though
// nothing says so. It gives nil for any other term.
func (p *planner) spelling(t *term) *term {
	switch {
	case t.class == signature.JSON && t.op != opJSON:
		return p.unwrap(t)
	case t.class == signature.Text && t.kinds == jsonKind:
		return t
	}
	return nil
}

// unwrapBeside unwraps JSON that is compared with a plain value. DuckDB would instead read that
// value as JSON, or fail for a row of another type.
func (p *planner) unwrapBeside(t, other *term) *term {
	text, known := other.text()
	switch {
	case t.class != signature.JSON, known && (text == "null" || strings.IndexAny(text, `"[{`) == 0):
		return t
	case other.textual(), other.class.IsNumber(), other.class == signature.Bool, isTime(other.class):
		return p.unwrap(t)
	}
	return t
}

// mayNotBeJSON reports whether a term is a column of text, such as body, of which only some rows
// can be expected to parse.
func (t *term) mayNotBeJSON() bool { return t.op == opColumn && t.class == signature.Text }

// fitJSON converts between text, JSON and lists where a function wants one and is given another.
func (p *planner) fitJSON(c *invocation) {
	args := c.positional()
	if len(args) == 0 {
		return
	}
	switch first := args[0]; {
	case c.name == "json_valid" && first.loose():
		args[0] = p.sql(of(signature.Text), hole, p.asText(first))
	case c.name != "json_valid" && first.mayNotBeJSON() && c.function.Takes(0, signature.JSON):
		args[0] = p.sql(of(signature.JSON), "TRY_CAST("+hole+" AS JSON)", first)
	case first.class == signature.JSON && first.op != opJSON && translator(c.name, len(args) == 3) != nil:
		args[0] = p.sql(of(signature.Text), hole, p.unwrap(first))
	case strings.HasPrefix(c.name, "list_") && c.function.Takes(0, signature.Any) && c.name != "list_prepend":
		args[0] = p.convert(first, signature.List)
	case slices.Contains([]string{"to_json", "json_object", "json_array", "json_group_array", "json_group_object"}, c.name):
		for i, arg := range args {
			if isKey := strings.HasSuffix(c.name, "object") && i%2 == 0; !isKey {
				args[i] = p.showNumbers(arg)
			}
		}
	}
	isJSON := func(t *term) bool { return t.class == signature.JSON }
	if !slices.ContainsFunc(args, isJSON) || len(c.function.Matching(mapped(args, (*term).firmClass))) > 0 {
		return
	}
	for i, arg := range args {
		switch {
		case !isJSON(arg) || c.function.Takes(i, signature.JSON):
		case c.function.Takes(i, signature.List) && !c.function.Takes(i, signature.Float):
			args[i] = p.jsonAsList(arg)
		default:
			args[i] = p.unwrap(arg)
		}
	}
}

// showNumbers gives as JSON the numbers that are held as text so as to keep every digit of the
// integers among them. Any other term stays as it is.
func (p *planner) showNumbers(t *term) *term {
	switch {
	case t.kinds != numberKinds:
	case t.class == signature.Text:
		return p.asJSON(t, 0)
	case t.class == signature.List && t.element == signature.Text:
		return p.sql(of(signature.JSON).list(), "CAST("+hole+" AS JSON[])", t)
	}
	return t
}

// length is len of a value that is, or in some rows may be, a JSON array. It gives nil for any other.
func (p *planner) length(t *term) *term {
	members := "CAST(json_array_length(" + hole + ") AS BIGINT)"
	switch {
	case t.class == signature.JSON && t.element != 0:
		return p.sql(of(signature.Int), members, t)
	case t.loose() && t.kinds.Has(schema.JSON):
		json := p.convert(t, signature.JSON)
		return p.sql(of(signature.Int), "CASE json_type("+hole+") WHEN 'ARRAY' THEN "+members+" ELSE length("+hole+") END", json, json, t)
	}
	return nil
}

// extracted completes a call of -> or ->>, which gives a list if its path has a wildcard.
func (p *planner) extracted(t *term) {
	path, known := t.args[1].text()
	switch {
	case known && strings.HasPrefix(path, "$") && strings.Contains(path, "*"):
		t.shape = of(signature.Any)
	case t.class == signature.Text && (known || t.args[1].class == signature.Int):
		t.shape = looseText
		p.scanKey(t, t.args[0], path)
	}
}

// scanKey lets the scan compute a term that is the text at a path of an object, if it can.
func (p *planner) scanKey(t, object *term, path string) {
	if column, ok := p.keyOfObject(object, path); ok && p.pushdown {
		t.table, t.expr = object.args[0].table, column
	}
}

// keyOfObject gives the attribute that the scan can read in place of a path into attributes or
// resource, if it is sure to have the same text.
func (p *planner) keyOfObject(object *term, path string) (query.Column, bool) {
	key, ok := plainKey(path)
	if !ok || object.op != opJSON {
		return query.Column{}, false
	}
	stored, _ := object.args[0].column()
	source, ok := attributeObjects[stored.Name]
	if !ok || stored.Source != query.Builtin {
		return query.Column{}, false
	}
	keys := p.keysOf(object.args[0].table.request.Table)
	// DuckDB spells doubles its own way, and unlike the scan it looks for "a.b" in no map "a".
	ok = keys.Complete() && !keys.Kinds(source, key).Has(schema.Double)
	for end := range len(key) + 1 {
		ok = ok && (end < len(key) && key[end] != '.' || !keys.Kinds(source, key[:end]).Has(schema.JSON))
	}
	return query.Column{Source: source, Name: key, As: query.Text}, ok
}

// plainKey gives the one key that a JSON path names: key, $.key or $."key".
func plainKey(path string) (string, bool) {
	key, special := path, "\"\\\x00$/"
	if rest, ok := strings.CutPrefix(path, "$."); ok {
		if key = strings.TrimSuffix(strings.TrimPrefix(rest, `"`), `"`); len(key) != len(rest)-2 {
			key, special = rest, special+".["
		}
	}
	return key, key != "" && !strings.ContainsAny(key, special)
}
