// Package fulltext is the language of match(): what a word is, how a query is written, and whether
// a text satisfies one. docs/full-text.md describes it for users.
package fulltext

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"
)

// TokenizerVersion changes whenever some text would split or fold differently, which a new Unicode
// release does too. An index made under another version must not be used.
const TokenizerVersion = "1/" + unicode.Version

// Escape is the byte that begins a terminal colour code.
const Escape = 0x1b

// role is the part that a character plays in making words.
type role uint8

const (
	separator role = iota
	letter         // or digit
	mark           // continues a word, but begins none
	ideograph      // a word of its own
)

// IsASCIIWordByte reports whether b is an ASCII letter or digit.
func IsASCIIWordByte(b byte) bool { return b-'0' < 10 || (b|0x20)-'a' < 26 }

func roleOf(r rune) role {
	const firstIdeograph = 0x1100
	switch {
	case unicode.IsLetter(r):
		if r >= firstIdeograph && isIdeograph(r) {
			return ideograph
		}
		return letter
	case unicode.IsDigit(r):
		return letter
	case r == '〇':
		return ideograph
	case unicode.In(r, unicode.Mn, unicode.Mc) && !unicode.Is(unicode.Variation_Selector, r):
		return mark
	}
	return separator
}

func isIdeograph(r rune) bool {
	switch r {
	case 'ー', 'ｰ', 'ﾞ', 'ﾟ', '〆': // Japanese, though Unicode gives them no script
		return true
	}
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// NextWord finds the first word of text at or after from, which is 0 or the end of the word before.
// Both results are len(text) if there is none.
func NextWord(text []byte, from int) (start, end int) {
	for start = from; start < len(text); {
		switch b := text[start]; {
		case IsASCIIWordByte(b):
			return start, wordEnd(text, start+1, letter)
		case b == Escape:
			start += escapeLength(text[start:])
		case b < utf8.RuneSelf:
			start++
		default:
			r, size := utf8.DecodeRune(text[start:])
			if first := roleOf(r); first == letter || first == ideograph {
				return start, wordEnd(text, start+size, first)
			}
			start += size
		}
	}
	return len(text), len(text)
}

func wordEnd(text []byte, at int, first role) int {
	for at < len(text) {
		if b := text[at]; b < utf8.RuneSelf {
			if first != letter || !IsASCIIWordByte(b) {
				break
			}
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if next := roleOf(r); next != mark && (next != letter || first != letter) {
			break
		}
		at += size
	}
	return at
}

// escapeLength measures the terminal code that text begins with: ESC [ parameters letter, or the
// ESC ( B that resets colours. Any other ESC stands alone.
func escapeLength(text []byte) int {
	if len(text) < 3 {
		return 1
	}
	if text[1] == '(' && text[2] == 'B' {
		return 3
	}
	if text[1] != '[' {
		return 1
	}
	for i, b := range text[2:] {
		if b < '0' || b > '?' {
			if IsASCIIWordByte(b) {
				return i + 3
			}
			break
		}
	}
	return 1
}

// Fold gives the one form that stands for r in every case.
func Fold(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// AppendFolded appends text with every character folded. Bytes that are not UTF-8 stay as they are.
func AppendFolded(dst, text []byte) []byte {
	dst, _ = FoldText(dst, text)
	return dst
}

// FoldText is AppendFolded, and also reports whether the text is all ASCII, and so kept its length.
func FoldText(dst, text []byte) (folded []byte, ascii bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	dst, ascii = slices.Grow(dst, len(text)), true
	for len(text) > 0 {
		for len(text) >= 8 {
			eight := binary.LittleEndian.Uint64(text)
			if eight&tops != 0 {
				break
			}
			capitals := (eight + (0x80-'A')*ones) &^ (eight + (0x7f-'Z')*ones) & tops
			dst = binary.LittleEndian.AppendUint64(dst, eight|capitals>>2)
			text = text[8:]
		}
		for len(text) > 0 && text[0] < utf8.RuneSelf {
			b := text[0]
			if b-'A' < 26 {
				b |= 0x20
			}
			dst, text = append(dst, b), text[1:]
		}
		if len(text) == 0 {
			break
		}
		ascii = false
		r, size := utf8.DecodeRune(text)
		if size == 1 {
			dst = append(dst, text[0])
		} else {
			dst = utf8.AppendRune(dst, Fold(r))
		}
		text = text[size:]
	}
	return dst, ascii
}

// Words lists the folded words of text.
func Words(text string) []string {
	var words []string
	raw := []byte(text)
	for start, end := NextWord(raw, 0); start < end; start, end = NextWord(raw, end) {
		words = append(words, string(AppendFolded(nil, raw[start:end])))
	}
	return words
}
