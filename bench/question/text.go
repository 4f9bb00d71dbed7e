package question

import (
	"encoding/json"
	"iter"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/bench/workload"
)

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' || b >= 0x80 }

// wordBounds yields the start and end of each run of letters and digits.
func wordBounds(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && isWordByte(text[end]) {
				end++
			}
			if end > start && !yield(start, end) {
				return
			}
			start = end
		}
	}
}

// Words splits text into lower-case words.
func Words(text string) (words []string) {
	text = strings.ToLower(text)
	for start, end := range wordBounds(text) {
		words = append(words, text[start:end])
	}
	return words
}

// spaced gives the words of a text with a space before and after each, so that a phrase is a substring.
func spaced(text string) string { return " " + strings.Join(Words(text), " ") + " " }

// Lookup finds a field of a record.
func Lookup(row workload.Row, field Field) (pcommon.Value, bool) {
	if field.Place != BodyKey {
		return [...]pcommon.Map{Column: row.Columns, Attribute: row.Attributes, Resource: row.Resource}[field.Place].Get(field.Name)
	}
	body, _ := textOf(row, Body)
	var members map[string]json.RawMessage
	var text string
	if !strings.HasPrefix(body, "{") || json.Unmarshal([]byte(body), &members) != nil || json.Unmarshal(members[field.Name], &text) != nil {
		return pcommon.Value{}, false
	}
	return pcommon.NewValueStr(text), true
}

func textOf(row workload.Row, field Field) (string, bool) {
	if value, found := Lookup(row, field); found {
		return value.Str(), true
	}
	return "", false
}
