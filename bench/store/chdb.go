package store

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// ServeChDBCommand is the first argument with which the benchmark runs itself as ServeChDB.
const ServeChDBCommand = "serve-chdb"

// chDB is the part of libchdb's C interface that runs a statement.
type chDB struct {
	setSignalHandlers func(enabled int32)
	connect           func(count int32, arguments []*byte) *uintptr
	query             func(connection uintptr, sql []byte, sqlLength uintptr, format string, formatLength uintptr) uintptr
	failure           func(result uintptr) string
	buffer            func(result uintptr) *byte
	length            func(result uintptr) uintptr
	destroy           func(result uintptr)

	mu         sync.Mutex
	connection uintptr
}

// ServeChDB gives ClickHouse's embedded build a process of its own, to be measured like the other
// stores. It runs the body of each POST as a statement, on the folder "data".
func ServeChDB(library, address string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW)
	if err != nil {
		return err
	}
	db := &chDB{}
	purego.RegisterLibFunc(&db.setSignalHandlers, handle, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&db.connect, handle, "chdb_connect")
	purego.RegisterLibFunc(&db.query, handle, "chdb_query_n")
	purego.RegisterLibFunc(&db.failure, handle, "chdb_result_error")
	purego.RegisterLibFunc(&db.buffer, handle, "chdb_result_buffer")
	purego.RegisterLibFunc(&db.length, handle, "chdb_result_length")
	purego.RegisterLibFunc(&db.destroy, handle, "chdb_destroy_query_result")

	var arguments []*byte
	for _, argument := range []string{"clickhouse", "--path=data", "--date_time_input_format=best_effort", "--date_time_output_format=iso"} {
		arguments = append(arguments, unsafe.StringData(argument+"\x00"))
	}
	db.setSignalHandlers(0)
	connection := db.connect(int32(len(arguments)), arguments)
	if connection == nil {
		return errors.New("chDB could not open its folder")
	}
	db.connection = *connection
	return http.ListenAndServe(address, db)
}

func (db *chDB) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const format = "JSONEachRow"
	sql, err := io.ReadAll(r.Body)
	if err != nil || len(sql) == 0 {
		return
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	result := db.query(db.connection, sql, uintptr(len(sql)), format, uintptr(len(format)))
	defer db.destroy(result)
	if failure := db.failure(result); failure != "" {
		http.Error(w, failure, http.StatusBadRequest)
		return
	}
	_, _ = w.Write(unsafe.Slice(db.buffer(result), db.length(result)))
}
