package batch

import (
	"encoding/base64"
	"math"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/internal/jsontext"
)

// maxDepth keeps the stack small. It lies above any depth that validation can be set to allow.
const maxDepth = 128

// jsonWriter appends one JSON value at a time to a column's text.
type jsonWriter struct {
	out []byte
	// start is where the value starts in out.
	start int
	marks marks
	// tooDeep says that some value was cut off at maxDepth.
	tooDeep bool

	// members is a stack of the members of the maps being walked.
	members []member
	raw     []byte
}

type member struct {
	key   string
	value pcommon.Value
}

func (w *jsonWriter) begin(out []byte) { w.out, w.start, w.marks = out, len(out), marks{} }

func (w *jsonWriter) symbol(c byte) { w.out = append(w.out, c) }

// separate writes a comma, unless an object or array has just been opened.
func (w *jsonWriter) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.symbol(',')
	}
}

func (w *jsonWriter) key(key string) {
	w.separate()
	w.out = append(jsontext.AppendString(w.out, key), ':')
}

func (w *jsonWriter) value(value pcommon.Value, depth int) {
	switch value.Type() {
	case pcommon.ValueTypeStr:
		w.out = jsontext.AppendString(w.out, value.Str())
	case pcommon.ValueTypeInt:
		w.out = strconv.AppendInt(w.out, value.Int(), 10)
	case pcommon.ValueTypeBool:
		w.out = strconv.AppendBool(w.out, value.Bool())
	case pcommon.ValueTypeDouble:
		f := value.Double()
		w.out = jsontext.AppendDouble(w.out, f)
		// At the top, the column or body_type tells the type.
		if depth > 0 && (math.IsNaN(f) || math.IsInf(f, 0)) {
			w.marks.doubles = append(w.marks.doubles, len(w.out)-w.start)
		}
	case pcommon.ValueTypeBytes:
		w.raw = appendBytes(w.raw[:0], value.Bytes())
		w.out = append(base64.StdEncoding.AppendEncode(append(w.out, '"'), w.raw), '"')
		if depth > 0 {
			w.marks.bytes = append(w.marks.bytes, len(w.out)-w.start)
		}
	case pcommon.ValueTypeMap:
		w.object(value.Map(), depth)
	case pcommon.ValueTypeSlice:
		w.array(value.Slice(), depth)
	default:
		w.out = append(w.out, "null"...)
	}
}

// descends reports whether a map or array at this depth may be entered.
func (w *jsonWriter) descends(depth int) bool {
	w.tooDeep = w.tooDeep || depth >= maxDepth
	return !w.tooDeep
}

func (w *jsonWriter) array(values pcommon.Slice, depth int) {
	w.symbol('[')
	if w.descends(depth) {
		for i := range values.Len() {
			w.separate()
			w.value(values.At(i), depth+1)
		}
	}
	w.symbol(']')
}

func (w *jsonWriter) object(values pcommon.Map, depth int) {
	w.symbol('{')
	if w.descends(depth) {
		members := w.pushMembers(values)
		for _, m := range members {
			w.key(m.key)
			w.value(m.value, depth+1)
		}
		w.popMembers(members)
	}
	w.symbol('}')
}

// pushMembers lists a map's members, with the last value of each key in the place of its first.
func (w *jsonWriter) pushMembers(values pcommon.Map) []member {
	// Below this size, comparing all pairs of keys beats hashing them.
	const hashFrom = 32
	var places map[string]int
	if values.Len() >= hashFrom {
		places = make(map[string]int, values.Len())
	}
	first := len(w.members)
	for key, value := range values.All() {
		place := first
		if places == nil {
			for place < len(w.members) && w.members[place].key != key {
				place++
			}
		} else if earlier, repeated := places[key]; repeated {
			place = earlier
		} else {
			place = len(w.members)
			places[key] = place
		}
		if place == len(w.members) {
			w.members = append(w.members, member{key, value})
		} else {
			w.members[place].value = value
		}
	}
	return w.members[first:]
}

// popMembers also lets go of the pdata, which a pooled encoder must not keep.
func (w *jsonWriter) popMembers(members []member) {
	first := len(w.members) - len(members)
	clear(w.members[first:])
	w.members = w.members[:first]
}
