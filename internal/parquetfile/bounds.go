package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// maxBoundBytes is the longest text that is kept whole as a bound.
const maxBoundBytes = 64

// describe counts and bounds a column that has at least one value.
func describe(c *column.Column) ColumnInfo {
	info := ColumnInfo{ID: c.ID, Values: int64(c.Count())}
	if !c.Kind.IsFixed() {
		least, most := textRange(&c.Text)
		info.Min, info.Max = lowerBound(least, c.Kind), upperBound(most, c.Kind)
		return info
	}
	words := c.Words
	if c.Codes != nil {
		words = usedWords(&c.Vector)
	}
	least, most, hasNaN := column.Bounds(words, c.Kind)
	if hasNaN {
		info.NaNs = countNaNs(&c.Vector)
	}
	if c.Kind == schema.Double {
		// The two zeros compare equal, so a bound of zero must take in both.
		const negativeZero = math.MinInt64
		if least == 0 {
			least = negativeZero
		}
		if most == negativeZero {
			most = 0
		}
	}
	if info.NaNs < info.Values {
		info.Min = binary.LittleEndian.AppendUint64(nil, uint64(least))
		info.Max = binary.LittleEndian.AppendUint64(nil, uint64(most))
	}
	return info
}

// usedWords lists the dictionary's words that some row has.
func usedWords(v *column.Vector) []int64 {
	words, used := make([]int64, 0, len(v.Words)), make([]bool, len(v.Words))
	for _, code := range v.Codes {
		if !used[code] {
			used[code] = true
			if words = append(words, v.Words[code]); len(words) == len(v.Words) {
				break
			}
		}
	}
	return words
}

func countNaNs(v *column.Vector) (nans int64) {
	for n := range v.Count() {
		if math.IsNaN(math.Float64frombits(uint64(v.Words[v.Entry(n)]))) {
			nans++
		}
	}
	return nans
}

func textRange(text *column.Strings) (least, most []byte) {
	least, most = text.At(0), text.At(0)
	for i := 1; i < text.Len(); i++ {
		value := text.At(i)
		if len(value) > 0 && len(least) > 0 && least[0] < value[0] && value[0] < most[0] {
			continue
		}
		if bytes.Compare(value, least) < 0 {
			least = value
		} else if bytes.Compare(value, most) > 0 {
			most = value
		}
	}
	return least, most
}

// lowerBound is a short copy of the start of value, and UTF-8 if the kind is.
func lowerBound(value []byte, kind schema.Kind) []byte {
	n := min(len(value), maxBoundBytes)
	for kind != schema.Bytes && 0 < n && n < len(value) && !utf8.RuneStart(value[n]) {
		n--
	}
	return append([]byte{}, value[:n]...)
}

// upperBound is short text that does not sort before value, or nil if there is none.
func upperBound(value []byte, kind schema.Kind) []byte {
	bound := lowerBound(value, kind)
	if len(bound) == len(value) {
		return bound
	}
	for len(bound) > 0 {
		last := len(bound) - 1
		if kind == schema.Bytes {
			if bound[last]++; bound[last] != 0 {
				return bound
			}
			bound = bound[:last]
			continue
		}
		r, size := utf8.DecodeLastRune(bound)
		bound = bound[:len(bound)-size]
		if r != utf8.RuneError && utf8.ValidRune(r+1) {
			return utf8.AppendRune(bound, r+1)
		}
	}
	return nil
}

// statistics gives the footer's form of info. A column with a NaN gets no bounds, because engines
// disagree on where NaN sorts, and one that puts it last would skip the file for "x > max".
func statistics(l leaf, info ColumnInfo, rows int) format.Statistics {
	stats := format.Statistics{NullCount: int64(rows) - info.Values}
	switch {
	case l.nanos || info.NaNs > 0 || info.Max == nil:
	case l.Kind.IsFixed():
		plain := func(bound []byte) []byte {
			word := int64(binary.LittleEndian.Uint64(bound))
			if l.Kind == schema.Time {
				word, _ = splitTime(word)
			}
			return appendPlainWords(nil, l, []int64{word})
		}
		stats.MinValue, stats.MaxValue = plain(info.Min), plain(info.Max)
	default:
		stats.MinValue, stats.MaxValue = info.Min, info.Max
	}
	return stats
}
