package index

import (
	"bytes"
	"fmt"
	"strings"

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
		if least[i], most[i] = sure, rowset.Union(maybe, sure); sure == nil {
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
		if i >= 2 {
			phrase.words[i].follows([]byte("." + strings.Join(term.Words[i-2:i+1], ".")))
		}
		parts[i] = s.word(phrase.words[i], phrase.openEnd && i == len(parts)-1)
	}
	if len(parts) == 1 {
		sure, maybe = s.rowsOf(parts[0].hits)
		return sure, s.addLoose(maybe, parts[0].loose)
	}
	sure, maybe = s.rowsOf(s.phrase(&phrase, parts))
	return sure, rowset.Union(maybe, s.scattered(len(parts), func(i int) part {
		if i == 0 || i == len(parts)-1 {
			return part{s.overhung(&phrase, parts[i].hits, i == 0), parts[i].loose}
		}
		return parts[i]
	}))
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
	// endsAddress says that the slot and the two before it each follow a dot.
	endsAddress bool
}

// phrase tries the shapes that may have every one of the words.
func (s *search) phrase(p *phrase, words []part) hits {
	candidates := rowset.Full(s.shapes.count())
	for _, word := range words {
		candidates.And(word.shapes())
	}
	found := hits{sure: rowset.New(s.shapes.count())}
	for shape := range candidates.All {
		unspelled := 0
		for _, word := range words {
			if !word.sure.Has(shape) {
				unspelled++
			}
		}
		if unspelled > int(s.shapes.firstSlots[shape+1]-s.shapes.firstSlots[shape]) {
			continue
		}
		p.split(s.Text, shape)
		var possible blockSet
		for start := 0; start+len(p.words) <= len(p.tokens); start++ {
			blocks, sure := p.matchAt(p.tokens[start:], 0)
			if possible = possible.or(blocks); sure {
				found.sure.Add(shape)
				break
			}
		}
		found.addMaybe(shape, possible)
	}
	return found
}

// overhung narrows the shapes that have a phrase's first word to the fragments that end within the
// phrase, or those that have its last word to the fragments that begin within it.
func (s *search) overhung(p *phrase, having hits, atEnd bool) hits {
	candidates, found := having.shapes(), hits{sure: rowset.New(s.shapes.count())}
	candidates.And(s.fragments)
	for shape := range candidates.All {
		p.split(s.Text, shape)
		for shared := 1; shared < len(p.words) && shared <= len(p.tokens); shared++ {
			tokens, from := p.tokens, len(p.words)-shared
			if atEnd {
				tokens, from = tokens[len(tokens)-shared:], 0
			}
			blocks, _ := p.matchAt(tokens, from)
			found.addMaybe(shape, blocks)
		}
	}
	return found
}

func (p *phrase) split(t *Text, number uint32) {
	shape, slots := t.shapes.text[t.shapes.starts[number]:t.shapes.starts[number+1]], t.slots[t.shapes.firstSlots[number]:]
	p.folded, p.tokens = p.folded[:0], p.tokens[:0]
	for at := 0; at < len(shape); {
		start, end := fulltext.NextWord(shape, at)
		for ; at < start; at++ {
			if shape[at] == slotMark {
				p.tokens, slots = append(p.tokens, shapeToken{slot: slots[0], endsAddress: endsInAddress(shape[:at+1])}), slots[1:]
			}
		}
		if at = end; start < end {
			from := len(p.folded)
			p.folded = fulltext.AppendFolded(p.folded, shape[start:end])
			p.tokens = append(p.tokens, shapeToken{word: p.folded[from:]})
		}
	}
}

// matchAt gives the blocks in which some tokens may agree with the phrase from one of its words
// on, as far as both go, and whether they always do.
func (p *phrase) matchAt(tokens []shapeToken, from int) (blocks blockSet, sure bool) {
	blocks, sure = everyBlock, true
	for i, word := range p.words[from:min(len(p.words), from+len(tokens))] {
		token, open := tokens[i], p.openEnd && from+i == len(p.words)-1
		if token.word == nil {
			blocks, sure = blocks.and(word.within(token.slot, false, open)), false
			if token.endsAddress && i >= 2 {
				blocks = blocks.and(word.asAddress(token.slot, open))
			}
		} else if !bytes.HasPrefix(token.word, word.text) || !open && len(token.word) > len(word.text) {
			blocks = blockSet{}
		}
		if blocks.empty() {
			return blocks, false
		}
	}
	return blocks, sure
}
