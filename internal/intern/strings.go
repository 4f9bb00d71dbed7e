package intern

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/openwit/openwit/internal/column"
)

// shortBytes is the length up to which a value is hashed and compared as four masked words. Most
// labels and ids are that short, and branching on their lengths costs more than all the rest.
const shortBytes = 32

// masks holds, for each length, the bits of the four words that belong to a value.
var masks = func() (all [shortBytes + 1][4]uint64) {
	for length := range all {
		for i := range length {
			all[length][i/8] |= 0xff << (8 * (i % 8))
		}
	}
	return all
}()

func word(window *[shortBytes]byte, i int) uint64 { return binary.LittleEndian.Uint64(window[8*i:]) }

// Strings numbers byte strings. The zero value is an empty table.
type Strings struct {
	// Values holds a copy of each value, by code. Its data has room for shortBytes more.
	Values     column.Strings
	longSeed   maphash.Seed
	shortSeeds [4]uint64
	table
}

// Reset empties the table and keeps its memory, that of Values included.
func (s *Strings) Reset() {
	s.Values.Offsets, s.Values.Data = s.Values.Offsets[:0], s.Values.Data[:0]
	s.longSeed = maphash.MakeSeed()
	for i := range s.shortSeeds {
		s.shortSeeds[i] = rand.Uint64()
	}
	s.reset(firstSlots)
}

// Add returns the value's code, which for a new value is the number of values before it.
func (s *Strings) Add(value []byte) uint32 { return s.AddPrefix(value, len(value)) }

// AddString is Add for a string.
func (s *Strings) AddString(value string) uint32 {
	return s.Add(unsafe.Slice(unsafe.StringData(value), len(value)))
}

// AddPrefix is Add for text[:length]. It is faster if the text runs on past that.
func (s *Strings) AddPrefix(text []byte, length int) uint32 {
	if s.slots == nil {
		s.Reset()
	}
	if length > shortBytes {
		return s.addLong(text[:length])
	}
	var window *[shortBytes]byte
	if len(text) >= shortBytes {
		window = (*[shortBytes]byte)(text)
	} else {
		window = new([shortBytes]byte)
		copy(window[:], text)
	}
	m, seeds := &masks[length], &s.shortSeeds
	a, b, c, d := word(window, 0)&m[0], word(window, 1)&m[1], word(window, 2)&m[2], word(window, 3)&m[3]
	hash := finish(fold(a^seeds[0], b^seeds[1]) + fold(c^seeds[2], d^seeds[3]) + uint64(length))
	mask := uint32(len(s.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := s.slots[i]
		if slot == 0 {
			return s.insert(i, hash, text[:length])
		}
		if uint32(slot>>32) != hash {
			continue
		}
		code := uint32(slot) - 1
		known := s.Values.At(int(code))
		w := (*[shortBytes]byte)(known[:shortBytes])
		if (word(w, 0)&m[0]^a)|(word(w, 1)&m[1]^b)|(word(w, 2)&m[2]^c)|(word(w, 3)&m[3]^d) == 0 && len(known) == length {
			return code
		}
	}
}

func (s *Strings) addLong(value []byte) uint32 {
	hash, mask := uint32(maphash.Bytes(s.longSeed, value)), uint32(len(s.slots)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := s.slots[i]
		if slot == 0 {
			return s.insert(i, hash, value)
		}
		if code := uint32(slot) - 1; uint32(slot>>32) == hash && bytes.Equal(s.Values.At(int(code)), value) {
			return code
		}
	}
}

func (s *Strings) insert(slot, hash uint32, value []byte) uint32 {
	code, data := uint32(s.Values.Len()), s.Values.Data
	if need := len(value) + shortBytes; cap(data)-len(data) < need {
		s.Values.Data = slices.Grow(data, max(need, len(data)))
	}
	s.Values.Append(value)
	s.take(slot, hash, code)
	return code
}
