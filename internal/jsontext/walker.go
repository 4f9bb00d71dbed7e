package jsontext

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/openwit/openwit/internal/schema"
)

// JSON of any depth is valid, but only so much of it has paths. An object past either bound is a
// leaf, as an array is.
const (
	// maxPathKeys is the most keys in one path.
	maxPathKeys = 32
	// maxParentPath is the longest path, in bytes of text, that is extended by further keys.
	// Without it one long key with many children would make paths out of all proportion to the text.
	maxParentPath = 1024
)

// Value is one value found in JSON text.
type Value struct {
	// Kind is String, Int, Double, Bool, or JSON for an object, an array or null. An integer that
	// does not fit an int64 is a String of its digits.
	Kind schema.Kind
	// Word holds an Int, a Double or a Bool as column.Vector does.
	Word int64
	// Text holds a String, unescaped and valid UTF-8, or the raw text of JSON.
	Text []byte
}

// Walker reads JSON objects. The zero value is ready for use, and allocates nothing once its
// scratch space has grown. The bytes that it hands out lie in the text or in that space, and last
// until its next visit or call. So each goroutine needs its own, and so does a visitor that walks
// another text.
type Walker struct {
	members []member
	closers []byte
	path    []byte
	key     []byte
	value   []byte
}

// OpensObject reports whether text begins as a JSON object does. It is far quicker than a walk.
func OpensObject(text []byte) bool { return byteAt(text, skipSpace(text, 0)) == '{' }

// Paths visits the path and kind of every member of the object in text: a nested object gives "a"
// and then "a.b", while arrays are leaves. A path that the text spells twice is visited twice. It
// returns false, having visited nothing, unless text is one valid JSON object.
func (w *Walker) Paths(text []byte, visit func(path []byte, kind schema.Kind)) bool {
	if !w.scan(text, maxPathKeys) {
		return false
	}
	w.path = w.path[:0]
	w.visitPaths(text, 0, len(w.members), visit)
	return true
}

// visitPaths visits the members from first to end, whose parent's path and a dot are in w.path.
func (w *Walker) visitPaths(text []byte, first, end int, visit func([]byte, schema.Kind)) {
	parent := len(w.path)
	for i := first; i < end; i = w.members[i].next {
		m := &w.members[i]
		path := w.keyOf(text, m)
		if parent > 0 {
			w.path = append(w.path[:parent], path...)
			path = w.path
		}
		visit(path, m.kind)
		if m.next > i+1 {
			w.path = append(append(w.path[:0], path...), '.')
			w.visitPaths(text, i+1, m.next, visit)
		}
	}
}

// Lookup finds the value at path, if text is one valid JSON object that holds it. Of two equal
// keys the last wins. Where dots can be read in several ways the longest key wins, so the key
// "a.b" comes before the "b" inside "a".
func (w *Walker) Lookup(text []byte, path string) (Value, bool) {
	if !mayHold(text, path) || !w.scan(text, maxPathKeys) {
		return Value{}, false
	}
	m := w.find(text, 0, len(w.members), path)
	if m == nil {
		return Value{}, false
	}
	return w.valueOf(text, m), true
}

// mayHold turns away most texts that lack the path, at a fraction of the cost of a scan. The path's last
// key must be there as it is spelt, unless escapes or repairs can make it.
func mayHold(text []byte, path string) bool {
	if byteAt(text, skipSpace(text, 0)) != '{' {
		return false
	}
	key := path[strings.LastIndexByte(path, '.')+1:]
	return strings.Contains(unsafe.String(&text[0], len(text)), key) ||
		bytes.IndexByte(text, '\\') >= 0 || strings.Contains(key, replacement)
}

// find looks for path in the object whose members run from first to end.
func (w *Walker) find(text []byte, first, end int, path string) *member {
	for limit := len(path); ; {
		best, longest := -1, 0
		for i := first; i < end; i = w.members[i].next {
			key := w.keyOf(text, &w.members[i])
			n := len(key)
			if longest <= n && n <= limit && (n == len(path) || path[n] == '.') && string(key) == path[:n] {
				best, longest = i, n
			}
		}
		if best < 0 {
			return nil
		}
		if longest == len(path) {
			return &w.members[best]
		}
		if m := w.find(text, best+1, w.members[best].next, path[longest+1:]); m != nil {
			return m
		}
		limit = longest - 1
	}
}

// Members visits the top-level members of the object in text in order, equal keys included. It
// returns false, having visited nothing, unless text is one valid JSON object.
func (w *Walker) Members(text []byte, visit func(key []byte, v Value)) bool {
	if !w.scan(text, 1) {
		return false
	}
	for i := range w.members {
		visit(w.keyOf(text, &w.members[i]), w.valueOf(text, &w.members[i]))
	}
	return true
}

func (w *Walker) keyOf(text []byte, m *member) []byte {
	if m.plainKey {
		return text[m.keyStart:m.keyEnd]
	}
	w.key = appendUnescaped(w.key[:0], text[m.keyStart:m.keyEnd])
	return w.key
}

func (w *Walker) valueOf(text []byte, m *member) Value {
	raw := text[m.valueStart:m.valueEnd]
	v := Value{Kind: m.kind}
	switch {
	case m.kind == schema.Int:
		v.Word, _ = strconv.ParseInt(unsafe.String(&raw[0], len(raw)), 10, 64) // the scan checked it
	case m.kind == schema.Double:
		f, _ := strconv.ParseFloat(unsafe.String(&raw[0], len(raw)), 64) // out of range, it gives an infinity
		v.Word = int64(math.Float64bits(f))
	case m.kind == schema.Bool:
		if raw[0] == 't' {
			v.Word = 1
		}
	case raw[0] != '"':
		v.Text = raw
	case m.plainValue:
		v.Text = raw[1 : len(raw)-1]
	default:
		w.value = appendUnescaped(w.value[:0], raw[1:len(raw)-1])
		v.Text = w.value
	}
	return v
}
