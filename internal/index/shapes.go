package index

import (
	"bytes"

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

	// maxFamily is how many shapes that differ only in their words are taken at first sight.
	maxFamily = 128
	// A shape has proved itself after so many rows. One that can be had from fragments needs more.
	provenSightings     = 16
	provenWithFragments = 64
)

// shapeTable numbers the shapes of a column, and decides which are worth a number.
type shapeTable struct {
	// numbers is keyed by the shape with its end mark, as text holds them one after another.
	numbers map[string]uint16
	text    []byte
	shapes  []shapeState
	slots   []traits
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
	firstSlot, wordsEnd uint32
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
		numbers: map[string]uint16{}, families: map[string]*family{},
		sightings: make([]uint8, values/2+1024), budget: baseBudget,
	}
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

// welcomes reports whether a new shape gets a number at first sight. If its family is full, it
// gives the first member of that.
func (t *shapeTable) welcomes(shape []byte) (welcome bool, relative string) {
	if len(shape) > maxShapeBytes {
		return false, ""
	}
	skeleton, first := t.skeleton[:0], true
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
	switch {
	case f != nil && f.members >= maxFamily:
		return false, f.first
	case !t.canAfford(shape, t.budget):
		return false, ""
	case f == nil:
		f = &family{first: string(shape)}
		t.families[string(skeleton)] = f
	}
	f.members++
	return true, ""
}

func lettersEnd[T string | []byte](text T, at int) int {
	for at < len(text) && (text[at]|0x20)-'a' < 26 {
		at++
	}
	return at
}

func (t *shapeTable) add(shape []byte) uint16 {
	number, known := uint16(len(t.shapes)), t.vocabulary.Values.Len()
	t.numbers[string(shape)] = number
	t.text = append(t.text, shape...)
	for start, end := fulltext.NextWord(shape, 0); start < end; start, end = fulltext.NextWord(shape, end) {
		t.folded = fulltext.AppendFolded(t.folded[:0], shape[start:end])
		t.words = append(t.words, t.vocabulary.Add(t.folded))
	}
	t.shapes = append(t.shapes, shapeState{firstSlot: uint32(len(t.slots)), wordsEnd: uint32(len(t.words))})
	t.slots = append(t.slots, make([]traits, countSlots(shape))...)
	t.spent += shapePrice + len(shape) + newWordPrice*(t.vocabulary.Values.Len()-known)
	return number
}

func countSlots(shape []byte) int { return bytes.Count(shape, []byte{slotMark}) }

// cutAfter lists the bytes after which a shape may be cut into fragments.
const cutAfter = "\n,="

// fragmentLength measures the first fragment of a shape: a line of a stack trace, or a member of
// JSON or logfmt. A member whose value is a slot adds no variety, and stays with its neighbour.
func fragmentLength(shape []byte, plain bool) int {
	for i := 2; i < len(shape)-1; i++ {
		switch b := shape[i]; {
		case b > '=':
		case b == '\n',
			b == ',' && shape[i-1] != slotMark && (shape[i-1] != '"' || shape[i-2] != slotMark),
			// A colour code may have an equals sign in it.
			b == '=' && plain && shape[i+1] != slotMark:
			return i + 1
		}
	}
	return len(shape)
}
