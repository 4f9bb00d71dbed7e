package parquetfile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// footerGuessBytes is how much of a file's end Open reads in the hope of getting the whole footer.
const footerGuessBytes = 64 << 10

var errChecksum = errors.New("checksum mismatch")

// File is the footer of a file that Write made. It never changes, and is safe for concurrent use.
type File struct {
	Meta
	Rows int
	// Fields lists the columns, by ascending id.
	Fields []schema.Field

	extents [][]extent // of each field's leaves
	size    int
}

// Open reads the footer of a file of size bytes.
func Open(ctx context.Context, r column.RangeReader, size int64) (*File, error) {
	const framing = int64(len(magic) + checksumBytes + tailBytes)
	if size <= framing {
		return nil, damaged("footer", 0, fmt.Errorf("the file has only %d bytes", size))
	}
	end := make([]byte, min(size, footerGuessBytes))
	if err := readRange(ctx, r, end, size-int64(len(end))); err != nil {
		return nil, err
	}
	end, tail := end[:len(end)-tailBytes], end[len(end)-tailBytes:]
	length := int64(binary.LittleEndian.Uint32(tail))
	if string(tail[lengthBytes:]) != magic || length > size-framing {
		return nil, damaged("footer", size-tailBytes, errors.New("the file does not end as Parquet does"))
	}
	offset := size - tailBytes - length - checksumBytes
	if missing := checksumBytes + length - int64(len(end)); missing > 0 {
		end = append(make([]byte, missing, checksumBytes+length), end...)
		if err := readRange(ctx, r, end[:missing], offset); err != nil {
			return nil, err
		}
	}
	end = end[int64(len(end))-length-checksumBytes:]
	data := end[checksumBytes:]
	if binary.LittleEndian.Uint32(end) != crc32.ChecksumIEEE(data) {
		return nil, damaged("footer", offset, fmt.Errorf("%w, unless another program wrote the file", errChecksum))
	}
	f, err := newFile(data, offset)
	if err != nil && !errors.Is(err, ErrTooNew) {
		return nil, damaged("footer", offset, err)
	}
	return f, err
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
