package parquetfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/column"
)

// CodePage is one page of a dictionary column, decompressed but still packed. Finding a few rows in
// it takes far less time and memory than decoding them all. It is safe for concurrent use.
type CodePage struct {
	leaf          *storedLeaf
	offset        int64
	start         uint32
	entries       int
	levels, codes []byte
}

// ReadCodes reads one page of a column that has a Dictionary.
func (c *Chunk) ReadCodes(ctx context.Context, r column.RangeReader, number int) (*CodePage, error) {
	l := &c.leaves[0]
	if c.Dictionary == nil || number < 0 || number+1 >= len(c.Pages) {
		return nil, fmt.Errorf("read Parquet column %s: it has no page %d of dictionary codes", l.columnName(), number)
	}
	d, err := acquireDecoder()
	if err != nil {
		return nil, err
	}
	defer d.release()

	pages, err := d.fetch(ctx, r, l, l.offsets[number:number+2], c.Pages[number:number+2])
	if err != nil {
		return nil, err
	}
	p := &pages[0]
	body, err := decompress(d.decompressor, make([]byte, 0, p.bodyBytes+slack), p.frame, p.bodyBytes)
	if err != nil {
		return nil, l.damaged("page", p.offset, err)
	}
	levels, codes, ok := cutSized(body)
	if !ok || p.encoding != format.RLEDictionary {
		return nil, l.damaged("page", p.offset, errCodes)
	}
	return &CodePage{leaf: l, offset: p.offset, start: p.start, entries: c.Dictionary.Entries(), levels: levels, codes: codes}, nil
}

// Size is the memory held, in bytes.
func (p *CodePage) Size() int { return cap(p.levels) + 96 }

// Pick looks up rows of the page, which ascend. For each it sets dst to 0 for NULL, and otherwise
// to its entry in the dictionary plus one.
func (p *CodePage) Pick(dst, rows []uint32) error {
	levels, codes := rankReader{runReader: levelRuns(p.levels)}, codeRuns(p.codes)
	for i, row := range rows {
		rank, present := levels.rank(uint64(row - p.start))
		if levels.failed {
			return p.leaf.damaged("page", p.offset, errLevels)
		}
		if dst[i] = 0; !present {
			continue
		}
		for rank >= codes.end {
			if !codes.next() {
				return p.leaf.damaged("page", p.offset, errCodes)
			}
		}
		code := codes.value(rank)
		if uint64(code) >= uint64(p.entries) {
			return p.leaf.damaged("page", p.offset, errCodes)
		}
		dst[i] = code + 1
	}
	return nil
}

// rankReader counts the values before a row, as it moves forward through a page's levels.
type rankReader struct {
	runReader
	// before is the number of values in the rows below counted.
	before, counted uint64
}

func (r *rankReader) rank(row uint64) (rank uint64, present bool) {
	for row >= r.end {
		if r.countTo(r.end); !r.next() {
			return 0, false
		}
	}
	r.countTo(row)
	return r.before, r.value(row) != 0
}

// countTo moves to a row in the current run, or to its end.
func (r *rankReader) countTo(row uint64) {
	if r.packed == nil {
		r.before += (row - r.counted) * uint64(min(r.repeated, 1))
		r.counted = row
	}
	const wholeBits = 56 // of a word that is read at any bit
	for r.counted < row {
		bit, count := r.counted-r.first, min(row-r.counted, wholeBits)
		word := binary.LittleEndian.Uint64(r.packed[bit/8:bit/8+8]) >> (bit % 8)
		r.before += uint64(bits.OnesCount64(word & (1<<count - 1)))
		r.counted += count
	}
}
