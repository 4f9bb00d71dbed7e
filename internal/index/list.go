package index

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/openwit/openwit/internal/rowset"
)

// A list is rising numbers, stored as Rice-coded gaps in chunks that each choose their own width.
// A chunk keeps the gaps' low bits apart from their unary high parts, so that reading it takes no
// branch for each number.
const chunkLength = 128

func appendList(dst []byte, rising []uint32) []byte {
	dst = appendNumber(dst, len(rising))
	var previous uint32
	for chunk := range slices.Chunk(rising, chunkLength) {
		dst = appendNumber(dst, int(chunk[0]-previous))
		if len(chunk) > 1 {
			dst = appendGaps(dst, chunk)
		}
		previous = chunk[len(chunk)-1]
	}
	return dst
}

func appendGaps(dst []byte, chunk []uint32) []byte {
	gaps := uint32(len(chunk) - 1)
	width := uint(max(bits.Len32((chunk[gaps]-chunk[0]-gaps)/gaps), 1) - 1)
	// The mean gap is under 2<<width, so a unary part takes under three bits on average.
	var lows [4*chunkLength + 8]byte
	var highs [3*chunkLength/8 + 1]byte
	var pending uint64
	var filled, written, unary uint
	previous := chunk[0]
	for _, value := range chunk[1:] {
		gap := value - previous - 1
		previous = value
		pending |= uint64(gap&(1<<(width&31)-1)) << (filled & 63)
		binary.LittleEndian.PutUint64(lows[written:], pending)
		filled += width
		written, pending, filled = written+filled>>3, pending>>(filled&56), filled&7
		unary += uint(gap >> (width & 31))
		highs[unary>>3] |= 1 << (unary & 7)
		unary++
	}
	dst = append(append(dst, byte(width)), lows[:(uint(gaps)*width+7)/8]...)
	return append(dst, highs[:(unary+7)/8]...)
}

// listReader reads a list from a section, which has slack after it.
type listReader struct {
	input
	left     int
	previous uint32
	chunk    [chunkLength]uint32
}

func (r *listReader) open(list []byte) {
	r.input, r.previous = input{data: list}, 0
	r.left = r.number(8 * len(list))
}

// next gives the next chunk, or nothing at the end of the list or after a fault.
func (r *listReader) next() []uint32 {
	if r.left == 0 || r.bad {
		return nil
	}
	chunk := r.chunk[:min(r.left, chunkLength)]
	chunk[0] = r.previous + uint32(r.number(1<<31-1))
	if len(chunk) > 1 {
		r.readGaps(chunk[0], chunk[1:])
	}
	if r.bad {
		return nil
	}
	r.left, r.previous = r.left-len(chunk), chunk[len(chunk)-1]
	return chunk
}

func (r *listReader) readGaps(first uint32, rest []uint32) {
	width := uint(r.number(31))
	lows := r.take((len(rest)*int(width) + 7) / 8)
	if r.bad {
		return
	}
	lows, highs := lows[:len(lows)+slack], r.data[:len(r.data)+slack]

	sum, mask := first, uint32(1)<<width-1
	for i, bit := 0, uint(0); i < len(rest); i, bit = i+1, bit+width {
		sum += uint32(binary.LittleEndian.Uint64(lows[bit>>3:bit>>3+8])>>(bit&7))&mask + 1
		rest[i] = sum
	}
	for i, at := 0, 0; at < len(r.data); at += 8 {
		for word := binary.LittleEndian.Uint64(highs[at:]); word != 0; word &= word - 1 {
			one := 8*at + bits.TrailingZeros64(word)
			// The zeros so far are the sum of the high parts.
			rest[i] += uint32(one-i) << (width & 31)
			if i++; i == len(rest) {
				r.take(one/8 + 1)
				return
			}
		}
	}
	r.fail()
}

// addRows reads a list of a file's rows, and adds those in the given blocks to a set that may be nil.
func (r *listReader) addRows(set rowset.Set, list []byte, rows int, blocks blockSet) rowset.Set {
	shift := blockShift(rows)
	r.open(list)
	for chunk := r.next(); chunk != nil; chunk = r.next() {
		if blocks != everyBlock {
			chunk = slices.DeleteFunc(chunk, func(row uint32) bool { return !rowset.Set(blocks[:]).Has(row >> shift % maxTextBlocks) })
		}
		if set == nil && len(chunk) > 0 {
			set = rowset.Borrow(rowset.Words(rows))
		}
		for _, row := range chunk {
			if row >= uint32(rows) {
				r.fail()
				break
			}
			set.Add(row)
		}
	}
	return set
}
