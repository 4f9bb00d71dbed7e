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
		arrived := All(byDataset[dataset])
		places, sizes := arrived.fileOrder()
		sources := make([]source, len(arrived.sources))
		for i, src := range arrived.sources {
			sources[i] = source{Batch: src.Batch, places: places[src.firstPlace:][:src.Rows]}
		}
		first := 0
		for _, size := range sizes {
			files = appendFitting(files, stretch(sources, uint32(first), size), textLimit)
			first += size
		}
	}
	return files
}

// stretch selects the rows whose places run from first on.
func stretch(sources []source, first uint32, rows int) *Selection {
	var within []source
	for _, src := range sources {
		selected := 0
		for _, place := range src.places {
			if place-first < uint32(rows) {
				selected++
			}
		}
		if src.whole = selected == src.Rows; selected > 0 {
			within = append(within, src)
		}
	}
	return newSelection(within, first, rows)
}

// appendFitting halves a selection until no text column of a part can pass the limit.
func appendFitting(files []*Selection, s *Selection, textLimit int) []*Selection {
	if s.rows == 1 || s.textBound() <= textLimit {
		return append(files, s)
	}
	half := s.rows / 2
	files = appendFitting(files, stretch(s.sources, s.first, half), textLimit)
	return appendFitting(files, stretch(s.sources, s.first+uint32(half), s.rows-half), textLimit)
}
