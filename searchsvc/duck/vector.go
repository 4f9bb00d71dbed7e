package duck

import (
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/searchsvc/query"
)

// Vector is one column of a Batch. It is read in place, with no call into DuckDB.
type Vector struct {
	typ      *dataType
	data     unsafe.Pointer
	validity unsafe.Pointer
	children []Vector
	// scanned is set for a column that came from a scan and never entered DuckDB. It has the NULLs
	// and the text, while data points at its words.
	scanned *query.Values
}

// listEntry is the place of one list's elements in the child vector.
type listEntry struct{ offset, length uint64 }

const listEntrySize = int(unsafe.Sizeof(listEntry{}))

func readVector(vector api.Vector, typ *dataType) Vector {
	v := Vector{typ: typ, validity: api.VectorGetValidity(vector)}
	if typ.size > 0 {
		v.data = api.VectorGetData(vector)
	}
	for i, child := range typ.children {
		switch typ.id {
		case api.TypeList, api.TypeMap:
			v.children = append(v.children, readVector(api.ListVectorGetChild(vector), child))
		case api.TypeArray:
			v.children = append(v.children, readVector(api.ArrayVectorGetChild(vector), child))
		default:
			v.children = append(v.children, readVector(api.StructVectorGetChild(vector, api.IdxT(i)), child))
		}
	}
	return v
}

func (v *Vector) at(row int) unsafe.Pointer { return unsafe.Add(v.data, row*v.typ.size) }

func (v *Vector) text(row int) []byte {
	if v.scanned != nil {
		return v.scanned.Text.At(row)
	}
	return stringAt(v.at(row))
}

// elements gives the rows of the child vector that make up a list, an array or a map.
func (v *Vector) elements(row int) (start, end int) {
	if v.typ.id == api.TypeArray {
		return row * v.typ.length, (row + 1) * v.typ.length
	}
	entry := (*listEntry)(v.at(row))
	return int(entry.offset), int(entry.offset + entry.length)
}

// member gives the vector that holds a UNION's value.
func (v *Vector) member(row int) *Vector { return &v.children[1+*(*uint8)(v.children[0].at(row))] }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool {
	if v.scanned != nil {
		return v.scanned.Nulls != nil && v.scanned.Nulls.Has(uint32(row))
	}
	if v.validity == nil {
		return v.typ.id == api.TypeSQLNull
	}
	return *(*uint64)(unsafe.Add(v.validity, row/64*8))&(1<<(row%64)) == 0
}

// IsNumber reports whether the vector's type is numeric.
func (v *Vector) IsNumber() bool {
	return v.typ.id != api.TypeBoolean && isBare(v.typ.id)
}

// AppendText appends a value as plain text: what AppendJSON gives, less the quotes and escapes of a
// string. NULL is no text.
func (v *Vector) AppendText(dst []byte, row int) []byte {
	switch {
	case v.IsNull(row):
		return dst
	case v.typ.id == api.TypeVarchar:
		return append(dst, v.text(row)...)
	case v.typ.id == api.TypeEnum:
		return append(dst, v.label(row)...)
	case v.typ.id == api.TypeUnion:
		return v.member(row).AppendText(dst, row)
	case v.typ.id == api.TypeVariant:
		return v.variant(row).appendText(dst)
	case len(v.children) > 0 || v.typ.id == api.TypeStruct:
		return v.AppendJSON(dst, row)
	}
	return v.scalar(row).appendText(dst)
}

// AppendJSON appends a value as JSON, on one line.
func (v *Vector) AppendJSON(dst []byte, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "null"...)
	}
	switch v.typ.id {
	case api.TypeVarchar:
		if v.typ.json != nil {
			return appendEmbedded(dst, v.text(row), v.typ.json)
		}
		return appendQuoted(dst, v.text(row))
	case api.TypeEnum:
		return jsontext.AppendString(dst, v.label(row))
	case api.TypeList, api.TypeArray:
		return v.appendList(dst, row)
	case api.TypeMap:
		return v.appendMap(dst, row)
	case api.TypeStruct:
		return v.appendStruct(dst, row)
	case api.TypeUnion:
		return v.member(row).AppendJSON(dst, row)
	case api.TypeVariant:
		return v.variant(row).appendJSON(dst, 0)
	}
	return v.scalar(row).appendJSON(dst)
}

func (v *Vector) label(row int) string { return v.typ.labels[unsignedAt(v.at(row), v.typ.size)] }

func (v *Vector) scalar(row int) scalar {
	s := scalar{id: v.typ.id, scale: v.typ.scale}
	if hasVariableSize(s.id) {
		s.bytes = stringAt(v.at(row))
	} else {
		s.bytes = unsafe.Slice((*byte)(v.at(row)), v.typ.size)
	}
	return s
}

func (v *Vector) appendList(dst []byte, row int) []byte {
	dst = append(dst, '[')
	start, end := v.elements(row)
	for element := start; element < end; element++ {
		dst = append(v.children[0].AppendJSON(dst, element), ',')
	}
	return closeWith(dst, ']')
}

func (v *Vector) appendMap(dst []byte, row int) []byte {
	keys, values := &v.children[0].children[0], &v.children[0].children[1]
	var key []byte
	dst = append(dst, '{')
	start, end := v.elements(row)
	for entry := start; entry < end; entry++ {
		key = keys.AppendText(key[:0], entry)
		dst = append(appendQuoted(dst, key), ':')
		dst = append(values.AppendJSON(dst, entry), ',')
	}
	return closeWith(dst, '}')
}

func (v *Vector) appendStruct(dst []byte, row int) []byte {
	named, brackets := len(v.typ.labels) == len(v.children), "[]"
	if named {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range v.children {
		if named {
			dst = append(jsontext.AppendString(dst, v.typ.labels[i]), ':')
		}
		dst = append(v.children[i].AppendJSON(dst, row), ',')
	}
	return closeWith(dst, brackets[1])
}

// closeWith ends an array or object, each of whose members was followed by a comma.
func closeWith(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, bracket)
}

func appendQuoted(dst, text []byte) []byte {
	return jsontext.AppendString(dst, unsafe.String(unsafe.SliceData(text), len(text)))
}

func unsignedAt(pointer unsafe.Pointer, size int) uint64 {
	return unsigned(unsafe.Slice((*byte)(pointer), size))
}

func signedAt(pointer unsafe.Pointer, size int) int64 {
	return signed(unsafe.Slice((*byte)(pointer), size))
}
