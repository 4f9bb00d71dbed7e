package dense

import (
	"iter"
	"math/bits"

	"github.com/openwit/openwit/internal/rowset"
)

// Block is some rows in ascending order: those listed in Rows or, if that is nil, the Len rows
// from Start.
type Block struct {
	Start uint32
	Len   int
	Rows  []uint32
}

// Listed is the block of the given rows.
func Listed(rows []uint32) Block { return Block{Len: len(rows), Rows: rows} }

// Row is the block's i-th row.
func (b Block) Row(i int) uint32 {
	if b.Rows != nil {
		return b.Rows[i]
	}
	return b.Start + uint32(i)
}

// Blocks yields a set's rows in blocks of at most size, a multiple of 64. A block's list of rows
// is valid until the next block.
func Blocks(set rowset.Set, size int) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		var buffer []uint32
		for next := 0; next < len(set); {
			full := 0
			for next+full < len(set) && full < size/64 && set[next+full] == ^uint64(0) {
				full++
			}
			block := Block{Start: uint32(next * 64), Len: full * 64}
			// A short run is not worth a block of its own.
			if full >= min(4, size/64) {
				next += full
			} else {
				buffer = buffer[:0]
				for ; next < len(set) && len(buffer)+64 <= size; next++ {
					for word := set[next]; word != 0; word &= word - 1 {
						buffer = append(buffer, uint32(next*64+bits.TrailingZeros64(word)))
					}
				}
				block = Listed(buffer)
			}
			if block.Len > 0 && !yield(block) {
				return
			}
		}
	}
}

// List gives the block's rows as a list.
func (b Block) List() []uint32 {
	if b.Rows != nil {
		return b.Rows
	}
	rows := make([]uint32, b.Len)
	for i := range rows {
		rows[i] = b.Start + uint32(i)
	}
	return rows
}
