package duck

import (
	"fmt"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/internal/jsontext"
)

// dataType is a DuckDB type, read once for a whole result.
type dataType struct {
	id   api.Type
	name string
	// size is the width of one value in its vector, or 0 if its children hold it.
	size int
	// json is set for the VARCHAR that holds JSON, and checks its values.
	json *jsontext.Walker
	// scale is a DECIMAL's number of fraction digits, and length an ARRAY's number of elements.
	scale, length int
	// labels holds the values of an ENUM, or the field names of a STRUCT; a TUPLE has none.
	labels []string
	// children holds the element type, a MAP's entry, the fields, or a UNION's tag and members.
	children []*dataType
}

var scalars = [...]struct {
	name string
	size int
}{
	api.TypeBoolean:       {"BOOLEAN", 1},
	api.TypeTinyInt:       {"TINYINT", 1},
	api.TypeSmallInt:      {"SMALLINT", 2},
	api.TypeInteger:       {"INTEGER", 4},
	api.TypeBigInt:        {"BIGINT", 8},
	api.TypeHugeInt:       {"HUGEINT", 16},
	api.TypeUTinyInt:      {"UTINYINT", 1},
	api.TypeUSmallInt:     {"USMALLINT", 2},
	api.TypeUInteger:      {"UINTEGER", 4},
	api.TypeUBigInt:       {"UBIGINT", 8},
	api.TypeUHugeInt:      {"UHUGEINT", 16},
	api.TypeBigNum:        {"BIGNUM", 16},
	api.TypeFloat:         {"FLOAT", 4},
	api.TypeDouble:        {"DOUBLE", 8},
	api.TypeDate:          {"DATE", 4},
	api.TypeTime:          {"TIME", 8},
	api.TypeTimeNS:        {"TIME_NS", 8},
	api.TypeTimeTZ:        {"TIME WITH TIME ZONE", 8},
	api.TypeTimestampS:    {"TIMESTAMP_S", 8},
	api.TypeTimestampMS:   {"TIMESTAMP_MS", 8},
	api.TypeTimestamp:     {"TIMESTAMP", 8},
	api.TypeTimestampNS:   {"TIMESTAMP_NS", 8},
	api.TypeTimestampTZ:   {"TIMESTAMP WITH TIME ZONE", 8},
	api.TypeTimestampTZNS: {"TIMESTAMPTZ_NS", 8},
	api.TypeInterval:      {"INTERVAL", 16},
	api.TypeVarchar:       {"VARCHAR", 16},
	api.TypeBlob:          {"BLOB", 16},
	api.TypeBit:           {"BIT", 16},
	api.TypeGeometry:      {"GEOMETRY", 16},
	api.TypeUUID:          {"UUID", 16},
	api.TypeSQLNull:       {`"NULL"`, 4},
	api.TypeVariant:       {"VARIANT", 0},
}

// scalarType describes a type that has no parameters. The name is empty for any other.
func scalarType(id api.Type) dataType {
	if int(id) >= len(scalars) {
		return dataType{id: id}
	}
	return dataType{id: id, name: scalars[id].name, size: scalars[id].size}
}

// describe reads a type and destroys it.
func (db *DB) describe(logical api.LogicalType) *dataType {
	defer api.DestroyLogicalType(&logical)
	t := scalarType(api.GetTypeId(logical))
	switch t.id {
	case api.TypeVarchar:
		if api.LogicalTypeGetAlias(logical) == "JSON" {
			t.name, t.json = "JSON", new(jsontext.Walker)
		}
	case api.TypeDecimal:
		t.scale, t.size = int(api.DecimalScale(logical)), scalars[api.DecimalInternalType(logical)].size
		t.name = fmt.Sprintf("DECIMAL(%d,%d)", api.DecimalWidth(logical), t.scale)
	case api.TypeEnum:
		t.size = scalars[api.EnumInternalType(logical)].size
		var quoted []string
		for i := range api.EnumDictionarySize(logical) {
			t.labels = append(t.labels, api.EnumDictionaryValue(logical, api.IdxT(i)))
			quoted = append(quoted, quote(t.labels[i], "'"))
		}
		t.name = withParameters("ENUM", quoted)
	case api.TypeList:
		t.size, t.children = listEntrySize, []*dataType{db.describe(api.ListTypeChildType(logical))}
		t.name = t.children[0].name + "[]"
	case api.TypeArray:
		t.length, t.children = int(api.ArrayTypeArraySize(logical)), []*dataType{db.describe(api.ArrayTypeChildType(logical))}
		t.name = fmt.Sprintf("%s[%d]", t.children[0].name, t.length)
	case api.TypeMap:
		key, value := db.describe(api.MapTypeKeyType(logical)), db.describe(api.MapTypeValueType(logical))
		t.size, t.children = listEntrySize, []*dataType{{id: api.TypeStruct, children: []*dataType{key, value}}}
		t.name = withParameters("MAP", []string{key.name, value.name})
	case api.TypeStruct, api.TypeUnion, api.TypeVariant:
		db.describeFields(&t, logical)
	}
	return &t
}

// describeFields reads a type that is stored as a STRUCT.
func (db *DB) describeFields(t *dataType, logical api.LogicalType) {
	var fields []string
	for i := range api.StructTypeChildCount(logical) {
		child := db.describe(api.StructTypeChildType(logical, i))
		t.children = append(t.children, child)
		if label := api.StructTypeChildName(logical, i); label != "" {
			t.labels = append(t.labels, label)
			fields = append(fields, db.identifier(label)+" "+child.name)
		} else if t.id == api.TypeStruct {
			fields = append(fields, child.name)
		}
	}
	switch {
	case t.id == api.TypeUnion:
		t.name = withParameters("UNION", fields)
	case t.id == api.TypeStruct && len(t.labels) < len(t.children):
		t.name = withParameters("TUPLE", fields)
	case t.id == api.TypeStruct:
		t.name = withParameters("STRUCT", fields)
	}
}

func withParameters(name string, parameters []string) string {
	if len(parameters) == 0 {
		return name
	}
	return name + "(" + strings.Join(parameters, ", ") + ")"
}

func (db *DB) identifier(name string) string {
	plain := !db.keywords[strings.ToLower(name)]
	for i, c := range name {
		plain = plain && (c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || i > 0 && '0' <= c && c <= '9')
	}
	if plain {
		return name
	}
	return quote(name, `"`)
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

// unreadable reports whether t is, or holds, a type that the C API does not describe.
func (t *dataType) unreadable() bool {
	for _, child := range t.children {
		if child.unreadable() {
			return true
		}
	}
	return t.name == "" && t.id != api.TypeStruct
}
