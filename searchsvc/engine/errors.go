package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/unflushed"
	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
)

// Code says how a query ended. Each protocol maps it to a status of its own.
type Code string

// The outcomes. Only after Busy and Unavailable is the same request likely to succeed later.
const (
	OK          Code = "ok"
	Invalid     Code = "invalid"
	TimeLimit   Code = "time_limit"
	MemoryLimit Code = "memory_limit"
	ResultLimit Code = "result_limit"
	Busy        Code = "busy"
	Canceled    Code = "canceled"
	Unavailable Code = "unavailable"
	Internal    Code = "internal"
)

// Error is why a query failed, in words for whoever sent it.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// AsError tells whose fault an error is. One of no known kind is the server's.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	failure := &Error{Code: Internal, Message: err.Error()}
	_, isPlanners := errors.AsType[*planner.Error](err)
	duckError, isDucks := errors.AsType[*duck.Error](err)
	switch {
	case errors.Is(err, query.ErrMemory):
		failure.Code = MemoryLimit
	case errors.Is(err, context.Canceled):
		failure.Code, failure.Message = Canceled, "the query was canceled by its client"
	case errors.Is(err, unflushed.ErrUnreachable):
		failure.Code = Unavailable
	case isPlanners, isDucks && !duckError.Internal():
		failure.Code = Invalid
	}
	return failure
}

// explain gives the first cause of a query's failure, and names the setting behind a limit.
func (l Limits) explain(ctx context.Context, err error) *Error {
	// Once the context has ended, any error but a panic is only its echo.
	if ctx.Err() != nil && !errors.Is(err, supervise.ErrPanic) {
		if err = context.Cause(ctx); errors.Is(err, context.DeadlineExceeded) {
			return &Error{Code: TimeLimit, Message: "the query ran past its client's deadline"}
		}
	}
	failure := AsError(err)
	if failure.Code != MemoryLimit {
		return failure
	}
	if duckError, ok := errors.AsType[*duck.Error](err); ok {
		failure.Message = fmt.Sprintf("the query needs more memory than the %d MiB that queries share (limits::memory_mib): %s",
			l.MemoryBytes>>20, duckError.Message)
	} else {
		failure.Message += ", or raise limits::scan_memory_mib"
	}
	return failure
}

func (l Limits) timedOut() *Error {
	return &Error{Code: TimeLimit, Message: fmt.Sprintf(
		"the query ran past its time limit of %s: narrow its time range, or raise limits::timeout", l.Timeout)}
}
