package index

import (
	"encoding/binary"
	"unsafe"

	"github.com/openwit/openwit/internal/column"
)

// Zones is the zone map of a column of a fixed kind.
type Zones struct {
	// Blocks is in row order. A row that lies in none of them is NULL.
	Blocks []Zone
}

// Zone describes the rows from Start up to, but not including, End.
type Zone struct {
	Start, End uint32
	// Values counts the rows that are not NULL, and NaN says that one of them is NaN.
	Values uint32
	NaN    bool
	// Min and Max are the words of the lowest and highest value other than NaN, in the order of the
	// column's kind. Both are 0 if there is none.
	Min, Max int64
}

// Size is the memory held, in bytes.
func (z *Zones) Size() int { return int(unsafe.Sizeof(Zone{})) * (1 + cap(z.Blocks)) }

func appendZones(dst []byte, c *column.Column) []byte {
	blocks := cutBlocks(&c.Vector, valuesPerPage(&c.Vector))
	dst = appendNumber(dst, len(blocks))
	var previous uint32
	var decoded []int64
	for _, block := range blocks {
		if c.Codes == nil {
			decoded = c.Words[block.from:block.to]
		} else {
			decoded = lookUp(decoded, c.Words, c.Codes[block.from:block.to])
		}
		low, high, nan := column.Bounds(decoded, c.Kind)
		values := len(decoded) << 1
		if nan {
			values |= 1
		}
		dst = appendNumber(appendSpan(dst, previous, block.Span), values)
		dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, uint64(low)), uint64(high))
		previous = block.End
	}
	return dst
}

func lookUp(room, dictionary []int64, codes []uint32) []int64 {
	if cap(room) < len(codes) {
		room = make([]int64, len(codes))
	}
	room = room[:len(codes)]
	for i, code := range codes {
		room[i] = dictionary[code]
	}
	return room
}

func parseZones(in *input, rows int) (*Zones, error) {
	z := &Zones{Blocks: make([]Zone, in.count())}
	var span column.Span
	for i := range z.Blocks {
		span = in.span(span.End, rows)
		values := in.number(int(span.End-span.Start)<<1 | 1)
		z.Blocks[i] = Zone{Start: span.Start, End: span.End, Values: uint32(values >> 1), NaN: values&1 != 0, Min: in.word(), Max: in.word()}
	}
	return z, in.finish()
}
