package duck

// #include "native.h"
import "C"

import (
	"context"
	"sync"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"
)

// watchInterval is longer than most statements last, so watching them costs no goroutine.
const watchInterval = 10 * time.Millisecond

// watcher interrupts a connection's statement once its context ends or DuckDB passes the memory
// ceiling. It does so again and again, as DuckDB forgets an interrupt between two steps.
type watcher struct {
	conn api.Connection

	mu    sync.Mutex
	ctx   context.Context // nil between statements
	cause error
	timer *time.Timer
}

func (w *watcher) start(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ctx, w.cause = ctx, nil
	if w.timer == nil {
		w.timer = time.AfterFunc(watchInterval, w.look)
		return
	}
	w.timer.Reset(watchInterval)
}

func (w *watcher) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ctx == nil {
		return
	}
	if w.cause == nil && C.openwit_over_ceiling() {
		w.cause = &Error{Class: outOfMemory, Message: "the running queries hold too much"}
	}
	if w.cause != nil || w.ctx.Err() != nil {
		api.Interrupt(w.conn)
	}
	w.timer.Reset(watchInterval)
}

// abandon interrupts the statement now, and from now on.
func (w *watcher) abandon(cause error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cause = cause
	api.Interrupt(w.conn)
}

// reason tells why the statement must stop, or is nil.
func (w *watcher) reason() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cause != nil {
		return w.cause
	}
	return context.Cause(w.ctx)
}

// stop ends the watch. No interrupt follows it.
func (w *watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ctx = nil
	w.timer.Stop()
}
