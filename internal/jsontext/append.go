// Package jsontext writes stored values as compact JSON and finds values in JSON text, without
// allocating.
package jsontext

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

const replacement = "\uFFFD"

// AppendString appends s as a quoted JSON string. It escapes only what JSON demands, and writes
// U+FFFD for each byte that is not UTF-8.
func AppendString(dst []byte, s string) []byte {
	text := unsafe.Slice(unsafe.StringData(s), len(s))
	dst = append(dst, '"')
	copied := 0
	for i := skipPlain(text, 0); i < len(s); i = skipPlain(text, i) {
		if s[i] < utf8.RuneSelf {
			dst = appendEscape(append(dst, s[copied:i]...), s[i])
			i++
			copied = i
			continue
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 {
			dst = append(append(dst, s[copied:i]...), replacement...)
			copied = i + 1
		}
		i += size
	}
	return append(append(dst, s[copied:]...), '"')
}

func appendEscape(dst []byte, c byte) []byte {
	const digits = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, '\\', 'n')
	case '\r':
		return append(dst, '\\', 'r')
	case '\t':
		return append(dst, '\\', 't')
	}
	return append(dst, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
}

// AppendDouble appends the shortest JSON number that reads back as f. It always has a point or an
// exponent, which tells it from an integer. JSON has no number for a non-finite double, so that
// becomes the string "NaN", "Infinity" or "-Infinity".
func AppendDouble(dst []byte, f float64) []byte {
	if word := nonFiniteWord(f); word != "" {
		return AppendString(dst, word)
	}
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
		if n := len(dst); dst[n-3] == '-' && dst[n-2] == '0' { // strconv writes 1e-7 as 1e-07
			dst = append(dst[:n-2], dst[n-1])
		}
		return dst
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func nonFiniteWord(f float64) string {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return ""
}

// AppendValue appends an entry of v's Words or Text as JSON. Bytes are base64, ids are hex and
// times are RFC 3339, all in quotes.
func AppendValue(dst []byte, v *column.Vector, kind schema.Kind, entry int) []byte {
	switch kind {
	case schema.String:
		return AppendString(dst, v.Text.String(entry))
	case schema.Double:
		return AppendDouble(dst, math.Float64frombits(uint64(v.Words[entry])))
	case schema.Bytes, schema.Time, schema.TraceID, schema.SpanID:
		return append(AppendText(append(dst, '"'), v, kind, entry), '"')
	}
	return AppendText(dst, v, kind, entry)
}

// AppendText is AppendValue without the quotes and escapes of JSON strings. An attribute with no
// value gives "null"; to read that as NULL is the caller's job.
func AppendText(dst []byte, v *column.Vector, kind schema.Kind, entry int) []byte {
	switch kind {
	case schema.Int:
		return strconv.AppendInt(dst, v.Words[entry], 10)
	case schema.Uint:
		return strconv.AppendUint(dst, uint64(v.Words[entry]), 10)
	case schema.Bool:
		return strconv.AppendBool(dst, v.Words[entry] != 0)
	case schema.Double:
		f := math.Float64frombits(uint64(v.Words[entry]))
		if word := nonFiniteWord(f); word != "" {
			return append(dst, word...)
		}
		return AppendDouble(dst, f)
	case schema.Time:
		return time.Unix(0, v.Words[entry]).UTC().AppendFormat(dst, time.RFC3339Nano)
	case schema.Bytes:
		return base64.StdEncoding.AppendEncode(dst, v.Text.At(entry))
	case schema.TraceID, schema.SpanID:
		return hex.AppendEncode(dst, v.Text.At(entry))
	}
	return append(dst, v.Text.At(entry)...)
}
