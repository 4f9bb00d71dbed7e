package index

import (
	"bytes"
	"fmt"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/rowset"
)

// Search finds the rows that match a query.
func (t *Text) Search(q *fulltext.Query) (sure, maybe rowset.Set, err error) {
	s := search{Text: t}
	if q.IsTerm() {
		sure, maybe = s.term(q.Leaves()[0])
	} else {
		sure, maybe = s.combination(q)
	}
	if s.err != nil {
		return nil, nil, fmt.Errorf("%w: search its full-text index: %w", ErrDamaged, s.err)
	}
	sure, maybe = settle(sure, maybe)
	return sure, maybe, nil
}

func (s *search) combination(q *fulltext.Query) (sure, possible rowset.Set) {
	terms, none := q.Leaves(), rowset.New(s.rows)
	least, most := make([]rowset.Set, len(terms)), make([]rowset.Set, len(terms))
	for i, term := range terms {
		sure, maybe := s.term(term)
		if least[i], most[i] = sure, union(maybe, sure); sure == nil {
			least[i] = none
		}
		if most[i] == nil {
			most[i] = none
		}
	}
	return q.CombineBounds(s.rows, least, most)
}

func (s *search) term(term *fulltext.Term) (sure, maybe rowset.Set) {
	if term.Kind == fulltext.Fuzzy || term.Kind == fulltext.Regexp {
		sure, maybe = s.rowsOf(s.pattern(term))
		return sure, s.addLoose(maybe, everyBlock)
	}
	phrase := phrase{openEnd: term.Kind == fulltext.Prefix}
	parts := make([]part, len(term.Words))
	for i, word := range term.Words {
		phrase.words = append(phrase.words, s.tokens.piece([]byte(word)))
		parts[i] = s.word(phrase.words[i], phrase.openEnd && i == len(parts)-1)
	}
	if len(parts) == 1 {
		sure, maybe = s.rowsOf(parts[0].hits)
		return sure, s.addLoose(maybe, parts[0].loose)
	}
	sure, maybe = s.rowsOf(s.phrase(&phrase, parts))
	return sure, union(maybe, s.scattered(parts))
}

// spelled takes the dictionary's answer.
func (s *search) spelled(shapes rowset.Set, err error) hits {
	if err != nil {
		s.err, shapes = err, rowset.New(s.shapes.count())
	}
	return hits{sure: shapes}
}

// word finds one word or, if open, the words that begin with it.
func (s *search) word(word *piece, open bool) (found part) {
	slots := s.anySlot
	if open {
		found.hits = s.spelled(s.dictionary.withWords(word.text, func([]byte) bool { return true }))
	} else {
		found.hits = s.spelled(s.dictionary.withWord(word.text))
		if word.traits&digitless != 0 {
			slots = s.anyDigitless
		}
	}
	if s.anyLoose {
		found.loose = word.blocks(open)
	}
	if word.within(slots, false, open).empty() {
		return found
	}
	for i, slot := range s.slots {
		if word.spellable(slot) {
			found.addMaybe(uint32(s.shapes.slotShapes[i]), word.within(slot, false, open))
		}
	}
	return found
}

// pattern finds a Fuzzy or Regexp term.
func (s *search) pattern(term *fulltext.Term) hits {
	found := s.spelled(s.dictionary.withWords(nil, term.MatchesWord))
	verdicts := map[traits]bool{}
	for i, slot := range s.slots {
		may, known := verdicts[slot]
		if !known {
			may = slot.mayMatch(term)
			verdicts[slot] = may
		}
		if may {
			found.addMaybe(uint32(s.shapes.slotShapes[i]), everyBlock)
		}
	}
	return found
}

// phrase is words in a row, and room to lay them against a shape.
type phrase struct {
	words   []*piece
	openEnd bool

	folded []byte
	tokens []shapeToken
}

// shapeToken is a folded word of a shape or, if that is nil, a slot.
type shapeToken struct {
	word []byte
	slot traits
}

// phrase tries the shapes that may have every one of the words.
func (s *search) phrase(p *phrase, words []part) hits {
	candidates, having := rowset.Full(s.shapes.count()), rowset.New(s.shapes.count())
	for _, word := range words {
		copy(having, word.sure)
		for _, m := range word.maybe {
			having.Add(m.shape)
		}
		candidates.And(having)
	}
	found := hits{sure: rowset.New(s.shapes.count())}
	for shape := range candidates.All {
		p.split(s.shapes.text[s.shapes.starts[shape]:s.shapes.starts[shape+1]], s.slots[s.shapes.firstSlots[shape]:])
		var possible blockSet
		for start := 0; start+len(p.words) <= len(p.tokens); start++ {
			blocks, sure := p.matchAt(p.tokens[start:])
			if possible = possible.or(blocks); sure {
				found.sure.Add(shape)
				break
			}
		}
		found.addMaybe(shape, possible)
	}
	return found
}

func (p *phrase) split(shape []byte, slots []traits) {
	p.folded, p.tokens = p.folded[:0], p.tokens[:0]
	for at := 0; at < len(shape); {
		start, end := fulltext.NextWord(shape, at)
		for _, b := range shape[at:start] {
			if b == slotMark {
				p.tokens, slots = append(p.tokens, shapeToken{slot: slots[0]}), slots[1:]
			}
		}
		if at = end; start < end {
			from := len(p.folded)
			p.folded = fulltext.AppendFolded(p.folded, shape[start:end])
			p.tokens = append(p.tokens, shapeToken{word: p.folded[from:]})
		}
	}
}

// matchAt gives the blocks in which some tokens may begin with the phrase, and whether they always do.
func (p *phrase) matchAt(tokens []shapeToken) (blocks blockSet, sure bool) {
	blocks, sure = everyBlock, true
	for i, word := range p.words {
		token, open := tokens[i], p.openEnd && i == len(p.words)-1
		if token.word == nil {
			blocks, sure = blocks.and(word.within(token.slot, false, open)), false
		} else if !bytes.HasPrefix(token.word, word.text) || !open && len(token.word) > len(word.text) {
			blocks = blockSet{}
		}
		if blocks.empty() {
			return blocks, false
		}
	}
	return blocks, sure
}
