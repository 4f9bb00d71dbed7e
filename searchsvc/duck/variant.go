package duck

import (
	"encoding/binary"

	api "github.com/duckdb/duckdb-go-bindings"
)

// variant is one row of a VARIANT vector. DuckDB stores it as a STRUCT of
//
//	keys      VARCHAR[]                         the field names
//	children  STRUCT(keys_index, values_index)[] the members of its objects and arrays
//	values    STRUCT(type_id, byte_offset)[]     every value in it, the outermost first
//	data      BLOB                               the values' bytes
type variant struct {
	keys, children, values           *Vector
	firstKey, firstChild, firstValue int
	data                             []byte
}

// The kinds of value that are not a plain scalar.
const (
	variantNull    = 0
	variantTrue    = 1
	variantFalse   = 2
	variantDecimal = 15
	variantString  = 16
	variantObject  = 29
	variantArray   = 30
)

var variantScalars = [...]api.Type{
	3: api.TypeTinyInt, 4: api.TypeSmallInt, 5: api.TypeInteger, 6: api.TypeBigInt, 7: api.TypeHugeInt,
	8: api.TypeUTinyInt, 9: api.TypeUSmallInt, 10: api.TypeUInteger, 11: api.TypeUBigInt, 12: api.TypeUHugeInt,
	13: api.TypeFloat, 14: api.TypeDouble, 17: api.TypeBlob, 18: api.TypeUUID,
	19: api.TypeDate, 20: api.TypeTime, 21: api.TypeTimeNS,
	22: api.TypeTimestampS, 23: api.TypeTimestampMS, 24: api.TypeTimestamp, 25: api.TypeTimestampNS,
	26: api.TypeTimeTZ, 27: api.TypeTimestampTZ, 28: api.TypeInterval,
	31: api.TypeBigNum, 32: api.TypeBit, 33: api.TypeGeometry, 34: api.TypeTimestampTZNS,
}

func (v *Vector) variant(row int) variant {
	keys, children, values := &v.children[0], &v.children[1], &v.children[2]
	value := variant{
		keys: &keys.children[0], children: &children.children[0], values: &values.children[0],
		data: stringAt(v.children[3].at(row)),
	}
	value.firstKey, _ = keys.elements(row)
	value.firstChild, _ = children.elements(row)
	value.firstValue, _ = values.elements(row)
	return value
}

// field reads an unsigned field of a STRUCT vector.
func (v *Vector) field(index, row int) int {
	child := &v.children[index]
	return int(unsignedAt(child.at(row), child.typ.size))
}

func (v variant) value(index int) (kind int, data []byte) {
	return v.values.field(0, v.firstValue+index), v.data[v.values.field(1, v.firstValue+index):]
}

func (v variant) appendText(dst []byte) []byte {
	switch kind, data := v.value(0); kind {
	case variantString:
		return append(dst, lengthPrefixed(data)...)
	case variantNull, variantTrue, variantFalse, variantObject, variantArray:
		return v.appendJSON(dst, 0)
	default:
		return variantScalar(kind, data).appendText(dst)
	}
}

func (v variant) appendJSON(dst []byte, index int) []byte {
	switch kind, data := v.value(index); kind {
	case variantNull:
		return append(dst, "null"...)
	case variantTrue:
		return append(dst, "true"...)
	case variantFalse:
		return append(dst, "false"...)
	case variantString:
		return appendQuoted(dst, lengthPrefixed(data))
	case variantObject:
		return closeWith(v.appendMembers(append(dst, '{'), data, true), '}')
	case variantArray:
		return closeWith(v.appendMembers(append(dst, '['), data, false), ']')
	default:
		return variantScalar(kind, data).appendJSON(dst)
	}
}

// appendMembers reads the number of members and, unless that is 0, the index of the first.
func (v variant) appendMembers(dst, data []byte, named bool) []byte {
	count, data := varint(data)
	first, _ := varint(data)
	for i := range count {
		child := v.firstChild + first + i
		if named {
			dst = append(v.keys.AppendJSON(dst, v.firstKey+v.children.field(0, child)), ':')
		}
		dst = append(v.appendJSON(dst, v.children.field(1, child)), ',')
	}
	return dst
}

func variantScalar(kind int, data []byte) scalar {
	if kind == variantDecimal {
		width, data := varint(data)
		scale, data := varint(data)
		size := 2
		for _, digits := range [...]int{4, 9, 18} {
			if width > digits {
				size *= 2
			}
		}
		return scalar{id: api.TypeDecimal, scale: scale, bytes: data[:size]}
	}
	id := variantScalars[kind]
	if hasVariableSize(id) {
		return scalar{id: id, bytes: lengthPrefixed(data)}
	}
	return scalar{id: id, bytes: data[:scalars[id].size]}
}

func varint(data []byte) (int, []byte) {
	value, size := binary.Uvarint(data)
	return int(value), data[max(size, 0):]
}

func lengthPrefixed(data []byte) []byte {
	length, data := varint(data)
	return data[:length]
}
