package restore

import (
	"fmt"
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"

	"github.com/openwit/openwit/internal/schema"
)

// These methods read the current row. NULL gives zero.

func (r *reader) has(field schema.Field) bool { return r.builtins[field.ID].present }

func (r *reader) word(field schema.Field) int64 { return r.builtins[field.ID].word }

func (r *reader) text(field schema.Field) string { return r.builtins[field.ID].text }

func (r *reader) count(field schema.Field) uint32 { return uint32(r.word(field)) }

func (r *reader) time(field schema.Field) pcommon.Timestamp { return pcommon.Timestamp(r.word(field)) }

func (r *reader) double(field schema.Field) float64 {
	return math.Float64frombits(uint64(r.word(field)))
}

func (r *reader) traceID() (id pcommon.TraceID) {
	copy(id[:], r.text(schema.TraceIDField))
	return id
}

func (r *reader) spanID(field schema.Field) (id pcommon.SpanID) {
	copy(id[:], r.text(field))
	return id
}

// sentTime is the row's time as it was sent.
func (r *reader) sentTime() pcommon.Timestamp {
	if r.has(schema.OriginalTimestamp) {
		return r.time(schema.OriginalTimestamp)
	}
	return r.time(schema.Timestamp)
}

// enum gives the number of a stored word, or the number that had no word.
func (r *reader) enum(field schema.Field, words []string) int32 {
	c := &r.builtins[field.ID]
	if c.exact != "" {
		return int32(c.word)
	}
	number := slices.Index(words, c.text)
	if number < 0 {
		r.fail(fmt.Errorf("%.64q is no %s", c.text, field.Name))
	}
	return int32(number)
}

func (r *reader) fillAttributes(place schema.Place, into pcommon.Map) {
	var attributes xpdata.MapBuilder
	attributes.EnsureCapacity(len(r.attributes[place]))
	for i := range r.attributes[place] {
		c := &r.attributes[place][i]
		value := attributes.AppendEmpty(c.Name)
		switch c.Kind {
		case schema.String:
			value.SetStr(c.text)
		case schema.Int:
			value.SetInt(c.word)
		case schema.Double:
			value.SetDouble(math.Float64frombits(uint64(c.word)))
		case schema.Bool:
			value.SetBool(c.word != 0)
		case schema.Bytes:
			value.SetEmptyBytes().FromRaw([]byte(c.text))
		default:
			r.parse(c, value)
		}
	}
	attributes.UnsafeIntoMap(into)
}
