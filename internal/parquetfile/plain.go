package parquetfile

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// lengthBytes is the size of the length before each plain byte array, and before a page's levels.
const lengthBytes = 4

var errValues = errors.New("the values do not fit their count")

// extend lengthens s by n elements, which hold whatever was there, and returns them too.
func extend[T byte | uint32 | int64 | column.Span](s []T, n int) (whole, added []T) {
	whole = slices.Grow(s, n)[:len(s)+n]
	return whole, whole[len(s):]
}

// appendPlainWords appends words, which are in the leaf's own unit, in the PLAIN encoding.
func appendPlainWords(dst []byte, l leaf, words []int64) []byte {
	if l.Kind == schema.Bool {
		dst, out := extend(dst, (len(words)+7)/8)
		clear(out)
		for i, word := range words {
			out[i/8] |= byte(word&1) << (i % 8)
		}
		return dst
	}
	dst, out := extend(dst, l.width()*len(words))
	switch l.width() {
	case 4:
		for i, word := range words {
			binary.LittleEndian.PutUint32(out[4*i:], uint32(word))
		}
	case 8:
		for i, word := range words {
			binary.LittleEndian.PutUint64(out[8*i:], uint64(word))
		}
	case decimalBytes:
		for i, word := range words {
			out[decimalBytes*i] = 0
			binary.BigEndian.PutUint64(out[decimalBytes*i+1:], uint64(word))
		}
	}
	return dst
}

func decodePlainWords(words []int64, l leaf, src []byte) error {
	size := l.width() * len(words)
	if l.Kind == schema.Bool {
		size = (len(words) + 7) / 8
	}
	if len(src) != size {
		return errValues
	}
	switch l.width() {
	case 0:
		for i := range words {
			words[i] = int64(src[i/8] >> (i % 8) & 1)
		}
	case 4:
		for i := range words {
			words[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i:])))
		}
	case 8:
		for i := range words {
			words[i] = int64(binary.LittleEndian.Uint64(src[8*i:]))
		}
	case decimalBytes:
		for i := range words {
			words[i] = int64(binary.BigEndian.Uint64(src[decimalBytes*i+1:]))
		}
	}
	return nil
}

// appendPlainText appends the strings from first up to end in the PLAIN encoding.
func appendPlainText(dst []byte, l leaf, text *column.Strings, first, end int) []byte {
	data := text.Data[text.Offsets[first]:text.Offsets[end]]
	if l.width() > 0 {
		return append(dst, data...)
	}
	dst, out := extend(dst, len(data)+lengthBytes*(end-first))
	for i := first; i < end; i++ {
		value := text.At(i)
		binary.LittleEndian.PutUint32(out, uint32(len(value)))
		out = out[lengthBytes+copy(out[lengthBytes:], value):]
	}
	return dst
}

// decodePlainText adds count strings to text, which has its first offset. src may lie in the spare
// capacity of text.Data: the strings then only slide down over their lengths.
func decodePlainText(text *column.Strings, l leaf, src []byte, count int) error {
	var ends []uint32
	text.Offsets, ends = extend(text.Offsets, count)
	data := text.Data
	if width := l.width(); width > 0 {
		if len(src) != width*count {
			return errValues
		}
		for i := range ends {
			ends[i] = uint32(len(data) + width*(i+1))
		}
		text.Data = append(text.Data, src...)
		return nil
	}
	for i := range ends {
		value, rest, ok := cutSized(src)
		if !ok {
			return errValues
		}
		data, src = append(data, value...), rest
		ends[i] = uint32(len(data))
	}
	text.Data = data
	if len(src) != 0 {
		return errValues
	}
	return nil
}

// cutSized splits off the bytes that src starts with the length of.
func cutSized(src []byte) (value, rest []byte, ok bool) {
	if len(src) < lengthBytes {
		return nil, nil, false
	}
	end := lengthBytes + uint64(binary.LittleEndian.Uint32(src))
	if end > uint64(len(src)) {
		return nil, nil, false
	}
	return src[lengthBytes:end], src[end:], true
}
