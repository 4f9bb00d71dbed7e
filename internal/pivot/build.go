package pivot

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/schema"
)

// maxLentCodes bounds the search for equal codes, which for each shared column reads those before.
const maxLentCodes = 32

// workspace is the scratch memory in which one column after another is built.
type workspace struct {
	cells
	// codes holds the dictionary code of each value, in the order of the vector.
	codes     []uint32
	textCodes intern.Strings
	wordCodes intern.Words
	// lent holds the codes of shared columns built so far. Many a resource's attributes are constant
	// or change together, and then their vectors hold one copy.
	lent [][]uint32

	// before holds, for each of presentWords, the number of rows in the words before it.
	before, edges []uint32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func getWorkspace(rows int) *workspace {
	w := workspaces.Get().(*workspace)
	w.reset()
	w.present = resize(w.present, (rows+63)/64)
	clear(w.present)
	return w
}

func (w *workspace) release() {
	w.reset()
	w.lent = nil
	workspaces.Put(w)
}

// resize gives a slice of a length, which holds whatever its memory last held.
func resize[S ~[]T, T any](slice S, length int) S { return slices.Grow(slice[:0], length)[:length] }

func fill[T uint32 | int64](slice []T, value T) {
	for i := range slice {
		slice[i] = value
	}
}

// build makes a vector of the collected cells, and empties them. It returns nil if there are none.
func (w *workspace) build(key schema.Key) *column.Vector {
	defer w.reset()
	if w.rows == 0 {
		return nil
	}
	v := &column.Vector{Present: w.rank()}
	switch encoded := w.encode(key); {
	case encoded && key.Kind.IsFixed():
		v.Words, v.Codes = slices.Clone(w.wordCodes.Values), w.keepCodes()
	case encoded:
		entries := w.textCodes.Values
		v.Text, v.Codes = column.Strings{Offsets: slices.Clone(entries.Offsets), Data: slices.Clone(entries.Data)}, w.keepCodes()
	case key.Kind.IsFixed():
		v.Words = w.scatterWords()
	default:
		v.Text = w.scatterTexts()
	}
	return v
}

func (w *workspace) keepCodes() []uint32 {
	if !w.shared {
		return slices.Clone(w.codes)
	}
	for _, codes := range w.lent {
		if slices.Equal(codes, w.codes) {
			return codes
		}
	}
	codes := slices.Clone(w.codes)
	if len(w.lent) < maxLentCodes {
		w.lent = append(w.lent, codes)
	}
	return codes
}

// rank lists the rows that have a value, and replaces the row of each piece by its rank among them:
// the place of its first value in the vector.
func (w *workspace) rank() []column.Span {
	if w.rows == int(w.end) {
		return []column.Span{{End: w.end}}
	}
	w.markPresent()
	words, base := w.presentWords(), w.first&^63
	w.before = resize(w.before, len(words))
	edges := w.edges[:0]
	var count uint32
	var inside uint64 // 1 if the row before the word has a value
	for i, word := range words {
		w.before[i] = count
		count += uint32(bits.OnesCount64(word))
		// An edge is a row that differs from the one before it.
		for changes := word ^ (word<<1 | inside); changes != 0; changes &= changes - 1 {
			edges = append(edges, base+uint32(64*i+bits.TrailingZeros64(changes)))
		}
		inside = word >> 63
	}
	// A span that ends with the last word has no second edge yet.
	edges = append(edges, w.end)
	w.edges = edges
	spans := make([]column.Span, len(edges)/2)
	for i := range spans {
		spans[i] = column.Span{Start: edges[2*i], End: edges[2*i+1]}
	}
	for i := range w.pieces {
		row := w.pieces[i].row - base
		w.pieces[i].row = w.before[row/64] + uint32(bits.OnesCount64(words[row/64]&(1<<(row%64)-1)))
	}
	return spans
}

// scatterWords puts the values of each ranked piece in their places.
func (c *cells) scatterWords() []int64 {
	words := make([]int64, c.rows)
	for _, p := range c.pieces {
		if c.shared || p.rows == 1 {
			fill(words[p.row:][:p.rows], c.numbers[p.value])
		} else {
			copy(words[p.row:][:p.rows], c.numbers[p.value:])
		}
	}
	return words
}

// scatterTexts is scatterWords for texts that are not shared.
func (c *cells) scatterTexts() column.Strings {
	offsets := make([]uint32, c.rows+1)
	for _, p := range c.pieces {
		lengths, from := offsets[p.row+1:][:p.rows], c.numbers[p.value:][:p.rows+1]
		for i := range lengths {
			lengths[i] = uint32(from[i+1] - from[i])
		}
	}
	data := make([]byte, sumUp(offsets))
	for _, p := range c.pieces {
		copy(data[offsets[p.row]:], c.text(p, 0, p.rows))
	}
	return column.Strings{Offsets: offsets, Data: data}
}
