package dense

import (
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
)

// Gatherer builds a small vector from chosen rows of larger ones.
type Gatherer struct {
	vector *Vector
	codes  []uint32 // nil until there is a value
	shared bool
}

// NewGatherer starts a vector of a stored kind in which every row is NULL.
func NewGatherer(kind schema.Kind, rows int) Gatherer { return Gatherer{vector: newOfKind(kind, rows)} }

// TakeCodes gives every row its value at once, as a Code into some entries. It keeps the codes.
func (g *Gatherer) TakeCodes(rowCodes []uint32, words []int64, text column.Strings) {
	// Whoever uses a vector pays a little for each of its entries, so a few rows get their own.
	if len(words)+text.Len() <= 256+4*len(rowCodes) {
		g.vector.Words, g.vector.Text, g.codes, g.shared = words, text, rowCodes, true
		return
	}
	for i, code := range rowCodes {
		if code != 0 {
			g.put(i, words, &text, int(code-1))
		}
	}
}

func (g *Gatherer) put(position int, words []int64, text *column.Strings, entry int) {
	v := g.vector
	if v.Type != query.Text {
		v.Words = append(v.Words, words[entry])
	} else if len(v.Text.Data) <= MaxText {
		v.Text.Append(text.At(entry))
	}
	if g.codes == nil {
		g.codes = make([]uint32, v.Rows)
	}
	g.codes[position] = uint32(v.Entries())
}

// Take copies the values that a page has for the rows, which ascend, to the positions from first.
func (g *Gatherer) Take(first int, page *Page, rows []uint32) {
	spans := page.values.Present
	at := 0
	for i, row := range rows {
		if at < len(spans) && spans[at].End <= row {
			skip, _ := slices.BinarySearchFunc(spans[at:], row, func(span column.Span, row uint32) int {
				return int(span.End) - 1 - int(row)
			})
			at += skip
		}
		if at == len(spans) {
			return
		}
		if row >= spans[at].Start {
			entry := page.values.Entry(int(page.before[at] + row - spans[at].Start))
			g.put(first+i, page.values.Words, &page.values.Text, entry)
		}
	}
}

// Vector ends the building.
func (g *Gatherer) Vector() (*Vector, error) {
	v := g.vector
	switch {
	case g.shared:
		v.codes = narrow[uint32](g.codes)
	case len(v.Text.Data) > MaxText:
		return nil, ErrTooMuchText
	case g.codes == nil:
		v.codes = runs{{end: uint32(v.Rows)}}
	case v.Entries() < v.Rows:
		v.codes = narrow[uint32](g.codes)
	}
	return v, nil
}

// Gather gives the vector of some rows, which ascend.
func (v *Vector) Gather(rows []uint32) (*Vector, error) {
	g := Gatherer{vector: &Vector{Type: v.Type, Hex: v.Hex, Rows: len(rows)}}
	rowCodes := make([]uint32, len(rows))
	v.Codes(rowCodes, Listed(rows))
	g.TakeCodes(rowCodes, v.Words, v.Text)
	return g.Vector()
}
