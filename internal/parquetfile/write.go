package parquetfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

const outputBufferBytes = 256 << 10

// Write writes set to w as a Parquet file of one row group, on the calling goroutine. A column is
// a dictionary in the file if it is one in the set, unless it holds booleans or observed times. Equal arguments give
// equal bytes.
func Write(w io.Writer, set *column.Set, storeID string, sources []IDRange, replaces []string) (Info, error) {
	if err := checkSet(set); err != nil {
		return Info{}, fmt.Errorf("write Parquet: %w", err)
	}
	compressor, err := newCompressor()
	if err != nil {
		return Info{}, fmt.Errorf("write Parquet: %w", err)
	}
	f := fileWriter{out: bufio.NewWriterSize(w, outputBufferBytes), rows: set.Rows, serviceEnds: serviceEnds(set), pages: pageEncoder{compressor: compressor}}
	f.write([]byte(magic))

	info := Info{Columns: make([]ColumnInfo, len(set.Columns))}
	fields := make([]schema.Field, len(set.Columns))
	for i := 0; i < len(set.Columns) && f.err == nil; i++ {
		info.Columns[i], fields[i] = f.writeColumn(set, &set.Columns[i]), set.Columns[i].Field
	}
	indexChecksum := f.writeOffsetIndexes()
	f.writeFooter(keyValues(Meta{
		StoreID: storeID, Table: set.Table, Dataset: set.Dataset,
		Derived: set.Derived, MoreDerived: set.MoreDerived, Sources: sources, Replaces: replaces,
	}, fields, indexChecksum))
	if f.err == nil {
		f.err = f.out.Flush()
	}
	if f.err != nil {
		return Info{}, fmt.Errorf("write Parquet near offset %d: %w", f.offset, f.err)
	}
	info.Size = f.offset
	return info, nil
}

// checkSet refuses a set that would make a file which cannot be read.
func checkSet(set *column.Set) error {
	if set.Rows < 1 || set.Rows > math.MaxInt32 || len(set.Columns) == 0 {
		return fmt.Errorf("a file cannot have %d rows in %d columns", set.Rows, len(set.Columns))
	}
	for i := range set.Columns {
		c := &set.Columns[i]
		if i > 0 && c.ID <= set.Columns[i-1].ID {
			return fmt.Errorf("column %d is out of order", c.ID)
		}
		if err := checkColumn(c, set.Rows); err != nil {
			return fmt.Errorf("column %d (%s): %w", c.ID, c.Key, err)
		}
	}
	if set.Column(schema.ObservedTimestamp.ID) != nil {
		if c := set.Column(schema.Timestamp.ID); c == nil || c.Kind != schema.Time || c.Count() < set.Rows {
			return errors.New("observed times need a timestamp in every row")
		}
	}
	return nil
}

func checkColumn(c *column.Column, rows int) error {
	values, end := 0, uint32(0)
	for _, span := range c.Present {
		if span.Start < end || span.End <= span.Start || int(span.End) > rows {
			return fmt.Errorf("the rows from %d to %d are out of order or out of range", span.Start, span.End)
		}
		values, end = values+int(span.End-span.Start), span.End
	}
	if values == 0 || values != c.Count() {
		return fmt.Errorf("%d values are given for %d rows", c.Count(), values)
	}
	if c.Entries() == 0 || c.Kind.IsFixed() != (len(c.Words) > 0) {
		return errors.New("the values are not of the column's kind")
	}
	if !allBelow(c.Codes, uint64(c.Entries())) {
		return errors.New("a code is past the end of the dictionary")
	}
	if width := (leaf{Field: c.Field}).width(); width > 0 {
		for i := range c.Text.Len() {
			if len(c.Text.At(i)) != width {
				return fmt.Errorf("an id has %d bytes", len(c.Text.At(i)))
			}
		}
	}
	return nil
}

// fileWriter keeps its first error, and writes nothing after it.
type fileWriter struct {
	out    *bufio.Writer
	offset int64
	err    error
	rows   int
	pages  pageEncoder
	// serviceEnds lists the rows at which the service changes.
	serviceEnds []uint32
	// These have an entry for each leaf written.
	elements []format.SchemaElement
	chunks   []format.ColumnChunk
	indexes  []format.OffsetIndex
}

func (f *fileWriter) write(b []byte) {
	if f.err == nil {
		_, f.err = f.out.Write(b)
		f.offset += int64(len(b))
	}
}

func (f *fileWriter) writeUint32(n uint32) { f.write(binary.LittleEndian.AppendUint32(nil, n)) }

// marshal takes a pointer to a structure of the format package.
func (f *fileWriter) marshal(structure any) []byte {
	b, err := thrift.Marshal(new(thrift.CompactProtocol), structure)
	if f.err == nil {
		f.err = err
	}
	return b
}

func (f *fileWriter) writeColumn(set *column.Set, c *column.Column) ColumnInfo {
	info, start := describe(c), f.offset
	stored := info
	if c.Field == schema.ObservedTimestamp {
		var err error
		if c, err = storeObserved(c, set.Column(schema.Timestamp.ID)); err != nil {
			f.err = err
			return info
		}
		stored = describe(c)
	}
	cuts := cutPages(c, f.rows, f.serviceEnds)
	for _, l := range leavesOf(c.Field) {
		f.writeLeaf(l, c, cuts, statistics(l, stored, f.rows))
	}
	info.Bytes = f.offset - start
	return info
}

func (f *fileWriter) writeLeaf(l leaf, c *column.Column, cuts []cut, stats format.Statistics) {
	element := l.schemaElement()
	meta := format.ColumnMetaData{
		Type: element.Type.V, PathInSchema: []string{element.Name}, Codec: format.Zstd,
		NumValues: int64(f.rows), Statistics: stats,
	}
	if covered := coverageOf(c.Present, f.rows); covered != fullCoverage {
		meta.KeyValueMetadata = []format.KeyValue{{Key: keyCoverage, Value: strconv.FormatUint(uint64(covered), 16)}}
	}
	f.pages.begin(l, c)
	if f.pages.hasCodes() {
		meta.DictionaryPageOffset = f.offset
		page, entries := f.pages.dictionaryPage()
		f.writePage(&meta, page, format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(entries), Encoding: page.encoding}),
		})
	}

	meta.DataPageOffset = f.offset
	locations := make([]format.PageLocation, len(cuts)-1)
	for i := range locations {
		from, to, start := cuts[i], cuts[i+1], f.offset
		page, rows := f.pages.dataPage(from, to), int(to.row-from.row)
		f.writePage(&meta, page, format.PageHeader{
			Type: format.DataPage,
			DataPageHeader: thrift.New(format.DataPageHeader{
				NumValues: int32(rows), Encoding: page.encoding,
				DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
				Statistics: format.Statistics{NullCount: int64(rows - (to.value - from.value))},
			}),
		})
		locations[i] = format.PageLocation{Offset: start, CompressedPageSize: int32(f.offset - start), FirstRowIndex: int64(from.row)}
	}
	meta.Encoding = append(meta.Encoding, format.RLE)

	f.elements = append(f.elements, element)
	f.chunks = append(f.chunks, format.ColumnChunk{MetaData: meta})
	f.indexes = append(f.indexes, format.OffsetIndex{PageLocations: locations})
}

// writePage completes the header, and counts the page in meta.
func (f *fileWriter) writePage(meta *format.ColumnMetaData, page encodedPage, header format.PageHeader) {
	if size := max(page.bodyBytes, len(page.frame)); size > maxPageBytes && f.err == nil {
		f.err = fmt.Errorf("column %s needs a page of %d bytes, and Parquet allows %d", meta.PathInSchema[0], size, maxPageBytes)
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(page.bodyBytes), int32(len(page.frame))
	header.CRC = int32(crc32.ChecksumIEEE(page.frame))
	encoded := f.marshal(&header)
	f.write(encoded)
	f.write(page.frame)

	meta.TotalUncompressedSize += int64(len(encoded) + page.bodyBytes)
	meta.TotalCompressedSize += int64(len(encoded) + len(page.frame))
	if !slices.Contains(meta.Encoding, page.encoding) {
		meta.Encoding = append(meta.Encoding, page.encoding)
	}
}

// writeOffsetIndexes leaves no gap between the indexes, since readers take them in one piece.
func (f *fileWriter) writeOffsetIndexes() (checksum uint32) {
	for i := range f.indexes {
		index := f.marshal(&f.indexes[i])
		f.chunks[i].OffsetIndexOffset, f.chunks[i].OffsetIndexLength = f.offset, int32(len(index))
		f.write(index)
		checksum = crc32.Update(checksum, crc32.IEEETable, index)
	}
	return checksum
}

// writeFooter puts a checksum before the footer. Parquet has no field for one, but its readers go
// by offsets and never see these bytes.
func (f *fileWriter) writeFooter(pairs []format.KeyValue) {
	group := format.RowGroup{Columns: f.chunks, NumRows: int64(f.rows), FileOffset: int64(len(magic))}
	orders := make([]format.ColumnOrder, len(f.chunks))
	for i := range f.chunks {
		group.TotalByteSize += f.chunks[i].MetaData.TotalUncompressedSize
		group.TotalCompressedSize += f.chunks[i].MetaData.TotalCompressedSize
		orders[i].Value = &format.TypeDefinedOrder{}
	}
	root := format.SchemaElement{Name: "openwit", NumChildren: thrift.New(int32(len(f.elements)))}
	footer := f.marshal(&format.FileMetaData{
		Version:          2,
		Schema:           append([]format.SchemaElement{root}, f.elements...),
		NumRows:          int64(f.rows),
		RowGroups:        []format.RowGroup{group},
		KeyValueMetadata: pairs,
		// parquet-mr distrusts the statistics of a writer whose name is not of this form.
		CreatedBy:    fmt.Sprintf("openwit version %d.0.0 (build parquetfile)", formatVersion),
		ColumnOrders: orders,
	})
	f.writeUint32(crc32.ChecksumIEEE(footer))
	f.write(footer)
	f.writeUint32(uint32(len(footer)))
	f.write([]byte(magic))
}
