package dense

import (
	"math"

	"github.com/openwit/openwit/searchsvc/query"
)

// Bucket rounds each time down to origin plus a multiple of width.
func (v *Vector) Bucket(width, origin int64) *Vector {
	origin %= width
	floor := func(t int64) int64 { return t - ((t%width-origin)%width+width)%width }
	out := &Vector{Type: query.Time, Rows: v.Rows, codes: v.codes}

	first, last := int64(math.MaxInt64), int64(0)
	if v.codes == nil {
		for _, z := range v.wordZones() {
			first, last = min(first, z.low), max(last, z.high)
		}
		first = floor(first)
	}
	buckets := uint64(last-first)/uint64(width) + 1
	if first > last || buckets > math.MaxUint16 || buckets > uint64(v.Rows) {
		out.Words = make([]int64, len(v.Words))
		for i, t := range v.Words {
			out.Words[i] = floor(t)
		}
		return out
	}

	out.Words = make([]int64, buckets)
	for i := range out.Words {
		out.Words[i] = first + int64(i)*width
	}
	out.codes = newCodes(v.Rows, len(out.Words))
	v.codeBuckets(out.codes, first, uint64(width))
	return out
}

// codeBuckets divides only when a time leaves the bucket of the one before it, and passes over
// the zones that lie within one bucket.
func (v *Vector) codeBuckets(dst codes, first int64, width uint64) {
	start, code := first, uint32(1)
	enter := func(t int64) {
		if uint64(t-start) >= width {
			bucket := uint64(t-first) / width
			start, code = first+int64(bucket*width), uint32(bucket)+1
		}
	}
	var mixed [64]uint32
	runStart, runCode := 0, code
	endRun := func(end int) {
		if runStart < end {
			dst.fill(runStart, end, runCode)
		}
		runStart = end
	}
	for i, z := range v.wordZones() {
		enter(z.low)
		if uint64(z.high-start) < width {
			if code != runCode {
				endRun(i * 64)
				runCode = code
			}
			continue
		}
		endRun(i * 64)
		times := v.Words[i*64 : min(i*64+64, v.Rows)]
		for j, t := range times {
			enter(t)
			mixed[j] = code
		}
		dst.set(i*64, mixed[:len(times)])
		runStart += len(times)
	}
	endRun(v.Rows)
}
