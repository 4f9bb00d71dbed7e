package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

func TestThreeReadersSeeWhatWasWritten(t *testing.T) {
	for seed, rows := range []int{1, 1, 2, 7, 8, 9, 33, 129, 130, 500, 500, 3000, 3000, pageValues, pageValues + 1, pageCodes + 1, 40_000, 40_000, 150_000} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 0))
			requireThreeReadersAgree(t, rng, randomSet(rng, rows))
		})
	}
	t.Run("logs", func(t *testing.T) { requireThreeReadersAgree(t, rand.New(rand.NewPCG(0, 0)), fleetSet(t, 20_000)) })
}

func requireThreeReadersAgree(t *testing.T, rng *rand.Rand, set *column.Set) {
	stored, _ := write(t, set)
	own, err := stored.readSet(t.Context())
	require.NoError(t, err)
	byParquetGo, byArrow := readWithParquetGo(t, stored), readWithArrow(t, stored)

	for i := range set.Columns {
		c := &set.Columns[i]
		want := cellsOf(&c.Vector)
		require.Equal(t, c.Field, own.Columns[i].Field)
		require.True(t, slices.Equal(c.Present, own.Columns[i].Present))
		require.Equal(t, isDictionary(c) && c.Field != schema.ObservedTimestamp, own.Columns[i].Codes != nil)
		requireCells(t, want, cellsOf(&own.Columns[i].Vector), "own reader, "+c.String())
		requireCells(t, want, readInPieces(t, rng, stored, c.ID), "own reader in pieces, "+c.String())
		requireCells(t, want, byParquetGo.cells(t, c.Field), "parquet-go, "+c.String())
		requireCells(t, want, byArrow.cells(t, c.Field), "arrow-go, "+c.String())
	}
}

func readInPieces(t *testing.T, rng *rand.Rand, stored memory, id schema.FieldID) (cells []cell) {
	chunk, err := stored.open(t).Chunk(t.Context(), stored, id)
	require.NoError(t, err)
	if chunk.Dictionary != nil {
		requirePicksAgree(t, rng, stored, chunk)
	}
	for from := 0; from < len(chunk.Pages)-1; {
		to := min(from+1+rng.IntN(3), len(chunk.Pages)-1)
		v, err := chunk.Read(t.Context(), stored, from, to)
		require.NoError(t, err)
		require.GreaterOrEqual(t, v.Present[0].Start, chunk.Pages[from])
		require.LessOrEqual(t, v.Present[len(v.Present)-1].End, chunk.Pages[to])
		cells, from = append(cells, cellsOf(v)...), to
	}
	return cells
}

// physical is what a foreign reader found in each Parquet column.
type physical map[schema.FieldID][]cell

// cells puts a field together as docs/formats/parquet.md tells other programs to.
func (p physical) cells(t *testing.T, field schema.Field) []cell {
	cells := slices.Clone(p[field.ID])
	switch {
	case field == schema.ObservedTimestamp:
		timestamps := p.cells(t, schema.Timestamp)
		for _, stored := range p[field.ID+schema.NanosOffset] {
			if stored.word < 1e18 {
				stored.word += timestamps[stored.row].word
			}
			cells = append(cells, stored)
		}
	case field.Kind == schema.Time:
		nanos := p[field.ID+schema.NanosOffset]
		require.Len(t, nanos, len(cells))
		for i := range cells {
			if nanos[i].row != cells[i].row || nanos[i].word < 0 || nanos[i].word > 999 {
				t.Fatalf("nanoseconds %v beside microseconds %v", nanos[i], cells[i])
			}
			cells[i].word = cells[i].word*1000 + nanos[i].word
		}
	case field.Kind == schema.Uint:
		for i, c := range cells {
			if len(c.text) != 9 || c.text[0] != 0 {
				t.Fatalf("%x is not an unsigned 64-bit decimal", c.text)
			}
			cells[i] = cell{row: c.row, word: int64(binary.BigEndian.Uint64([]byte(c.text[1:])))}
		}
	}
	return cells
}

func boolCell(b bool) cell {
	if b {
		return cell{word: 1}
	}
	return cell{}
}

func parquetGoCell(v parquet.Value) cell {
	switch v.Kind() {
	case parquet.Boolean:
		return boolCell(v.Boolean())
	case parquet.Int32:
		return cell{word: int64(v.Int32())}
	case parquet.Int64:
		return cell{word: v.Int64()}
	case parquet.Double:
		return cell{word: int64(math.Float64bits(v.Double()))}
	}
	return cell{text: string(v.ByteArray())}
}

func readWithParquetGo(t *testing.T, stored memory) physical {
	f, err := parquet.OpenFile(bytes.NewReader(stored), int64(len(stored)))
	require.NoError(t, err)
	require.Len(t, f.RowGroups(), 1)
	found, values := physical{}, make([]parquet.Value, 1024)
	for i, chunk := range f.RowGroups()[0].ColumnChunks() {
		var cells []cell
		row, pages := uint32(0), chunk.Pages()
		for page, err := pages.ReadPage(); !errors.Is(err, io.EOF); page, err = pages.ReadPage() {
			require.NoError(t, err)
			for reader := page.Values(); err == nil; {
				var n int
				n, err = reader.ReadValues(values)
				for _, v := range values[:n] {
					if !v.IsNull() {
						c := parquetGoCell(v)
						c.row = row
						cells = append(cells, c)
					}
					row++
				}
			}
			require.ErrorIs(t, err, io.EOF)
			parquet.Release(page)
		}
		require.NoError(t, pages.Close())
		require.EqualValues(t, f.NumRows(), row)
		found[schema.FieldID(f.Metadata().Schema[i+1].FieldID)] = cells
	}
	return found
}

func readWithArrow(t *testing.T, stored memory) physical {
	f, err := arrowfile.NewParquetReader(bytes.NewReader(stored))
	require.NoError(t, err)
	defer f.Close()
	found, rows := physical{}, f.NumRows()
	for i := range f.MetaData().Schema.NumColumns() {
		reader, err := f.RowGroup(0).Column(i)
		require.NoError(t, err)
		id := schema.FieldID(reader.Descriptor().SchemaNode().FieldID())
		switch r := reader.(type) {
		case *arrowfile.BooleanColumnChunkReader:
			found[id] = arrowCells(t, rows, r.ReadBatch, boolCell)
		case *arrowfile.Int32ColumnChunkReader:
			found[id] = arrowCells(t, rows, r.ReadBatch, func(v int32) cell { return cell{word: int64(v)} })
		case *arrowfile.Int64ColumnChunkReader:
			found[id] = arrowCells(t, rows, r.ReadBatch, func(v int64) cell { return cell{word: v} })
		case *arrowfile.Float64ColumnChunkReader:
			found[id] = arrowCells(t, rows, r.ReadBatch, func(v float64) cell { return cell{word: int64(math.Float64bits(v))} })
		case *arrowfile.ByteArrayColumnChunkReader:
			found[id] = arrowCells(t, rows, r.ReadBatch, func(v arrowparquet.ByteArray) cell { return cell{text: string(v)} })
		case *arrowfile.FixedLenByteArrayColumnChunkReader:
			found[id] = arrowCells(t, rows, r.ReadBatch, func(v arrowparquet.FixedLenByteArray) cell { return cell{text: string(v)} })
		}
	}
	return found
}

func arrowCells[T any](t *testing.T, rows int64, read func(int64, []T, []int16, []int16) (int64, int, error), convert func(T) cell) (cells []cell) {
	values, levels := make([]T, rows), make([]int16, rows)
	total, _, err := read(rows, values, levels, nil)
	require.NoError(t, err)
	require.Equal(t, rows, total)
	for row, level := range levels {
		if level == 1 {
			c := convert(values[len(cells)])
			c.row = uint32(row)
			cells = append(cells, c)
		}
	}
	return cells
}

func TestAForeignReaderSeeksByTheOffsetIndex(t *testing.T) {
	const rows = 3 * pageValues
	words := make([]int64, rows)
	for i := range words {
		words[i] = int64(i) * 7
	}
	stored, _ := write(t, setOf(rows, wordsColumn(schema.RowID, words...)))
	f, err := parquet.OpenFile(bytes.NewReader(stored), int64(len(stored)))
	require.NoError(t, err)
	chunk := f.RowGroups()[0].ColumnChunks()[0]
	index, err := chunk.OffsetIndex()
	require.NoError(t, err)
	require.Equal(t, 3, index.NumPages())

	pages := chunk.Pages()
	defer pages.Close()
	require.NoError(t, pages.SeekToRow(rows-5))
	page, err := pages.ReadPage()
	require.NoError(t, err)
	first := make([]parquet.Value, 1)
	_, err = page.Values().ReadValues(first)
	require.NoError(t, err)
	require.Equal(t, words[rows-5], first[0].Int64())
}

func TestSchemaFollowsIcebergsRules(t *testing.T) {
	resourceKey := schema.Field{ID: 1006, Key: schema.Key{Place: schema.Resource, Kind: schema.Double, Name: "k8s.pod/CPU"}}
	columns := []column.Column{
		wordsColumn(schema.Timestamp, 1),
		textColumn(schema.TraceIDField, "0123456789abcdef"),
		textColumn(schema.SpanIDField, "01234567"),
		wordsColumn(schema.ObservedTimestamp, 2),
		textColumn(schema.BodyText, ""),
		wordsColumn(schema.Count, -1),
		wordsColumn(attribute(1000, schema.Int, "userId"), 1),
		wordsColumn(attribute(1001, schema.Int, "UserID"), 2),
		wordsColumn(attribute(1002, schema.Bool, ""), 1),
		textColumn(attribute(1003, schema.Bytes, `../"名\`), "x"),
		textColumn(attribute(1004, schema.JSON, "body"), "{}"),
		textColumn(attribute(1005, schema.String, "http.route"), "/"),
		wordsColumn(resourceKey, 0),
	}
	stored, _ := write(t, setOf(1, columns...))
	f, err := parquet.OpenFile(bytes.NewReader(stored), int64(len(stored)))
	require.NoError(t, err)
	require.Equal(t, `message openwit {
	optional int64 timestamp (TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)) = 1;
	optional int32 timestamp_nanos (INT(32,true)) = 501;
	optional fixed_len_byte_array(16) trace_id = 20;
	optional fixed_len_byte_array(8) span_id = 21;
	optional int64 observed_nanos (INT(64,true)) = 530;
	optional binary body (STRING) = 34;
	optional fixed_len_byte_array(9) count (DECIMAL(20,0)) = 69;
	optional int64 attr_userid_1000 (INT(64,true)) = 1000;
	optional int64 attr_userid_1001 (INT(64,true)) = 1001;
	optional boolean attr__1002 = 1002;
	optional binary attr________1003 = 1003;
	optional binary attr_body_1004 (STRING) = 1004;
	optional binary attr_http_route_1005 (STRING) = 1005;
	optional double resource_k8s_pod_cpu_1006 = 1006;
}`, f.Schema().String())

	for i, field := range stored.open(t).Fields {
		require.Equal(t, columns[i].Field, field)
	}
}

func TestNamesAndIDsNeverClash(t *testing.T) {
	for _, table := range schema.Tables {
		fields := slices.Clone(table.Builtins())
		hostile := []string{"", ".", "a.b", "a_b", "A_B", "1000", "_1000", "İ", strings.Repeat("long", 300), strings.Repeat("long", 301)}
		for _, builtin := range table.Builtins() {
			hostile = append(hostile, builtin.Name, strings.TrimPrefix(builtin.Name, "scope_"))
		}
		for _, name := range hostile {
			for _, place := range []schema.Place{schema.Record, schema.Scope, schema.Resource} {
				id := schema.FirstAttributeID + schema.FieldID(len(fields))
				fields = append(fields, schema.Field{ID: id, Key: schema.Key{Place: place, Name: name}})
			}
		}
		names, ids := map[string]bool{}, map[int32]bool{}
		for _, field := range fields {
			for _, l := range leavesOf(field) {
				element := l.schemaElement()
				require.Regexp(t, `^[a-z_][a-z0-9_]{1,90}$`, element.Name)
				require.Positive(t, element.FieldID)
				require.False(t, names[element.Name] || ids[element.FieldID], "%s has the name or id of another column", field.Key)
				names[element.Name], ids[element.FieldID] = true, true
			}
		}
	}
}

func TestOnlyEncodingsThatIcebergsReadersKnowAreUsed(t *testing.T) {
	stored, _ := write(t, randomSet(rand.New(rand.NewPCG(1, 0)), 20_000))
	for _, chunk := range footerOf(t, stored).RowGroups[0].Columns {
		require.Equal(t, format.Zstd, chunk.MetaData.Codec)
		require.Subset(t, []format.Encoding{format.Plain, format.RLE, format.RLEDictionary, format.DeltaBinaryPacked}, chunk.MetaData.Encoding)
	}
}

// footerOf reads a footer with parquet-go.
func footerOf(t testing.TB, stored memory) *format.FileMetaData {
	var meta format.FileMetaData
	require.NoError(t, thrift.Unmarshal(new(thrift.CompactProtocol), slices.Clone(stored.footer()), &meta))
	return &meta
}
