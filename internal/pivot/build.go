package pivot

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// workspace is the scratch memory in which one column after another is built.
type workspace struct {
	cells
	// codes holds the dictionary code of each value.
	codes     []uint32
	textCodes intern.Strings
	wordCodes intern.Words

	present rowset.Set
	// before holds, for each word of present, the number of rows in the words before it.
	before []uint32
	sorted []uint64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func getWorkspace() *workspace { return workspaces.Get().(*workspace) }

func (w *workspace) release() {
	w.reset()
	workspaces.Put(w)
}

// build makes a vector of the collected cells, and empties them. It returns nil if there are none.
func (w *workspace) build(key schema.Key, rows int) *column.Vector {
	if len(w.rows) == 0 {
		return nil
	}
	defer w.reset()
	v := &column.Vector{}
	w.rank(v, rows)
	switch {
	case w.encode(key):
		if key.Kind.IsFixed() {
			v.Words = slices.Clone(w.wordCodes.Values)
		} else {
			v.Text = column.Strings{Offsets: slices.Clone(w.textCodes.Values.Offsets), Data: slices.Clone(w.textCodes.Values.Data)}
		}
		v.Codes = scatter(&w.cells, w.codes)
	case key.Kind.IsFixed():
		v.Words = scatter(&w.cells, w.words)
	default:
		v.Text = w.scatterTexts()
	}
	return v
}

// rank fills in v.Present, and replaces each of w.rows by its rank among them: the place of its
// value in the vector.
func (w *workspace) rank(v *column.Vector, rows int) {
	// Below one value in so many rows, sorting costs less than a pass over a bitmap.
	const sparse = 1024
	switch {
	case len(w.rows) == rows:
		v.MarkPresent(0, uint32(rows))
	case len(w.rows) < rows/sparse:
		w.rankBySorting(v)
	default:
		w.rankByBitmap(v, rows)
	}
}

func (w *workspace) rankBySorting(v *column.Vector) {
	w.sorted = w.sorted[:0]
	for i, row := range w.rows {
		w.sorted = append(w.sorted, uint64(row)<<32|uint64(i))
	}
	slices.Sort(w.sorted)
	for rank, pair := range w.sorted {
		row := uint32(pair >> 32)
		v.MarkPresent(row, row+1)
		w.rows[uint32(pair)] = uint32(rank)
	}
}

func (w *workspace) rankByBitmap(v *column.Vector, rows int) {
	w.present, _ = extend(w.present[:0], (rows+63)/64)
	w.before, _ = extend(w.before[:0], len(w.present))
	present, before := w.present, w.before
	clear(present)
	for _, row := range w.rows {
		present.Add(row)
	}
	var count, spans int
	var previous uint64
	for i, word := range present {
		before[i] = uint32(count)
		count += bits.OnesCount64(word)
		spans += bits.OnesCount64(word &^ (word<<1 | previous>>63))
		previous = word
	}
	v.Present = make([]column.Span, 0, spans)
	for start, end := range present.Runs {
		v.Present = append(v.Present, column.Span{Start: start, End: end})
	}
	for i, row := range w.rows {
		w.rows[i] = before[row/64] + uint32(bits.OnesCount64(present[row/64]&(1<<(row%64)-1)))
	}
}

// scatter puts each value in the places of its rows, which rank has found.
func scatter[T uint32 | int64](c *cells, values []T) []T {
	out, places := make([]T, len(c.rows)), c.rows
	if len(c.runs) == 0 {
		for i, place := range places {
			out[place] = values[i]
		}
		return out
	}
	for i, run := range c.runs {
		value := values[i]
		for _, place := range places[:run] {
			out[place] = value
		}
		places = places[run:]
	}
	return out
}

// scatterTexts is scatter for texts that each have one row.
func (c *cells) scatterTexts() column.Strings {
	offsets := make([]uint32, len(c.rows)+1)
	for i, place := range c.rows {
		offsets[place+1] = uint32(len(c.texts[i]))
	}
	var end uint32
	for i, size := range offsets {
		end += size
		offsets[i] = end
	}
	data := make([]byte, end)
	for i, place := range c.rows {
		copy(data[offsets[place]:], c.texts[i])
	}
	return column.Strings{Offsets: offsets, Data: data}
}
