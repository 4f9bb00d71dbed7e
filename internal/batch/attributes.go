package batch

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/schema"
)

// attributeName is one name in one place, with a column for each kind that it has come with.
type attributeName struct {
	text    string
	place   schema.Place
	columns [schema.JSON + 1]*builder
	// kind is that of its latest value, and lastMap the encoder's count of maps when that came.
	kind    schema.Kind
	lastMap uint64
	// marks belongs to that value, until its map has ended and it can no longer be replaced.
	marks marks
	// next is the name that followed it last time. Senders repeat themselves, so trying that one
	// first saves most hashing.
	next *attributeName
}

type nameTable struct {
	codes  intern.Strings
	byCode []*attributeName
	// first is the name with which the last map started.
	first *attributeName
}

func (t *nameTable) find(place schema.Place, text string) *attributeName {
	code := t.codes.AddString(text)
	if int(code) == len(t.byCode) {
		t.byCode = append(t.byCode, &attributeName{text: strings.Clone(text), place: place})
	}
	return t.byCode[code]
}

func (e *encoder) attributes(place schema.Place, attributes pcommon.Map) {
	e.maps++
	names := &e.names[place]
	expected := &names.first
	for key, value := range attributes.All() {
		name := *expected
		if name == nil || name.text != key {
			name = names.find(place, key)
			*expected = name
		}
		expected = &name.next
		e.attribute(name, value)
	}
	for _, name := range e.marked {
		e.exactMarks(name.columns[schema.JSON], name.marks)
		name.marks = marks{}
	}
	e.marked = e.marked[:0]
}

func (e *encoder) attribute(name *attributeName, value pcommon.Value) {
	if name.lastMap == e.maps {
		name.columns[name.kind].dropLast() // The last of two equal keys wins.
		name.marks = marks{}
	}
	name.lastMap = e.maps
	switch value.Type() {
	case pcommon.ValueTypeStr:
		e.putText(e.column(name, schema.String), value.Str())
	case pcommon.ValueTypeInt:
		e.put(e.column(name, schema.Int), value.Int())
	case pcommon.ValueTypeDouble:
		e.put(e.column(name, schema.Double), doubleWord(value.Double()))
	case pcommon.ValueTypeBool:
		e.put(e.column(name, schema.Bool), boolWord(value.Bool()))
	case pcommon.ValueTypeBytes:
		b := e.column(name, schema.Bytes)
		b.text = appendBytes(b.text, value.Bytes())
		e.put(b, int64(value.Bytes().Len()))
	default:
		b := e.column(name, schema.JSON)
		e.json.begin(b.text)
		e.json.value(value, 0)
		if found := e.putJSON(b); !found.empty() {
			name.marks = found
			e.marked = append(e.marked, name)
		}
	}
}

func (e *encoder) column(name *attributeName, kind schema.Kind) *builder {
	if name.kind = kind; name.columns[kind] == nil {
		e.addColumn(name)
	}
	return name.columns[kind]
}

func (e *encoder) addColumn(name *attributeName) {
	name.columns[name.kind] = e.newBuilder(schema.Key{Place: name.place, Kind: name.kind, Name: name.text})
}

// appendBytes spares the copy that AsRaw would allocate.
func appendBytes(dst []byte, bytes pcommon.ByteSlice) []byte {
	for i := range bytes.Len() {
		dst = append(dst, bytes.At(i))
	}
	return dst
}
