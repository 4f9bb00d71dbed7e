// Package intern numbers distinct values in the order in which they first appear. Its tables are
// open-addressed and hold no pointers, so they cost the collector nothing and beat a map. Hashes
// are seeded at random, which changes no number.
package intern

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/openwit/openwit/internal/column"
)

const firstSlots = 64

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

// Strings numbers byte strings. The zero value is an empty table.
type Strings struct {
	// Values holds a copy of each value, by code.
	Values column.Strings
	seed   maphash.Seed
	table
}

// Reset empties the table and keeps its memory, that of Values included.
func (s *Strings) Reset() {
	s.Values.Offsets, s.Values.Data = s.Values.Offsets[:0], s.Values.Data[:0]
	s.seed = maphash.MakeSeed()
	s.reset(firstSlots)
}

// Add returns the value's code, which for a new value is the number of values before it.
func (s *Strings) Add(value []byte) uint32 {
	if s.slots == nil {
		s.Reset()
	}
	hash, mask := uint32(maphash.Bytes(s.seed, value)), uint32(len(s.slots)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := s.slots[i]
		if slot == 0 {
			code := uint32(s.Values.Len())
			s.Values.Append(value)
			s.take(i, hash, code)
			return code
		}
		if code := uint32(slot) - 1; uint32(slot>>32) == hash && bytes.Equal(s.Values.At(int(code)), value) {
			return code
		}
	}
}

// AddString is Add for a string.
func (s *Strings) AddString(value string) uint32 {
	return s.Add(unsafe.Slice(unsafe.StringData(value), len(value)))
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
	const goldenRatio = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(uint64(value)^w.seed, goldenRatio)
	hash, mask := uint32((high^low)*goldenRatio>>32), uint32(len(w.slots)-1)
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
