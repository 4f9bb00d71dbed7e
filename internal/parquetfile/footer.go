package parquetfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/schema"
)

var errThrift = errors.New("bad Thrift")

// extent is where one leaf lies in the file.
type extent struct {
	// dictionary is 0 if there is none. It comes just before data.
	dictionary, data  int64
	storedBytes       int64
	decompressedBytes int64
	index, indexBytes int64
	coverage          coverage
}

func (e extent) start() int64 {
	if e.dictionary != 0 {
		return e.dictionary
	}
	return e.data
}

func (e extent) end() int64 { return e.start() + e.storedBytes }

// liesAround checks that the pages come before the offset indexes, and the index before the footer.
func (e extent) liesAround(indexes, footer int64) bool {
	within := func(offset, size, start, end int64) bool {
		return start <= offset && offset < end && 0 < size && size <= end-offset
	}
	return within(e.start(), e.storedBytes, int64(len(magic)), indexes) && e.dictionary < e.data && e.data < e.end() &&
		within(e.index, e.indexBytes, indexes, footer)
}

// footer is what a reader needs of Parquet's FileMetaData. The numbers in its parsers are the
// Thrift field ids of that structure.
type footer struct {
	rows     int64
	fieldIDs []schema.FieldID // the root's comes first
	extents  []extent
	pairs    []format.KeyValue // their text lies in the footer's bytes
}

func parseFooter(data []byte) (footer, error) {
	var f footer
	in := &cursor{data: data}
	for id, kind := range in.fields {
		switch id {
		case 2:
			for range in.elements {
				f.fieldIDs = append(f.fieldIDs, schema.FieldID(in.integerField(9)))
			}
		case 3:
			f.rows = in.varint()
		case 4:
			f.extents = slices.Grow(f.extents, len(f.fieldIDs))
			for range in.elements {
				f.extents = parseRowGroup(in, f.extents)
			}
		case 5:
			f.pairs = slices.Grow(f.pairs, len(f.fieldIDs)+16)
			for range in.elements {
				f.pairs = append(f.pairs, parseKeyValue(in))
			}
		default:
			in.skip(kind)
		}
	}
	if !in.finished() {
		return footer{}, errThrift
	}
	return f, nil
}

func parseRowGroup(in *cursor, extents []extent) []extent {
	for id, kind := range in.fields {
		if id != 1 {
			in.skip(kind)
			continue
		}
		for range in.elements {
			extents = append(extents, parseColumnChunk(in))
		}
	}
	return extents
}

func parseColumnChunk(in *cursor) extent {
	e := extent{coverage: fullCoverage}
	for id, kind := range in.fields {
		switch id {
		case 3:
			parseColumnMetaData(in, &e)
		case 4:
			e.index = in.varint()
		case 5:
			e.indexBytes = in.varint()
		default:
			in.skip(kind)
		}
	}
	return e
}

func parseColumnMetaData(in *cursor, e *extent) {
	for id, kind := range in.fields {
		switch id {
		case 6:
			e.decompressedBytes = in.varint()
		case 7:
			e.storedBytes = in.varint()
		case 8:
			for range in.elements {
				if pair := parseKeyValue(in); pair.Key == keyCoverage {
					// One that cannot be read stays full, which costs only time.
					if covered, err := strconv.ParseUint(pair.Value, 16, 64); err == nil {
						e.coverage = coverage(covered)
					}
				}
			}
		case 9:
			e.data = in.varint()
		case 11:
			e.dictionary = in.varint()
		default:
			in.skip(kind)
		}
	}
}

func parseKeyValue(in *cursor) (pair format.KeyValue) {
	for id, kind := range in.fields {
		switch id {
		case 1:
			pair.Key = in.text()
		case 2:
			pair.Value = in.text()
		default:
			in.skip(kind)
		}
	}
	return pair
}

// newFile makes a File of the footer at offset, and checks all that later reads rely on.
func newFile(data []byte, offset int64) (*File, error) {
	parsed, err := parseFooter(data)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(parsed.pairs); err != nil {
		return nil, err
	}
	if parsed.rows < 1 || parsed.rows > math.MaxInt32 {
		return nil, fmt.Errorf("it claims %d rows", parsed.rows)
	}
	f := &File{Rows: int(parsed.rows), Fields: make([]schema.Field, 0, len(parsed.extents)), size: int(unsafe.Sizeof(File{}))}
	for _, pair := range parsed.pairs {
		if err := f.setKeyValue(pair); err != nil {
			return nil, fmt.Errorf("%q: %w", pair.Key, err)
		}
		f.size += len(pair.Value) + int(unsafe.Sizeof(schema.Field{}))
	}

	errColumns := errors.New("its columns do not match its fields")
	if len(parsed.extents) == 0 || len(parsed.fieldIDs) != len(parsed.extents)+1 {
		return nil, errColumns
	}
	f.indexOffset = parsed.extents[0].index
	ids, extents := parsed.fieldIDs[1:], parsed.extents
	f.extents = make([][]extent, len(f.Fields))
	for i, field := range f.Fields {
		leaves := leavesOf(field)
		if len(leaves) > len(extents) || i > 0 && field.ID <= f.Fields[i-1].ID {
			return nil, errColumns
		}
		for j, l := range leaves {
			if ids[j] != l.fieldID() || !extents[j].liesAround(f.indexOffset, offset) || l.nanos && extents[j].dictionary == 0 {
				return nil, errColumns
			}
		}
		if field == schema.ObservedTimestamp && (f.Fields[0] != schema.Timestamp || extents[0].dictionary != 0) {
			return nil, errColumns
		}
		f.extents[i], ids, extents = extents[:len(leaves)], ids[len(leaves):], extents[len(leaves):]
	}
	if len(extents) != 0 {
		return nil, errColumns
	}
	f.size += cap(parsed.extents)*int(unsafe.Sizeof(extent{})) + len(f.extents)*int(unsafe.Sizeof(extents))
	return f, nil
}
