package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

var (
	describeColumns = []string{"column_name", "column_type", "null", "key", "default", "extra"}
	summaryColumns  = []string{
		"column_name", "column_type", "min", "max", "approx_unique", "avg", "std", "q25", "q50", "q75", "count", "null_percentage",
	}
)

// show binds SHOW TABLES, DESCRIBE and SUMMARIZE.
func (s *scope) show(ref *syntax.TableRef) input {
	if ref.Query == nil {
		what := strings.ToLower(strings.Trim(strings.Join(ref.Name.Parts, "."), `"`))
		if what != "tables" && what != "__show_tables_expanded" {
			fail("there is SHOW TABLES, and no other SHOW")
		}
		names := slices.Sorted(slices.Values(mapped(schema.Tables[:], schema.Table.String)))
		return s.opaque("(SELECT "+unnestSQL(names)+")", nil, []string{"name"}, shapesOf("s"))
	}
	b := s.query(ref.Query)
	s.present(b)
	if ref.Show == "SUMMARY" {
		return s.opaque("(SUMMARIZE "+hole+")", []*term{s.queryTerm(b)}, summaryColumns, shapesOf("ssssisssssif"))
	}
	// The parser makes up the * of DESCRIBE table.
	if t := b.plainTable(); t != nil && len(ref.Query.Select) == 1 && ref.Query.Select[0].Class == syntax.Star && ref.Query.Select[0].Length == 0 &&
		ref.Query.From.Type == syntax.TableName && len(b.outputs) == len(query.Builtins(t.request.Table)) {
		return s.opaque(s.describeTable(t), nil, describeColumns, shapesOf("ssssss"))
	}
	return s.opaque("(DESCRIBE "+hole+")", []*term{s.queryTerm(b)}, describeColumns, shapesOf("ssssss"))
}

// describeTable lists the built-in columns and then the attributes, each with the kinds that it has had.
func (p *planner) describeTable(t *table) string {
	stored := t.request.Table
	var names, types, extras []string
	for _, builtin := range query.Builtins(stored) {
		typ := typeName(builtin.Type)
		if builtin.JSON {
			typ = "JSON"
		}
		names, types, extras = append(names, builtin.Name), append(types, typ), append(extras, "")
	}
	keys := p.keysOf(stored)
	for _, name := range slices.Sorted(slices.Values(keys.Names())) {
		if t.builtin(name) != nil {
			continue
		}
		kinds := keys.Kinds(query.Field, name)
		var words []string
		for kind := schema.String; kind <= schema.JSON; kind++ {
			if kinds.Has(kind) {
				words = append(words, kind.String())
			}
		}
		names, types = append(names, name), append(types, typeName(naturalType(kinds)))
		extras = append(extras, "attribute: "+strings.Join(words, ", "))
	}
	const none = "CAST(NULL AS VARCHAR)"
	return "(SELECT " + strings.Join([]string{unnestSQL(names), unnestSQL(types), "'YES'", none, none, "nullif(" + unnestSQL(extras) + ", '')"}, ", ") + ")"
}

// unnestSQL gives a row for each text. DuckDB reads one JSON string far faster than a long list.
func unnestSQL(texts []string) string {
	array := []byte{'['}
	for i, text := range texts {
		if i > 0 {
			array = append(array, ',')
		}
		array = jsontext.AppendString(array, text)
	}
	return "unnest(json_extract_string(" + quoteText(string(array)+"]") + ", '$[*]'))"
}
