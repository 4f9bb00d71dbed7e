package duck

/*
#include <stdint.h>

extern void openwitMatch(void *, void *, void *);

// These carry a cgo.Handle, which must not be seen as a pointer on Go's side.
extern void duckdb_scalar_function_set_extra_info(void *, uintptr_t, void *);
extern uintptr_t duckdb_scalar_function_get_extra_info(void *);
*/
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/internal/fulltext"
)

// registerMatch adds openwit_match(text, query), the full-text filter for text that is not a
// table's column. As in the scan, a NULL text is one with no words.
func (db *DB) registerMatch(conn api.Connection) error {
	function := api.CreateScalarFunction()
	defer api.DestroyScalarFunction(&function)
	text, boolean := api.CreateLogicalType(api.TypeVarchar), api.CreateLogicalType(api.TypeBoolean)
	defer api.DestroyLogicalType(&text)
	defer api.DestroyLogicalType(&boolean)
	api.ScalarFunctionSetName(function, "openwit_match")
	api.ScalarFunctionAddParameter(function, text)
	api.ScalarFunctionAddParameter(function, text)
	api.ScalarFunctionSetReturnType(function, boolean)
	api.ScalarFunctionSetSpecialHandling(function)
	api.ScalarFunctionSetFunction(function, C.openwitMatch)
	C.duckdb_scalar_function_set_extra_info(function.Ptr, C.uintptr_t(db.handle), nil)
	if api.RegisterScalarFunction(conn, function) != api.StateSuccess {
		return errors.New("it refuses the function openwit_match")
	}
	return nil
}

//export openwitMatch
func openwitMatch(info, input, output unsafe.Pointer) {
	db := cgo.Handle(C.duckdb_scalar_function_get_extra_info(info)).Value().(*DB)
	err := db.supervisor.Do("match", func() error { return match(api.DataChunk{Ptr: input}, api.Vector{Ptr: output}) })
	if err != nil {
		api.ScalarFunctionSetError(api.FunctionInfo{Ptr: info}, err.Error())
	}
}

func match(input api.DataChunk, output api.Vector) error {
	rows := int(api.DataChunkGetSize(input))
	varchar := scalarType(api.TypeVarchar)
	texts := readVector(api.DataChunkGetVector(input, 0), &varchar)
	queries := readVector(api.DataChunkGetVector(input, 1), &varchar)
	matches := unsafe.Slice((*bool)(api.VectorGetData(output)), rows)

	var (
		source   string
		matcher  *fulltext.Matcher
		validity []uint64
	)
	for row := range rows {
		if queries.IsNull(row) {
			if validity == nil {
				validity = writableValidity(output, rows)
			}
			validity[row/64] &^= 1 << (row % 64)
			continue
		}
		if wanted := stringAt(queries.at(row)); matcher == nil || string(wanted) != source {
			source = string(wanted)
			parsed, err := fulltext.Parse(source)
			if err != nil {
				return err
			}
			matcher = parsed.Matcher()
		}
		var text []byte
		if !texts.IsNull(row) {
			text = stringAt(texts.at(row))
		}
		matches[row] = matcher.Matches(text)
	}
	return nil
}
