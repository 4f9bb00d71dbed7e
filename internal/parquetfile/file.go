package parquetfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// Open reads this much of a file's end, and this share of the file, in the hope of getting the
// whole footer and the offset indexes at once.
const (
	footerGuessBytes = 64 << 10
	footerGuessShare = 256
)

var errChecksum = errors.New("checksum mismatch")

// File is the footer and offset indexes of a file that Write made. It never changes, and is safe for concurrent use.
type File struct {
	Meta
	Rows int
	// Fields lists the columns, by ascending id.
	Fields []schema.Field

	extents [][]extent // of each field's leaves
	// indexes holds the offset indexes of all leaves, as they lie at indexOffset.
	indexes       []byte
	indexOffset   int64
	indexChecksum uint32
	size          int
}

// Open reads the footer and offset indexes of a file of size bytes, mostly with one range read.
func Open(ctx context.Context, r column.RangeReader, size int64) (*File, error) {
	const framing = int64(len(magic) + checksumBytes + tailBytes)
	if size <= framing {
		return nil, damaged("footer", 0, fmt.Errorf("the file has only %d bytes", size))
	}
	d, err := acquireDecoder()
	if err != nil {
		return nil, err
	}
	defer d.release()

	d.stored, _ = extend(d.stored[:0], int(min(size, footerGuessBytes+size/footerGuessShare)))
	if err := readRange(ctx, r, d.stored, size-int64(len(d.stored))); err != nil {
		return nil, err
	}
	tail := d.stored[len(d.stored)-tailBytes:]
	length := int64(binary.LittleEndian.Uint32(tail))
	if string(tail[lengthBytes:]) != magic || length > size-framing {
		return nil, damaged("footer", size-tailBytes, errors.New("the file does not end as Parquet does"))
	}

	offset := size - tailBytes - length - checksumBytes
	end, err := d.readEnd(ctx, r, offset, size)
	if err != nil {
		return nil, err
	}
	data := end[checksumBytes:][:length]
	if binary.LittleEndian.Uint32(end) != crc32.ChecksumIEEE(data) {
		return nil, damaged("footer", offset, fmt.Errorf("%w, unless another program wrote the file", errChecksum))
	}
	f, err := newFile(data, offset)
	if errors.Is(err, ErrTooNew) {
		return nil, err
	} else if err != nil {
		return nil, damaged("footer", offset, err)
	}

	if end, err = d.readEnd(ctx, r, f.indexOffset, size); err != nil {
		return nil, err
	}
	f.indexes = slices.Clone(end[:offset-f.indexOffset])
	if crc32.ChecksumIEEE(f.indexes) != f.indexChecksum {
		return nil, damaged("offset indexes", f.indexOffset, errChecksum)
	}
	f.size += cap(f.indexes)
	return f, nil
}

// readEnd gives the bytes from offset to the end of the file, of which d.stored holds the last.
func (d *decoder) readEnd(ctx context.Context, r column.RangeReader, offset, size int64) ([]byte, error) {
	missing := size - offset - int64(len(d.stored))
	if missing <= 0 {
		return d.stored[-missing:], nil
	}
	d.stored = append(make([]byte, missing, size-offset), d.stored...)
	return d.stored, readRange(ctx, r, d.stored[:missing], offset)
}

// find gives a field's position in f.Fields.
func (f *File) find(id schema.FieldID) (int, bool) {
	return slices.BinarySearchFunc(f.Fields, id, func(field schema.Field, id schema.FieldID) int { return cmp.Compare(field.ID, id) })
}

// Size is the memory held, in bytes.
func (f *File) Size() int { return f.size }

// ReadSet reads every column whole.
func (f *File) ReadSet(ctx context.Context, r column.RangeReader) (*column.Set, error) {
	set := &column.Set{
		Table: f.Table, Dataset: f.Dataset, Rows: f.Rows, Derived: f.Derived, MoreDerived: f.MoreDerived,
		Columns: make([]column.Column, len(f.Fields)),
	}
	for i, field := range f.Fields {
		chunk, err := f.Chunk(ctx, r, field.ID)
		if err != nil {
			return nil, err
		}
		vector, err := chunk.Read(ctx, r, 0, len(chunk.Pages)-1)
		if err != nil {
			return nil, err
		}
		set.Columns[i] = column.Column{Field: field, Vector: *vector}
	}
	return set, nil
}

func readRange(ctx context.Context, r column.RangeReader, dst []byte, offset int64) error {
	if err := r.ReadRange(ctx, dst, offset); err != nil {
		return fmt.Errorf("read %d bytes of Parquet at offset %d: %w", len(dst), offset, err)
	}
	return nil
}
