package index

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/intern"
)

// The limits on shapes. A shape's price is about the bytes that it adds before compression, and
// stands for its time too. The budgets grow as rows go by, so that one service's free text, which
// comes in one stretch of a file, cannot use up the share of the services after it.
const (
	maxShapes     = 1<<16 - 1
	maxShapeBytes = 2048
	maxSpent      = 8 << 20

	shapePrice   = 64
	newWordPrice = 48
	// This much may be spent on shapes at first sight, and as much again on those that repeat.
	baseBudget     = 512 << 10
	budgetPerValue = 2

	// So many shapes that differ only in their words are taken at first sight. Fragments answer as
	// exactly as a whole shape does, so the limit is lower for those that can be cut.
	maxFamily         = 1024
	maxCuttableFamily = 128
	// A shape has proved itself after so many rows. One that can be had from fragments needs more.
	provenSightings     = 16
	provenWithFragments = 64
)

// shapeTable numbers the shapes of a column, and decides which are worth a number.
type shapeTable struct {
	// numbers is a hash table, at most half full. An entry is zero, or 16 bits of a hash and a
	// shape's number plus one.
	numbers []uint32
	// text holds the shapes, each with its end mark.
	text   []byte
	shapes []shapeState
	slots  []traits
	// vocabulary numbers the folded words, and words lists those of each shape in turn.
	vocabulary intern.Strings
	words      []uint32

	families map[string]*family
	// sightings counts, by hash, the shapes that have no number.
	sightings     []uint8
	budget, spent int

	skeleton, folded []byte
}

type shapeState struct {
	start, end       uint32 // in text
	firstSlot, slots uint32
	wordsEnd         uint32
	// rows counts the rows that have it, and afterLast is one more than the last of them.
	rows, afterLast uint32
}

// family is the shapes that have the same first word and the same punctuation.
type family struct {
	members int
	first   string
}

func newShapeTable(values int) *shapeTable {
	return &shapeTable{
		numbers: make([]uint32, 1<<12), families: map[string]*family{},
		sightings: make([]uint8, values/4+1024), budget: baseBudget,
	}
}

// probe gives the entry of a shape, or the free one where it belongs, and the bits of its hash.
func (t *shapeTable) probe(shape []byte) (entry *uint32, check uint32) {
	hash := xxh3.Hash(shape)
	check = uint32(hash) << 16
	for i := hash >> 16; ; i++ {
		if entry = &t.numbers[i&uint64(len(t.numbers)-1)]; *entry == 0 {
			return entry, check
		}
		if *entry^check <= maxShapes {
			if state := &t.shapes[uint16(*entry)-1]; bytes.Equal(t.text[state.start:state.end], shape) {
				return entry, check
			}
		}
	}
}

func (t *shapeTable) find(shape []byte) (number uint16, known bool) {
	entry, _ := t.probe(shape)
	return uint16(*entry) - 1, *entry != 0
}

func (t *shapeTable) canAfford(shape []byte, budget int) bool {
	return len(shape) <= maxShapeBytes && len(t.shapes) < maxShapes && t.spent < min(budget, maxSpent)
}

// proves counts a sighting of a shape that has no number, and reports whether it has earned one.
func (t *shapeTable) proves(shape []byte, needed uint8) bool {
	if !t.canAfford(shape, 2*t.budget) {
		return false
	}
	count := &t.sightings[cellOf(xxh3.Hash(shape), len(t.sightings))]
	if *count++; *count < needed {
		return false
	}
	*count = 0
	return true
}

// welcomes reports whether a new shape gets a number at first sight. If not, it gives the first
// member of its family, if there is one.
func (t *shapeTable) welcomes(shape []byte, familyLimit int) (welcome bool, relative string) {
	if len(shape) > maxShapeBytes {
		return false, ""
	}
	// A word that stands alone says nothing of its kind.
	skeleton, first := t.skeleton[:0], lettersEnd(shape, 0) < len(shape)-2
	for at := 0; at < len(shape); {
		switch end := lettersEnd(shape, at); {
		case end == at:
			skeleton, at = append(skeleton, shape[at]), at+1
		case first:
			skeleton, at, first = append(skeleton, shape[at:end]...), end, false
		default:
			skeleton, at = append(skeleton, 'a'), end
		}
	}
	t.skeleton = skeleton
	f := t.families[string(skeleton)]
	switch affordable := t.canAfford(shape, t.budget); {
	case f != nil && (f.members >= familyLimit || !affordable):
		return false, f.first
	case !affordable:
		return false, ""
	case f == nil:
		f = &family{first: string(shape)}
		t.families[string(skeleton)] = f
	}
	f.members++
	return true, ""
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

func lettersEnd[T string | []byte](text T, at int) int {
	for at < len(text) && isLetter(text[at]) {
		at++
	}
	return at
}

func (t *shapeTable) add(shape []byte) uint16 {
	number, known := uint16(len(t.shapes)), t.vocabulary.Values.Len()
	state := shapeState{start: uint32(len(t.text)), end: uint32(len(t.text) + len(shape)), firstSlot: uint32(len(t.slots))}
	t.text = append(t.text, shape...)
	for start, end := fulltext.NextWord(shape, 0); start < end; start, end = fulltext.NextWord(shape, end) {
		t.folded = fulltext.AppendFolded(t.folded[:0], shape[start:end])
		t.words = append(t.words, t.vocabulary.Add(t.folded))
	}
	state.slots, state.wordsEnd = uint32(countSlots(shape)), uint32(len(t.words))
	t.shapes = append(t.shapes, state)
	t.enter(number)
	if 2*len(t.shapes) > len(t.numbers) {
		t.numbers = make([]uint32, 2*len(t.numbers))
		for each := range t.shapes {
			t.enter(uint16(each))
		}
	}
	t.slots = append(t.slots, make([]traits, state.slots)...)
	t.spent += shapePrice + len(shape) + newWordPrice*(t.vocabulary.Values.Len()-known)
	return number
}

func (t *shapeTable) enter(number uint16) {
	entry, check := t.probe(t.text[t.shapes[number].start:t.shapes[number].end])
	*entry = check | uint32(number+1)
}

func countSlots(shape []byte) int { return bytes.Count(shape, []byte{slotMark}) }

// mayCutAfter reports whether text may be cut into fragments after some byte.
func mayCutAfter(text []byte, at int) bool {
	return text[at] == '\n' || text[at] == ',' || text[at] == '=' || endsName(text, at)
}

// endsName reports whether a byte ends a step of a path or a qualified name, or may do so.
func endsName(text []byte, at int) bool {
	return (text[at] == '.' || text[at] == '/' || text[at] == '(') && (at == 0 || isLetter(text[at-1]))
}

// nameLength measures the first of the finer fragments that a fragment can be cut into.
func nameLength(shape []byte) int {
	for at := 1; at < len(shape)-1; at++ {
		if endsName(shape, at) {
			return at + 1
		}
	}
	return len(shape)
}

// fragmentLength measures the first fragment of a shape: a line of a stack trace, or a member of
// JSON or logfmt. A member whose value is a slot adds no variety, and stays with its neighbour.
func fragmentLength(shape []byte, plain bool) int {
	for at := 2; at < len(shape)-1; at += 8 {
		// The shaper leaves room after a shape.
		eight := binary.LittleEndian.Uint64(shape[at : at+8])
		for near := mayEqual(eight, '\n') | mayEqual(eight, ',') | mayEqual(eight, '='); near != 0; near &= near - 1 {
			switch i := at + bits.TrailingZeros64(near)/8; {
			case i >= len(shape)-1:
				return len(shape)
			case shape[i] == '\n',
				shape[i] == ',' && shape[i-1] != slotMark && (shape[i-1] != '"' || shape[i-2] != slotMark),
				// A colour code may have an equals sign in it.
				shape[i] == '=' && plain && shape[i+1] != slotMark:
				return i + 1
			}
		}
	}
	return len(shape)
}

// mayEqual sets the top bit of each of eight bytes that equals b, and of a few others.
func mayEqual(eight uint64, b byte) uint64 {
	eight ^= uint64(b) * ones
	return (eight - ones) &^ eight & tops
}
