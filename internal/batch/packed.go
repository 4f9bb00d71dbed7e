package batch

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// packed is a list of integers, stored as their distances from the least of them in as few whole
// bytes as the greatest needs. Equal integers take no space at all.
type packed struct {
	// data runs on to the end of the payload, whose trailer lets every read take eight bytes.
	data  []byte
	base  int64
	mask  uint64
	width int
}

func (p *packed) at(i int) int64 {
	return p.base + int64(binary.LittleEndian.Uint64(p.data[i*p.width:])&p.mask)
}

// read points p at the list of count integers with which data starts, and returns what follows it.
// It returns nil if the list is malformed or leaves no room for a trailer.
func (p *packed) read(data []byte, count int) []byte {
	if len(data) < trailerSize {
		return nil
	}
	width := int(data[0])
	base, size := binary.Varint(data[1:])
	if width > 8 || size <= 0 || len(data)-1-size-count*width < trailerSize {
		return nil
	}
	p.data, p.base, p.mask, p.width = data[1+size:], base, 1<<(8*uint(width))-1, width
	return p.data[count*width:]
}

// appendTo appends the list's first count integers.
func (p *packed) appendTo(dst []int64, count int) []int64 {
	dst = slices.Grow(dst, count)[:len(dst)+count]
	added, data, base, mask, width := dst[len(dst)-count:], p.data, p.base, p.mask, p.width
	for i, at := 0, 0; i < len(added); i, at = i+1, at+width {
		added[i] = base + int64(binary.LittleEndian.Uint64(data[at:at+8])&mask)
	}
	return dst
}

// appendPacked takes at least one value.
func appendPacked(dst []byte, values []int64) []byte {
	least, greatest := values[0], values[0]
	for _, value := range values[1:] {
		least, greatest = min(least, value), max(greatest, value)
	}
	return appendWithin(dst, values, least, greatest)
}

// appendAscending is appendPacked for values that never fall.
func appendAscending(dst []byte, values []int64) []byte {
	return appendWithin(dst, values, values[0], values[len(values)-1])
}

func appendWithin(dst []byte, values []int64, least, greatest int64) []byte {
	width := (bits.Len64(uint64(greatest-least)) + 7) / 8
	dst = binary.AppendVarint(append(dst, byte(width)), least)
	if width == 0 {
		return dst
	}
	end := len(dst)
	dst = slices.Grow(dst, len(values)*width+8)
	for _, value := range values {
		binary.LittleEndian.PutUint64(dst[end:end+8], uint64(value-least))
		end += width
	}
	return dst[:end]
}
