package index

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// One look-up in so many reads a block of the file in vain. That costs a page of a plain column,
// but the whole dictionary of another.
const (
	plainOdds      = 32
	dictionaryOdds = 128
	// Span ids are in most rows, are read at the speed of a copy, and are seldom looked up without
	// their trace. So their filter is coarse, with blocks of several pages.
	spanIDOdds, spanIDPages = 8, 8
)

// Bloom tells which blocks of a column may hold a value.
type Bloom struct {
	rows   int
	blocks []column.Span
	filter filter
	size   int
}

// Candidates gives the rows that may hold a value. A word is given as 8 bytes, little-endian.
func (b *Bloom) Candidates(value []byte) rowset.Set {
	var rows rowset.Set
	b.filter.lookUp(xxh3.Hash(value), func(block int) {
		if rows == nil {
			rows = rowset.Borrow(rowset.Words(b.rows))
		}
		rows.AddRange(b.blocks[block].Start, b.blocks[block].End)
	})
	return rows
}

// Size is the memory held, in bytes.
func (b *Bloom) Size() int { return b.size }

func hashEntry(v *column.Vector, entry int) uint64 {
	if len(v.Words) == 0 {
		return xxh3.Hash(v.Text.At(entry))
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(v.Words[entry]))
	return xxh3.Hash(word[:])
}

func (b *builder) appendBloom(dst []byte, c *column.Column) []byte {
	v := &c.Vector
	values, odds := valuesPerPage(v), plainOdds
	if c.Kind == schema.SpanID {
		values, odds = spanIDPages*values, spanIDOdds
	}
	values = max(values, v.Count()/maxBlocks+1)
	// A value that comes back again and again, as a user does, is in most pages anyway. A trace is in
	// the pages of a few services.
	if c.Kind != schema.TraceID && v.Count() >= 2*v.Entries() {
		values = v.Count()
	}
	blocks := cutBlocks(v, values)
	dst = appendNumber(dst, len(blocks))
	var previous uint32
	for _, block := range blocks {
		dst, previous = appendSpan(dst, previous, block.Span), block.End
	}

	b.keys = slices.Grow(b.keys[:0], v.Count())
	if v.Codes == nil {
		b.hashValues(v, blocks)
		return b.appendFilter(dst, len(blocks), len(b.keys)*odds)
	}
	b.hashCodes(v, blocks)
	return b.appendFilter(dst, len(blocks), v.Entries()*dictionaryOdds)
}

func (b *builder) hashValues(v *column.Vector, blocks []valueBlock) {
	keys, recent := b.keys, new(recentKeys)
	for number, block := range blocks {
		for entry := block.from; entry < block.to; entry++ {
			if key := filterKey(hashEntry(v, entry), number); recent.isNew(key) {
				keys = append(keys, key)
			}
		}
	}
	b.keys = keys
}

func (b *builder) hashCodes(v *column.Vector, blocks []valueBlock) {
	keys, seen := b.keys, rowset.New(v.Entries())
	for number, block := range blocks {
		clear(seen)
		for _, code := range v.Codes[block.from:block.to] {
			seen.Add(code)
		}
		for code := range seen.All {
			keys = append(keys, filterKey(hashEntry(v, int(code)), number))
		}
	}
	b.keys = keys
}

func parseBloom(in *input, rows int) (*Bloom, error) {
	b := &Bloom{rows: rows, size: cap(in.data), blocks: make([]column.Span, in.number(maxBlocks))}
	var span column.Span
	for i := range b.blocks {
		span = in.span(span.End, rows)
		b.blocks[i] = span
	}
	if b.filter = in.filter(); b.filter.blocks != len(b.blocks) {
		in.fail()
	}
	b.size += 128 + 8*len(b.blocks)
	return b, in.finish()
}
