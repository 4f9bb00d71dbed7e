package jsontext

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/openwit/openwit/internal/schema"
)

// The scanning functions take the text and a position in it, and return the position after what
// they read, or invalid.
const invalid = -1

// byteAt gives 0, which no token starts with, past the end of text.
func byteAt(text []byte, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipSpace(text []byte, i int) int {
	for ; i < len(text); i++ {
		if c := text[i]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			break
		}
	}
	return i
}

// skipPlain passes the ASCII that stands for itself in a JSON string, eight bytes at a time.
func skipPlain(text []byte, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		// Each subtraction sets the top bit of a byte that it looks for. Its borrow can only mark
		// later bytes wrongly, so the lowest mark is true.
		x := binary.LittleEndian.Uint64(text[i:])
		if marks := (x | (x - ones*' ') | (x ^ ones*'"' - ones) | (x ^ ones*'\\' - ones)) & tops; marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for ; i < len(text); i++ {
		if c := text[i]; c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
			break
		}
	}
	return i
}

// scanString starts after the opening quote. A plain string is ASCII with no escapes.
func scanString(text []byte, i int) (end int, plain bool) {
	for plain = true; ; plain = false {
		i = skipPlain(text, i)
		switch c := byteAt(text, i); {
		case c == '"':
			return i + 1, plain
		case c == '\\':
			_, size := escapeAt(text, i)
			if size == 0 {
				return invalid, false
			}
			i += size
		case c < ' ':
			return invalid, false
		default:
			for byteAt(text, i) >= utf8.RuneSelf {
				i++
			}
		}
	}
}

// escapeAt decodes the one escape whose backslash is at i. Its size is 0 if JSON has no such escape.
func escapeAt(text []byte, i int) (r rune, size int) {
	switch c := byteAt(text, i+1); c {
	case '"', '\\', '/':
		return rune(c), 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'u':
		for j := i + 2; j < i+6; j++ {
			switch digit := byteAt(text, j); {
			case digit-'0' < 10:
				r = r<<4 | rune(digit-'0')
			case (digit|0x20)-'a' < 6:
				r = r<<4 | rune((digit|0x20)-'a'+10)
			default:
				return 0, 0
			}
		}
		return r, 6
	}
	return 0, 0
}

// appendUnescaped decodes what lies between the quotes of a string that scanString passed. As
// with all stored text, what is not Unicode becomes U+FFFD.
func appendUnescaped(dst, raw []byte) []byte {
	for i := 0; i < len(raw); {
		if end := skipPlain(raw, i); end > i {
			dst = append(dst, raw[i:end]...)
			i = end
			continue
		}
		r, size := utf8.DecodeRune(raw[i:])
		if r == '\\' {
			r, size = escapeAt(raw, i)
		}
		i += size
		if utf16.IsSurrogate(r) && byteAt(raw, i) == '\\' {
			low, lowSize := escapeAt(raw, i)
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				i += lowSize
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// scanScalar reads any value but an object or an array.
func scanScalar(text []byte, i int) (end int, kind schema.Kind, plain bool) {
	switch byteAt(text, i) {
	case '"':
		end, plain = scanString(text, i+1)
		return end, schema.String, plain
	case 't':
		return scanWord(text, i, "true"), schema.Bool, true
	case 'f':
		return scanWord(text, i, "false"), schema.Bool, true
	case 'n':
		return scanWord(text, i, "null"), schema.JSON, true
	}
	end, kind = scanNumber(text, i)
	return end, kind, true
}

func scanWord(text []byte, i int, word string) int {
	if end := i + len(word); end <= len(text) && string(text[i:end]) == word {
		return end
	}
	return invalid
}

// scanNumber gives the kind String to an integer that does not fit an int64.
func scanNumber(text []byte, i int) (int, schema.Kind) {
	largest := "9223372036854775807"
	if byteAt(text, i) == '-' {
		largest = "9223372036854775808"
		i++
	}
	end := i + 1
	if byteAt(text, i) != '0' {
		if end = scanDigits(text, i); end == invalid {
			return invalid, schema.Int
		}
	}
	kind := schema.Int
	if digits := text[i:end]; len(digits) > len(largest) || len(digits) == len(largest) && string(digits) > largest {
		kind = schema.String
	}
	if byteAt(text, end) == '.' {
		end, kind = scanDigits(text, end+1), schema.Double
	}
	if byteAt(text, end)|0x20 == 'e' {
		if sign := byteAt(text, end+1); sign == '+' || sign == '-' {
			end++
		}
		end, kind = scanDigits(text, end+1), schema.Double
	}
	return end, kind
}

// scanDigits demands at least one digit.
func scanDigits(text []byte, i int) int {
	start := i
	for byteAt(text, i)-'0' < 10 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
