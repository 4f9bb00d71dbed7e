package dense

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
)

// codes holds the loops over a coded vector's rows, once for runs and once for each width.
type codes interface {
	at(row uint32) uint32
	combine(dst []uint32, block Block, radix uint32)
	// where gives the rows among those given whose code has a 1 in wanted.
	where(among rowset.Set, wanted []uint8) rowset.Set
	size() int
}

// rowCodes has a code for each row, and so can be filled in any order.
type rowCodes interface {
	codes
	set(wide []uint32)
	fill(start, end uint32, code uint32)
	spread(stored *column.Vector)
}

func newCodes(rows, entries int) rowCodes {
	switch {
	case entries <= math.MaxUint8:
		return make(narrow[uint8], rows)
	case entries <= math.MaxUint16:
		return make(narrow[uint16], rows)
	default:
		return make(narrow[uint32], rows)
	}
}

type narrow[C uint8 | uint16 | uint32] []C

func (n narrow[C]) at(row uint32) uint32 { return uint32(n[row]) }

func (n narrow[C]) size() int { return len(n) * int(unsafe.Sizeof(C(0))) }

func (n narrow[C]) set(wide []uint32) {
	dst := n[:len(wide)]
	for i, code := range wide {
		dst[i] = C(code)
	}
}

func (n narrow[C]) fill(start, end uint32, code uint32) {
	dst := n[start:end]
	dst[0] = C(code)
	for filled := 1; filled < len(dst); filled *= 2 {
		copy(dst[filled:], dst[:filled])
	}
}

func (n narrow[C]) spread(stored *column.Vector) {
	next := 0
	for _, span := range stored.Present {
		dst := n[span.Start:span.End]
		if stored.Codes == nil {
			for i := range dst {
				dst[i] = C(next + i + 1)
			}
		} else {
			for i, entry := range stored.Codes[next:][:len(dst)] {
				dst[i] = C(entry + 1)
			}
		}
		next += len(dst)
	}
}

func (n narrow[C]) combine(dst []uint32, block Block, radix uint32) {
	if block.Rows != nil {
		for i, row := range block.Rows[:len(dst)] {
			dst[i] = dst[i]*radix + uint32(n[row])
		}
		return
	}
	for i, code := range n[block.Start:][:len(dst)] {
		dst[i] = dst[i]*radix + uint32(code)
	}
}

// fewRows is the number of rows in a word of a set below which visiting each beats testing all 64.
const fewRows = 20

func (n narrow[C]) where(among rowset.Set, wanted []uint8) rowset.Set {
	found := rowset.Borrow(len(among))
	for i, word := range among {
		var hits uint64
		if rest := n[i*64:]; len(rest) >= 64 && bits.OnesCount64(word) > fewRows {
			for j := 0; j < 64; j += 8 {
				c := (*[8]C)(rest[j:])
				eight := wanted[c[0]] | wanted[c[1]]<<1 | wanted[c[2]]<<2 | wanted[c[3]]<<3 |
					wanted[c[4]]<<4 | wanted[c[5]]<<5 | wanted[c[6]]<<6 | wanted[c[7]]<<7
				hits = hits>>8 | uint64(eight)<<56
			}
		} else {
			for left := word; left != 0; left &= left - 1 {
				j := bits.TrailingZeros64(left) & 63
				hits |= uint64(wanted[rest[j]]) << j
			}
		}
		found[i] = hits & word
	}
	return found
}
