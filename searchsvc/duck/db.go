// Package duck is all that touches DuckDB. It parses SQL, runs it over rows that Go feeds in through
// one table function, and renders the results. The database holds no data and reaches no file.
package duck

// #cgo CXXFLAGS: -std=c++17
// #include "native.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/cgo"
	"strconv"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/internal/supervise"
)

const defaultMemoryLimit = 1 << 30

// Settings configures a database. The zero value is usable.
type Settings struct {
	// MemoryLimit bounds DuckDB's memory, in bytes, for all queries together.
	MemoryLimit int64
	// Threads is how many threads work on one query; 0 means one for each CPU.
	Threads int
	// SpillDir is a folder for sorts and joins that outgrow MemoryLimit, and SpillLimit bounds its
	// size. The folder is made on first use, in a parent that must exist. Without both, such a query
	// fails.
	SpillDir   string
	SpillLimit int64
	// Supervisor is told of panics in callbacks.
	Supervisor supervise.Supervisor
}

// DB is one in-memory DuckDB instance and its pool of connections.
type DB struct {
	database   api.Database
	handle     cgo.Handle
	threads    int
	ceiling    int64
	supervisor supervise.Supervisor
	// keywords holds the words that DuckDB quotes in a type's name.
	keywords map[string]bool

	mu     sync.Mutex
	conns  map[uint64]*Conn // by DuckDB's id, which is how a callback finds its query
	idle   []*Conn
	closed bool
	busy   sync.WaitGroup
}

// Open starts a database, runs the setup statements, and locks its configuration.
func Open(settings Settings, setup []string) (*DB, error) {
	if settings.MemoryLimit <= 0 {
		settings.MemoryLimit = defaultMemoryLimit
	}
	if settings.Threads <= 0 {
		settings.Threads = runtime.GOMAXPROCS(0)
	}
	db := &DB{
		threads:    settings.Threads,
		ceiling:    settings.MemoryLimit,
		supervisor: settings.Supervisor,
		conns:      map[uint64]*Conn{},
	}
	db.handle = cgo.NewHandle(db)
	C.openwit_move_ceiling(C.int64_t(db.ceiling))
	if err := db.start(settings, setup); err != nil {
		db.Close()
		return nil, fmt.Errorf("start DuckDB: %w", err)
	}
	return db, nil
}

func (s Settings) options() [][2]string {
	if s.SpillLimit <= 0 {
		s.SpillDir = ""
	}
	return [][2]string{
		{"autoinstall_known_extensions", "false"},
		{"autoload_known_extensions", "false"},
		{"allow_community_extensions", "false"},
		{"allow_persistent_secrets", "false"},
		{"memory_limit", fmt.Sprintf("%dB", s.MemoryLimit)},
		{"temp_directory", s.SpillDir},
		{"max_temp_directory_size", fmt.Sprintf("%dB", max(s.SpillLimit, 0))},
		{"threads", strconv.Itoa(s.Threads)},
		{"async_threads", "0"},
		// Freed memory goes back to the system even if no further query comes.
		{"allocator_background_threads", "true"},
		// There is no stored state to protect, so one query's internal error must not end all others.
		{"disable_database_invalidation", "true"},
	}
}

func (db *DB) start(settings Settings, setup []string) error {
	var config api.Config
	if api.CreateConfig(&config) != api.StateSuccess {
		return errors.New("no memory for its configuration")
	}
	defer api.DestroyConfig(&config)
	for _, option := range settings.options() {
		if api.SetConfig(config, option[0], option[1]) != api.StateSuccess {
			return fmt.Errorf("it refuses %s = %q", option[0], option[1])
		}
	}
	var message string
	if api.OpenExt("", &db.database, config, &message) != api.StateSuccess {
		return errors.New(message)
	}

	var admin api.Connection
	if api.Connect(db.database, &admin) != api.StateSuccess {
		return errors.New("it refuses a connection")
	}
	defer api.Disconnect(&admin)
	var client api.ClientContext
	api.ConnectionGetClientContext(admin, &client)
	defer api.DestroyClientContext(&client)
	if !C.openwit_meter_allocators(client.Ptr) {
		return fmt.Errorf("the allocator of version %s cannot be held to a memory limit", api.LibraryVersion())
	}
	if err := errors.Join(db.registerScan(admin), db.registerMatch(admin)); err != nil {
		return err
	}

	statements := []string{
		"SET enable_external_access = false",
		"SET GLOBAL TimeZone = 'UTC'",
		"SET GLOBAL Calendar = 'gregorian'",
	}
	for _, statement := range append(append(statements, setup...), "SET lock_configuration = true") {
		if err := execute(admin, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return db.loadKeywords()
}

func execute(conn api.Connection, statement string) error {
	var result api.Result
	defer api.DestroyResult(&result)
	if api.Query(conn, statement, &result) != api.StateSuccess {
		return newError(api.ResultError(&result))
	}
	return nil
}

func (db *DB) loadKeywords() error {
	conn, err := db.Acquire(context.Background())
	if err != nil {
		return err
	}
	defer conn.Release()
	words, err := conn.lastColumn(context.Background(), "SELECT keyword_name FROM duckdb_keywords()", api.StatementTypeSelect, nil)
	db.keywords = make(map[string]bool, len(words))
	for _, word := range words {
		db.keywords[word] = true
	}
	return err
}

// Acquire takes a connection from the pool, or opens one. The caller bounds how many it holds.
func (db *DB) Acquire(ctx context.Context) (*Conn, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	db.mu.Lock()
	if db.closed {
		db.mu.Unlock()
		return nil, ErrClosed
	}
	db.busy.Add(1)
	if last := len(db.idle) - 1; last >= 0 {
		conn := db.idle[last]
		db.idle = db.idle[:last]
		db.mu.Unlock()
		return conn, nil
	}
	db.mu.Unlock()

	conn, err := connect(db)
	if err != nil {
		db.busy.Done()
		return nil, fmt.Errorf("connect to DuckDB: %w", err)
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.conns[conn.id] = conn
	return conn, nil
}

// Release closes the connection's result, if it has one, and returns it to the pool.
func (c *Conn) Release() {
	if c.result != nil {
		c.result.Close()
	}
	db := c.db
	defer db.busy.Done()
	if c.broken {
		c.disconnect()
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	if c.broken {
		delete(db.conns, c.id)
		return
	}
	db.idle = append(db.idle, c)
}

func (db *DB) conn(id uint64) *Conn {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.conns[id]
}

// Close waits until every connection has been released, and frees the database.
func (db *DB) Close() {
	db.mu.Lock()
	closed := db.closed
	db.closed = true
	db.mu.Unlock()
	if closed {
		return
	}
	db.busy.Wait()
	for _, conn := range db.idle {
		conn.disconnect()
	}
	api.Close(&db.database)
	db.handle.Delete()
	C.openwit_move_ceiling(C.int64_t(-db.ceiling))
}
