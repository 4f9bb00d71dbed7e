package duck

import (
	"bytes"
	"encoding/json"

	"github.com/openwit/openwit/internal/jsontext"
)

// appendEmbedded appends the text of a JSON column as a JSON value on one line. Text that cannot be
// made into one is appended as a string.
func appendEmbedded(dst, text []byte, walker *jsontext.Walker) []byte {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 && isJSON(text, walker) {
		return append(dst, text...)
	}
	if strict := appendStrict(dst, text); isJSON(strict[len(dst):], walker) {
		return strict
	}
	return appendQuoted(dst, text)
}

func isJSON(text []byte, walker *jsontext.Walker) bool {
	if len(text) > 0 && text[0] == '{' {
		// The walker is several times faster, and most values are objects.
		return walker.Members(text, func([]byte, jsontext.Value) {})
	}
	return json.Valid(text)
}

// appendStrict drops white space and mends what DuckDB accepts beyond JSON: a comma before a closing
// bracket, and bare NaN and Infinity.
func appendStrict(dst, text []byte) []byte {
	const space, punctuation = " \t\r\n", `{}[]:,"`
	start := len(dst)
	for text = bytes.TrimLeft(text, space); len(text) > 0; text = bytes.TrimLeft(text, space) {
		size := 1
		switch text[0] {
		case '"':
			for ; size < len(text) && text[size] != '"'; size++ {
				if text[size] == '\\' {
					size++
				}
			}
			size = min(size+1, len(text))
			dst = append(dst, text[:size]...)
		case '}', ']':
			if len(dst) > start {
				dst = closeWith(dst, text[0])
			}
		case '{', '[', ':', ',':
			dst = append(dst, text[0])
		default:
			if size = bytes.IndexAny(text, space+punctuation); size < 0 {
				size = len(text)
			}
			dst = appendWord(dst, text[:size])
		}
		text = text[size:]
	}
	return dst
}

func appendWord(dst, word []byte) []byte {
	unsigned, negative := bytes.CutPrefix(word, []byte("-"))
	infinite := bytes.EqualFold(unsigned, []byte("inf")) || bytes.EqualFold(unsigned, []byte("infinity"))
	switch {
	case bytes.EqualFold(unsigned, []byte("nan")):
		return append(dst, `"NaN"`...)
	case infinite && negative:
		return append(dst, `"-Infinity"`...)
	case infinite:
		return append(dst, `"Infinity"`...)
	}
	return append(dst, word...)
}
