package index

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/schema"
)

// builder holds what the indexes of one sidecar share while they are made.
type builder struct {
	rows       int
	compressor *zstd.Encoder
	// keys and spare are the room in which filters are sorted.
	keys, spare []uint64
}

// Build makes the sidecar of a file, and lists the indexes in it.
func Build(set *column.Set, options Options) (sidecar []byte, entries []Entry, err error) {
	if set.Rows > maxRows {
		return nil, nil, fmt.Errorf("a file of %d rows cannot be indexed; the limit is %d", set.Rows, maxRows)
	}
	b := builder{rows: set.Rows}
	if b.compressor, err = newCompressor(); err != nil {
		return nil, nil, err
	}
	var directory []byte
	sections := make([]byte, 0, 4*set.Rows)
	for i := range set.Columns {
		c := &set.Columns[i]
		if c.Count() == 0 {
			continue
		}
		chosen := choose(c)
		for number, kind := range kinds {
			wanted, ruled := options.override(set.Table, c.Name, kind)
			if !ruled {
				wanted = slices.Contains(chosen, kind)
			}
			if !wanted || !kind.fits(c.Kind) {
				continue
			}
			start := len(sections)
			if sections, err = b.appendSection(sections, kind, c); err != nil {
				return nil, nil, fmt.Errorf("build the %s index of column %q: %w", kind, c.Name, err)
			}
			if len(sections) > start {
				directory = appendDirectoryEntry(directory, c.ID, number, sections[start:])
				entries = append(entries, Entry{c.ID, kind})
			}
		}
	}
	sidecar, err = assemble(set.Rows, directory, sections)
	return sidecar, entries, err
}

// appendSection appends nothing if the column is past the limits of that kind of index.
func (b *builder) appendSection(dst []byte, kind Kind, c *column.Column) ([]byte, error) {
	switch kind {
	case ZoneMap:
		return appendZones(dst, c), nil
	case Bitmap:
		return b.appendBitmaps(dst, c)
	case BloomFilter:
		return b.appendBloom(dst, c), nil
	case JSONObjects:
		return b.appendObjects(dst, &c.Vector), nil
	}
	return b.appendText(dst, &c.Vector)
}

func appendDirectoryEntry(dst []byte, field schema.FieldID, kind int, section []byte) []byte {
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(field)), byte(kind))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(section)))
	return binary.LittleEndian.AppendUint32(dst, fileheader.Checksum(0, section))
}

func assemble(rows int, directory, sections []byte) ([]byte, error) {
	size := fileheader.Size + len(directory) + len(sections)
	if size > math.MaxInt32 {
		return nil, fmt.Errorf("the indexes need %d bytes; the limit is %d", size, math.MaxInt32)
	}
	var fields fileheader.Fields
	binary.LittleEndian.PutUint32(fields[0:], uint32(rows))
	binary.LittleEndian.PutUint32(fields[4:], uint32(len(directory)))
	binary.LittleEndian.PutUint32(fields[8:], fileheader.Checksum(0, directory))
	out := bytes.NewBuffer(make([]byte, 0, size))
	if err := format.Write(out, fields); err != nil {
		return nil, err
	}
	return append(append(out.Bytes(), directory...), sections...), nil
}

// valueBlock is the values of a column from the from-th up to the to-th, and the rows that they lie in.
type valueBlock struct {
	from, to int
	column.Span
}

// cutBlocks divides a column into blocks of so many values, as Parquet divides it into pages.
func cutBlocks(v *column.Vector, values int) []valueBlock {
	var blocks []valueBlock
	n := 0
	for _, span := range v.Present {
		for row := span.Start; row < span.End; {
			if n%values == 0 {
				blocks = append(blocks, valueBlock{from: n, Span: column.Span{Start: row}})
			}
			taken := min(int(span.End-row), values-n%values)
			n, row = n+taken, row+uint32(taken)
			last := &blocks[len(blocks)-1]
			last.to, last.End = n, row
		}
	}
	return blocks
}

// The values in a Parquet page of a column of words or span ids, and of a dictionary's codes. A
// finer block would save no reading.
const (
	pageValues = 7936
	pageCodes  = 16384
)

func valuesPerPage(v *column.Vector) int {
	if v.Codes != nil {
		return pageCodes
	}
	return pageValues
}
