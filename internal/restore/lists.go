package restore

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/internal/schema"
)

// parsed reads a column of JSON, and reports whether the row has a value of this type in it.
func (r *reader) parsed(field schema.Field, want pcommon.ValueType) (pcommon.Value, bool) {
	if !r.has(field) {
		return pcommon.Value{}, false
	}
	value := pcommon.NewValueEmpty()
	r.parse(&r.builtins[field.ID], value)
	return value, r.is(value, want, field.Name)
}

func (r *reader) is(value pcommon.Value, want pcommon.ValueType, subject string) bool {
	if value.Type() != want {
		r.fail(fmt.Errorf("%s has a value of type %s where %s belongs", subject, value.Type(), want))
	}
	return value.Type() == want
}

// eachObject visits the elements of a column that holds arrays of objects.
func (r *reader) eachObject(field schema.Field, visit func(object)) {
	if list, ok := r.parsed(field, pcommon.ValueTypeSlice); ok {
		for _, element := range list.Slice().All() {
			if r.is(element, pcommon.ValueTypeMap, field.Name) {
				visit(object{r, element.Map()})
			}
		}
	}
}

// counts reads an array of counts, which need not fit the int64 of a pcommon.Value.
func (r *reader) counts(field schema.Field, into pcommon.UInt64Slice) {
	if r.has(field) {
		var counts []uint64
		r.fail(json.Unmarshal([]byte(r.text(field)), &counts))
		into.FromRaw(counts)
	}
}

// doubleOf reads a value that is known to be a double, and so needs no mark if it is not finite.
func (r *reader) doubleOf(value pcommon.Value) float64 {
	if value.Type() == pcommon.ValueTypeStr {
		return r.parseDouble(value.Str())
	}
	return value.Double()
}

// object is an event, a link, an exemplar, a quantile or an entity. A missing member gives zero.
type object struct {
	row     *reader
	members pcommon.Map
}

func (o object) member(key string, want pcommon.ValueType) (pcommon.Value, bool) {
	value, ok := o.members.Get(key)
	return value, ok && o.row.is(value, want, key)
}

func (o object) text(key string) string {
	if value, ok := o.member(key, pcommon.ValueTypeStr); ok {
		return value.Str()
	}
	return ""
}

func (o object) count(key string) uint32 {
	if value, ok := o.member(key, pcommon.ValueTypeInt); ok {
		return uint32(value.Int())
	}
	return 0
}

func (o object) double(key string) float64 {
	if value, ok := o.members.Get(key); ok {
		return o.row.doubleOf(value)
	}
	return 0
}

func (o object) time() pcommon.Timestamp {
	text := o.text("timestamp")
	if text == "" {
		return 0
	}
	moment, err := time.Parse(time.RFC3339Nano, text)
	o.row.fail(err)
	// UnixNano is not defined past 2262.
	return pcommon.Timestamp(uint64(moment.Unix())*1e9 + uint64(moment.Nanosecond()))
}

func (o object) ids() (trace pcommon.TraceID, span pcommon.SpanID) {
	o.fillID("trace_id", trace[:])
	o.fillID("span_id", span[:])
	return trace, span
}

func (o object) fillID(key string, into []byte) {
	id, err := hex.DecodeString(o.text(key))
	o.row.fail(err)
	copy(into, id)
}

func (o object) fillMap(key string, into pcommon.Map) {
	if value, ok := o.member(key, pcommon.ValueTypeMap); ok {
		value.Map().MoveTo(into)
	}
}

func (o object) fillStrings(key string, into pcommon.StringSlice) {
	if value, ok := o.member(key, pcommon.ValueTypeSlice); ok {
		for _, element := range value.Slice().All() {
			into.Append(element.Str())
		}
	}
}
