// Package intern numbers distinct values in the order in which they first appear. Its tables are
// open-addressed and hold no pointers, so they cost the collector nothing and beat a map. Hashes
// are seeded at random, which changes no number.
package intern

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// firstSlots is so many that a few values seldom collide: each collision is a branch mispredicted.
const firstSlots = 256

const goldenRatio = 0x9e3779b97f4a7c15

func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func finish(hash uint64) uint32 { return uint32(hash * goldenRatio >> 32) }

// table has a power of two of slots, at most half of them taken. A slot is zero, or a hash in its
// upper half and a code plus one in its lower.
type table struct {
	slots, spare []uint64
}

func (t *table) reset(size int) {
	t.slots = slices.Grow(t.slots[:0], size)[:size]
	clear(t.slots)
}

// take gives the free slot i to a new code.
func (t *table) take(i, hash, code uint32) {
	t.slots[i] = uint64(hash)<<32 | uint64(code+1)
	if int(code) >= len(t.slots)/2 {
		t.grow()
	}
}

func (t *table) grow() {
	t.slots, t.spare = t.spare, t.slots
	t.reset(4 * len(t.spare))
	mask := uint32(len(t.slots) - 1)
	for _, slot := range t.spare {
		if slot == 0 {
			continue
		}
		i := uint32(slot>>32) & mask
		for t.slots[i] != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = slot
	}
}

// Words numbers 64-bit words. The zero value is an empty table.
type Words struct {
	// Values holds each value, by code.
	Values []int64
	seed   uint64
	table
}

// Reset empties the table and keeps its memory, that of Values included.
func (w *Words) Reset() {
	w.Values = w.Values[:0]
	w.seed = rand.Uint64()
	w.reset(firstSlots)
}

// Add returns the value's code, which for a new value is the number of values before it.
func (w *Words) Add(value int64) uint32 {
	if w.slots == nil {
		w.Reset()
	}
	hash, mask := finish(fold(uint64(value)^w.seed, goldenRatio)), uint32(len(w.slots)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := w.slots[i]
		if slot == 0 {
			code := uint32(len(w.Values))
			w.Values = append(w.Values, value)
			w.take(i, hash, code)
			return code
		}
		if code := uint32(slot) - 1; uint32(slot>>32) == hash && w.Values[code] == value {
			return code
		}
	}
}
