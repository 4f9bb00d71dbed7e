package duck

import (
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/searchsvc/query"
)

var scanTypes = [...]api.Type{
	query.Text:  api.TypeVarchar,
	query.Int:   api.TypeBigInt,
	query.Uint:  api.TypeUBigInt,
	query.Float: api.TypeDouble,
	query.Bool:  api.TypeBoolean,
	query.Time:  api.TypeTimestampNS,
	query.Huge:  api.TypeHugeInt,
}

// ScannedType shows one output of a scan as a column of a result, so that rows which need nothing
// of DuckDB are rendered by the same code as those that passed through it.
type ScannedType struct{ typ dataType }

// NewScannedType describes an output. With isJSON its text is of type JSON.
func NewScannedType(typ query.Type, isJSON bool) ScannedType {
	t := scalarType(scanTypes[typ])
	if typ == query.Bool {
		t.size = 8 // a scan gives each a whole word
	}
	if isJSON {
		t.name, t.json = "JSON", new(jsontext.Walker)
	}
	return ScannedType{t}
}

// Name is as typeof() gives it.
func (t *ScannedType) Name() string { return t.typ.name }

// Vector reads values of this type in place.
func (t *ScannedType) Vector(values *query.Values) Vector {
	return Vector{typ: &t.typ, data: unsafe.Pointer(unsafe.SliceData(values.Words)), scanned: values}
}
