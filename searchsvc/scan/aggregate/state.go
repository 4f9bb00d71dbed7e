package aggregate

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// state is one measure's running result for each slot.
type state interface {
	grow(slots int)
	// add takes in the value of codes[i], which is not NULL, at slots[i].
	add(slots, codes []uint32, values *dense.Vector)
	// merge takes in from[i] of another state of its type at into[i], and may use that one up.
	merge(other state, from, into []uint32)
	// finish appends one slot's result.
	finish(dst *results, slot uint32, of query.Aggregate)
	size() int
}

func newState(m measure) state {
	switch m.function {
	case query.CountDistinct:
		return &distinctCounter{}
	case query.Sum, query.Avg:
		if m.of.Type() == query.Int {
			return &intSum{}
		}
		return &floatSum{}
	case query.Min, query.Max:
		if m.of.Type() == query.Text {
			return &textExtreme{greatest: m.function == query.Max}
		}
		return &wordExtreme{greatest: m.function == query.Max, wordType: m.of.Type()}
	case query.Percentile:
		return &percentiles{}
	case query.CountRows, query.Count:
	}
	return &counter{}
}

// results is an output that is being written. It will have the given number of rows.
type results struct {
	query.Values
	rows, written int
}

func (r *results) word(words ...int64) {
	if r.Words == nil {
		r.Words = make([]int64, 0, r.rows*len(words))
	}
	r.Words = append(r.Words, words...)
	r.written++
}

// nullNext makes the next row NULL. Its place must still be filled.
func (r *results) nullNext() {
	if r.Nulls == nil {
		r.Nulls = rowset.New(r.rows)
	}
	r.Nulls.Add(uint32(r.written))
}

type counter []int64

func (c *counter) grow(slots int) { *c = grown(*c, slots) }
func (c *counter) size() int      { return 8 * cap(*c) }

func (c *counter) add(slots, _ []uint32, _ *dense.Vector) {
	counts := *c
	for _, slot := range slots {
		counts[slot]++
	}
}

func (c *counter) merge(other state, from, into []uint32) {
	counts, theirs := *c, *other.(*counter)
	for i, slot := range from {
		counts[into[i]] += theirs[slot]
	}
}

func (c *counter) finish(dst *results, slot uint32, _ query.Aggregate) { dst.word((*c)[slot]) }

// wideSum is a 128-bit sum of count integers.
type wideSum struct {
	low         uint64
	high, count int64
}

func (s *wideSum) add(other wideSum) {
	low, carry := bits.Add64(s.low, other.low, 0)
	*s = wideSum{low, s.high + other.high + int64(carry), s.count + other.count}
}

func (s wideSum) float() float64 {
	if s.high == int64(s.low)>>63 {
		return float64(int64(s.low))
	}
	return math.Ldexp(float64(s.high), 64) + float64(s.low)
}

type intSum []wideSum

func (s *intSum) grow(slots int) { *s = grown(*s, slots) }
func (s *intSum) size() int      { return 24 * cap(*s) }

func (s *intSum) add(slots, codes []uint32, values *dense.Vector) {
	sums, words := *s, values.Words
	for i, slot := range slots {
		word := words[codes[i]-1]
		sums[slot].add(wideSum{uint64(word), word >> 63, 1})
	}
}

func (s *intSum) merge(other state, from, into []uint32) {
	for i, slot := range from {
		(*s)[into[i]].add((*other.(*intSum))[slot])
	}
}

func (s *intSum) finish(dst *results, slot uint32, of query.Aggregate) {
	sum := (*s)[slot]
	if sum.count == 0 {
		dst.nullNext()
	}
	if of.Function == query.Avg {
		dst.word(dense.Word(sum.float() / float64(sum.count)))
	} else {
		dst.word(int64(sum.low), sum.high)
	}
}

// hugeAsText spells 128-bit integers as bytes that sort as the numbers do.
func hugeAsText(values query.Values, rows int) *dense.Vector {
	spelled := query.Values{Nulls: values.Nulls}
	for row := range rows {
		spelled.Text.Data = binary.BigEndian.AppendUint64(spelled.Text.Data, uint64(values.Words[2*row+1]^math.MinInt64))
		spelled.Text.Data = binary.BigEndian.AppendUint64(spelled.Text.Data, uint64(values.Words[2*row]))
		spelled.Text.End()
	}
	return dense.FromValues(spelled, query.Text, rows)
}

type floatSum []struct {
	sum   float64
	count int64
}

func (s *floatSum) grow(slots int) { *s = grown(*s, slots) }
func (s *floatSum) size() int      { return 16 * cap(*s) }

func (s *floatSum) add(slots, codes []uint32, values *dense.Vector) {
	sums, words := *s, values.Words
	for i, slot := range slots {
		total := &sums[slot]
		total.sum += dense.Float(words[codes[i]-1])
		total.count++
	}
}

func (s *floatSum) merge(other state, from, into []uint32) {
	for i, slot := range from {
		total, theirs := &(*s)[into[i]], (*other.(*floatSum))[slot]
		total.sum += theirs.sum
		total.count += theirs.count
	}
}

func (s *floatSum) finish(dst *results, slot uint32, of query.Aggregate) {
	total := (*s)[slot]
	if total.count == 0 {
		dst.nullNext()
	} else if of.Function == query.Avg {
		total.sum /= float64(total.count)
	}
	dst.word(dense.Word(total.sum))
}

type wordExtreme struct {
	greatest bool
	wordType query.Type
	best     []bestWord
}

type bestWord struct {
	// rank is highest for the wanted extreme.
	rank, word int64
	found      bool
}

func (b *bestWord) offer(other bestWord) {
	if other.found && (other.rank > b.rank || !b.found) {
		*b = other
	}
}

func (e *wordExtreme) grow(slots int) { e.best = grown(e.best, slots) }
func (e *wordExtreme) size() int      { return 24 * cap(e.best) }

func (e *wordExtreme) add(slots, codes []uint32, values *dense.Vector) {
	var flip int64
	if !e.greatest {
		flip = -1
	}
	for i, slot := range slots {
		word := values.Words[codes[i]-1]
		e.best[slot].offer(bestWord{dense.Key(e.wordType, word) ^ flip, word, true})
	}
}

func (e *wordExtreme) merge(other state, from, into []uint32) {
	for i, slot := range from {
		e.best[into[i]].offer(other.(*wordExtreme).best[slot])
	}
}

func (e *wordExtreme) finish(dst *results, slot uint32, _ query.Aggregate) {
	if !e.best[slot].found {
		dst.nullNext()
	}
	dst.word(e.best[slot].word)
}

// textExtreme copies the values that it keeps, so that it holds no column in memory.
type textExtreme struct {
	greatest bool
	best     [][]byte // nil for none yet
	bytes    int
}

func (e *textExtreme) grow(slots int) { e.best = grown(e.best, slots) }
func (e *textExtreme) size() int      { return 24*cap(e.best) + e.bytes }

func (e *textExtreme) offer(slot uint32, text []byte) {
	best := e.best[slot]
	if sign := bytes.Compare(text, best); best == nil {
		best = []byte{}
	} else if sign == 0 || (sign > 0) != e.greatest {
		return
	}
	e.bytes += len(text) - len(best)
	e.best[slot] = append(best[:0], text...)
}

func (e *textExtreme) add(slots, codes []uint32, values *dense.Vector) {
	var text []byte
	for i, slot := range slots {
		text = values.AppendText(text[:0], int(codes[i]-1))
		e.offer(slot, text)
	}
}

func (e *textExtreme) merge(other state, from, into []uint32) {
	for i, slot := range from {
		if text := other.(*textExtreme).best[slot]; text != nil {
			e.offer(into[i], text)
		}
	}
}

func (e *textExtreme) finish(dst *results, slot uint32, _ query.Aggregate) {
	if e.best[slot] == nil {
		dst.nullNext()
	}
	dst.Text.Append(e.best[slot])
	dst.written++
}
