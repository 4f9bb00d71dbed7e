package segment

import (
	"strconv"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// walkers has a walker for the overflow column, and one for the maps inside it or any other.
type walkers struct {
	overflow, nested jsontext.Walker
	kept             []byte
}

// extractor finds a value inside stored JSON text. The value is valid until the walkers' next use.
type extractor func(w *walkers, text []byte) (jsontext.Value, bool)

func atPath(path string) extractor {
	return func(w *walkers, text []byte) (jsontext.Value, bool) { return w.nested.Lookup(text, path) }
}

// inOverflow finds an attribute in the overflow column or, given inside, a value within that map.
func inOverflow(place schema.Place, name string, inside extractor) extractor {
	return func(w *walkers, text []byte) (value jsontext.Value, found bool) {
		w.eachOverflowed(text, func(key schema.Key, member jsontext.Value) {
			if key.Place == place && key.Name == name {
				w.kept = append(w.kept[:0], member.Text...)
				value, found = member, true
				value.Text = w.kept
			}
		})
		if !found || inside == nil {
			return value, found
		}
		if value.Kind != schema.JSON {
			return value, false
		}
		return inside(w, value.Text)
	}
}

// eachOverflowed visits the attributes in one row of the overflow column, with their own kinds.
// Bytes stay in base64.
func (w *walkers) eachOverflowed(text []byte, visit func(schema.Key, jsontext.Value)) {
	w.overflow.Members(text, func(name []byte, value jsontext.Value) {
		key, err := schema.ParseKey(string(name))
		if err != nil {
			return
		}
		if key.Kind == schema.Double && value.Kind == schema.String {
			nonFinite, _ := strconv.ParseFloat(string(value.Text), 64)
			value.Word = dense.Word(nonFinite)
		}
		value.Kind = key.Kind
		visit(key, value)
	})
}

// SelectOverflowed gives the rows, among those given, that have an attribute in the overflow
// column for whose text keep is true. It may return nil for no rows.
func (s *Segment) SelectOverflowed(among rowset.Set, keep func(text []byte) bool) (rowset.Set, error) {
	layout, err := s.Layout()
	if err != nil || !layout.has(schema.Overflow.Key) {
		return nil, err
	}
	overflow, err := View{Segment: s}.stored(schema.Overflow.Key)
	if err != nil {
		return nil, err
	}
	var w walkers
	var spelled []byte
	return overflow.Select(among, dense.TextWhere(func(text []byte) (kept bool) {
		w.eachOverflowed(text, func(_ schema.Key, value jsontext.Value) {
			var ok bool
			spelled, ok = appendText(spelled[:0], value)
			kept = kept || ok && keep(spelled)
		})
		return kept
	})), nil
}

// appendText appends a value as it reads as text, and reports false if it reads as NULL. Bytes
// have been spelled in base64 already.
func appendText(dst []byte, value jsontext.Value) ([]byte, bool) {
	if value.Kind.IsFixed() {
		return jsontext.AppendText(dst, &column.Vector{Words: []int64{value.Word}}, value.Kind, 0), true
	}
	return append(dst, value.Text...), value.Kind != schema.JSON || string(value.Text) != "null"
}
