package aggregate

import (
	"encoding/binary"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// groups numbers, from 0, the distinct tuples of codes that it is given.
type groups struct {
	count int
	// keys holds, for each place in the tuple, every group's code.
	keys [][]uint32
	// One place is looked up in an array, which holds the group plus one; several are hashed.
	byCode  []uint32
	byTuple dense.Dictionary
}

// find gives the group of each of n tuples, which are given by place.
func (g *groups) find(codes [][]uint32, n int) []uint32 {
	found := make([]uint32, n)
	switch len(codes) {
	case 0:
	case 1:
		g.findByCode(found, codes[0])
	default:
		g.findByTuple(found, codes)
	}
	return found
}

func (g *groups) findByCode(found, codes []uint32) {
	for i, code := range codes {
		if int(code) >= len(g.byCode) {
			g.byCode = grown(g.byCode, 2*int(code)+1)
		}
		if g.byCode[code] == 0 {
			g.count++
			g.byCode[code], g.keys[0] = uint32(g.count), append(g.keys[0], code)
		}
		found[i] = g.byCode[code] - 1
	}
}

func (g *groups) findByTuple(found []uint32, codes [][]uint32) {
	tuple := make([]byte, 4*len(codes))
	for i := range found {
		if len(codes) == 2 {
			found[i] = g.byTuple.Word(int64(codes[0][i])<<32|int64(codes[1][i])) - 1
		} else {
			for place := range codes {
				binary.LittleEndian.PutUint32(tuple[4*place:], codes[place][i])
			}
			found[i] = g.byTuple.Text(tuple) - 1
		}
		if int(found[i]) == g.count {
			g.count++
			for place := range codes {
				g.keys[place] = append(g.keys[place], codes[place][i])
			}
		}
	}
}

func (g *groups) size() int { return 4*(g.count*len(g.keys)+len(g.byCode)) + g.byTuple.Size() }

// slotter gives each row of a segment the slot of its group. Where the keys have few codes, a
// slot is those codes as the digits of one number; else slots are given out as groups appear.
type slotter struct {
	keys []*dense.Vector
	// combinations is the number of direct slots, and 0 if slots are given out.
	combinations int
	groups       groups
	// given holds the slot that each row was given.
	given []uint32
}

// alwaysDirect is a number of slots that costs nothing to leave unused.
const alwaysDirect = 4096

func newSlotter(keys []*dense.Vector, rows rowset.Set, count int) *slotter {
	s := &slotter{keys: keys, combinations: 1}
	for _, key := range keys {
		if s.combinations *= key.Entries() + 1; s.combinations > alwaysDirect+count {
			s.giveOut(rows)
			break
		}
	}
	return s
}

func (s *slotter) giveOut(rows rowset.Set) {
	s.combinations, s.groups.keys, s.given = 0, make([][]uint32, len(s.keys)), make([]uint32, s.keys[0].Rows)
	blockCodes := make([][]uint32, len(s.keys))
	for block := range dense.Blocks(rows, blockRows) {
		for i, key := range s.keys {
			blockCodes[i] = grown(blockCodes[i], block.Len)[:block.Len]
			key.Codes(blockCodes[i], block)
		}
		for i, slot := range s.groups.find(blockCodes, block.Len) {
			s.given[block.Row(i)] = slot
		}
	}
}

func (s *slotter) direct() bool { return s.combinations > 0 }

func (s *slotter) count() int { return s.combinations + s.groups.count }

func (s *slotter) assign(slots []uint32, block dense.Block) {
	if s.direct() {
		clear(slots)
		for _, key := range s.keys {
			key.Combine(slots, block, uint32(key.Entries()+1))
		}
		return
	}
	for i := range slots {
		slots[i] = s.given[block.Row(i)]
	}
}

// codes gives, for each key, its code in each of the slots.
func (s *slotter) codes(slots []uint32) [][]uint32 {
	codes := make([][]uint32, len(s.keys))
	weight := uint32(s.combinations)
	for place, key := range s.keys {
		radix := uint32(key.Entries() + 1)
		weight /= radix
		codes[place] = make([]uint32, len(slots))
		switch {
		case !s.direct():
			for i, slot := range slots {
				codes[place][i] = s.groups.keys[place][slot]
			}
		case len(s.keys) == 1:
			copy(codes[place], slots)
		default:
			for i, slot := range slots {
				codes[place][i] = slot / weight % radix
			}
		}
	}
	return codes
}

// grown extends a slice with zero values to at least the given length.
func grown[S ~[]E, E any](s S, length int) S {
	if length <= len(s) {
		return s
	}
	return append(s, make(S, length-len(s))...)
}
