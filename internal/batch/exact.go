package batch

import (
	"fmt"
	"strconv"

	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
)

// maxExactBytes bounds a request's _exact column, where each row repeats what its groups need.
const maxExactBytes = 128 << 20

// marks tells which strings in a JSON value stand for something else. It lists the offset in the
// value's text at which each of them ends.
type marks struct {
	bytes, doubles []int
}

func (m marks) empty() bool { return len(m.bytes)+len(m.doubles) == 0 }

// exactMember starts a member for a column. Every member starts with a comma.
func (e *encoder) exactMember(b *builder) []byte {
	return append(jsontext.AppendString(append(e.exact[b.tier], ','), b.label.Key().String()), ':')
}

// exactWord keeps, as a signed 64-bit word, a value that its column cannot or must not show.
func (e *encoder) exactWord(b *builder, word int64) {
	e.exact[b.tier] = strconv.AppendInt(e.exactMember(b), word, 10)
}

func (e *encoder) exactMarks(b *builder, m marks) {
	if m.empty() {
		return
	}
	member := appendOffsets(append(e.exactMember(b), `{"bytes":`...), m.bytes)
	member = appendOffsets(append(member, `,"doubles":`...), m.doubles)
	e.exact[b.tier] = append(member, '}')
}

func appendOffsets(dst []byte, offsets []int) []byte {
	dst = append(dst, '[')
	for i, offset := range offsets {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendInt(dst, int64(offset), 10)
	}
	return append(dst, ']')
}

// writeExact joins the members of the current row and its groups.
func (e *encoder) writeExact() {
	b := e.builtins[schema.Exact.ID]
	if start := len(b.text); start <= maxExactBytes {
		for _, members := range e.exact {
			b.text = append(b.text, members...)
		}
		b.text[start] = '{'
		b.text = append(b.text, '}')
		e.put(b, int64(len(b.text)-start))
	} else if e.err == nil {
		e.err = fmt.Errorf("the types of its nested bytes and non-finite doubles take over %d bytes: send smaller requests", maxExactBytes)
	}
	e.exact[perRow] = e.exact[perRow][:0]
}

// beginJSON points the JSON writer at a built-in column, and endJSON stores what it then wrote.
func (e *encoder) beginJSON(id schema.FieldID) *builder {
	b := e.builtins[id]
	e.json.begin(b.text)
	return b
}

func (e *encoder) endJSON(b *builder) { e.exactMarks(b, e.putJSON(b)) }

func (e *encoder) putJSON(b *builder) marks {
	b.text = e.json.out
	e.put(b, int64(len(b.text)-e.json.start))
	return e.json.marks
}
