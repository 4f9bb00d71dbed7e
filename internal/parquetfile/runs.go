package parquetfile

import "encoding/binary"

// runReader walks Parquet's hybrid encoding: a series of runs, each either one value repeated or
// groups of 8 bit-packed values. Its bytes have slack after them.
type runReader struct {
	cursor
	width uint64

	// The current run holds the values from first up to end. The last may be padded past the data's.
	first, end uint64
	repeated   uint32
	// packed is nil in a run of one value.
	packed []byte
}

// next moves to the next run, and fails the cursor if there is none.
func (r *runReader) next() bool {
	const maxRun = 1 << 32
	header := r.uvarint()
	count := header >> 1
	switch {
	case count == 0 || count > maxRun:
		r.fail()
	case header&1 == 0:
		var value [4]byte
		copy(value[:], r.take((r.width+7)/8))
		r.repeated, r.packed = binary.LittleEndian.Uint32(value[:]), nil
	default:
		r.packed = r.take(count * r.width)
		count *= groupValues
	}
	r.first, r.end = r.end, r.end+count
	return !r.failed
}

// value gives one value of the current run, by its place in the whole series.
func (r *runReader) value(i uint64) uint32 {
	if r.packed == nil {
		return r.repeated
	}
	bit := (i - r.first) * r.width
	return uint32(binary.LittleEndian.Uint64(r.packed[bit/8:bit/8+8]) >> (bit % 8) & (1<<r.width - 1))
}

// codeRuns reads dictionary codes, which have their width before them.
func codeRuns(src []byte) runReader {
	r := runReader{cursor: cursor{data: src}}
	if r.width = uint64(r.byte()); r.width < 1 || r.width > 32 {
		r.fail()
	}
	return r
}

func levelRuns(levels []byte) runReader { return runReader{cursor: cursor{data: levels}, width: 1} }
