package index

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/rowset"
)

const (
	// A column with more distinct values than maxBitmaps, or more bytes of them, gets no bitmaps.
	maxBitmaps          = 4096
	maxBitmapValueBytes = 1 << 20
	// Up to maxDenseBitmaps are drawn in plain sets first, which is quicker for short runs.
	maxDenseBitmaps = 16
)

// Bitmaps holds the rows of each distinct value of a column.
type Bitmaps struct {
	// Values has only Words or Text. An entry is an index into it.
	Values *column.Vector

	entries []bitmap
	size    int
}

// bitmap has one of its two forms. Roaring cannot add a dense container to a set, only overwrite.
type bitmap struct {
	count  int
	dense  rowset.Set
	sparse *roaring.Bitmap
}

// Count is the number of rows that have an entry's value.
func (b *Bitmaps) Count(entry int) int { return b.entries[entry].count }

// AddTo adds the rows that have an entry's value to a set of the file's rows.
func (b *Bitmaps) AddTo(entry int, rows rowset.Set) {
	if e := &b.entries[entry]; e.sparse != nil {
		e.sparse.WriteDenseTo(rows)
	} else {
		rows.Or(e.dense)
	}
}

// Size is the memory held, in bytes.
func (b *Bitmaps) Size() int { return b.size }

// runsOf yields each run of neighbouring rows that have one code.
func runsOf(v *column.Vector) iter.Seq2[column.Span, uint32] {
	return func(yield func(column.Span, uint32) bool) {
		codes := v.Codes
		for _, span := range v.Present {
			for row := span.Start; row < span.End; {
				length := column.RunLength(codes[:span.End-row])
				if !yield(column.Span{Start: row, End: row + uint32(length)}, codes[0]) {
					return
				}
				row, codes = row+uint32(length), codes[length:]
			}
		}
	}
}

// asDictionary gives a column with codes, or nil if it has too many distinct values for bitmaps.
func asDictionary(c *column.Column) *column.Vector {
	v := &c.Vector
	if c.Codes == nil {
		var words intern.Words
		var texts intern.Strings
		codes := make([]uint32, c.Count())
		for i := range codes {
			if c.Kind.IsFixed() {
				codes[i] = words.Add(c.Words[i])
			} else {
				codes[i] = texts.Add(c.Text.At(i))
			}
			if codes[i] >= maxBitmaps {
				return nil
			}
		}
		v = &column.Vector{Present: c.Present, Words: words.Values, Text: texts.Values, Codes: codes}
	}
	if v.Entries() > maxBitmaps || len(v.Text.Data) > maxBitmapValueBytes {
		return nil
	}
	return v
}

// drawRuns gives nil for a column that drawRows does sooner.
func drawRuns(v *column.Vector) []*roaring.Bitmap {
	bitmaps := make([]*roaring.Bitmap, v.Entries())
	for i := range bitmaps {
		bitmaps[i] = roaring.New()
	}
	left := 1 + v.Count()/rowsPerRun
	for run, code := range runsOf(v) {
		if left--; left < 0 && len(bitmaps) <= maxDenseBitmaps {
			return nil
		}
		bitmaps[code].AddRange(uint64(run.Start), uint64(run.End))
	}
	return bitmaps
}

func (b *builder) drawRows(v *column.Vector) []*roaring.Bitmap {
	bitmaps := make([]*roaring.Bitmap, v.Entries())
	var sets [maxDenseBitmaps]rowset.Set
	for i := range bitmaps {
		sets[i] = rowset.New(b.rows)
	}
	for row, entry := range v.All {
		sets[entry].Add(row)
	}
	for i := range bitmaps {
		bitmaps[i] = roaring.FromDense(sets[i], false)
	}
	return bitmaps
}

func (b *builder) appendBitmaps(dst []byte, c *column.Column) ([]byte, error) {
	v := asDictionary(c)
	if v == nil {
		return dst, nil
	}
	body := appendNumber(nil, len(v.Words))
	for _, word := range v.Words {
		body = binary.LittleEndian.AppendUint64(body, uint64(word))
	}
	body = appendNumber(body, v.Text.Len())
	for i := range v.Text.Len() {
		body = appendBytes(body, v.Text.At(i))
	}
	bitmaps, scattered := drawRuns(v), false
	if bitmaps == nil {
		bitmaps, scattered = b.drawRows(v), true
	}
	// In a column without NULLs, the largest bitmap follows from the others.
	implied := len(bitmaps)
	if v.Count() == b.rows && scattered {
		implied = slices.Index(bitmaps, slices.MaxFunc(bitmaps, func(a, b *roaring.Bitmap) int {
			return cmp.Compare(a.GetCardinality(), b.GetCardinality())
		}))
		bitmaps[implied].Clear()
	}
	body = appendNumber(body, implied)
	for _, rows := range bitmaps {
		rows.RunOptimize()
		portable, err := rows.ToBytes()
		if err != nil {
			return nil, err
		}
		body = appendBytes(body, portable)
	}
	if len(body) > maxUnpackedBytes {
		return dst, nil
	}
	return b.appendPacked(dst, body), nil
}

func parseBitmaps(section *input, rows int) (*Bitmaps, error) {
	in := section.unpack()
	b := &Bitmaps{Values: &column.Vector{}, size: cap(in.data)}
	for range in.number(maxBitmaps) {
		b.Values.Words = append(b.Values.Words, in.word())
	}
	for range in.number(maxBitmaps) {
		b.Values.Text.Append(in.bytes())
	}
	if len(b.Values.Words) > 0 && b.Values.Text.Len() > 0 {
		return nil, errMalformed
	}
	b.entries = make([]bitmap, b.Values.Entries())
	b.size += b.Values.Size()
	implied := in.number(len(b.entries))
	for i := range b.entries {
		e := &b.entries[i]
		if err := e.parse(in.bytes(), rows); err != nil {
			return nil, err
		}
		// Roaring keeps some 48 bytes for each container, and has one for each 65,536 rows.
		b.size += 160 + 48*min(e.count, 1+rows>>16) + 8*len(e.dense)
	}
	if err := in.finish(); err != nil {
		return nil, err
	}
	if implied < len(b.entries) {
		b.imply(implied, rows)
	}
	return b, section.finish()
}

// imply gives an entry the rows that no other has.
func (b *Bitmaps) imply(entry, rows int) {
	others, rest := rowset.New(rows), rowset.Full(rows)
	for other := range b.entries {
		b.AddTo(other, others)
	}
	rest.AndNot(others)
	b.entries[entry] = bitmap{count: rest.Count(), dense: rest}
	b.size += 8 * len(rest)
}

func (e *bitmap) parse(portable []byte, rows int) (err error) {
	defer recoverMalformed(&err)
	set := roaring.New()
	if _, err := set.FromBuffer(portable); err != nil {
		return err
	}
	if err := set.Validate(); err != nil {
		return err
	}
	if !set.IsEmpty() && int(set.Maximum()) >= rows {
		return errMalformed
	}
	if e.count = int(set.GetCardinality()); set.Stats().BitmapContainers == 0 {
		e.sparse = set
		return nil
	}
	e.dense = rowset.New(rows)
	set.WriteDenseTo(e.dense)
	return nil
}
