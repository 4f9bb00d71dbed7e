package parquetfile

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
)

// The shape of DELTA_BINARY_PACKED that every reader knows.
const (
	miniblockValues = 32
	blockMiniblocks = 4
	blockValues     = miniblockValues * blockMiniblocks
)

// slack is the spare capacity that the vector code of bitpack and zstd wants after a buffer.
const slack = 64

var errDeltas = errors.New("bad delta packing")

// appendPacked appends values, a multiple of 8 of them, at width bits each.
func appendPacked[T uint32 | int64](dst []byte, values []T, width int) []byte {
	size := len(values) / 8 * width
	if size == 0 {
		return dst
	}
	dst, out := extend(dst, size+slack)
	clear(out[:size])
	bitpack.Pack(out, values, uint(width))
	return dst[:len(dst)-slack]
}

// appendDeltas appends at least one word in the DELTA_BINARY_PACKED encoding. With wholeBytes it
// widens the deltas to bytes, so that zstd can find the ones that repeat.
func appendDeltas(dst []byte, words []int64, wholeBytes bool) []byte {
	dst = binary.AppendUvarint(dst, blockValues)
	dst = binary.AppendUvarint(dst, blockMiniblocks)
	dst = binary.AppendUvarint(dst, uint64(len(words)))
	previous := words[0]
	dst = binary.AppendVarint(dst, previous)

	var deltas [blockValues]int64
	for block := range slices.Chunk(words[1:], blockValues) {
		least, differing := block[0]-previous, int64(0)
		for i, word := range block {
			delta := word - previous
			deltas[i], least, previous = delta, min(least, delta), word
			differing |= delta ^ deltas[0]
		}
		for i := len(block); i < blockValues; i++ {
			deltas[i] = least
		}
		dst = binary.AppendVarint(dst, least)
		widths := len(dst)
		dst = append(dst, make([]byte, blockMiniblocks)...)
		if differing == 0 {
			continue
		}
		for m := range blockMiniblocks {
			miniblock := deltas[m*miniblockValues:][:miniblockValues]
			var union int64
			for i := range miniblock {
				miniblock[i] -= least
				union |= miniblock[i]
			}
			width := bits.Len64(uint64(union))
			if wholeBytes {
				width = (width + 7) &^ 7
			}
			dst[widths+m] = byte(width)
			dst = appendPacked(dst, miniblock, width)
		}
	}
	return dst
}

// couldBePlain reports whether packed deltas are as long as the plain words. No checksum covers a
// page's encoding, so such a page is neither written nor read: damage could turn one into the other.
func couldBePlain(packed []byte, words int) bool { return len(packed) == 8*words }

// decodeDeltas fills words from src, which has slack.
func decodeDeltas(words []int64, src []byte) error {
	in := cursor{data: src}
	if len(words) == 0 || couldBePlain(src, len(words)) ||
		in.uvarint() != blockValues || in.uvarint() != blockMiniblocks || in.uvarint() != uint64(len(words)) {
		return errDeltas
	}
	previous := in.varint()
	words[0] = previous
	for block := range slices.Chunk(words[1:], blockValues) {
		least := in.varint()
		for _, width := range in.take(blockMiniblocks) {
			miniblock := block[:min(len(block), miniblockValues)]
			block = block[len(miniblock):]
			packed := in.take(uint64(width) * miniblockValues / 8)
			switch {
			case in.failed || width > 64:
				return errDeltas
			case width == 0:
				clear(miniblock)
			default:
				bitpack.Unpack(miniblock, packed, uint(width))
			}
			previous = accumulate(miniblock, previous, least)
		}
	}
	if !in.finished() {
		return errDeltas
	}
	return nil
}

// accumulate turns packed deltas into the words that follow previous, and returns the last.
func accumulate(deltas []int64, previous, least int64) int64 {
	for i, delta := range deltas {
		previous += least + delta
		deltas[i] = previous
	}
	return previous
}
