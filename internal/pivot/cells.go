package pivot

import (
	"math"
	"slices"
	"sort"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// cells is the selected values of one column, still in the order of their batches. Reading batches
// from front to back and scattering what they hold is faster than gathering rows from all over.
type cells struct {
	// numbers holds the values of a fixed kind. For another it holds, for each of texts, the offset
	// of each value in it and that of their end. Some values may belong to no piece.
	numbers []int64
	// texts lie in the payloads.
	texts  [][]byte
	pieces []piece
	// shared says that all the rows of a piece have one value.
	shared bool

	// present holds the rows that have a value, though not all before markPresent. They lie from
	// first up to end, and rows counts them.
	present    rowset.Set
	first, end uint32
	rows       int

	batchRows []int64
}

// piece is rows with a value that have no other such row between them.
type piece struct {
	// row is the first of them, and rows their number.
	row, rows uint32
	// value is where their values start in cells.numbers, and text which of cells.texts has them.
	value, text uint32
}

// text gives a piece's values from one up to another, laid end to end.
func (c *cells) text(p piece, from, to uint32) []byte {
	return c.texts[p.text][c.numbers[p.value+from]:c.numbers[p.value+to]]
}

// markPresent adds the pieces without gaps to c.present. It is put off since a column that has a
// value in every row never needs it.
func (c *cells) markPresent() {
	for _, p := range c.pieces {
		if !c.present.Has(p.row) {
			c.present.AddRange(p.row, p.row+p.rows)
		}
	}
}

// presentWords is the words of c.present from the first to the last that has a row.
func (c *cells) presentWords() rowset.Set { return c.present[c.first/64 : (c.end+63)/64] }

func (c *cells) reset() {
	if c.rows > 0 {
		clear(c.presentWords())
	}
	clear(c.texts) // so that a pooled workspace holds no payload
	c.numbers, c.texts, c.pieces = c.numbers[:0], c.texts[:0], c.pieces[:0]
	c.shared, c.first, c.end, c.rows = false, math.MaxUint32, 0, 0
}

// collect adds the selected values of some parts of one column.
func (s *Selection) collect(into *cells, kind schema.Kind, parts ...part) {
	var c batch.Column
	for _, p := range parts {
		src := &s.sources[p.source]
		src.Read(p.ref, &c)
		into.add(src, &c, kind)
	}
}

func (c *cells) add(src *source, from *batch.Column, kind schema.Kind) {
	value := uint32(len(c.numbers))
	c.numbers = grow(c.numbers, from.Count+1)
	if kind.IsFixed() {
		c.numbers = from.AppendNumbers(c.numbers)
	} else {
		c.numbers, c.texts = from.AppendNumbers(append(c.numbers, 0)), append(c.texts, from.Text)
		sumUp(c.numbers[value:])
	}
	switch c.shared = from.Shared; {
	case c.shared:
		stretches := src.stretches
		for i := range from.Count {
			start, end := from.Rows(i)
			stretches = seek(stretches, uint32(start))
			c.addRange(stretches, uint32(start), uint32(end), value+uint32(i))
		}
	case from.Count == src.Rows:
		c.addRange(src.stretches, 0, uint32(src.Rows), value)
	default:
		c.batchRows = from.AppendRows(c.batchRows[:0])
		c.addRows(src.stretches, c.batchRows, value)
	}
}

// seek drops the stretches that end before a row.
func seek(stretches []stretch, row uint32) []stretch {
	for i := range min(len(stretches), 2) {
		if stretches[i].end > row {
			return stretches[i:]
		}
	}
	return stretches[sort.Search(len(stretches), func(i int) bool { return stretches[i].end > row }):]
}

// addRange adds those of a batch's rows from start to end that are selected. value is that of the
// first, and the first stretch must end after it.
func (c *cells) addRange(stretches []stretch, start, end, value uint32) {
	for _, st := range stretches {
		if st.start >= end {
			return
		}
		from, to := max(st.start, start), min(st.end, end)
		row, first := st.place+from-st.start, value
		if !c.shared {
			first += from - start
		}
		c.addPiece(row, row+to-from, to-from, first)
	}
}

// addRows is addRange for rows that are not neighbours.
func (c *cells) addRows(stretches []stretch, rows []int64, value uint32) {
	for i, present := 0, c.present; i < len(rows); {
		if stretches = seek(stretches, uint32(rows[i])); len(stretches) == 0 {
			return
		}
		st, first := stretches[0], i
		if uint32(rows[i]) < st.start {
			i++
			continue
		}
		shift := st.place - st.start
		for ; i < len(rows) && uint32(rows[i]) < st.end; i++ {
			present.Add(uint32(rows[i]) + shift)
		}
		c.addPiece(uint32(rows[first])+shift, uint32(rows[i-1])+shift+1, uint32(i-first), value+uint32(first))
	}
}

func (c *cells) addPiece(row, end, rows, value uint32) {
	if len(c.pieces) == cap(c.pieces) {
		c.pieces = grow(c.pieces, 1)
	}
	c.pieces = append(c.pieces, piece{row: row, rows: rows, value: value, text: uint32(len(c.texts) - 1)})
	c.first, c.end, c.rows = min(c.first, row), max(c.end, end), c.rows+int(rows)
}

// supply collects a column that depends on the batches' origins. It returns false for any other.
func (s *Selection) supply(c *cells, key schema.Key) bool {
	var add func(*batch.Batch)
	switch key {
	case schema.Timestamp.Key:
		add = func(b *batch.Batch) { c.numbers = b.AppendTimes(grow(c.numbers, b.Rows)) }
	case schema.RowID.Key:
		add = func(b *batch.Batch) { c.numbers = appendIDs(grow(c.numbers, b.Rows), b) }
	case schema.ReceivedAt.Key:
		c.shared = true
		add = func(b *batch.Batch) { c.numbers = append(c.numbers, b.ReceivedAt) }
	case schema.Dataset.Key:
		c.shared = true
		add = func(b *batch.Batch) {
			c.numbers, c.texts = append(c.numbers, 0, int64(len(b.Dataset))), append(c.texts, []byte(b.Dataset))
		}
	default:
		return false
	}
	for _, src := range s.sources {
		value := uint32(len(c.numbers))
		add(src.Batch)
		c.addRange(src.stretches, 0, uint32(src.Rows), value)
	}
	return true
}

func appendIDs(dst []int64, b *batch.Batch) []int64 {
	for id := range int64(b.Rows) {
		dst = append(dst, b.FirstID+id)
	}
	return dst
}

// grow makes room for more elements. It doubles, where append would copy a large slice far more often.
func grow[T any](slice []T, more int) []T {
	if cap(slice)-len(slice) >= more {
		return slice
	}
	return slices.Grow(slice, max(more, len(slice)))
}

// sumUp turns lengths into the offsets at which they end.
func sumUp[T int64 | uint32](lengths []T) (sum T) {
	for i, length := range lengths {
		sum += length
		lengths[i] = sum
	}
	return sum
}
