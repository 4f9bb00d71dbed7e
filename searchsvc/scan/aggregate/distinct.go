package aggregate

import (
	"slices"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// distinctCounter counts exactly. The codes that it is given are lasting ones.
type distinctCounter struct {
	sets  []codeSet
	bytes int
}

// codeSet lists its codes, repeats and all, until a bit for each possible code would be smaller.
type codeSet struct {
	bits    rowset.Set
	listed  []uint32
	highest uint32
}

func (s *codeSet) add(code uint32) {
	if int(code) < 64*len(s.bits) {
		s.bits.Add(code)
		return
	}
	s.listed, s.highest = append(s.listed, code), max(s.highest, code)
	if 32*len(s.listed) > int(s.highest) {
		s.widen(int(s.highest/64) + 1)
	}
}

// widen gives the bits at least this many words, and moves the listed codes that now fit.
func (s *codeSet) widen(words int) {
	s.bits = grown(s.bits, words)
	s.listed = slices.DeleteFunc(s.listed, func(code uint32) bool {
		fits := int(code) < 64*len(s.bits)
		if fits {
			s.bits.Add(code)
		}
		return fits
	})
}

func (s *codeSet) size() int { return 8*cap(s.bits) + 4*cap(s.listed) }

func (d *distinctCounter) grow(slots int) { d.sets = grown(d.sets, slots) }
func (d *distinctCounter) size() int      { return 56*cap(d.sets) + d.bytes }

func (d *distinctCounter) add(slots, codes []uint32, _ *dense.Vector) {
	for i, slot := range slots {
		d.sets[slot].add(codes[i])
	}
}

func (d *distinctCounter) merge(other state, from, into []uint32) {
	for i, slot := range from {
		set, theirs := &d.sets[into[i]], other.(*distinctCounter).sets[slot]
		before := set.size()
		if len(theirs.bits) > len(set.bits) {
			set.widen(len(theirs.bits))
		}
		set.bits.Or(theirs.bits)
		for _, code := range theirs.listed {
			set.add(code)
		}
		d.bytes += set.size() - before
	}
}

func (d *distinctCounter) finish(dst *results, slot uint32, _ query.Aggregate) {
	set := &d.sets[slot]
	slices.Sort(set.listed)
	set.listed = slices.Compact(set.listed)
	dst.word(int64(set.bits.Count() + len(set.listed)))
}
