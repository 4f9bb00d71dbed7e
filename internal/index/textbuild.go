package index

import (
	"bytes"
	"encoding/binary"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/fulltext"
)

// maxFragmentPlacements bounds the memory of a build. Fragments past it are left loose.
const maxFragmentPlacements = 8 << 20

// textBuilder gives each row of a column the best description that it can afford:
//
//  1. its shape;
//  2. the shapes of its fragments: lines and members, or else the steps of its paths and names;
//  3. for text that cannot be cut, a shape with slots for the words in which it differs from its family;
//  4. none. Such text is loose: only the token filter knows its words.
type textBuilder struct {
	shaper
	table *shapeTable
	row   uint32
	// A placement says that a row has a shape.
	placedRows   []uint32
	placedShapes []uint16
	maxPlaced    int
	loose        []uint32

	fragment, name, general, folded []byte
	generalSlots                    []traits
}

func (b *builder) appendText(dst []byte, v *column.Vector) ([]byte, error) {
	values := v.Count()
	t := textBuilder{
		shaper:     shaper{tokens: &tokenKeys{keys: b.keys[:0], filtered: maxTextBlocks}},
		table:      newShapeTable(values),
		placedRows: make([]uint32, 0, values+values/4), placedShapes: make([]uint16, 0, values+values/4),
		maxPlaced: values + maxFragmentPlacements,
	}
	shift, textBytes := blockShift(b.rows), 0
	for row, entry := range v.All {
		text := v.Text.At(entry)
		t.row, t.tokens.block = row, int(row>>shift)
		t.table.budget += budgetPerValue
		textBytes += len(text)
		t.addRow(text)
	}

	segment, err := buildDictionary(t.table)
	if err != nil {
		return nil, err
	}
	body := appendBytes(appendBytes(nil, segment), t.table.text)
	for _, slot := range t.table.slots {
		body = binary.LittleEndian.AppendUint64(body, uint64(slot))
	}
	lists := make([]byte, 0, len(t.placedRows))
	for _, rows := range t.rowsByShape() {
		start := len(lists)
		lists = appendList(lists, rows)
		body = appendNumber(body, len(lists)-start)
	}
	dst = b.appendPacked(appendBytes(dst, []byte(fulltext.TokenizerVersion)), body)
	dst = appendBytes(appendBytes(dst, lists), appendList(nil, t.loose))
	return b.appendTokens(dst, t.tokens, values, textBytes), nil
}

func (t *textBuilder) addRow(text []byte) {
	if len(text) == 0 {
		return
	}
	if !t.take(text) {
		t.leaveLoose(text)
		return
	}
	whole := append(t.shape, wholeMark) //nolint:gocritic // the shaper leaves room, and needs its shape unmarked
	number, known := t.table.find(whole)
	if known {
		t.place(number, t.slots)
		return
	}
	switch {
	case fragmentLength(t.shape, t.plain) == len(t.shape):
		t.placeNew(whole, t.slots)
	case t.keepsWhole(whole):
		t.place(t.table.add(whole), t.slots)
	default:
		t.placeFragments(t.shape, t.slots, &t.fragment, func(rest []byte) int { return fragmentLength(rest, t.plain) })
	}
}

// keepsWhole decides on a new shape that could be cut. JSON and stack traces combine their parts
// so freely that one of them is expected never to come again.
func (t *textBuilder) keepsWhole(shape []byte) bool {
	if shape[0] != '{' && bytes.IndexByte(shape[:len(shape)-2], '\n') < 0 {
		if welcome, _ := t.table.welcomes(shape, maxCuttableFamily); welcome {
			return true
		}
	}
	return t.table.proves(shape, provenWithFragments)
}

// placeFragments cuts a shape without its end mark, and marks each fragment in the room given.
func (t *textBuilder) placeFragments(rest []byte, slots []traits, room *[]byte, firstLength func([]byte) int) {
	for len(rest) > 0 {
		if len(t.placedRows) >= t.maxPlaced {
			t.leaveLoose(rest)
			return
		}
		length := firstLength(rest)
		*room = append(append((*room)[:0], rest[:length]...), fragmentMark)
		var own int
		if number, known := t.table.find(*room); known {
			own = int(t.table.shapes[number].slots)
			t.place(number, slots[:own])
		} else {
			own = countSlots(*room)
			t.placeNew(*room, slots[:own])
		}
		rest, slots = rest[length:], slots[own:]
	}
}

// placeNew takes a line, a member or a name that has no number.
func (t *textBuilder) placeNew(shape []byte, slots []traits) {
	unmarked, familyLimit := shape[:len(shape)-1], maxFamily
	cuttable := nameLength(unmarked) < len(unmarked)
	if cuttable {
		familyLimit = maxCuttableFamily
	}
	switch welcome, relative := t.table.welcomes(shape, familyLimit); {
	case welcome || t.table.proves(shape, provenSightings):
		t.place(t.table.add(shape), slots)
	case cuttable:
		t.placeFragments(unmarked, slots, &t.name, nameLength)
	case relative == "" || !t.plain || !t.placeGeneral(shape, slots, relative):
		t.leaveLoose(shape)
	}
}

func (t *textBuilder) placeGeneral(shape []byte, slots []traits, relative string) (placed bool) {
	t.generalise(shape, slots, relative)
	number, known := t.table.find(t.general)
	if !known {
		if welcome, _ := t.table.welcomes(t.general, maxFamily); !welcome && !t.table.proves(t.general, provenSightings) {
			return false
		}
		number = t.table.add(t.general)
	}
	t.place(number, t.generalSlots)
	return true
}

// generalise makes a slot of each word in which a plain shape differs from a relative.
func (t *textBuilder) generalise(shape []byte, slots []traits, relative string) {
	t.general, t.generalSlots = t.general[:0], t.generalSlots[:0]
	for len(shape) > 0 {
		length, other := max(lettersEnd(shape, 0), 1), max(lettersEnd(relative, 0), 1)
		switch part := shape[:length]; {
		case part[0] == slotMark:
			t.general, t.generalSlots, slots = append(t.general, slotMark), append(t.generalSlots, slots[0]), slots[1:]
		case string(part) == relative[:other]:
			t.general = append(t.general, part...)
		default:
			t.general, t.generalSlots = append(t.general, slotMark), append(t.generalSlots, traitsOf(part))
			t.tokens.addWord(part)
		}
		shape, relative = shape[length:], relative[other:]
	}
}

func (t *textBuilder) place(number uint16, slots []traits) {
	state := &t.table.shapes[number]
	merged := t.table.slots[state.firstSlot:][:len(slots)]
	for i, slot := range slots {
		merged[i] |= slot
	}
	if state.afterLast <= t.row {
		state.rows, state.afterLast = state.rows+1, t.row+1
		t.placedRows, t.placedShapes = append(t.placedRows, t.row), append(t.placedShapes, number)
	}
}

// leaveLoose files the words of some text. Those that have become slots are filed already.
func (t *textBuilder) leaveLoose(text []byte) {
	if last := len(t.loose) - 1; last < 0 || t.loose[last] != t.row {
		t.loose = append(t.loose, t.row)
	}
	if !t.plain && bytes.IndexByte(text, fulltext.Escape) >= 0 {
		t.tokens.add(colourHash, 0)
	}
	for start, end := fulltext.NextWord(text, 0); start < end; start, end = fulltext.NextWord(text, end) {
		word := text[start:end]
		if !t.plain {
			t.folded = fulltext.AppendFolded(t.folded[:0], word)
			word = t.folded
		}
		t.tokens.addWord(word)
	}
}

func (t *textBuilder) rowsByShape() [][]uint32 {
	rows, next := make([]uint32, len(t.placedRows)), make([]uint32, len(t.table.shapes))
	lists := make([][]uint32, len(next))
	var start uint32
	for number, state := range t.table.shapes {
		lists[number], next[number] = rows[start:start+state.rows], start
		start += state.rows
	}
	for i, number := range t.placedShapes {
		rows[next[number]] = t.placedRows[i]
		next[number]++
	}
	return lists
}
