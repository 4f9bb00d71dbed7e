package parquetfile

import (
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/schema"
)

const (
	// decimalDigits and decimalBytes hold any uint64 as a signed decimal, since Iceberg has no
	// unsigned type.
	decimalDigits = 20
	decimalBytes  = 9
	// maxNameStem bounds the part of a column's name that comes from its key.
	maxNameStem = 64
)

// leaf is one Parquet column. A field has one, except that most times have two: the microseconds,
// and then the nanoseconds past them.
type leaf struct {
	schema.Field
	nanos bool
}

func leavesOf(field schema.Field) []leaf {
	leaves := []leaf{{Field: field}, {Field: field, nanos: true}}
	switch {
	case field == schema.ObservedTimestamp:
		leaves[0].Field = observedField
	case field.Kind == schema.Time:
		return leaves
	}
	return leaves[:1]
}

func (l leaf) fieldID() schema.FieldID {
	if l.nanos {
		return l.ID + schema.NanosOffset
	}
	return l.ID
}

// columnName has no dots and is unique ignoring case, as Iceberg's readers demand: an attribute's
// ends in its id, which no built-in name does.
func (l leaf) columnName() string {
	name := l.Name
	if l.Place != schema.Builtin {
		stem := strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, strings.ToLower(name))
		name = l.Place.String() + "_" + stem[:min(len(stem), maxNameStem)] + "_" + strconv.Itoa(int(l.ID))
	}
	if l.nanos {
		name += "_nanos"
	}
	return name
}

// width is the size in bytes of one plain value, or 0 where that varies or is less than a byte.
func (l leaf) width() int {
	switch {
	case l.nanos:
		return 4
	case l.Kind == schema.Uint:
		return decimalBytes
	case l.Kind == schema.TraceID:
		return 16
	case l.Kind == schema.SpanID, l.Kind == schema.Double, l.isInteger():
		return 8
	}
	return 0
}

// isInteger reports whether the values can be delta-packed.
func (l leaf) isInteger() bool { return l.Kind == schema.Int || l.Kind == schema.Time }

func (l leaf) schemaElement() format.SchemaElement {
	e := format.SchemaElement{
		Name:           l.columnName(),
		FieldID:        int32(l.fieldID()),
		RepetitionType: thrift.New(format.Optional),
	}
	switch l.Kind {
	case schema.String, schema.JSON: // Iceberg has no JSON type
		e.Type.Set(format.ByteArray)
		e.ConvertedType.Set(deprecated.UTF8)
		e.LogicalType.Value = &format.StringType{}
	case schema.Bytes:
		e.Type.Set(format.ByteArray)
	case schema.Int:
		e.Type.Set(format.Int64)
	case schema.Double:
		e.Type.Set(format.Double)
	case schema.Bool:
		e.Type.Set(format.Boolean)
	case schema.TraceID, schema.SpanID:
		e.Type.Set(format.FixedLenByteArray)
		e.TypeLength.Set(int32(l.width()))
	case schema.Uint:
		e.Type.Set(format.FixedLenByteArray)
		e.TypeLength.Set(decimalBytes)
		e.ConvertedType.Set(deprecated.Decimal)
		e.Precision.Set(decimalDigits)
		e.Scale.Set(0)
		e.LogicalType.Value = &format.DecimalType{Precision: decimalDigits}
	case schema.Time:
		if l.nanos {
			e.Type.Set(format.Int32)
			break
		}
		e.Type.Set(format.Int64)
		e.ConvertedType.Set(deprecated.TimestampMicros)
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	}
	return e
}
