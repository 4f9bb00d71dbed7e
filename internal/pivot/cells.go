package pivot

import (
	"slices"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/schema"
)

// cells is the selected values of one column, still in the order of their batches. Reading batches
// from front to back and scattering what they hold is faster than gathering rows from all over.
type cells struct {
	// A column has words or texts. The texts lie in the payloads.
	words []int64
	texts [][]byte
	// rows lists the rows that have the first value, then those that have the second, and so on.
	rows []uint32
	// runs holds the number of rows of each value. It is empty if each has one.
	runs []uint32
}

func (c *cells) values() int { return len(c.words) + len(c.texts) }

func (c *cells) reset() {
	clear(c.texts) // so that a pooled workspace holds no payload
	c.words, c.texts, c.rows, c.runs = c.words[:0], c.texts[:0], c.rows[:0], c.runs[:0]
}

// extend lengthens a slice by count elements, and also returns those.
func extend[T any](slice []T, count int) (all, added []T) {
	if cap(slice)-len(slice) < count {
		slice = slices.Grow(slice, max(count, len(slice)))
	}
	all = slice[:len(slice)+count]
	return all, all[len(slice):]
}

// collect adds the selected values of some parts of one column.
func (s *Selection) collect(into *cells, kind schema.Kind, parts ...part) {
	var c batch.Column
	for _, p := range parts {
		src := &s.sources[p.source]
		src.Read(p.ref, &c)
		if src.whole && !c.Shared {
			s.collectAll(into, kind, src, &c)
		} else {
			s.collectSome(into, kind, src, &c)
		}
	}
}

// collectAll is the usual case: every value has one row, and is selected.
func (s *Selection) collectAll(into *cells, kind schema.Kind, src *source, c *batch.Column) {
	var rows []uint32
	into.rows, rows = extend(into.rows, c.Count)
	for i := range rows {
		rows[i], _ = s.locate(src, c.Row(i))
	}
	if kind.IsFixed() {
		var words []int64
		into.words, words = extend(into.words, c.Count)
		for i := range words {
			words[i] = c.Number(i)
		}
		return
	}
	var texts [][]byte
	into.texts, texts = extend(into.texts, c.Count)
	text := c.Text
	for i := range texts {
		size := c.Number(i)
		texts[i], text = text[:size], text[size:]
	}
}

func (s *Selection) collectSome(into *cells, kind schema.Kind, src *source, c *batch.Column) {
	text := c.Text
	for i := range c.Count {
		start, end := c.Rows(i)
		rows, number := s.addRows(into, src, start, end), c.Number(i)
		if rows > 0 && c.Shared {
			into.runs = append(into.runs, rows)
		}
		if kind.IsFixed() {
			if rows > 0 {
				into.words = append(into.words, number)
			}
			continue
		}
		if rows > 0 {
			into.texts = append(into.texts, text[:number])
		}
		text = text[number:]
	}
}

// addRows adds those of a source's rows from start to end that are selected, and counts them.
func (s *Selection) addRows(into *cells, src *source, start, end int) uint32 {
	all, added := extend(into.rows, end-start)
	count := 0
	for row := start; row < end; row++ {
		located, ok := s.locate(src, row)
		added[count] = located
		if ok {
			count++
		}
	}
	into.rows = all[:len(into.rows)+count]
	return uint32(count)
}

// supply collects a column that depends on the batches' origins. It returns false for any other.
func (s *Selection) supply(into *cells, key schema.Key) bool {
	switch key {
	case schema.Timestamp.Key:
		s.supplyRows(into, (*batch.Batch).AppendTimes)
	case schema.RowID.Key:
		s.supplyRows(into, appendIDs)
	case schema.ReceivedAt.Key:
		for i := range s.sources {
			into.words = append(into.words, s.sources[i].ReceivedAt)
		}
		s.supplyRuns(into)
	case schema.Dataset.Key:
		for i := range s.sources {
			into.texts = append(into.texts, []byte(s.sources[i].Dataset))
		}
		s.supplyRuns(into)
	default:
		return false
	}
	return true
}

func appendIDs(b *batch.Batch, dst []int64) []int64 {
	all, ids := extend(dst, b.Rows)
	for i := range ids {
		ids[i] = b.FirstID + int64(i)
	}
	return all
}

// supplyRows collects a word for each row, given a function that appends those of a whole batch.
func (s *Selection) supplyRows(into *cells, appendWords func(*batch.Batch, []int64) []int64) {
	into.words = slices.Grow(into.words, s.rows)
	for i := range s.sources {
		src, kept := &s.sources[i], len(into.words)
		into.words = appendWords(src.Batch, into.words)
		if !src.whole {
			for row, word := range into.words[kept:] {
				if _, ok := s.locate(src, row); ok {
					into.words[kept] = word
					kept++
				}
			}
			into.words = into.words[:kept]
		}
		s.addRows(into, src, 0, src.Rows)
	}
}

// supplyRuns adds the rows of a column that has one value for each source.
func (s *Selection) supplyRuns(into *cells) {
	for i := range s.sources {
		into.runs = append(into.runs, s.addRows(into, &s.sources[i], 0, s.sources[i].Rows))
	}
}
