package duck

// #include "native.h"
import "C"

import (
	"encoding/binary"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/searchsvc/query"
)

// stringCell is DuckDB's string: up to inlineLength bytes padded with zeros, or else the first four
// bytes and a pointer to all of them.
type stringCell struct {
	length uint32
	bytes  [inlineLength]byte
}

const inlineLength = 12

func stringAt(pointer unsafe.Pointer) []byte {
	cell := (*stringCell)(pointer)
	if cell.length <= inlineLength {
		return cell.bytes[:cell.length]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&cell.bytes[4])), cell.length)
}

func writableValidity(vector api.Vector, rows int) []uint64 {
	api.VectorEnsureValidityWritable(vector)
	return unsafe.Slice((*uint64)(api.VectorGetValidity(vector)), (rows+63)/64)
}

// fillVector copies the rows from start, a multiple of 64, up to end.
func fillVector(vector api.Vector, typ query.Type, values *query.Values, start, end int) error {
	rows, data := end-start, api.VectorGetData(vector)
	switch typ {
	case query.Text:
		if err := fillText(vector, unsafe.Slice((*stringCell)(data), rows), &values.Text, start); err != nil {
			return err
		}
	case query.Bool:
		cells := unsafe.Slice((*uint8)(data), rows)
		for i, word := range values.Words[start:end] {
			cells[i] = uint8(word)
		}
	case query.Huge:
		copy(unsafe.Slice((*int64)(data), 2*rows), values.Words[2*start:2*end])
	default:
		copy(unsafe.Slice((*int64)(data), rows), values.Words[start:end])
	}
	if values.Nulls != nil {
		validity := writableValidity(vector, rows)
		for i := range validity {
			validity[i] = ^values.Nulls[start/64+i]
		}
	}
	return nil
}

// fillText gives DuckDB all the strings as one, so that it owns their bytes, and then points each
// cell into that copy.
func fillText(vector api.Vector, cells []stringCell, text *column.Strings, start int) error {
	offsets := text.Offsets[start : start+len(cells)+1]
	first := offsets[0]
	data := text.Data[first:offsets[len(cells)]]
	var copied uint64
	for i := range cells {
		from, to := offsets[i]-first, offsets[i+1]-first
		value := data[from:to]
		if len(value) <= inlineLength {
			cells[i] = stringCell{length: to - from}
			copy(cells[i].bytes[:], value)
			continue
		}
		if copied == 0 {
			displaced := cells[0]
			if !C.openwit_assign_text(vector.Ptr, unsafe.Pointer(&data[0]), C.uint64_t(len(data))) {
				return &Error{Class: outOfMemory, Message: "there is no room for the rows' text"}
			}
			copied = binary.NativeEndian.Uint64(cells[0].bytes[4:])
			cells[0] = displaced
		}
		cells[i].length = to - from
		copy(cells[i].bytes[:4], value[:4])
		binary.NativeEndian.PutUint64(cells[i].bytes[4:], copied+uint64(from))
	}
	return nil
}
