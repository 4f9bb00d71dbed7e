// Package exit ties errors to the program's exit codes.
package exit

import "errors"

// Errors that have an exit code of their own. Any other error exits with 1.
var (
	// ErrUsage marks a wrong command line, and exits with 2.
	ErrUsage = errors.New("usage")
	// ErrNoAccess marks a server that could not be reached or did not admit us, and exits with 3.
	ErrNoAccess = errors.New("no access to Openwit")
)

// Code returns the exit code for a command's outcome.
func Code(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrUsage):
		return 2
	case errors.Is(err, ErrNoAccess):
		return 3
	default:
		return 1
	}
}
