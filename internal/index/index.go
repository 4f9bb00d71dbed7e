// Package index builds and reads a file's sidecar: the zone maps, bitmaps, bloom filters and
// full-text indexes of its columns, and the rows of its JSON bodies. An index never changes an
// answer. It tells which rows surely pass, and which must be read to know. docs/formats/index.md
// describes the format.
//
// Every index is safe for concurrent use. Each set of rows that it returns belongs to the caller,
// and is nil if it would be empty.
package index

import (
	"errors"
	"fmt"

	"github.com/openwit/openwit/internal/schema"
)

// Kind is a kind of index, by the name that the configuration and the catalog use.
type Kind string

// The kinds.
const (
	ZoneMap     Kind = "zone_map"
	Bitmap      Kind = "bitmap"
	BloomFilter Kind = "bloom"
	FullText    Kind = "full_text"
	JSONObjects Kind = "json_objects"
)

// kinds is in the order of their numbers in a sidecar's directory.
var kinds = []Kind{ZoneMap, Bitmap, BloomFilter, FullText, JSONObjects}

// Entry names one index of a sidecar.
type Entry struct {
	Field schema.FieldID
	Kind  Kind
}

// The errors that reading gives, besides those of the column.RangeReader.
var (
	ErrDamaged = errors.New("damaged index sidecar")
	ErrTooNew  = errors.New("the index sidecar needs a newer Openwit")
)

var (
	errChecksum  = errors.New("its checksum is wrong")
	errMalformed = errors.New("it is malformed")
)

func damaged(what string, offset int64, cause error) error {
	return fmt.Errorf("%w: %s at offset %d: %w; rebuild it with `otelcol-openwit reindex`", ErrDamaged, what, offset, cause)
}

// recoverMalformed is deferred around the libraries that trust the bytes they are given.
func recoverMalformed(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errMalformed, cause)
	}
}
