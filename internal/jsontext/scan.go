package jsontext

import "github.com/openwit/openwit/internal/schema"

// member is where one key and its value lie in the text.
type member struct {
	keyStart, keyEnd     int // without the quotes
	valueStart, valueEnd int
	// next is the index of the first member that is not inside this one.
	next                 int
	kind                 schema.Kind
	plainKey, plainValue bool
}

// scan checks that text is one JSON object. It lists, in the order of the text, its members and
// those of the objects inside it, down to the given number of levels.
func (w *Walker) scan(text []byte, levels int) bool {
	w.members = w.members[:0]
	i := skipSpace(text, 0)
	if byteAt(text, i) != '{' {
		return false
	}
	i = w.scanObject(text, i, levels, 0)
	return i != invalid && skipSpace(text, i) == len(text)
}

func (w *Walker) scanObject(text []byte, i, levels, pathBytes int) int {
	i = skipSpace(text, i+1)
	if byteAt(text, i) == '}' {
		return i + 1
	}
	for {
		keyEnd, valueStart, plainKey := scanKey(text, i)
		if valueStart == invalid {
			return invalid
		}
		index := len(w.members)
		w.members = append(w.members, member{})
		var end int
		kind, plainValue := schema.JSON, false
		switch c, path := byteAt(text, valueStart), pathBytes+keyEnd-i; {
		case c == '{' && levels > 1 && path <= maxParentPath:
			end = w.scanObject(text, valueStart, levels-1, path)
		case c == '{' || c == '[':
			end = w.skipContainer(text, valueStart)
		default:
			end, kind, plainValue = scanScalar(text, valueStart)
		}
		if end == invalid {
			return invalid
		}
		m := &w.members[index]
		m.keyStart, m.keyEnd, m.plainKey = i+1, keyEnd, plainKey
		m.valueStart, m.valueEnd, m.plainValue = valueStart, end, plainValue
		m.kind, m.next = kind, len(w.members)

		i = skipSpace(text, end)
		switch byteAt(text, i) {
		case ',':
			i = skipSpace(text, i+1)
		case '}':
			return i + 1
		default:
			return invalid
		}
	}
}

// scanKey reads a quoted key and its colon. keyEnd is the position of the closing quote.
func scanKey(text []byte, i int) (keyEnd, valueStart int, plain bool) {
	if byteAt(text, i) != '"' {
		return 0, invalid, false
	}
	end, plain := scanString(text, i+1)
	if end == invalid {
		return 0, invalid, false
	}
	if i = skipSpace(text, end); byteAt(text, i) != ':' {
		return 0, invalid, false
	}
	return end - 1, skipSpace(text, i+1), plain
}

// skipContainer checks the object or array at i. It does not recurse, so any depth is safe.
func (w *Walker) skipContainer(text []byte, i int) int {
	w.closers = w.closers[:0]
	for i != invalid {
		if opener := byteAt(text, i); opener == '{' || opener == '[' {
			closer := opener + 2 // in ASCII, for both
			w.closers = append(w.closers, closer)
			if i = skipSpace(text, i+1); byteAt(text, i) != closer {
				i = w.enterElement(text, i)
				continue
			}
		} else if i, _, _ = scanScalar(text, i); i == invalid {
			break
		}
		for i = skipSpace(text, i); byteAt(text, i) == w.closers[len(w.closers)-1]; i = skipSpace(text, i+1) {
			if w.closers = w.closers[:len(w.closers)-1]; len(w.closers) == 0 {
				return i + 1
			}
		}
		if byteAt(text, i) != ',' {
			break
		}
		i = w.enterElement(text, skipSpace(text, i+1))
	}
	return invalid
}

// enterElement passes the key that comes before a value in an object, but not in an array.
func (w *Walker) enterElement(text []byte, i int) int {
	if w.closers[len(w.closers)-1] == '}' {
		_, i, _ = scanKey(text, i)
	}
	return i
}
