package segment

import (
	"context"
	"fmt"

	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/schema"
)

// OfFile is the segment of one Parquet file. It reads nothing yet.
func (r *Reader) OfFile(ctx context.Context, file *catalog.File) *Segment {
	s := &Segment{
		Table: file.Table, Rows: file.Rows, MinTime: file.MinTime, MaxTime: file.MaxTime, Services: file.Services,
		ctx: ctx, reader: r, owner: file.Path,
	}
	s.source = &fileSource{segment: s, file: file}
	return s
}

// object counts what is read of one object, and names it in errors.
type object struct {
	reader *Reader
	path   string
}

func (o object) ReadRange(ctx context.Context, dst []byte, offset int64) error {
	o.reader.BytesRead.Add(int64(len(dst)))
	return o.reader.Objects(o.path).ReadRange(ctx, dst, offset)
}

type fileSource struct {
	segment *Segment
	file    *catalog.File
}

func (f *fileSource) object() object { return object{f.segment.reader, f.file.Path} }

func (f *fileSource) failed(err error) error {
	return fmt.Errorf("read %s: %w", f.file.Path, err)
}

func (f *fileSource) readLayout() (*Layout, error) {
	file, err := parquetfile.Open(f.segment.ctx, f.object(), f.file.Size)
	if err != nil {
		return nil, f.failed(err)
	}
	if file.Rows != f.file.Rows {
		return nil, f.failed(fmt.Errorf("it has %d rows where the catalog says %d", file.Rows, f.file.Rows))
	}
	keys := make([]schema.Key, len(file.Fields))
	ids := make(map[schema.Key]schema.FieldID, len(file.Fields))
	for i, field := range file.Fields {
		keys[i], ids[field.Key] = field.Key, field.ID
	}
	layout := newLayout(keys, file.Derived, file.MoreDerived)
	layout.file, layout.ids = file, ids
	return layout, nil
}

// chunk gives nil for a column that the file lacks.
func (f *fileSource) chunk(key schema.Key) (*parquetfile.Chunk, error) {
	s := f.segment
	layout, err := s.Layout()
	if err != nil || !layout.has(key) {
		return nil, err
	}
	return load(s, s.columnKey(cachedChunk, key, 0), func() (*parquetfile.Chunk, error) {
		chunk, err := layout.file.Chunk(s.ctx, f.object(), layout.ids[key])
		if err != nil {
			return nil, f.failed(err)
		}
		return chunk, nil
	})
}

func (f *fileSource) readPages(chunk *parquetfile.Chunk, from, to int) (*column.Vector, error) {
	values, err := chunk.Read(f.segment.ctx, f.object(), from, to)
	if err != nil {
		return nil, f.failed(err)
	}
	return values, nil
}

func (f *fileSource) readColumn(key schema.Key) (*column.Vector, error) {
	chunk, err := f.chunk(key)
	if chunk == nil {
		return nil, err
	}
	return f.readPages(chunk, 0, len(chunk.Pages)-1)
}
