package batch

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/schema"
)

// builder gathers the values of one column.
type builder struct {
	label Label
	tier  tier
	// skipped holds, for each value, how many earlier rows or groups have none.
	skipped []int64
	// numbers holds each value of a fixed kind, or the length of each value in text.
	numbers []int64
	text    []byte

	// listed says that the builder is among the columns of the batch in hand.
	listed bool
	// held is its memory when that was last counted.
	held int
}

// add gives a value to the row or group at a position. Its text must be in b.text already.
func (b *builder) add(position int, number int64) {
	b.skipped = append(b.skipped, int64(position-len(b.numbers)))
	b.numbers = append(b.numbers, number)
}

// addText appends to b.text. Unlike append it stores no pointer, which would need a write barrier.
func (b *builder) addText(text string) {
	start := len(b.text)
	if cap(b.text)-start < len(text) {
		b.text = slices.Grow(b.text, len(text))
	}
	b.text = b.text[:start+len(text)]
	copy(b.text[start:], text)
}

func (b *builder) dropLast() {
	last := len(b.numbers) - 1
	if !b.label.Kind().IsFixed() {
		b.text = b.text[:len(b.text)-int(b.numbers[last])]
	}
	b.skipped, b.numbers = b.skipped[:last], b.numbers[:last]
}

// reset empties the builder, and returns by how much its memory has grown since the last time.
func (b *builder) reset() (growth int) {
	b.skipped, b.numbers, b.text, b.listed = b.skipped[:0], b.numbers[:0], b.text[:0], false
	growth = 8*cap(b.skipped) + 8*cap(b.numbers) + cap(b.text) - b.held
	b.held += growth
	return growth
}

// assembler lays columns out as a payload.
type assembler struct {
	// heads holds all of the data but the columns' text, which is copied only once.
	heads    []byte
	headEnds []int
}

// assemble takes columns that each have a value, and the first row of each group of each tier.
func (a *assembler) assemble(table schema.Table, rows int, columns []*builder, starts *[perRow][]int64) ([]byte, error) {
	a.heads, a.headEnds = a.heads[:0], a.headEnds[:0]
	sizes := body{entries: len(columns) + 1}
	for _, c := range columns {
		a.heads = binary.AppendUvarint(append(a.heads, byte(c.tier)), uint64(len(c.numbers)))
		a.heads = appendPacked(appendAscending(a.heads, c.skipped), c.numbers)
		a.headEnds = append(a.headEnds, len(a.heads))
		sizes.keyBytes += len(c.label)
		sizes.dataBytes += len(c.text)
	}
	for t := range starts {
		a.heads = binary.AppendUvarint(a.heads, uint64(len(starts[t])))
		starts[t] = append(starts[t], int64(rows))
		a.heads = appendAscending(a.heads, starts[t])
	}
	// A payload has at least a byte for each row, which bounds what a reader allocates for it.
	sizes.dataBytes = align(max(sizes.dataBytes+len(a.heads)+trailerSize, rows))
	if sizes.end() > maxPayload {
		return nil, fmt.Errorf("its rows take %d bytes, and the limit is %d: send smaller requests", sizes.end(), maxPayload)
	}

	payload := make([]byte, sizes.end())
	*(*[headerSize]byte)(payload) = sizes.header()
	keyEnds, dataEnds := payload[headerSize+4:], payload[sizes.dataOffsetsAt()+4:]
	keys, data := payload[sizes.keysAt():][:0], payload[sizes.dataAt():][:0]
	headStart := 0
	for i, c := range columns {
		keys = append(keys, c.label...)
		data = append(append(data, a.heads[headStart:a.headEnds[i]]...), c.text...)
		headStart = a.headEnds[i]
		binary.LittleEndian.PutUint32(keyEnds[4*i:], uint32(len(keys)))
		binary.LittleEndian.PutUint32(dataEnds[4*i:], uint32(len(data)))
	}
	// The last entry has no key. Its data is the groups, padding, and the trailer.
	copy(payload[sizes.dataAt()+len(data):], a.heads[headStart:])
	binary.LittleEndian.PutUint32(keyEnds[4*len(columns):], uint32(sizes.keyBytes))
	binary.LittleEndian.PutUint32(dataEnds[4*len(columns):], uint32(sizes.dataBytes))
	seal(payload, table, rows)
	return payload, nil
}
