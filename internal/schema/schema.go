// Package schema names the tables and their columns. Every other package takes its vocabulary
// from here. The numeric values of Table, Place and Kind, and all field ids, are stored formats.
package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Table is one of the four tables.
type Table uint8

// The tables.
const (
	Logs Table = iota
	Traces
	Metrics
	Rejected
)

// Tables lists every table. A Table is its own index.
var Tables = [...]Table{Logs, Traces, Metrics, Rejected}

var tableNames = []string{"logs", "traces", "metrics", "rejected"}

func (t Table) String() string { return tableNames[t] }

// ParseTable finds a table by its lower-case name.
func ParseTable(name string) (Table, bool) {
	i := slices.Index(tableNames, name)
	return Table(max(i, 0)), i >= 0
}

// Place says where in an OTLP message a value was found.
type Place uint8

// The places, in the order in which a bare column name is resolved.
const (
	Builtin Place = iota
	Record
	Scope
	Resource
	// Body is a key of a log body that is a map or the text of a JSON object. It is never stored
	// as a column: readers take it from the body.
	Body
)

var placeNames = []string{"builtin", "attr", "scope", "resource", "body"}

func (p Place) String() string { return placeNames[p] }

// Kind is the type of a stored value.
type Kind uint8

// The kinds. Attributes have the kinds up to JSON; the rest are for built-in columns.
const (
	String Kind = iota
	Int
	Double
	Bool
	Bytes
	// JSON is compact JSON text: a map, an array, or null for an attribute with no value.
	JSON
	// Uint is an unsigned 64-bit count, held in the bits of an int64.
	Uint
	// Time is nanoseconds since 1970, UTC.
	Time
	// TraceID is 16 raw bytes.
	TraceID
	// SpanID is 8 raw bytes.
	SpanID
)

var kindNames = []string{"string", "int", "double", "bool", "bytes", "json", "uint", "time", "trace_id", "span_id"}

func (k Kind) String() string { return kindNames[k] }

// IsFixed reports whether a value of this kind is one 64-bit word rather than a run of bytes.
func (k Kind) IsFixed() bool {
	return k == Int || k == Double || k == Bool || k == Uint || k == Time
}

// KindSet is a set of kinds.
type KindSet uint16

// With returns the set with k added.
func (s KindSet) With(k Kind) KindSet { return s | 1<<k }

// Has reports whether k is in the set.
func (s KindSet) Has(k Kind) bool { return s&(1<<k) != 0 }

// Only reports whether k is the set's one member.
func (s KindSet) Only(k Kind) bool { return s == 1<<k }

// Key identifies a column. A name that arrives with two types, or in two places, is two keys.
type Key struct {
	Place Place
	Kind  Kind
	Name  string
}

// String gives "place:kind:name", the form in which footers and the overflow column hold a key.
func (k Key) String() string { return k.Place.String() + ":" + k.Kind.String() + ":" + k.Name }

// ParseKey is the inverse of Key.String.
func ParseKey(text string) (Key, error) {
	placeName, rest, _ := strings.Cut(text, ":")
	kindName, name, found := strings.Cut(rest, ":")
	place, kind := slices.Index(placeNames, placeName), slices.Index(kindNames, kindName)
	if !found || place < 0 || kind < 0 {
		return Key{}, fmt.Errorf("%q is not a key of the form place:kind:name", text)
	}
	return Key{Place: Place(place), Kind: Kind(kind), Name: name}, nil
}

// FieldID is a column's lasting number: its Parquet field id and its Iceberg id.
type FieldID int32

const (
	// NanosOffset is added to a Time field's id to give the id of the Parquet column that holds
	// the nanoseconds below its microseconds or, for the observed time, all of it.
	NanosOffset FieldID = 500
	// FirstAttributeID is the lowest id that the catalog gives out.
	FirstAttributeID FieldID = 1000
)

// Field is a key with its id.
type Field struct {
	ID FieldID
	Key
}

// DefaultDataset is the dataset of rows whose token and pipeline name no other.
const DefaultDataset = "default"

// SequenceBits is how many low bits of a row id hold the row's sequence number in its WAL.
const SequenceBits = 45

// Stream is the number that the catalog gives to one life of one WAL folder.
type Stream uint32

// MaxStream is the highest stream number that fits in a row id.
const MaxStream Stream = 1<<(63-SequenceBits) - 1

// RowID gives the _id of the row with this sequence number.
func (s Stream) RowID(sequence uint64) int64 { return int64(s)<<SequenceBits | int64(sequence) }

// SplitRowID is the inverse of Stream.RowID.
func SplitRowID(id int64) (Stream, uint64) {
	return Stream(id >> SequenceBits), uint64(id) & (1<<SequenceBits - 1)
}
