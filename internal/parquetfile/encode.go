package parquetfile

import (
	"math"
	"sort"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

const (
	// A page is the least that fetching one row decodes. These sizes keep it, with its levels,
	// inside the 64 KB that zstd's fastest level compresses as one block.
	pageBytes  = 62 << 10
	pageValues = 7936
	pageCodes  = 16384
	// A page of text is larger, since it spells out each kind of message once. For the same reason it
	// ends with its service's rows, unless it is under minTextPageBytes.
	textPageBytes    = 254 << 10
	minTextPageBytes = 32 << 10

	// maxPageBytes leaves room for the header in Parquet's 32-bit sizes.
	maxPageBytes = math.MaxInt32 - 1024
	// trialInterval is the most pages that go by on the outcome of one trial.
	trialInterval = 16
	// minCompressedBytes is about the least that zstd can gain on.
	minCompressedBytes = 48
)

// cut is where a page starts: at a value, at a row, and in a span of Present.
type cut struct {
	value, span int
	row         uint32
}

func isDictionary(c *column.Column) bool {
	return c.Codes != nil && c.Kind != schema.Bool // few readers take a dictionary of booleans
}

// isLines reports whether a column's pages hold text, each value after its length.
func isLines(c *column.Column) bool {
	return c.Codes == nil && !c.Kind.IsFixed() && leaf{Field: c.Field}.width() == 0
}

// cutPages lists the start of each page, and then the column's end. Pages are measured in values,
// so one may cover any number of NULLs. serviceEnds lists the rows at which the service changes.
func cutPages(c *column.Column, rows int, serviceEnds []uint32) []cut {
	var breaks []int
	if isLines(c) {
		breaks = valuesBefore(c.Present, serviceEnds)
	}
	cuts := []cut{{}}
	span, before := 0, 0 // before counts the values in earlier spans
	for value := pageEnd(c, 0, breaks); value < c.Count(); value = pageEnd(c, value, breaks) {
		for before+int(c.Present[span].End-c.Present[span].Start) <= value {
			before += int(c.Present[span].End - c.Present[span].Start)
			span++
		}
		cuts = append(cuts, cut{value: value, span: span, row: c.Present[span].Start + uint32(value-before)})
	}
	return append(cuts, cut{value: c.Count(), row: uint32(rows)})
}

// valuesBefore counts the values that come before each of some rising rows.
func valuesBefore(present []column.Span, rows []uint32) []int {
	counts, before := make([]int, len(rows)), 0
	for i, row := range rows {
		for ; len(present) > 0 && present[0].End <= row; present = present[1:] {
			before += int(present[0].End - present[0].Start)
		}
		if counts[i] = before; len(present) > 0 && present[0].Start < row {
			counts[i] += int(row - present[0].Start)
		}
	}
	return counts
}

// pageEnd gives the end of the page whose first value is first. A page of text ends early at one of
// the values in breaks.
func pageEnd(c *column.Column, first int, breaks []int) int {
	switch {
	case isDictionary(c):
		return first + pageCodes
	case c.Kind.IsFixed():
		return first + pageValues
	}
	offsets := c.Text.Offsets[first:]
	endWithin := func(bytes int) int {
		tooMany := func(n int) bool { return int(offsets[n]-offsets[0])+lengthBytes*n > bytes }
		return first + max(sort.Search(min(len(offsets), pageValues+1), tooMany)-1, 1)
	}
	if !isLines(c) {
		return endWithin(pageBytes)
	}
	end := endWithin(textPageBytes)
	if next := sort.SearchInts(breaks, endWithin(minTextPageBytes)); next < len(breaks) {
		return min(end, breaks[next])
	}
	return end
}

// serviceEnds lists the rows that have another service than the one before.
func serviceEnds(set *column.Set) (rows []uint32) {
	if services := set.Column(schema.Service.ID); services != nil && len(services.Codes) == set.Rows {
		for row := column.RunLength(services.Codes); row < set.Rows; row += column.RunLength(services.Codes[row:]) {
			rows = append(rows, uint32(row))
		}
	}
	return rows
}

// layout is one way to lay out a page's values.
type layout uint8

const (
	// packed is codes or deltas in the fewest bits.
	packed layout = iota
	// widened is codes or deltas in whole bytes: larger, but far easier for zstd.
	widened
	// spread is codes in four bytes, so that a code that comes again is long enough to be a match.
	spread
	plain
)

// method is how a page is encoded. Which is best depends on the data, so each is tried on a page
// now and then, and the winner is used for the pages between.
type method struct {
	layout     layout
	compressed bool
}

// encodedPage is a page without its header. Its frame lasts until the next page is encoded.
type encodedPage struct {
	frame     []byte
	bodyBytes int
	encoding  format.Encoding
}

// pageEncoder encodes the pages of one leaf after another, in the same buffers.
type pageEncoder struct {
	compressor *zstd.Encoder
	levels     levelEncoder
	words      []int64
	codes      []uint32
	body       []byte
	frame      []byte
	spareFrame []byte

	leaf   leaf
	column *column.Column
	// The method that won the last trial, its bytes for each value, and the pages left to it.
	method     method
	density    float64
	untilTrial int
}

func (e *pageEncoder) begin(l leaf, c *column.Column) { e.leaf, e.column, e.untilTrial = l, c, 0 }

func (e *pageEncoder) hasCodes() bool { return isDictionary(e.column) || e.leaf.nanos }

func (e *pageEncoder) dictionaryPage() (page encodedPage, entries int) {
	c := e.column
	switch entries = c.Entries(); {
	case !isDictionary(c):
		e.body, entries = appendPlainWords(e.body[:0], e.leaf, everyNanos[:]), len(everyNanos)
	case c.Kind.IsFixed():
		e.body = appendPlainWords(e.body[:0], e.leaf, e.inLeafUnit(c.Words))
	default:
		e.body = appendPlainText(e.body[:0], e.leaf, &c.Text, 0, entries)
	}
	e.frame, _, _ = e.cheapestFrame(e.frame)
	return encodedPage{e.frame, len(e.body), format.Plain}, entries
}

func (e *pageEncoder) dataPage(from, to cut) encodedPage {
	e.body = e.levels.appendLevels(e.body[:0], e.column.Present[from.span:], from.row, to.row)
	levelBytes, values := len(e.body), float64(to.value-from.value)
	if e.untilTrial > 0 {
		e.untilTrial--
		encoding := e.appendValues(e.method.layout, from.value, to.value)
		if e.method.compressed {
			e.frame = e.compressor.EncodeAll(e.body, e.frame[:0])
		} else {
			e.frame = appendStored(e.frame[:0], e.body)
		}
		// A page of quite another size holds other data, such as the next service's.
		if size, expected := float64(len(e.frame)), e.density*values; size < 1.5*expected+256 && expected < 1.5*size+256 {
			return encodedPage{e.frame, len(e.body), encoding}
		}
	}

	var best encodedPage
	lowest := math.MaxInt
	for _, l := range e.layouts() {
		e.body = e.body[:levelBytes]
		encoding := e.appendValues(l, from.value, to.value)
		frame, compressed, cost := e.cheapestFrame(e.spareFrame)
		e.spareFrame = frame
		if cost < lowest {
			best, lowest, e.method = encodedPage{frame, len(e.body), encoding}, cost, method{l, compressed}
			e.frame, e.spareFrame = frame, e.frame
		}
	}
	// Text has one layout, and always deserves a try at compression.
	if !isLines(e.column) {
		e.untilTrial, e.density = trialInterval-1, float64(len(best.frame))/values
	}
	return best
}

// layouts lists those that are worth a trial.
func (e *pageEncoder) layouts() []layout {
	switch {
	case isDictionary(e.column) && e.column.Entries() > 1<<8:
		return []layout{packed, widened, spread}
	case e.hasCodes():
		return []layout{packed, widened}
	case e.leaf.isInteger():
		return []layout{packed, widened, plain}
	}
	return []layout{plain}
}

// cheapestFrame makes a frame of e.body in dst's memory. Its cost is its size, plus a charge for
// the time that zstd takes at each write and read.
func (e *pageEncoder) cheapestFrame(dst []byte) (frame []byte, compressed bool, cost int) {
	if len(e.body) >= minCompressedBytes {
		dst = e.compressor.EncodeAll(e.body, dst[:0])
		if cost = len(dst) + len(dst)/16 + len(e.body)/32; cost < len(e.body) {
			return dst, true, cost
		}
	}
	return appendStored(dst[:0], e.body), false, len(e.body)
}

// appendValues adds the values from first up to end to e.body.
func (e *pageEncoder) appendValues(l layout, first, end int) format.Encoding {
	c := e.column
	switch {
	case isDictionary(c):
		e.body = appendCodes(e.body, c.Codes[first:end], l)
		return format.RLEDictionary
	case e.leaf.nanos:
		e.codes, _ = extend(e.codes[:0], end-first)
		for i, word := range c.Words[first:end] {
			_, nanos := splitTime(word)
			e.codes[i] = uint32(nanos)
		}
		e.body = appendCodes(e.body, e.codes, l)
		return format.RLEDictionary
	case l != plain:
		start := len(e.body)
		e.body = appendDeltas(e.body, e.inLeafUnit(c.Words[first:end]), l == widened)
		if !couldBePlain(e.body[start:], end-first) {
			return format.DeltaBinaryPacked
		}
		e.body = e.body[:start]
		return e.appendValues(plain, first, end)
	case c.Codes != nil:
		e.words = e.words[:0]
		for _, code := range c.Codes[first:end] {
			e.words = append(e.words, c.Words[code])
		}
		e.body = appendPlainWords(e.body, e.leaf, e.words)
	case c.Kind.IsFixed():
		e.body = appendPlainWords(e.body, e.leaf, e.inLeafUnit(c.Words[first:end]))
	default:
		e.body = appendPlainText(e.body, e.leaf, &c.Text, first, end)
	}
	return format.Plain
}

// inLeafUnit takes the leaf's part of each time, and leaves other words as they are.
func (e *pageEncoder) inLeafUnit(words []int64) []int64 {
	if e.leaf.Kind != schema.Time {
		return words
	}
	parts, _ := extend(e.words[:0], len(words))
	e.words = parts
	for i, word := range words {
		micros, nanos := splitTime(word)
		if parts[i] = micros; e.leaf.nanos {
			parts[i] = nanos
		}
	}
	return parts
}
