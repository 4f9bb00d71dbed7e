package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// Chunk is the page index and dictionary of one column. It never changes, and is safe for
// concurrent use.
type Chunk struct {
	// Pages holds the first row of each page, and then the number of rows.
	Pages []uint32
	// Dictionary has only Words or Text. It is nil if the column is not a dictionary.
	Dictionary *column.Vector

	// leaves lists what Read must fetch. A dictionary of times needs only its first leaf, since
	// both have the same codes.
	leaves []storedLeaf
	// timestamps is set if the leaf holds delays, which are counted from them.
	timestamps *Chunk
}

// storedLeaf is a leaf and its place in the file.
type storedLeaf struct {
	leaf
	extent
	// offsets holds the start of each data page, and then the end of the last.
	offsets []int64
}

func (l *storedLeaf) damaged(what string, offset int64, cause error) error {
	return damaged(what+" of column "+l.columnName(), offset, cause)
}

// Chunk loads the page index and dictionary of one of f.Fields. Only a dictionary takes a read.
func (f *File) Chunk(ctx context.Context, r column.RangeReader, id schema.FieldID) (*Chunk, error) {
	i, found := f.find(id)
	if !found {
		return nil, fmt.Errorf("the Parquet file has no column with id %d", id)
	}
	c := &Chunk{}
	for j, l := range leavesOf(f.Fields[i]) {
		c.leaves = append(c.leaves, storedLeaf{leaf: l, extent: f.extents[i][j]})
	}
	var err error
	switch {
	case f.Fields[i] == schema.ObservedTimestamp:
		c.timestamps, err = f.Chunk(ctx, r, schema.Timestamp.ID)
	case c.leaves[0].dictionary != 0:
		c.Dictionary, err = readDictionary(ctx, r, c.leaves)
		c.leaves = c.leaves[:1]
	}
	if err != nil {
		return nil, err
	}
	for j := range c.leaves {
		l := &c.leaves[j]
		rows, err := l.parseIndex(f.indexes[l.index-f.indexOffset:][:l.indexBytes], f.Rows)
		if err != nil {
			return nil, err
		}
		if j > 0 && !slices.Equal(rows, c.Pages) {
			return nil, l.damaged("offset index", l.index, errors.New("its pages are not those of the microseconds"))
		}
		c.Pages = rows
	}
	return c, nil
}

// readDictionary takes a time's two dictionaries to hold the two parts of the same entries.
func readDictionary(ctx context.Context, r column.RangeReader, leaves []storedLeaf) (*column.Vector, error) {
	d, err := acquireDecoder()
	if err != nil {
		return nil, err
	}
	defer d.release()

	return d.readVector(leaves, nil, &column.Vector{}, func(l *storedLeaf) ([]page, error) {
		return d.fetch(ctx, r, l, []int64{l.dictionary, l.data}, nil)
	})
}

// parseIndex sets l.offsets, and returns the first row of each page and then rows.
func (l *storedLeaf) parseIndex(data []byte, rows int) ([]uint32, error) {
	offsets, firstRows, ok := parseOffsetIndex(data)
	offsets, firstRows = append(offsets, l.end()), append(firstRows, int64(rows))
	l.offsets = offsets
	ok = ok && l.offsets[0] == l.data && firstRows[0] == 0
	pages := make([]uint32, len(firstRows))
	for i := 1; i < len(pages); i++ {
		ok = ok && l.offsets[i-1] < l.offsets[i] && firstRows[i-1] < firstRows[i]
		pages[i] = uint32(firstRows[i])
	}
	if !ok {
		return nil, l.damaged("offset index", l.index, errors.New("its pages are out of order"))
	}
	return pages, nil
}

// parseOffsetIndex reads Parquet's OffsetIndex, by its Thrift field ids.
func parseOffsetIndex(data []byte) (offsets, firstRows []int64, ok bool) {
	const usualEntryBytes = 10
	offsets, firstRows = make([]int64, 0, len(data)/usualEntryBytes+2), make([]int64, 0, len(data)/usualEntryBytes+2)
	in := &cursor{data: data}
	for id, kind := range in.fields {
		if id != 1 {
			in.skip(kind)
			continue
		}
		for range in.elements {
			var offset, firstRow int64
			for id, kind := range in.fields {
				switch id {
				case 1:
					offset = in.varint()
				case 3:
					firstRow = in.varint()
				default:
					in.skip(kind)
				}
			}
			offsets, firstRows = append(offsets, offset), append(firstRows, firstRow)
		}
	}
	return offsets, firstRows, in.finished()
}

// Size is the memory held, in bytes.
func (c *Chunk) Size() int {
	size := int(unsafe.Sizeof(*c)) + 4*cap(c.Pages)
	for i := range c.leaves {
		size += int(unsafe.Sizeof(c.leaves[i])) + 8*cap(c.leaves[i].offsets)
	}
	if c.Dictionary != nil {
		size += c.Dictionary.Size()
	}
	if c.timestamps != nil {
		size += c.timestamps.Size()
	}
	return size
}

// Read decodes the pages from from up to to, with one range read, or up to three for times. The
// vector's Present holds the file's row numbers, and its Words or Text are the Dictionary's if
// there is one.
func (c *Chunk) Read(ctx context.Context, r column.RangeReader, from, to int) (*column.Vector, error) {
	return c.ReadReusing(ctx, r, from, to, &column.Vector{})
}

// ReadReusing is Read for a caller that has done with an earlier result of a column with no
// dictionary, whose memory it may take.
func (c *Chunk) ReadReusing(ctx context.Context, r column.RangeReader, from, to int, spare *column.Vector) (*column.Vector, error) {
	if from < 0 || from >= to || to >= len(c.Pages) {
		return nil, fmt.Errorf("read Parquet pages %d to %d: column %s has %d", from, to, c.leaves[0].columnName(), len(c.Pages)-1)
	}
	d, err := acquireDecoder()
	if err != nil {
		return nil, err
	}
	defer d.release()

	v, err := d.readVector(c.leaves, c.Dictionary, spare, func(l *storedLeaf) ([]page, error) {
		return d.fetch(ctx, r, l, l.offsets[from:to+1], c.Pages[from:to+1])
	})
	if err == nil && c.timestamps != nil {
		err = c.addTimestamps(ctx, r, v, &d.timestamps)
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}
