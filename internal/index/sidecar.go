package index

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/schema"
)

var format = fileheader.Format{Magic: "OWITINDX", Version: 1, OldestReader: 1}

const (
	maxRows             = 1 << 26
	directoryEntryBytes = 13
	// firstReadBytes takes in the header and a directory of 300 indexes with one request.
	firstReadBytes = 4 << 10
)

// Sidecar is the directory of a sidecar object. Each of its methods reads one index with one
// request, and gives nil if the column has no index of that kind.
type Sidecar struct {
	rows     int
	sections []section
}

type section struct {
	Entry
	offset           int64
	length, checksum uint32
}

// Open reads the directory of a sidecar of the given size.
func Open(ctx context.Context, r column.RangeReader, size int64) (*Sidecar, error) {
	if size < fileheader.Size {
		return nil, damaged("header", 0, fmt.Errorf("the object has only %d bytes", size))
	}
	head := make([]byte, min(size, firstReadBytes))
	if err := r.ReadRange(ctx, head, 0); err != nil {
		return nil, fmt.Errorf("read the index sidecar's header: %w", err)
	}
	fields, err := format.Read(bytes.NewReader(head))
	if errors.Is(err, fileheader.ErrNewer) {
		return nil, fmt.Errorf("%w: %w", ErrTooNew, err)
	} else if err != nil {
		return nil, damaged("header", 0, err)
	}
	rows, length := binary.LittleEndian.Uint32(fields[0:]), binary.LittleEndian.Uint32(fields[4:])
	end := fileheader.Size + int64(length)
	if rows > maxRows || end > size || length%directoryEntryBytes != 0 {
		return nil, damaged("header", 0, errMalformed)
	}
	if read := int64(len(head)); read < end {
		head = append(head, make([]byte, end-read)...)
		if err := r.ReadRange(ctx, head[read:], read); err != nil {
			return nil, fmt.Errorf("read the index sidecar's directory: %w", err)
		}
	}
	directory := head[fileheader.Size:end]
	if fileheader.Checksum(0, directory) != binary.LittleEndian.Uint32(fields[8:]) {
		return nil, damaged("directory", fileheader.Size, errChecksum)
	}

	s := &Sidecar{rows: int(rows), sections: make([]section, 0, length/directoryEntryBytes)}
	for ; len(directory) > 0; directory = directory[directoryEntryBytes:] {
		next := section{offset: end, length: binary.LittleEndian.Uint32(directory[5:]), checksum: binary.LittleEndian.Uint32(directory[9:])}
		// A later version may add kinds without shutting this one out.
		if number := int(directory[4]); number < len(kinds) {
			next.Entry = Entry{schema.FieldID(binary.LittleEndian.Uint32(directory)), kinds[number]}
			s.sections = append(s.sections, next)
		}
		end += int64(next.length)
	}
	if end != size {
		return nil, damaged("directory", fileheader.Size, fmt.Errorf("it accounts for %d bytes, and the object has %d", end, size))
	}
	return s, nil
}

// Size is the memory held, in bytes.
func (s *Sidecar) Size() int { return 40 * (1 + len(s.sections)) }

// Zones reads a column's zone map.
func (s *Sidecar) Zones(ctx context.Context, r column.RangeReader, id schema.FieldID) (*Zones, error) {
	return readSection(ctx, s, r, Entry{id, ZoneMap}, parseZones)
}

// Bitmaps reads the rows of each of a column's values.
func (s *Sidecar) Bitmaps(ctx context.Context, r column.RangeReader, id schema.FieldID) (*Bitmaps, error) {
	return readSection(ctx, s, r, Entry{id, Bitmap}, parseBitmaps)
}

// Bloom reads a column's bloom filter.
func (s *Sidecar) Bloom(ctx context.Context, r column.RangeReader, id schema.FieldID) (*Bloom, error) {
	return readSection(ctx, s, r, Entry{id, BloomFilter}, parseBloom)
}

// Text reads a column's full-text index. One that was made with another tokeniser counts as none.
func (s *Sidecar) Text(ctx context.Context, r column.RangeReader, id schema.FieldID) (*Text, error) {
	return readSection(ctx, s, r, Entry{id, FullText}, parseText)
}

// Objects reads which of a column's rows may be JSON objects.
func (s *Sidecar) Objects(ctx context.Context, r column.RangeReader, id schema.FieldID) (*Objects, error) {
	return readSection(ctx, s, r, Entry{id, JSONObjects}, parseObjects)
}

// Verify reads every index, and checks it against its checksum.
func (s *Sidecar) Verify(ctx context.Context, r column.RangeReader) error {
	for _, place := range s.sections {
		if _, err := place.read(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (s section) name() string { return fmt.Sprintf("%s index of field %d", s.Kind, s.Field) }

func (s section) read(ctx context.Context, r column.RangeReader) ([]byte, error) {
	data := make([]byte, s.length, int(s.length)+slack)
	if err := r.ReadRange(ctx, data, s.offset); err != nil {
		return nil, fmt.Errorf("read the %s: %w", s.name(), err)
	}
	if fileheader.Checksum(0, data) != s.checksum {
		return nil, damaged(s.name(), s.offset, errChecksum)
	}
	return data, nil
}

func readSection[T any](ctx context.Context, s *Sidecar, r column.RangeReader, entry Entry, parse func(in *input, rows int) (*T, error)) (*T, error) {
	i := slices.IndexFunc(s.sections, func(place section) bool { return place.Entry == entry })
	if i < 0 {
		return nil, nil
	}
	place := s.sections[i]
	data, err := place.read(ctx, r)
	if err != nil {
		return nil, err
	}
	parsed, err := parse(&input{data: data}, s.rows)
	if err != nil {
		return nil, damaged(place.name(), place.offset, err)
	}
	return parsed, nil
}
