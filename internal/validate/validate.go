// Package validate makes OTLP data safe to store. It repairs text that is not UTF-8, and replaces
// each record that is past a limit by a rejection: a record that says why, and holds the original
// as OTLP JSON. It works in place, gives equal output for equal input, changes nothing valid, and
// changes nothing on a second pass.
package validate

import (
	"context"
	"errors"
	"fmt"
)

// Limits bounds each record. A resource, a scope and a metric's description are each held to the
// same limits, and take their records with them when they fail.
type Limits struct {
	// MaxDepth is how many maps and arrays may lie inside one another in a body or an attribute.
	MaxDepth int
	// MaxRecordBytes bounds the record's text, keys and bytes, plus 8 for each value.
	MaxRecordBytes int
	// MaxAttributes bounds each list of attributes.
	MaxAttributes int
	// MaxKeyBytes bounds the key of an attribute, which names a column. Keys inside values are free.
	MaxKeyBytes int
}

// DefaultLimits gives limits that lie well above what real senders bring.
func DefaultLimits() Limits {
	return Limits{MaxDepth: 32, MaxRecordBytes: 16 << 20, MaxAttributes: 65536, MaxKeyBytes: 1024}
}

// Validate checks that the limits are ones that a rejection itself can pass, and that the store
// can hold what they let through.
func (l Limits) Validate() error {
	return errors.Join(
		within(TooDeep, l.MaxDepth, 1, 100),
		within(TooLarge, l.MaxRecordBytes, 4*maxServiceBytes, 256<<20),
		within(TooManyAttributes, l.MaxAttributes, 2, 1<<20),
		within(KeyTooLong, l.MaxKeyBytes, 32, 64<<10),
	)
}

func within(setting Cause, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %d, but must be from %d to %d", setting, value, least, most)
	}
	return nil
}

// Cause is the limit that a record was past.
type Cause uint8

// The causes. A record that is past several limits has the first of them.
const (
	TooDeep Cause = iota
	TooLarge
	TooManyAttributes
	KeyTooLong
	causes
)

// String gives the name of the limit's setting.
func (c Cause) String() string {
	return [causes]string{"max_depth", "max_record_bytes", "max_attributes", "max_key_bytes"}[c]
}

// Outcome counts what one pass changed.
type Outcome struct {
	// Repaired is the number of strings and keys in which something became U+FFFD.
	Repaired int
	// Rejected is the number of records refused, indexed by Cause.
	Rejected [causes]int
}

type checkedKey struct{}

// MarkChecked notes that the data which travels with ctx has been through this package.
func MarkChecked(ctx context.Context) context.Context {
	return context.WithValue(ctx, checkedKey{}, checkedKey{})
}

// Checked reports whether MarkChecked made ctx or one of its parents.
func Checked(ctx context.Context) bool { return ctx.Value(checkedKey{}) != nil }
