package index

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
)

// maxNeedleBytes is how much of a substring is looked for. The rest would exclude little more.
const maxNeedleBytes = 256

// Containing finds the rows that hold some text. With foldCase it ignores case exactly as a
// regular expression does.
func (t *Text) Containing(literal string, foldCase bool) (sure, maybe rowset.Set) {
	if literal == "" || !utf8.ValidString(literal) {
		return settle(nil, rowset.Full(t.rows))
	}
	length := min(len(literal), maxNeedleBytes)
	for length < len(literal) && !utf8.RuneStart(literal[length]) {
		length--
	}
	needle, shapes := []byte(literal[:length]), t.shapes
	if foldCase {
		needle, shapes = foldSimply(needle), t.foldedShapes()
	}
	s := search{Text: t}
	whole := s.substring(shapes, needle)
	sure, maybe = s.rowsOf(whole.hits)
	if stretches := cutNeedle(needle); len(stretches) == 1 {
		maybe = s.addLoose(maybe, whole.loose)
	} else {
		maybe = rowset.Union(maybe, s.scattered(len(stretches), func(i int) part { return s.substring(shapes, stretches[i]) }))
	}
	switch {
	case s.err != nil:
		return nil, rowset.Full(t.rows)
	case length < len(literal):
		return settle(nil, rowset.Union(maybe, sure))
	}
	return settle(sure, maybe)
}

// cutNeedle cuts wherever a row might have been cut into fragments.
func cutNeedle(needle []byte) (stretches [][]byte) {
	start := 0
	for at := range needle {
		if at == len(needle)-1 || mayCutAfter(needle, at) {
			stretches, start = append(stretches, needle[start:at+1]), at+1
		}
	}
	return stretches
}

// foldSimply gives one form to the characters that a regular expression takes for the same. That
// is stricter than fulltext.Fold, for which the Turkish dotless i is an i.
func foldSimply(text []byte) []byte {
	folded := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[at:])
		}
		if size == 1 {
			folded = append(folded, lowerASCII(text[at]))
		} else if least := leastOfCase(r); least < utf8.RuneSelf {
			folded = append(folded, lowerASCII(byte(least)))
		} else {
			folded = utf8.AppendRune(folded, least)
		}
		at += size
	}
	return folded
}

func lowerASCII(b byte) byte {
	if b-'A' < 26 {
		b |= 0x20
	}
	return b
}

func leastOfCase(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// needle is a substring, with what a slot would have to hold of it.
type needle struct {
	text []byte
	// pieces has, for each letter or digit, the text from there to the end of its run of them.
	pieces []*piece
	// inRuns lists the places that have a piece, and runStarts those of them that begin a run.
	inRuns, runStarts []int
}

func (s *search) newNeedle(text []byte) *needle {
	n := &needle{text: text, pieces: make([]*piece, len(text))}
	lower := make([]byte, len(text))
	for at, end := len(text)-1, len(text); at >= 0; at-- {
		if lower[at] = lowerASCII(text[at]); !fulltext.IsASCIIWordByte(text[at]) {
			end = at
			continue
		}
		n.pieces[at], n.inRuns = s.tokens.piece(lower[at:end]), append(n.inRuns, at)
		if at == 0 || !fulltext.IsASCIIWordByte(text[at-1]) {
			n.runStarts = append(n.runStarts, at)
			n.pieces[at].follows(text[:end])
		}
	}
	return n
}

func (s *search) substring(shapes *shapeText, text []byte) part {
	found := part{hits: hits{sure: rowset.New(shapes.count())}}
	for from := 0; ; {
		at := bytes.Index(shapes.text[from:], text)
		if at < 0 {
			break
		}
		shape := shapes.shapeAt(from + at)
		found.sure.Add(shape)
		from = int(shapes.starts[shape+1])
	}

	// Any other match has a first slot that it touches, and that holds some piece of the needle.
	n := s.newNeedle(text)
	for i, slot := range s.slots {
		place, starts := int(shapes.slotPlaces[i]), n.runStarts
		if place > 0 && fulltext.IsASCIIWordByte(shapes.text[place-1]) { // the end of a colour code
			starts = n.inRuns
		}
		for _, start := range starts {
			if n.pieces[start].spellable(slot) && bytes.HasSuffix(shapes.text[:place], text[:start]) {
				found.addMaybe(uint32(shapes.slotShapes[i]), n.matchFrom(start, shapes.text[place:], s.slots[i:]))
			}
		}
	}
	if s.anyLoose {
		found.loose = n.looseBlocks().or(s.tokens.withHash(colourHash))
	}
	return found
}

// matchFrom gives the blocks in which the rest of a shape may begin with the rest of the needle.
func (n *needle) matchFrom(at int, shape []byte, slots []traits) blockSet {
	blocks := everyBlock
	// The shape's end mark is in no needle, and so stops the loop.
	for ; at < len(n.text) && !blocks.empty(); shape = shape[1:] {
		switch p := n.pieces[at]; {
		case shape[0] == n.text[at]:
			at++
		case shape[0] == slotMark && p != nil:
			open := at+len(p.text) == len(n.text)
			blocks = blocks.and(p.within(slots[0], at == 0, open)).and(p.asAddress(slots[0], open))
			at, slots = at+len(p.text), slots[1:]
		default:
			return blockSet{}
		}
	}
	return blocks
}

// looseBlocks asks for each run of the needle that must begin a word of any text that holds it
// and has no colour code.
func (n *needle) looseBlocks() blockSet {
	blocks := everyBlock
	for _, start := range n.runStarts {
		if start > 0 && n.text[start-1] < utf8.RuneSelf {
			end := start + len(n.pieces[start].text)
			blocks = blocks.and(n.pieces[start].blocks(end == len(n.text) || n.text[end] >= utf8.RuneSelf))
		}
	}
	return blocks
}
