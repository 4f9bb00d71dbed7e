package index

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
)

// Text is the full-text index of a column. It takes a NULL for empty text.
//
// A search gives two sets that have no row in common. The sure rows match, the maybe rows must be
// read to know, and the others do not match.
type Text struct {
	rows       int
	dictionary dictionary
	shapes     *shapeText
	// foldedShapes serves the substrings that ignore case.
	foldedShapes func() *shapeText
	slots        []traits
	// anySlot and anyDigitless are the traits of all slots, and of those that have held a plain word.
	anySlot, anyDigitless traits
	// fragments is the set of shapes that are fragments.
	fragments rowset.Set
	// lists holds the rows of each shape, and loose those that have some text without one.
	lists    [][]byte
	loose    []byte
	anyLoose bool
	tokens   tokenFilter
	size     int
}

// Size is the memory held, in bytes.
func (t *Text) Size() int { return t.size }

// shapeText is the shapes laid end to end.
type shapeText struct {
	text []byte
	// starts and firstSlots have an entry for each shape, and one for the end.
	starts, firstSlots []uint32
	// slotPlaces and slotShapes have one for each slot: where it is in text, and whose it is.
	slotPlaces []uint32
	slotShapes []uint16
}

func indexShapes(text []byte) *shapeText {
	slots := countSlots(text)
	s := &shapeText{
		text: text, starts: []uint32{0}, firstSlots: []uint32{0},
		slotPlaces: make([]uint32, 0, slots), slotShapes: make([]uint16, 0, slots),
	}
	for at := 0; at < len(text); at++ {
		for at+8 < len(text) && binary.LittleEndian.Uint64(text[at:])&tops == 0 {
			at += 8
		}
		for at+1 < len(text) && text[at] < fragmentMark {
			at++
		}
		switch text[at] {
		case slotMark:
			s.slotPlaces, s.slotShapes = append(s.slotPlaces, uint32(at)), append(s.slotShapes, uint16(s.count()))
		case wholeMark, fragmentMark:
			s.starts, s.firstSlots = append(s.starts, uint32(at+1)), append(s.firstSlots, uint32(len(s.slotPlaces)))
		}
	}
	return s
}

func (s *shapeText) count() int { return len(s.starts) - 1 }

// shapeAt gives the shape that a place in the text belongs to.
func (s *shapeText) shapeAt(place int) uint32 {
	after, _ := slices.BinarySearch(s.starts, uint32(place)+1)
	return uint32(after - 1)
}

func (s *shapeText) size() int {
	return len(s.text) + 8*cap(s.starts) + 6*cap(s.slotPlaces)
}

func parseText(section *input, rows int) (*Text, error) {
	t := &Text{rows: rows, size: cap(section.data)}
	if version := section.bytes(); !section.bad && string(version) != fulltext.TokenizerVersion {
		return nil, nil
	}
	in := section.unpack()
	t.size += cap(in.data)
	lists := input{data: section.bytes()}
	t.loose, t.tokens = section.bytes(), section.tokenFilter()
	t.anyLoose = len(t.loose) > 1

	segment := in.bytes()
	t.shapes = indexShapes(in.bytes())
	shapes := t.shapes.count()
	if shapes > maxShapes || int(t.shapes.starts[shapes]) != len(t.shapes.text) {
		return nil, errMalformed
	}
	t.foldedShapes = sync.OnceValue(func() *shapeText { return indexShapes(foldSimply(t.shapes.text)) })
	t.slots = make([]traits, len(t.shapes.slotPlaces))
	for i := range t.slots {
		slot := traits(in.word())
		if t.slots[i], t.anySlot = slot, t.anySlot|slot; slot&digitless != 0 {
			t.anyDigitless |= slot
		}
	}
	t.lists, t.fragments = make([][]byte, shapes), rowset.New(shapes)
	for i := range t.lists {
		t.lists[i] = lists.take(in.number(len(lists.data)))
		if t.shapes.text[t.shapes.starts[i+1]-1] == fragmentMark {
			t.fragments.Add(uint32(i))
		}
	}
	for _, part := range []*input{section, in, &lists} {
		if err := part.finish(); err != nil {
			return nil, err
		}
	}
	t.size += 2*t.shapes.size() + 8*len(t.slots) + 24*shapes + 2048
	var err error
	t.dictionary, err = openDictionary(segment, shapes)
	return t, err
}

// hits is what a search found among the shapes.
type hits struct {
	// sure is the set of shapes that match whatever is in their slots.
	sure rowset.Set
	// maybe lists, in order, the shapes that could match through their slots.
	maybe []hit
}

type hit struct {
	shape  uint32
	blocks blockSet
}

// shapes gives every shape that was hit.
func (h *hits) shapes() rowset.Set {
	all := slices.Clone(h.sure)
	for _, m := range h.maybe {
		all.Add(m.shape)
	}
	return all
}

func (h *hits) addMaybe(shape uint32, blocks blockSet) {
	switch last := len(h.maybe) - 1; {
	case blocks.empty() || h.sure.Has(shape):
	case last >= 0 && h.maybe[last].shape == shape:
		h.maybe[last].blocks = h.maybe[last].blocks.or(blocks)
	default:
		h.maybe = append(h.maybe, hit{shape, blocks})
	}
}

// search is one search of a Text. Its steps keep their first fault in err, and go on.
type search struct {
	*Text
	list listReader
	err  error
}

func (s *search) addRows(set rowset.Set, list []byte, blocks blockSet) rowset.Set {
	set = s.list.addRows(set, list, s.rows, blocks)
	if s.list.bad {
		s.err = errMalformed
	}
	return set
}

func (s *search) addLoose(set rowset.Set, blocks blockSet) rowset.Set {
	if !s.anyLoose || blocks.empty() {
		return set
	}
	return s.addRows(set, s.loose, blocks)
}

func (s *search) rowsOf(h hits) (sure, maybe rowset.Set) {
	for shape := range h.sure.All {
		sure = s.addRows(sure, s.lists[shape], everyBlock)
	}
	for _, m := range h.maybe {
		maybe = s.addRows(maybe, s.lists[m.shape], m.blocks)
	}
	return sure, maybe
}

// part is a word of a phrase, or a stretch of a substring, that never lies across two fragments.
type part struct {
	hits
	// loose is the blocks whose loose text may hold it.
	loose blockSet
}

// absent reports whether a part is in no fragment and no loose text. It drops the part's other shapes.
func (s *search) absent(p *part) bool {
	p.sure.And(s.fragments)
	p.maybe = slices.DeleteFunc(p.maybe, func(m hit) bool { return !s.fragments.Has(m.shape) })
	return p.sure.Empty() && len(p.maybe) == 0 && (!s.anyLoose || p.loose.empty())
}

// scattered gives the rows that are cut up or loose, and may hold each of so many parts somewhere.
func (s *search) scattered(count int, find func(i int) part) rowset.Set {
	if !s.anyLoose && s.fragments.Empty() {
		return nil
	}
	parts := make([]part, count)
	for i := range parts {
		if parts[i] = find(i); s.absent(&parts[i]) {
			return nil
		}
	}
	var common rowset.Set
	for i, p := range parts {
		rows := s.addLoose(rowset.Union(s.rowsOf(p.hits)), p.loose)
		if i > 0 && rows != nil {
			rows.And(common)
		}
		if common = rows; common.Empty() {
			return nil
		}
	}
	return common
}

// settle takes the sure rows out of the maybe rows, and makes an empty set nil.
func settle(sure, maybe rowset.Set) (_, _ rowset.Set) {
	if maybe != nil {
		maybe.AndNot(sure)
	}
	if sure.Empty() {
		sure = nil
	}
	if maybe.Empty() {
		maybe = nil
	}
	return sure, maybe
}
