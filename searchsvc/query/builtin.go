package query

import "github.com/openwit/openwit/internal/schema"

// Built-in columns that are computed from stored ones.
const (
	// ValueColumn is a gauge's or sum's value, integer or double, as a double.
	ValueColumn = "value"
	// AttributesColumn, ScopeColumn and ResourceColumn are JSON objects of one place's attributes.
	AttributesColumn = "attributes"
	ScopeColumn      = "scope_attributes"
	ResourceColumn   = "resource"
)

// BuiltinColumn is a column that a table has from start-up.
type BuiltinColumn struct {
	Name string
	Type Type
	// JSON says that the Text is JSON.
	JSON bool
}

var builtins = func() (all [len(schema.Tables)][]BuiltinColumn) {
	for _, table := range schema.Tables {
		all[table] = listBuiltins(table)
	}
	return all
}()

// Builtins lists a table's built-in columns in the order of SELECT *. Callers must not change it.
func Builtins(table schema.Table) []BuiltinColumn { return builtins[table] }

func listBuiltins(table schema.Table) []BuiltinColumn {
	var columns []BuiltinColumn
	for _, field := range table.Builtins() {
		switch field {
		case schema.Overflow, schema.Exact:
			continue
		case schema.ValueDouble:
			columns = append(columns, BuiltinColumn{Name: ValueColumn, Type: Float})
			continue
		case schema.OriginalTimestamp:
			for _, name := range []string{AttributesColumn, ResourceColumn, ScopeColumn} {
				columns = append(columns, BuiltinColumn{Name: name, Type: Text, JSON: true})
			}
		}
		columns = append(columns, BuiltinColumn{Name: field.Name, Type: TypeOf(field.Kind), JSON: field.Kind == schema.JSON})
	}
	return columns
}

// TypeOf is the type as which a stored kind reads. Ids read as lower-case hex.
func TypeOf(kind schema.Kind) Type {
	switch kind {
	case schema.Int:
		return Int
	case schema.Uint:
		return Uint
	case schema.Double:
		return Float
	case schema.Bool:
		return Bool
	case schema.Time:
		return Time
	default:
		return Text
	}
}
