package dense

import (
	"math"
	"math/bits"
	"slices"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
)

// Test returns, in a new set, those of the given entries of a vector that pass.
type Test func(v *Vector, entries rowset.Set) rowset.Set

// Any is the test that every value passes.
func Any(_ *Vector, entries rowset.Set) rowset.Set { return slices.Clone(entries) }

// Negated passes the values that t does not.
func (t Test) Negated() Test {
	return func(v *Vector, entries rowset.Set) rowset.Set {
		failed := slices.Clone(entries)
		failed.AndNot(t(v, entries))
		return failed
	}
}

// Select gives the rows, among those given, whose value is not NULL and passes. Each entry is
// tested once, however many rows have it. It may return nil for no rows.
func (v *Vector) Select(among rowset.Set, test Test) rowset.Set {
	if v.codes == nil {
		return test(v, among)
	}
	passed := test(v, v.entriesOf(among))
	if passed.Empty() {
		return nil
	}
	if passed.Count() == v.Entries() {
		return v.Present(among)
	}
	if v.hasMasks() {
		return v.whereByMasks(among, passed)
	}
	wanted := make([]uint8, v.Entries()+1)
	for entry := range passed.All {
		wanted[entry+1] = 1
	}
	return v.codes.where(among, wanted)
}

// Present gives, in a new set, the rows among those given whose value is not NULL.
func (v *Vector) Present(among rowset.Set) rowset.Set {
	present := among.Clone()
	if v.codes != nil {
		v.presentOnce.Do(func() {
			wanted := slices.Repeat([]uint8{1}, v.Entries()+1)
			wanted[0] = 0
			v.present = v.codes.where(rowset.Full(v.Rows), wanted)
		})
		present.And(v.present)
	}
	return present
}

// entriesOf gives at least the entries that the rows use.
func (v *Vector) entriesOf(rows rowset.Set) rowset.Set {
	if v.Entries() <= maxMasks || v.Entries() <= 2*rows.Count() {
		return rowset.Full(v.Entries())
	}
	entries := rowset.New(v.Entries())
	for row := range rows.All {
		if code := v.codes.at(row); code != 0 {
			entries.Add(code - 1)
		}
	}
	return entries
}

// zone is the lowest and highest Key of the 64 entries that one word of a set covers.
type zone struct{ low, high int64 }

func (v *Vector) wordZones() []zone {
	v.zonesOnce.Do(func() {
		v.zones = make([]zone, 0, (len(v.Words)+63)/64)
		var room [64]int64
		for words := range slices.Chunk(v.Words, 64) {
			z := zone{math.MaxInt64, math.MinInt64}
			for _, key := range keysOf(v.Type, words, &room) {
				z = zone{min(z.low, key), max(z.high, key)}
			}
			v.zones = append(v.zones, z)
		}
	})
	return v.zones
}

// Between passes the words whose Key is from low to high, both included.
func Between(low, high int64) Test {
	return func(v *Vector, entries rowset.Set) rowset.Set {
		passed := rowset.Borrow(len(entries))
		if low > high {
			return passed
		}
		var room [64]int64
		zones := v.wordZones()
		for i, word := range entries {
			if word == 0 {
				continue
			}
			switch z := zones[i]; {
			case z.high < low || z.low > high:
			case z.low >= low && z.high <= high:
				passed[i] = word
			default:
				// The words before the first entry and after the last need not be brought from memory.
				first, end := bits.TrailingZeros64(word), bits.Len64(word)
				passed[i] = word &^ (outside(keysOf(v.Type, v.Words[i*64+first:i*64+end], &room), low, high) << first)
			}
		}
		return passed
	}
}

// keysOf gives the Key of up to 64 words, in room unless each is its own.
func keysOf(wordType query.Type, words []int64, room *[64]int64) []int64 {
	if wordType != query.Float && wordType != query.Uint {
		return words
	}
	for i, word := range words {
		room[i] = Key(wordType, word)
	}
	return room[:len(words)]
}

// outside has a bit for each of up to 64 keys that is not from low to high.
func outside(keys []int64, low, high int64) (found uint64) {
	for _, key := range slices.Backward(keys) {
		_, borrow := bits.Sub64(uint64(high-low), uint64(key-low), 0)
		found, _ = bits.Add64(found, found, borrow)
	}
	return found
}

// WordWhere passes the words for whose Key keep is true.
func WordWhere(keep func(key int64) bool) Test {
	return func(v *Vector, entries rowset.Set) rowset.Set {
		passed := make(rowset.Set, len(entries))
		for entry := range entries.All {
			if keep(Key(v.Type, v.Words[entry])) {
				passed.Add(entry)
			}
		}
		return passed
	}
}

// TextWhere passes the values for whose text keep is true. Ids and numbers are spelled for it.
func TextWhere(keep func(text []byte) bool) Test {
	return func(v *Vector, entries rowset.Set) rowset.Set {
		passed := make(rowset.Set, len(entries))
		var spelled []byte
		for entry := range entries.All {
			var text []byte
			if v.Hex || v.Type != query.Text {
				spelled = v.AppendText(spelled[:0], int(entry))
				text = spelled
			} else {
				text = v.Text.At(int(entry))
			}
			if keep(text) {
				passed.Add(entry)
			}
		}
		return passed
	}
}
