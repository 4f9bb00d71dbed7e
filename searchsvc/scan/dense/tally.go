package dense

import (
	"github.com/openwit/openwit/internal/rowset"
)

// Tally counts the selected rows of each combination of the keys' codes, 64 rows at a time. A
// combination's place in counts has the codes as its digits, the first key's the highest. It
// returns false, having done nothing, where visiting the count rows would be as quick: every key
// must be in runs, but for one that has masks.
func Tally(counts []int64, keys []*Vector, selected rowset.Set, count int) bool {
	var (
		inRuns     []weightedRuns
		masked     *Vector
		maskWeight int
	)
	weight, runCount, passes := len(counts), 0, 1
	for _, key := range keys {
		weight /= key.Entries() + 1
		if r, ok := key.codes.(runs); ok {
			inRuns, runCount = append(inRuns, weightedRuns{r, weight}), runCount+len(r)
		} else if masked == nil && key.hasMasks() {
			masked, maskWeight, passes = key, weight, key.Entries()+1
		} else {
			return false
		}
	}
	if passes*(4*runCount+len(selected)) > 2*count {
		return false
	}
	stretches := overlay(inRuns, keys[0].Rows)
	if masked == nil {
		stretches.tally(counts, selected)
		return true
	}
	both := rowset.Borrow(len(selected))
	defer both.Recycle()
	for code, mask := range masked.codeMasks() {
		copy(both, selected)
		both.And(mask)
		stretches.tally(counts[code*maskWeight:], both)
	}
	return true
}

type weightedRuns struct {
	runs
	weight int
}

// overlay gives the runs in which no key changes, each with the weighted sum of the keys' codes.
func overlay(keys []weightedRuns, rows int) (combined runs) {
	for reached := uint32(0); int(reached) < rows; {
		next := run{end: uint32(rows)}
		for i := range keys {
			key := &keys[i]
			if key.runs[0].end == reached {
				key.runs = key.runs[1:]
			}
			next = run{min(next.end, key.runs[0].end), next.code + key.runs[0].code*uint32(key.weight)}
		}
		combined, reached = append(combined, next), next.end
	}
	return combined
}

func (r runs) tally(counts []int64, rows rowset.Set) {
	var start uint32
	for _, next := range r {
		counts[next.code] += int64(rows.CountRange(start, next.end))
		start = next.end
	}
}
