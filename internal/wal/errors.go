package wal

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Errors of Append. Any other one comes from the disk. All but ErrTooLarge are worth a retry.
var (
	// ErrFull means that MaxBytes is reached, or that the disk is full.
	ErrFull     = errors.New("the WAL is full")
	ErrTooLarge = errors.New("the request is too large for the WAL")
	ErrClosed   = errors.New("the WAL is closed")
)

// CorruptionError says that something which had been made durable is damaged or gone.
type CorruptionError struct {
	// Path is the file, inside the WAL's folder.
	Path   string
	Offset int64
	Reason string
}

func (e *CorruptionError) Error() string {
	return fmt.Sprintf("the WAL is corrupt: %s at offset %d: %s; to keep every intact frame, run `otelcol-openwit repair-wal %s`",
		e.Path, e.Offset, e.Reason, shellWord(filepath.Dir(e.Path)))
}

// shellWord quotes a path if a shell would otherwise split or expand it.
func shellWord(path string) string {
	if !strings.ContainsAny(path, " \t\n'\"\\$`&|;<>()*?[]{}#~!") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
