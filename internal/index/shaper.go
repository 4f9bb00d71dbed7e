package index

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/openwit/openwit/internal/fulltext"
)

// A shape is text with slotMark in place of each token that varies. Everything else stays as it
// was written, so that a shape answers for substrings as well as words. No UTF-8 has these bytes.
const (
	slotMark = 0xff
	// A stored shape ends with one of these. A fragment is a part of a row, which may have many.
	wholeMark    = 0xfe
	fragmentMark = 0xfd
)

// shaper finds the shape of one text after another. The tokens that vary are the words of ASCII
// that have a digit.
type shaper struct {
	// shape and slots are the result, until the next text.
	shape []byte
	slots []traits
	// plain says that the text is ASCII without colour codes.
	plain bool

	tokens *tokenKeys
	padded []byte
}

// take reports false if the text is not UTF-8, and so has no shape.
func (s *shaper) take(text []byte) bool {
	const padding = 64 + 32
	if len(s.padded) < len(text)+padding {
		s.padded, s.shape = make([]byte, 2*len(text)+padding), make([]byte, 2*len(text)+padding)
	}
	copy(s.padded, text)
	*(*[64]byte)(s.padded[len(text):]) = [64]byte{}
	if s.plain = isPlain(s.padded, len(text)); s.plain {
		s.takePlain(len(text))
		return true
	}
	if !utf8.Valid(text) {
		return false
	}
	s.shape, s.slots = s.shape[:0], s.slots[:0]
	copied := 0
	for start, end := fulltext.NextWord(text, 0); start < end; start, end = fulltext.NextWord(text, end) {
		word := s.padded[start:end]
		if t := traitsOf(word); t&hasDigit != 0 && isASCIIWord(word) {
			s.shape, s.slots = append(append(s.shape, text[copied:start]...), slotMark), append(s.slots, t)
			s.tokens.addNumber(word)
			s.tokens.addAddress(text[:end])
			copied = end
		}
	}
	s.shape = append(s.shape, text[copied:]...)
	return true
}

const ones, tops = 0x0101010101010101, 0x8080808080808080

func isPlain(padded []byte, length int) bool {
	var seen uint64
	for at := 0; at < length; at += 64 {
		chunk := (*[64]byte)(padded[at:])
		seen |= binary.LittleEndian.Uint64(chunk[0:]) | binary.LittleEndian.Uint64(chunk[8:]) |
			binary.LittleEndian.Uint64(chunk[16:]) | binary.LittleEndian.Uint64(chunk[24:]) |
			binary.LittleEndian.Uint64(chunk[32:]) | binary.LittleEndian.Uint64(chunk[40:]) |
			binary.LittleEndian.Uint64(chunk[48:]) | binary.LittleEndian.Uint64(chunk[56:])
	}
	return seen&tops == 0 && bytes.IndexByte(padded[:length], fulltext.Escape) < 0
}

// classify gives a bit for each digit and for each letter among 64 bytes of ASCII.
func classify(chunk *[64]byte) (digits, letters uint64) {
	for at := 0; at < 64; at += 16 {
		first, second := binary.LittleEndian.Uint64(chunk[at&48:]), binary.LittleEndian.Uint64(chunk[at&48+8:])
		digits = digits>>2 | between(first, '0', '9')>>1 | between(second, '0', '9')
		letters = letters>>2 | between(first|0x20*ones, 'a', 'z')>>1 | between(second|0x20*ones, 'a', 'z')
	}
	return transpose(digits), transpose(letters)
}

// between gives the top bit of each of eight bytes of ASCII that lies in a range.
func between(eight, low, high uint64) uint64 {
	return ((eight + (0x80-low)*ones) ^ (eight + (0x7f-high)*ones)) & tops
}

// transpose swaps bit i of byte j with bit j of byte i.
func transpose(x uint64) uint64 {
	t := (x ^ x>>7) & 0x00aa00aa00aa00aa
	x ^= t ^ t<<7
	t = (x ^ x>>14) & 0x0000cccc0000cccc
	x ^= t ^ t<<14
	t = (x ^ x>>28) & 0x00000000f0f0f0f0
	return x ^ t ^ t<<28
}

// takePlain works on masks of 64 bytes, so that it takes no branch for each byte or each word.
func (s *shaper) takePlain(length int) {
	text, shape, slots := s.padded, s.shape[:cap(s.shape)], s.slots[:0]
	var digitCarry, letterCarry uint64
	copied, written, wordStart := 0, 0, 0
	for at := 0; at <= length; at += 64 {
		digits, letters := classify((*[64]byte)(text[at:]))
		words := digits | letters
		// Adding a word's digits to it carries a bit to just past its end, if it has any.
		var ends, lettered uint64
		ends, digitCarry = bits.Add64(words, digits, digitCarry)
		lettered, letterCarry = bits.Add64(words, letters, letterCarry)
		for ends &^= words; ends != 0; ends &= ends - 1 {
			bit := ends & -ends
			start, end := wordStart, at+bits.TrailingZeros64(ends)
			if gaps := ^words & (bit - 1); gaps != 0 {
				start = at + bits.Len64(gaps)
			}
			*(*[32]byte)(shape[written:]) = *(*[32]byte)(text[copied:])
			if start-copied > 32 {
				copy(shape[written:], text[copied:start])
			}
			written += start - copied + 1
			shape[written-1], copied = slotMark, end

			t := hasDigit | lengthTrait(end-start)
			if lettered&bit != 0 {
				t = traitsOf(text[start:end])
			}
			slots = append(slots, t)
			if end-start < minNumberLength {
				if endsInAddress(shape[:written]) {
					s.tokens.addAddress(text[:end])
				}
				continue
			}
			s.tokens.addNumber(text[start:end])
			for ; text[copied] == '-' && isLetterGroup(text[copied+1:]); copied, written = copied+5, written+2 {
				group := text[copied+1 : copied+5]
				shape[written], shape[written+1], slots = '-', slotMark, append(slots, traitsOf(group))
				s.tokens.addWord(group)
			}
		}
		if ^words != 0 {
			wordStart = at + bits.Len64(^words)
		}
	}
	written += copy(shape[written:], text[copied:length])
	s.shape, s.slots = shape[:written], slots
}

// endsInAddress reports whether a shape ends with three slots that each follow a dot.
func endsInAddress(shape []byte) bool {
	const address = ".\xff.\xff.\xff"
	return len(shape) >= len(address) && string(shape[len(shape)-len(address):]) == address
}

// isLetterGroup spots the one inner group of a UUID in fifty that has no digit. Taken as words,
// those would make over a thousand shapes of each message.
func isLetterGroup(text []byte) bool {
	const hexLetters = 1<<6 - 1
	if text[4] != '-' {
		return false
	}
	a, b, c, d := byteTraits[text[0]], byteTraits[text[1]], byteTraits[text[2]], byteTraits[text[3]]
	return (a|b|c|d)&^hexLetters == 0 && min(a, b, c, d) != 0
}
