// Package rowset is an uncompressed set of the rows of one file. Filters write its words directly.
package rowset

import "math/bits"

// Set has bit i%64 of word i/64 set for each row i in it. Sets that are combined have one length.
type Set []uint64

// Words is the length of a set with room for the given number of rows.
func Words(rows int) int { return (rows + 63) / 64 }

// New returns an empty set with room for the given number of rows.
func New(rows int) Set { return make(Set, Words(rows)) }

// Full returns the set of all rows.
func Full(rows int) Set {
	s := New(rows)
	s.AddRange(0, uint32(rows))
	return s
}

// Add puts a row in the set.
func (s Set) Add(row uint32) { s[row/64] |= 1 << (row % 64) }

// Has reports whether a row is in the set.
func (s Set) Has(row uint32) bool { return s[row/64]&(1<<(row%64)) != 0 }

// AddRange puts the rows from start up to, but not including, end in the set.
func (s Set) AddRange(start, end uint32) {
	if start >= end {
		return
	}
	first, last := start/64, (end-1)/64
	head, tail := ^uint64(0)<<(start%64), ^uint64(0)>>(63-(end-1)%64)
	if first == last {
		s[first] |= head & tail
		return
	}
	s[first] |= head
	for i := first + 1; i < last; i++ {
		s[i] = ^uint64(0)
	}
	s[last] |= tail
}

// AnyInRange reports whether the set has a row from start up to, but not including, end.
func (s Set) AnyInRange(start, end uint32) bool {
	for row := start; row < end; row = row/64*64 + 64 {
		if word := s[row/64] >> (row % 64); word != 0 {
			return row+uint32(bits.TrailingZeros64(word)) < end
		}
	}
	return false
}

// CountRange is the number of the set's rows from start up to, but not including, end.
func (s Set) CountRange(start, end uint32) int {
	if start >= end {
		return 0
	}
	first, last := start/64, (end-1)/64
	head, tail := ^uint64(0)<<(start%64), ^uint64(0)>>(63-(end-1)%64)
	if first == last {
		return bits.OnesCount64(s[first] & head & tail)
	}
	return bits.OnesCount64(s[first]&head) + s[first+1:last].Count() + bits.OnesCount64(s[last]&tail)
}

// AddShifted adds, as the rows from at onward, the count rows of other that begin at start.
func (s Set) AddShifted(at uint32, other Set, start, count uint32) {
	for count > 0 {
		taken := min(count, 64-at%64, 64-start%64)
		s[at/64] |= other[start/64] >> (start % 64) & (^uint64(0) >> (64 - taken)) << (at % 64)
		at, start, count = at+taken, start+taken, count-taken
	}
}

// And keeps the rows that are in other too.
func (s Set) And(other Set) {
	s = s[:len(other)]
	for i, word := range other {
		s[i] &= word
	}
}

// Or adds the rows of other.
func (s Set) Or(other Set) {
	s = s[:len(other)]
	for i, word := range other {
		s[i] |= word
	}
}

// Union adds b to a, either of which may be nil. The result is one of the two.
func Union(a, b Set) Set {
	if a == nil {
		return b
	}
	a.Or(b)
	return a
}

// AndNot removes the rows of other.
func (s Set) AndNot(other Set) {
	s = s[:len(other)]
	for i, word := range other {
		s[i] &^= word
	}
}

// Count is the number of rows in the set.
func (s Set) Count() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Empty reports whether the set has no row.
func (s Set) Empty() bool {
	for _, word := range s {
		if word != 0 {
			return false
		}
	}
	return true
}

// All yields the rows in ascending order.
func (s Set) All(yield func(row uint32) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(uint32(i*64 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// Runs yields each run of neighbouring rows as its first row and the row after its last.
func (s Set) Runs(yield func(start, end uint32) bool) {
	var start uint32
	var inside uint64 // all ones within a run
	for i, word := range s {
		// An edge is a row that differs from the one before it.
		for edges := word ^ (word<<1 | inside&1); edges != 0; edges &= edges - 1 {
			row := uint32(i*64 + bits.TrailingZeros64(edges))
			if inside != 0 && !yield(start, row) {
				return
			}
			start, inside = row, ^inside
		}
	}
	if inside != 0 {
		yield(start, uint32(len(s)*64))
	}
}
