package otlpjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// MaxDepth bounds the nesting of objects and arrays, since the receiver's decoder recurses
// without a bound. It is far above the schema processor's limit, so that a record that is merely
// too deep goes to the rejected table without failing its neighbours.
const MaxDepth = 50_000

// Check returns an error unless the body is one JSON object with all its records where the
// receiver looks for them. Scalars are left for the receiver to judge. A good body costs one pass
// and no allocation.
func (s *Shape) Check(body []byte) error {
	w := walker{text: body}
	if w.peek() != '{' {
		return fmt.Errorf("the body must be one JSON object with %s%s", s.expects, hint(body))
	}
	if err := w.value(s, 0); err != nil {
		return fmt.Errorf("at byte %d: %w", w.at, err)
	}
	if w.peek(); w.at < len(body) {
		return fmt.Errorf("at byte %d: more follows the JSON object; OTLP takes one object a request, so send each line of NDJSON by itself", w.at)
	}
	return nil
}

// hint names what a body is instead, where its sender could not tell by looking at it.
func hint(body []byte) string {
	switch {
	case len(body) == 0:
		return ", but is empty"
	case bytes.HasPrefix(body, []byte("\x1f\x8b")):
		return `, but is compressed: send the header "Content-Encoding: gzip"`
	case bytes.HasPrefix(body, []byte("\xff\xfe")), bytes.HasPrefix(body, []byte("\xfe\xff")):
		return ", but is UTF-16: save it as UTF-8"
	}
	return ""
}

var errSyntax = errors.New("invalid or unfinished JSON")

type walker struct {
	text []byte
	at   int
}

// peek skips white space and returns the next byte, or 0 at the end.
func (w *walker) peek() byte {
	for ; w.at < len(w.text); w.at++ {
		if c := w.text[w.at]; !isSpace(c) {
			return c
		}
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// take consumes the next byte if it is c.
func (w *walker) take(c byte) bool {
	if w.peek() != c {
		return false
	}
	w.at++
	return true
}

func (w *walker) value(shape *Shape, depth int) error {
	switch c := w.peek(); {
	case (c == '{' || c == '[') && depth == MaxDepth:
		return fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)
	case c == '{':
		return w.object(shape, depth+1)
	case c == '[':
		return w.array(shape, depth+1)
	case c == '"':
		_, err := w.quoted()
		return err
	default:
		return w.scalar()
	}
}

func (w *walker) scalar() error {
	start := w.at
	for ; w.at < len(w.text); w.at++ {
		c := w.text[w.at]
		if (c < '0' || c > '9') && (c < 'a' || c > 'z') && c != '-' && c != '+' && c != '.' && c != 'E' {
			break
		}
	}
	if w.at == start {
		return errSyntax
	}
	return nil
}

// quoted consumes a string and returns it with its quotes and escapes.
func (w *walker) quoted() ([]byte, error) {
	start := w.at
	if !w.take('"') {
		return nil, errSyntax
	}
	for {
		length := bytes.IndexByte(w.text[w.at:], '"')
		if length < 0 {
			return nil, errSyntax
		}
		backslashes := 0
		for backslashes < length && w.text[w.at+length-1-backslashes] == '\\' {
			backslashes++
		}
		w.at += length + 1
		if backslashes%2 == 0 {
			return w.text[start:w.at], nil
		}
	}
}

func (w *walker) array(element *Shape, depth int) error {
	w.at++
	for first := true; !w.take(']'); first = false {
		if !first && !w.take(',') {
			return errSyntax
		}
		if err := w.value(element, depth); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) object(shape *Shape, depth int) error {
	w.at++
	var unknown string
	hasContent := false
	for first := true; !w.take('}'); first = false {
		if !first && !w.take(',') {
			return errSyntax
		}
		w.peek()
		key, err := w.quoted()
		if err != nil || !w.take(':') {
			return errSyntax
		}
		if len(key) == len(`""`) {
			// The receiver takes an empty name for the end of the object.
			return errors.New("a field has an empty name")
		}
		var f field
		if shape != nil {
			if f, err = shape.lookup(key, &unknown); err != nil {
				return err
			}
		}
		hasContent = hasContent || f.content
		if err := w.value(f.shape, depth); err != nil {
			return err
		}
	}
	if unknown != "" && !hasContent {
		return shape.unexpected(unknown)
	}
	return nil
}

// lookup finds the field that a quoted key names. If there is none, it puts the name in unknown.
func (s *Shape) lookup(key []byte, unknown *string) (field, error) {
	if f, known := s.fields[string(key[1:len(key)-1])]; known {
		return f, nil
	}
	var name string
	if err := json.Unmarshal(key, &name); err != nil {
		return field{}, errSyntax
	}
	if f, known := s.fields[name]; known {
		return f, nil
	}
	if listsRecords(name) {
		return field{}, s.unexpected(name)
	}
	*unknown = name
	return field{}, nil
}

func (s *Shape) unexpected(name string) error {
	return fmt.Errorf("found %.64q where OTLP expects %s on this path", name, s.expects)
}
