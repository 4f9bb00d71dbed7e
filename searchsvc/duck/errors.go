package duck

import (
	"errors"
	"strings"

	"github.com/openwit/openwit/searchsvc/query"
)

// ErrClosed is the error of using a database after Close.
var ErrClosed = errors.New("the database is closed")

const outOfMemory = "Out of Memory"

// Error is an error that DuckDB raised. One for want of memory wraps query.ErrMemory.
type Error struct {
	// Class is DuckDB's name for the kind of error, such as "Binder" or "Conversion".
	Class string
	// Message leaves out DuckDB's excerpt of the SQL, which is not the SQL that the user wrote.
	Message string
}

func newError(text string) *Error {
	if excerpt := strings.LastIndex(text, "\n\nLINE "); excerpt >= 0 {
		text = text[:excerpt]
	}
	text = strings.TrimSpace(text)
	class, message, found := strings.Cut(text, " Error: ")
	if !found {
		return &Error{Class: "Invalid Input", Message: text}
	}
	if class == outOfMemory {
		// The rest suggests settings that are locked.
		message, _, _ = strings.Cut(message, "\n")
	}
	return &Error{Class: class, Message: message}
}

func (e *Error) Error() string { return e.Class + " Error: " + e.Message }

// Unwrap implements errors.Is.
func (e *Error) Unwrap() error {
	if e.Class == outOfMemory {
		return query.ErrMemory
	}
	return nil
}

// Internal reports whether the fault lies with the server rather than with the query.
func (e *Error) Internal() bool {
	return e.Class == "INTERNAL" || e.Class == "FATAL" || e.Class == "IO"
}
