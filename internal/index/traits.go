package index

import (
	"math/bits"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"

	"github.com/openwit/openwit/internal/fulltext"
)

// traits describes a token or, ORed together, all the tokens that have filled a slot: their
// letters, whether they have digits, and their lengths. It rules a slot out for most of what
// people search for: "timeout" is in no hex id, and a 19-digit id is in no port number.
type traits uint64

const (
	hasDigit  traits = 1 << 26 // the bits below are the letters
	alphabet         = hasDigit<<1 - 1
	digitless traits = 1 << 27

	lengthShift = 27
	// longToken is the length from which tokens all share one bit.
	longToken = 63 - lengthShift
)

// byteTraits has the bit of each ASCII letter and digit.
var byteTraits = func() (table [256]uint32) {
	for i := range 26 {
		table['a'+i], table['A'+i] = 1<<i, 1<<i
	}
	for i := range 10 {
		table['0'+i] = uint32(hasDigit)
	}
	return table
}()

func lengthTrait(length int) traits { return 1 << (uint(lengthShift+min(length, longToken)) & 63) }

// traitsOf describes a token of ASCII letters and digits.
func traitsOf(token []byte) traits {
	var seen uint32
	for _, b := range token {
		seen |= byteTraits[b]
	}
	t := traits(seen) | lengthTrait(len(token))
	if t&hasDigit == 0 {
		t |= digitless
	}
	return t
}

func isASCIIWord(word []byte) bool {
	for _, b := range word {
		if byteTraits[b] == 0 {
			return false
		}
	}
	return true
}

// hasLengthFrom reports whether a token was at least so long.
func (t traits) hasLengthFrom(length int) bool { return t >= lengthTrait(max(length, 1)) }

func (t traits) shortest() int { return bits.TrailingZeros64(uint64(t>>(lengthShift+1))) + 1 }

func (t traits) hasRune(r rune) bool { return r < utf8.RuneSelf && t&traits(byteTraits[r]) != 0 }

// mayMatch reports whether a Fuzzy or Regexp term might match a token of the slot.
func (t traits) mayMatch(term *fulltext.Term) bool {
	if term.Kind == fulltext.Regexp {
		length, digit := t.shortestMatch(term.Pattern)
		return length < noMatch && t.hasLengthFrom(length) && (digit || t&digitless != 0)
	}
	// Each character that the slot has never held takes an edit.
	length, foreign := 0, 0
	for _, r := range term.Words[0] {
		if length++; !t.hasRune(r) {
			foreign++
		}
	}
	return foreign <= term.Distance && t.hasLengthFrom(length-term.Distance) && t.shortest() <= length+term.Distance
}

const noMatch = 1 << 20

// shortestMatch gives the length of the shortest text in the slot's alphabet that re might match,
// or noMatch, and whether any such text can have a digit.
func (t traits) shortestMatch(re *syntax.Regexp) (length int, digit bool) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			if r = fulltext.Fold(r); !t.hasRune(r) {
				return noMatch, false
			}
			digit = digit || unicode.IsDigit(r)
		}
		return min(len(re.Rune), noMatch-1), digit
	case syntax.OpCharClass:
		var held traits
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= min(re.Rune[i+1], 'z'); r++ {
				held |= t & traits(byteTraits[r])
			}
		}
		if held == 0 {
			return noMatch, false
		}
		return 1, held&hasDigit != 0
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1, true
	case syntax.OpAlternate:
		length = noMatch
	}
	for _, sub := range re.Sub {
		subLength, subDigit := t.shortestMatch(sub)
		digit = digit || subDigit
		switch re.Op {
		case syntax.OpAlternate:
			length = min(length, subLength)
		case syntax.OpStar, syntax.OpQuest:
		case syntax.OpRepeat:
			length = min(subLength*re.Min, noMatch)
		default:
			length = min(length+subLength, noMatch)
		}
	}
	return length, digit
}
