package query

// Type is the type of an expression.
type Type uint8

// The types, with their names in SQL.
const (
	Text  Type = iota // VARCHAR
	Int               // BIGINT
	Uint              // UBIGINT
	Float             // DOUBLE
	Bool              // BOOLEAN
	Time              // nanoseconds since 1970, UTC
	Huge              // HUGEINT; only a sum has it
	// Number is an Int where the value is an integer and a Float otherwise. Only the column of a
	// Compare or IsNull has it, so that an attribute of mixed types keeps every digit.
	Number
)

// Expr is a value for each row: a Column, a TimeBucket or a Truth.
type Expr interface{ Type() Type }

// Source says where a Column's name is looked up.
type Source uint8

// The sources. Names are exact: the planner settles case.
const (
	// Builtin is a column that Builtins lists, read as the type given there.
	Builtin Source = iota
	// Field is the record's attribute, else its scope's, else its resource's, else its body's key.
	Field
	// Attribute is the record's attribute.
	Attribute
	// ResourceAttribute is the resource's attribute.
	ResourceAttribute
)

// Column is a column read as one type. An attribute can be read as
//
//   - Text: a string as it is, bytes as base64, a non-finite double as NaN, Infinity or
//     -Infinity, and anything else as JSON, in which a whole double ends in ".0";
//   - Int: an integer, or a string that spells one;
//   - Float or Number: any number, or a string that spells one in decimal;
//   - Bool: a boolean, or the string "true" or "false".
//
// Every other value, and an attribute with no value, reads as NULL.
type Column struct {
	Source Source
	Name   string
	As     Type
}

// Type implements Expr.
func (c Column) Type() Type { return c.As }

// TimeBucket rounds a Time column down to Origin plus a multiple of Width, in nanoseconds.
type TimeBucket struct {
	Of     Column
	Width  int64
	Origin int64
}

// Type implements Expr.
func (TimeBucket) Type() Type { return Time }

// Truth is a filter's outcome as a value: true, false or NULL.
type Truth struct{ Of Filter }

// Type implements Expr.
func (Truth) Type() Type { return Bool }
