package parquetfile

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/openwit/openwit/internal/column"
)

var errLevels = errors.New("bad definition levels")

// levelEncoder writes a page's definition levels: one bit for each row, set if it has a value.
// Long runs are written as runs, so a sparse column never pays by the row.
type levelEncoder struct {
	out []byte
	// packed holds the whole groups that wait for their header, and partial the next few bits.
	packed      []byte
	partial     uint64
	partialBits uint32
}

// appendLevels appends the levels of the rows from start to end, with their length before them.
// present starts at or before the first span that reaches past start.
func (e *levelEncoder) appendLevels(dst []byte, present []column.Span, start, end uint32) []byte {
	e.out = binary.LittleEndian.AppendUint32(dst, 0)
	row := start
	for _, span := range present {
		if span.Start >= end {
			break
		}
		first, stop := max(span.Start, row), min(span.End, end)
		if first < stop {
			e.add(0, first-row)
			e.add(1, stop-first)
			row = stop
		}
	}
	e.add(0, end-row)
	if e.partialBits > 0 {
		e.pack(0, groupValues-e.partialBits)
	}
	e.flush()
	binary.LittleEndian.PutUint32(e.out[len(dst):], uint32(len(e.out)-len(dst)-lengthBytes))
	return e.out
}

func (e *levelEncoder) add(level uint64, rows uint32) {
	if rows <= minRepeatBits {
		e.pack(level, rows)
		return
	}
	toGroupEnd := -e.partialBits % groupValues
	e.pack(level, toGroupEnd)
	e.flush()
	e.out = appendRepeat(e.out, uint32(level), int(rows-toGroupEnd), 1)
}

func (e *levelEncoder) pack(level uint64, rows uint32) {
	e.partial |= (level<<rows - level) << e.partialBits
	e.partialBits += rows
	groups := e.partialBits / groupValues
	e.packed = binary.LittleEndian.AppendUint64(e.packed, e.partial)[:len(e.packed)+int(groups)]
	e.partial >>= groups * groupValues
	e.partialBits %= groupValues
}

func (e *levelEncoder) flush() {
	if len(e.packed) > 0 {
		e.out = append(appendGroupsHeader(e.out, len(e.packed)), e.packed...)
		e.packed = e.packed[:0]
	}
}

// decodeLevels marks in v the rows from start to end that have a value, which must be as many as
// values. It returns what follows the levels in the page's body.
func decodeLevels(v *column.Vector, body []byte, start, end uint32, values int) ([]byte, error) {
	levels, rest, ok := cutSized(body)
	if !ok {
		return nil, errLevels
	}
	in := levelRuns(levels)
	for row := start; row < end && values >= 0; {
		if !in.next() {
			return nil, errLevels
		}
		if count := in.end - in.first; in.packed == nil {
			if count > uint64(end-row) {
				return nil, errLevels
			}
			if in.repeated != 0 {
				v.MarkPresent(row, row+uint32(count))
				values -= int(count)
			}
			row += uint32(count)
		}
		for packed := in.packed; len(packed) > 0 && values >= 0; {
			var eight [8]byte
			n := copy(eight[:], packed)
			rows := min(uint32(n*groupValues), end-row)
			word := binary.LittleEndian.Uint64(eight[:]) & (1<<rows - 1)
			markWord(v, word, row)
			values -= bits.OnesCount64(word)
			packed, row = packed[n:], row+rows
		}
	}
	if values != 0 || !in.finished() {
		return nil, errLevels
	}
	return rest, nil
}

// markWord marks the rows whose bits are set in word, whose lowest bit is row.
func markWord(v *column.Vector, word uint64, row uint32) {
	starts, lasts := word&^(word<<1), word&^(word>>1) // of the runs of ones
	spans := v.Present
	if last := len(spans) - 1; last >= 0 && spans[last].End == row && word&1 != 0 {
		spans[last].End += uint32(bits.TrailingZeros64(^word))
		starts, lasts = starts&(starts-1), lasts&(lasts-1)
	}
	var added []column.Span
	v.Present, added = extend(spans, bits.OnesCount64(starts))
	for i := range added {
		added[i] = column.Span{Start: row + uint32(bits.TrailingZeros64(starts)), End: row + uint32(bits.TrailingZeros64(lasts)) + 1}
		starts, lasts = starts&(starts-1), lasts&(lasts-1)
	}
}
