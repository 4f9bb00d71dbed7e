package rowset

import (
	"math/bits"
	"sync"
)

// A query makes several sets for each file and drops them at once. Memory that is used again is in
// the processor's cache, where fresh memory often is not even mapped. idle holds sets by the power
// of two of their capacity. It is only memory, so it may outlive any component.
var idle [bits.UintSize]sync.Pool

// Borrow returns an empty set of so many words. Recycling it is optional.
func Borrow(words int) Set {
	s := borrow(words)
	clear(s)
	return s
}

// Clone borrows a copy of the set, or gives nil for nil.
func (s Set) Clone() Set {
	if s == nil {
		return nil
	}
	clone := borrow(len(s))
	copy(clone, s)
	return clone
}

func borrow(words int) Set {
	class := bits.Len(uint(max(words, 1) - 1))
	if s, ok := idle[class].Get().(*Set); ok {
		return (*s)[:words]
	}
	return make(Set, words, 1<<class)
}

// Recycle hands over a set to which nothing refers any more. It may be nil.
func (s Set) Recycle() {
	if cap(s) > 0 {
		idle[bits.Len(uint(cap(s)))-1].Put(&s)
	}
}

// Is reports whether two sets are the same memory.
func (s Set) Is(other Set) bool { return len(s) > 0 && len(other) > 0 && &s[0] == &other[0] }
