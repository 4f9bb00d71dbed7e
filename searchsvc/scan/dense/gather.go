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
}

// NewGatherer starts a vector of a stored kind in which every row is NULL.
func NewGatherer(kind schema.Kind, rows int) Gatherer { return Gatherer{vector: newOfKind(kind, rows)} }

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
	case len(v.Text.Data) > MaxText:
		return nil, ErrTooMuchText
	case g.codes == nil:
		v.codes = newCodes(v.Rows, 0)
	case v.Entries() < v.Rows:
		v.codes = narrow[uint32](g.codes)
	}
	return v, nil
}

// Gather copies the given rows into a vector of their own.
func (v *Vector) Gather(rows []uint32) (*Vector, error) {
	g := Gatherer{vector: &Vector{Type: v.Type, Hex: v.Hex, Rows: len(rows)}}
	for i, row := range rows {
		if code := v.Code(row); code != 0 {
			g.put(i, v.Words, &v.Text, int(code-1))
		}
	}
	return g.Vector()
}

// Page is a stretch of a stored column in which single rows can be found quickly.
type Page struct {
	values *column.Vector
	before []uint32 // the number of values before each span
	size   int
}

// NewPage prepares stored values for Gatherer.Take. A shared dictionary is not counted in Size.
func NewPage(values *column.Vector, sharedDictionary bool) *Page {
	page := &Page{values: values, before: make([]uint32, len(values.Present))}
	var count uint32
	for i, span := range values.Present {
		page.before[i] = count
		count += span.End - span.Start
	}
	page.size = values.Size() + 4*len(page.before)
	if sharedDictionary {
		page.size -= 8*cap(values.Words) + values.Text.Size()
	}
	return page
}

// Size is the memory held, in bytes.
func (p *Page) Size() int { return p.size }
