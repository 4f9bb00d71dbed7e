package duck

/*
// The bindings have these only behind a build tag.
extern void *duckdb_to_arrow_schema(void *options, void *types, void *names, unsigned long long count, void *schema);
extern void *duckdb_data_chunk_to_arrow(void *options, void *chunk, void *array);

#include <stdlib.h>
*/
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	api "github.com/duckdb/duckdb-go-bindings"
)

// ArrowSchema is the result's schema as DuckDB exports it.
func (r *Result) ArrowSchema() (*arrow.Schema, error) {
	count := len(r.Columns)
	types, names := make([]unsafe.Pointer, count), make([]*C.char, count)
	for i, column := range r.Columns {
		logical := api.ColumnLogicalType(&r.result, api.IdxT(i))
		defer api.DestroyLogicalType(&logical)
		types[i], names[i] = logical.Ptr, C.CString(column.Name)
		defer C.free(unsafe.Pointer(names[i]))
	}
	options := api.ResultGetArrowOptions(&r.result)
	defer api.DestroyArrowOptions(&options)

	var exported cdata.CArrowSchema
	failure := C.duckdb_to_arrow_schema(options.Ptr, unsafe.Pointer(&types[0]), unsafe.Pointer(&names[0]), C.ulonglong(count), unsafe.Pointer(&exported)) //nolint:gocritic // it faults code that cgo generates
	if err := takeError(failure); err != nil {
		return nil, err
	}
	defer cdata.ReleaseCArrowSchema(&exported)
	schema, err := cdata.ImportCArrowSchema(&exported)
	if err != nil {
		return nil, &Error{Class: "Not implemented", Message: fmt.Sprintf("the result has no form in Arrow: %v", err)}
	}
	return schema, nil
}

// ArrowRecord copies the batch that Next gave last. The caller releases the record.
func (r *Result) ArrowRecord(schema *arrow.Schema) (arrow.RecordBatch, error) {
	options := api.ResultGetArrowOptions(&r.result)
	defer api.DestroyArrowOptions(&options)
	var exported cdata.CArrowArray
	if err := takeError(C.duckdb_data_chunk_to_arrow(options.Ptr, r.chunk.Ptr, unsafe.Pointer(&exported))); err != nil { //nolint:gocritic // it faults code that cgo generates
		return nil, err
	}
	defer cdata.ReleaseCArrowArray(&exported)
	return cdata.ImportCRecordBatchWithSchema(&exported, schema)
}

func takeError(pointer unsafe.Pointer) error {
	data := api.ErrorData{Ptr: pointer}
	defer api.DestroyErrorData(&data)
	if pointer == nil || !api.ErrorDataHasError(data) {
		return nil
	}
	return newError(api.ErrorDataMessage(data))
}
