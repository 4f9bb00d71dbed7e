package dense

import (
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// Page is a stretch of a stored column, which is used without spreading it over its rows.
type Page struct {
	// Entries is the plain vector of its values or, if it has codes, of its column's dictionary.
	Entries *Vector

	values *column.Vector
	before []uint32 // the number of values before each span
	size   int
}

// NewPage prepares stored values. A shared dictionary is not counted in Size.
func NewPage(values *column.Vector, kind schema.Kind, sharedDictionary bool) *Page {
	page := &Page{Entries: OfEntries(values, kind), values: values, before: make([]uint32, len(values.Present))}
	var count uint32
	for i, span := range values.Present {
		page.before[i] = count
		count += span.End - span.Start
	}
	page.size = 12*len(values.Present) + 4*cap(values.Codes)
	if !sharedDictionary {
		page.size += page.Entries.Size()
	}
	return page
}

// Size is the memory held, in bytes.
func (p *Page) Size() int { return p.size }

// All yields each row that has a value, with its entry.
func (p *Page) All(yield func(row uint32, entry int) bool) { p.values.All(yield) }

// SelectValues adds to found the rows, among those given, that pass. The page must have no codes.
func (p *Page) SelectValues(found, among rowset.Set, test Test) {
	entries := rowset.New(p.Entries.Rows)
	for i, span := range p.values.Present {
		entries.AddShifted(p.before[i], among, span.Start, span.End-span.Start)
	}
	if passed := test(p.Entries, entries); !passed.Empty() {
		for i, span := range p.values.Present {
			found.AddShifted(span.Start, passed, p.before[i], span.End-span.Start)
		}
	}
}

// SelectCodes adds to found the rows, among those given, that have one of the dictionary's entries.
func (p *Page) SelectCodes(found, among, entries rowset.Set) {
	for i, span := range p.values.Present {
		for n, entry := range p.values.Codes[p.before[i]:][:span.End-span.Start] {
			if row := span.Start + uint32(n); entries.Has(entry) && among.Has(row) {
				found.Add(row)
			}
		}
	}
}
