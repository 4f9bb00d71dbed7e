package duck

/*
#include <stdint.h>

extern void openwitScanBind(void *);
extern void openwitScanInit(void *);
extern void openwitScanNext(void *, void *);
extern void openwitScanFree(uintptr_t);

// These carry a cgo.Handle, which must not be seen as a pointer on Go's side.
extern void duckdb_table_function_set_extra_info(void *, uintptr_t, void *);
extern uintptr_t duckdb_bind_get_extra_info(void *);
extern void duckdb_bind_set_bind_data(void *, uintptr_t, void *);
extern uintptr_t duckdb_init_get_bind_data(void *);
extern void duckdb_init_set_init_data(void *, uintptr_t, void *);
extern uintptr_t duckdb_function_get_init_data(void *);
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/searchsvc/query"
)

const (
	// manyRows is the estimate for a scan that gives none.
	manyRows = 1_000_000
	// rowsPerThread is the least work that pays for another thread's state and its merging.
	rowsPerThread = 100_000
)

func (db *DB) registerScan(conn api.Connection) error {
	function := api.CreateTableFunction()
	defer api.DestroyTableFunction(&function)
	index := api.CreateLogicalType(api.TypeBigInt)
	defer api.DestroyLogicalType(&index)
	api.TableFunctionSetName(function, "openwit_scan")
	api.TableFunctionAddParameter(function, index)
	api.TableFunctionSupportsProjectionPushdown(function, true)
	api.TableFunctionSetBind(function, C.openwitScanBind)
	api.TableFunctionSetInit(function, C.openwitScanInit)
	api.TableFunctionSetFunction(function, C.openwitScanNext)
	C.duckdb_table_function_set_extra_info(function.Ptr, C.uintptr_t(db.handle), nil)
	if api.RegisterTableFunction(conn, function) != api.StateSuccess {
		return errors.New("it refuses the function openwit_scan")
	}
	return nil
}

//export openwitScanBind
func openwitScanBind(pointer unsafe.Pointer) {
	db := cgo.Handle(C.duckdb_bind_get_extra_info(pointer)).Value().(*DB)
	info := api.BindInfo{Ptr: pointer}
	if err := db.supervisor.Do("scan", func() error { return db.bindScan(info) }); err != nil {
		api.BindSetError(info, err.Error())
	}
}

func (db *DB) bindScan(info api.BindInfo) error {
	var client api.ClientContext
	api.TableFunctionGetClientContext(info, &client)
	defer api.DestroyClientContext(&client)
	conn := db.conn(uint64(api.ClientContextGetConnectionId(client)))
	parameter := api.BindGetParameter(info, 0)
	defer api.DestroyValue(&parameter)
	if conn == nil || conn.result == nil || api.IsNullValue(parameter) {
		return errors.New("there is no such scan")
	}
	feeds, index := conn.result.feeds, api.GetInt64(parameter)
	if index < 0 || index >= int64(len(feeds.scans)) {
		return fmt.Errorf("there is no scan %d", index)
	}

	scan := &feeds.scans[index]
	for i, name := range scan.Names {
		addColumn(info, name, scan.Types[i])
	}
	if len(scan.Names) == 0 {
		// DuckDB demands a column, even to count rows.
		addColumn(info, "openwit_row", query.Bool)
	}
	api.BindSetCardinality(info, api.IdxT(scan.estimate()), false)
	C.duckdb_bind_set_bind_data(info.Ptr, C.uintptr_t(feeds.bind(scan)), nil)
	return nil
}

func (s *Scan) estimate() int {
	if s.Rows > 0 {
		return s.Rows
	}
	return manyRows
}

func addColumn(info api.BindInfo, name string, typ query.Type) {
	logical := api.CreateLogicalType(scanTypes[typ])
	defer api.DestroyLogicalType(&logical)
	api.BindAddResultColumn(info, name, logical)
}

// projection is a feed and where its outputs go.
type projection struct {
	*feed
	// sources gives, for each of DuckDB's vectors, its place among the outputs, or -1 for a column
	// that DuckDB asked for only to count rows.
	sources []int
}

//export openwitScanInit
func openwitScanInit(pointer unsafe.Pointer) {
	bound := cgo.Handle(C.duckdb_init_get_bind_data(pointer)).Value().(binding)
	info := api.InitInfo{Ptr: pointer}
	err := bound.feeds.guard(func() error {
		var outputs []int
		sources := make([]int, api.InitGetColumnCount(info))
		for i := range sources {
			sources[i] = -1
			if column := uint64(api.InitGetColumnIndex(info, api.IdxT(i))); column < uint64(len(bound.scan.Names)) {
				sources[i] = len(outputs)
				outputs = append(outputs, int(column))
			}
		}
		threads := min(1+bound.scan.estimate()/rowsPerThread, bound.feeds.db.threads)
		api.InitSetMaxThreads(info, api.IdxT(threads))
		handle := cgo.NewHandle(projection{bound.newFeed(outputs), sources})
		C.duckdb_init_set_init_data(pointer, C.uintptr_t(handle), C.openwitScanFree)
		return nil
	})
	if err != nil {
		api.InitSetError(info, err.Error())
	}
}

//export openwitScanNext
func openwitScanNext(pointer, output unsafe.Pointer) {
	p := cgo.Handle(C.duckdb_function_get_init_data(pointer)).Value().(projection)
	if err := p.feeds.guard(func() error { return p.fill(api.DataChunk{Ptr: output}) }); err != nil {
		api.FunctionSetError(api.FunctionInfo{Ptr: pointer}, err.Error())
	}
}

func (p projection) fill(output api.DataChunk) error {
	rows, err := p.next(int(api.VectorSize()))
	if err != nil {
		return err
	}
	if rows.chunk != nil {
		for i, source := range p.sources {
			vector := api.DataChunkGetVector(output, api.IdxT(i))
			if source < 0 {
				clear(writableValidity(vector, rows.end-rows.start))
				continue
			}
			typ := p.scan.Types[p.outputs[source]]
			if err := fillVector(vector, typ, &rows.chunk.Columns[source], rows.start, rows.end); err != nil {
				return err
			}
		}
	}
	api.DataChunkSetSize(output, api.IdxT(rows.end-rows.start))
	return nil
}

//export openwitScanFree
func openwitScanFree(data C.uintptr_t) {
	handle := cgo.Handle(data)
	handle.Value().(projection).close()
	handle.Delete()
}
