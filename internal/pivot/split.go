package pivot

import (
	"math"

	"github.com/openwit/openwit/internal/batch"
)

// maxTextBytes bounds a text column, so that its offsets fit the 32 signed bits of other readers.
const maxTextBytes = math.MaxInt32

// Split takes one table's batches, in the order of their ids, and gives the files to write. Each
// dataset gets at most maxPeriods files, whose times do not overlap, and more only if a text column
// could otherwise reach 2 GiB.
func Split(batches []*batch.Batch) []*Selection { return split(batches, maxTextBytes) }

func split(batches []*batch.Batch, textLimit int) []*Selection {
	var datasets []string
	byDataset := map[string][]*batch.Batch{}
	for _, b := range batches {
		if byDataset[b.Dataset] == nil {
			datasets = append(datasets, b.Dataset)
		}
		byDataset[b.Dataset] = append(byDataset[b.Dataset], b)
	}
	var files []*Selection
	for _, dataset := range datasets {
		sorted, sizes := All(byDataset[dataset]).inFileOrder()
		first := 0
		for _, size := range sizes {
			files = appendFitting(files, sorted.slice(first, size), textLimit)
			first += size
		}
	}
	return files
}

// slice selects so many of the rows, from first on.
func (s *Selection) slice(first, rows int) *Selection {
	if rows == s.rows {
		return s
	}
	from, to := uint32(first), uint32(first+rows)
	var within []source
	for _, src := range s.sources {
		kept, selected := source{Batch: src.Batch}, 0
		for _, st := range src.stretches {
			if start, end := max(st.place, from), min(st.place+st.end-st.start, to); start < end {
				kept.stretches = append(kept.stretches, stretch{st.start + start - st.place, st.start + end - st.place, start - from})
				selected += int(end - start)
			}
		}
		if kept.whole = selected == src.Rows; selected > 0 {
			within = append(within, kept)
		}
	}
	return newSelection(within, rows)
}

// appendFitting halves a selection until no text column of a part can pass the limit.
func appendFitting(files []*Selection, s *Selection, textLimit int) []*Selection {
	if s.rows == 1 || s.textBound() <= textLimit {
		return append(files, s)
	}
	half := s.rows / 2
	files = appendFitting(files, s.slice(0, half), textLimit)
	return appendFitting(files, s.slice(half, s.rows-half), textLimit)
}
