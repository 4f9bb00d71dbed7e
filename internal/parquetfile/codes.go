package parquetfile

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/parquet-go/bitpack"

	"github.com/openwit/openwit/internal/column"
)

// Dictionary codes and definition levels are both in the encoding that runReader reads.
const (
	groupValues = 8
	// minRepeatBits is the least that a repeat must save to be worth breaking the packed values for.
	minRepeatBits  = 48
	spreadCodeBits = 32
)

var errCodes = errors.New("bad dictionary codes")

func appendRepeat(dst []byte, value uint32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

func appendGroupsHeader(dst []byte, groups int) []byte {
	return binary.AppendUvarint(dst, uint64(groups)<<1|1)
}

// appendCodes appends codes in the RLE_DICTIONARY encoding. Widened, they divide or fill bytes, so
// that zstd can find the frequent ones.
func appendCodes(dst []byte, codes []uint32, l layout) []byte {
	width := max(bits.Len32(unionOf(codes)), 1)
	switch {
	case l == spread:
		width = spreadCodeBits
	case l == widened && width == 3:
		width = 4
	case l == widened && width > 4:
		width = (width + 7) &^ 7
	}
	dst = append(dst, byte(width))

	minRepeat := max(minRepeatBits/width, 3)
	if l == spread {
		minRepeat = minRepeatBits // a shorter one is a match
	}
	written := 0
	for i := 0; i+minRepeat <= len(codes); {
		repeat := 0
		if codes[i] == codes[i+minRepeat-1] {
			repeat = column.RunLength(codes[i:])
		}
		if repeat < minRepeat {
			i += groupValues // packed values come only in whole groups
			continue
		}
		dst = appendRepeat(appendGroups(dst, codes[written:i], width), codes[i], repeat, width)
		i += repeat
		written = i
	}
	return appendGroups(dst, codes[written:], width)
}

// unionOf has the highest bit of the highest code.
func unionOf(codes []uint32) (union uint32) {
	for ; len(codes) >= 8; codes = codes[8:] {
		union |= codes[0] | codes[1] | codes[2] | codes[3] | codes[4] | codes[5] | codes[6] | codes[7]
	}
	for _, code := range codes {
		union |= code
	}
	return union
}

// appendGroups bit-packs codes, padding the last group with zeros.
func appendGroups(dst []byte, codes []uint32, width int) []byte {
	if len(codes) == 0 {
		return dst
	}
	whole := len(codes) &^ (groupValues - 1)
	dst = appendGroupsHeader(dst, (len(codes)+groupValues-1)/groupValues)
	dst = appendPacked(dst, codes[:whole], width)
	if whole < len(codes) {
		var last [groupValues]uint32
		copy(last[:], codes[whole:])
		dst = appendPacked(dst, last[:], width)
	}
	return dst
}

// decodeCodes fills codes from src, which has slack, and checks that each is below entries.
func decodeCodes(codes []uint32, src []byte, entries int) error {
	in := codeRuns(src)
	for len(codes) > 0 {
		if !in.next() {
			return errCodes
		}
		count := in.end - in.first
		run := codes[:min(count, uint64(len(codes)))]
		if in.packed == nil {
			if count > uint64(len(codes)) || uint64(in.repeated) >= uint64(entries) {
				return errCodes
			}
			fill(run, in.repeated)
		} else if bitpack.Unpack(run, in.packed, uint(in.width)); 1<<in.width > uint64(entries) && !allBelow(run, uint64(entries)) {
			return errCodes
		}
		codes = codes[len(run):]
	}
	if !in.finished() {
		return errCodes
	}
	return nil
}

func fill(codes []uint32, code uint32) {
	const singly = 16 // past this, doubling by copy is faster
	for i := range codes[:min(len(codes), singly)] {
		codes[i] = code
	}
	for n := singly; n < len(codes); n *= 2 {
		copy(codes[n:], codes[:n])
	}
}

// allBelow has no branch for each code: subtracting the limit borrows only from one that is below it.
func allBelow(codes []uint32, limit uint64) bool {
	borrow := uint64(1 << 63)
	for ; len(codes) >= 4; codes = codes[4:] {
		borrow &= (uint64(codes[0]) - limit) & (uint64(codes[1]) - limit) & (uint64(codes[2]) - limit) & (uint64(codes[3]) - limit)
	}
	for _, code := range codes {
		borrow &= uint64(code) - limit
	}
	return borrow != 0
}
