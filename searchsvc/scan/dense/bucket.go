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
	out.codes = v.bucketRuns(first, uint64(width)).orByRow(len(out.Words))
	return out
}

// bucketRuns divides only when a time leaves the bucket of the one before it, and passes over the
// zones that lie within one bucket.
func (v *Vector) bucketRuns(first int64, width uint64) (found runs) {
	start, code := first, uint32(1)
	enter := func(row int, t int64) {
		if row > 0 {
			found = append(found, run{uint32(row), code})
		}
		bucket := uint64(t-first) / width
		start, code = first+int64(bucket*width), uint32(bucket)+1
	}
	for i, z := range v.wordZones() {
		if uint64(z.low-start) < width && uint64(z.high-start) < width {
			continue
		}
		for j, t := range v.Words[i*64 : min(i*64+64, v.Rows)] {
			if uint64(t-start) >= width {
				enter(i*64+j, t)
			}
		}
	}
	return append(found, run{uint32(v.Rows), code})
}
