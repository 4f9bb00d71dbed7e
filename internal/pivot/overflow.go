package pivot

import (
	"cmp"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
)

// objects holds each row's overflow object as a chain of members. Rows share the part of a chain
// that their resource and scope give them, so memory grows with the values and not with the rows
// that repeat them.
type objects struct {
	// members holds texts of the form ,"place:kind:name":value.
	members column.Strings
	// links[0] is the empty object.
	links []link
	// last holds the last link of each row.
	last []uint32
}

type link struct{ previous, member uint32 }

// overflow builds the column that holds the keys without an id.
func (s *Selection) overflow(w *workspace, entries []keyEntry) *column.Vector {
	o := objects{links: make([]link, 1), last: make([]uint32, s.rows)}
	// Chains can be shared only if what is shared comes first.
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b keyEntry) int { return cmp.Compare(b.key.Place, a.key.Place) })
	for _, entry := range entries {
		s.collect(&w.cells, entry.key.Kind, entry.parts...)
		o.add(entry.key, &w.cells)
		w.reset()
	}
	return o.vector()
}

func appendMemberName(dst []byte, key schema.Key) []byte {
	return append(jsontext.AppendString(append(dst, ','), key.String()), ':')
}

func (o *objects) add(key schema.Key, c *cells) {
	name := appendMemberName(nil, key)
	// one holds a value at a time, in the form that jsontext takes.
	one := column.Vector{Words: make([]int64, 1), Text: column.Strings{Offsets: make([]uint32, 2)}}
	written := -1
	c.markPresent()
	for _, p := range c.pieces {
		row := p.row
		for i := range p.rows {
			for !c.present.Has(row) {
				row++
			}
			if c.shared {
				i = 0
			}
			if value := int(p.value + i); value != written {
				written, one.Words[0] = value, c.numbers[value]
				if !key.Kind.IsFixed() {
					one.Text.Data = c.text(p, i, i+1)
					one.Text.Offsets[1] = uint32(len(one.Text.Data))
				}
				o.members.Data = jsontext.AppendValue(append(o.members.Data, name...), &one, key.Kind, 0)
				o.members.End()
			}
			o.extend(row, uint32(o.members.Len()-1))
			row++
		}
	}
}

func (o *objects) extend(row, member uint32) {
	if next := (link{o.last[row], member}); len(o.links) == 1 || o.links[len(o.links)-1] != next {
		o.links = append(o.links, next)
	}
	o.last[row] = uint32(len(o.links) - 1)
}

func (o *objects) vector() *column.Vector {
	var (
		v     column.Vector
		texts intern.Strings
		text  []byte
		// codes holds one more than the code of the object that ends at each link, once it is known.
		codes = make([]uint32, len(o.links))
	)
	for row, last := range o.last {
		if last == 0 {
			continue
		}
		if codes[last] == 0 {
			text = text[:0]
			for at := last; at != 0; at = o.links[at].previous {
				text = append(text, o.members.At(int(o.links[at].member))...)
			}
			text[0] = '{'
			text = append(text, '}')
			codes[last] = texts.Add(text) + 1
		}
		v.MarkPresent(uint32(row), uint32(row+1))
		v.Codes = append(v.Codes, codes[last]-1)
	}
	if v.Text = texts.Values; textsRepeat(v.Text.Len(), len(v.Text.Data), len(v.Codes)) {
		return &v
	}
	plain := column.Vector{Present: v.Present}
	for _, code := range v.Codes {
		plain.Text.Append(v.Text.At(int(code)))
	}
	return &plain
}
