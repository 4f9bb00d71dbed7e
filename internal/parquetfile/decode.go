package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/column"
)

// maxPooledBytes is the largest buffer that an idle decoder keeps.
const maxPooledBytes = 8 << 20

// decoder is the scratch space of one read.
type decoder struct {
	decompressor *zstd.Decoder
	stored       []byte
	pages        []page
	body         []byte
	spans        []column.Span
	codes        []uint32
	timestamps   column.Vector
}

// idleDecoders holds only memory, so it may outlive any component.
var idleDecoders sync.Pool

func acquireDecoder() (*decoder, error) {
	if d, ok := idleDecoders.Get().(*decoder); ok {
		return d, nil
	}
	decompressor, err := newDecompressor()
	if err != nil {
		return nil, fmt.Errorf("read Parquet: %w", err)
	}
	return &decoder{decompressor: decompressor}, nil
}

func (d *decoder) release() {
	if max(cap(d.stored), cap(d.body), 8*cap(d.spans)) <= maxPooledBytes {
		idleDecoders.Put(d)
	}
}

// fetch reads and checks the pages that lie between offsets. rows holds their bounds likewise,
// or is nil for a dictionary page. The pages last until the next fetch.
func (d *decoder) fetch(ctx context.Context, r column.RangeReader, l *storedLeaf, offsets []int64, rows []uint32) ([]page, error) {
	first := offsets[0]
	d.stored, _ = extend(d.stored[:0], int(offsets[len(offsets)-1]-first))
	if err := readRange(ctx, r, d.stored, first); err != nil {
		return nil, err
	}
	clear(d.pages) // they may hold on to an outgrown buffer
	d.pages = d.pages[:0]
	for i, offset := range offsets[:len(offsets)-1] {
		p := page{offset: offset}
		if rows != nil {
			p.start, p.end = rows[i], rows[i+1]
		}
		if err := p.parse(d.stored[offset-first:offsets[i+1]-first], l); err != nil {
			return nil, l.damaged("page", offset, err)
		}
		d.pages = append(d.pages, p)
	}
	return d.pages, nil
}

// readVector decodes the pages that fetch gives for a field's leaves: as codes if a dictionary is
// given, and otherwise as values.
func (d *decoder) readVector(leaves []storedLeaf, dictionary, spare *column.Vector, fetch func(*storedLeaf) ([]page, error)) (*column.Vector, error) {
	l := &leaves[0]
	pages, err := fetch(l)
	if err != nil {
		return nil, err
	}
	v, err := allocate(l, pages, dictionary, spare)
	if err != nil {
		return nil, err
	}
	v.Present = d.spans[:0] // their number is known only at the end
	for i := range pages {
		if err := d.decode(v, l.leaf, &pages[i]); err != nil {
			return nil, l.damaged("page", pages[i].offset, err)
		}
	}
	d.spans, v.Present = v.Present, append([]column.Span(nil), v.Present...)
	if len(leaves) == 1 {
		return v, nil
	}

	l = &leaves[1]
	if pages, err = fetch(l); err != nil {
		return nil, err
	}
	if err := d.addNanos(v.Words, l, pages); err != nil {
		return nil, err
	}
	return v, nil
}

// allocate makes an empty vector with room for the values of pages.
func allocate(l *storedLeaf, pages []page, dictionary, spare *column.Vector) (*column.Vector, error) {
	values, bytes := 0, 0
	for i := range pages {
		values, bytes = values+pages[i].values, bytes+pages[i].bodyBytes
	}
	switch {
	case dictionary != nil:
		return &column.Vector{Words: dictionary.Words, Text: dictionary.Text, Codes: make([]uint32, 0, values)}, nil
	case l.Kind.IsFixed():
		return &column.Vector{Words: emptyWithRoom(spare.Words, values)}, nil
	case int64(bytes) > l.decompressedBytes:
		return nil, l.damaged("page", pages[0].offset, errors.New("the pages claim more than the column holds"))
	case int64(bytes) > math.MaxUint32:
		return nil, fmt.Errorf("read Parquet column %s: %d bytes of text do not fit one vector; read fewer pages", l.columnName(), bytes)
	}
	offsets := append(emptyWithRoom(spare.Text.Offsets, values+1), 0)
	return &column.Vector{Text: column.Strings{Offsets: offsets, Data: emptyWithRoom(spare.Text.Data, bytes+slack)}}, nil
}

func emptyWithRoom[T byte | uint32 | int64](spare []T, room int) []T {
	if cap(spare) >= room {
		return spare[:0]
	}
	return make([]T, 0, room)
}

// decode adds a page to v.
func (d *decoder) decode(v *column.Vector, l leaf, p *page) error {
	isText := v.Codes == nil && !l.Kind.IsFixed()
	var room []byte
	if isText {
		room = v.Text.Data[len(v.Text.Data):] // text is decompressed where it will stay
	} else {
		d.body = slices.Grow(d.body, p.bodyBytes+slack)
		room = d.body
	}
	src, err := decompress(d.decompressor, room, p.frame, p.bodyBytes)
	if err == nil && !p.isDictionary() {
		src, err = decodeLevels(v, src, p.start, p.end, p.values)
	}
	if err != nil {
		return err
	}

	var codes []uint32
	var words []int64
	switch {
	case p.encoding == format.RLEDictionary && v.Codes != nil:
		v.Codes, codes = extend(v.Codes, p.values)
		return decodeCodes(codes, src, v.Entries())
	case p.encoding == format.Plain && isText:
		return decodePlainText(&v.Text, l, src, p.values)
	case p.encoding == format.Plain && v.Codes == nil:
		v.Words, words = extend(v.Words, p.values)
		return decodePlainWords(words, l, src)
	case p.encoding == format.DeltaBinaryPacked && v.Codes == nil && l.isInteger():
		v.Words, words = extend(v.Words, p.values)
		return decodeDeltas(words, src)
	}
	return fmt.Errorf("the column cannot have encoding %d", p.encoding)
}
