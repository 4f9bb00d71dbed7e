package parquetfile

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

var update = flag.Bool("update", false, "write the golden file of the current format")

// smallSet has every kind and every way of storing one, in few bytes.
func smallSet() *column.Set {
	coded := func(c column.Column, codes ...uint32) column.Column {
		c.Present, c.Codes = dense(len(codes)), codes
		return c
	}
	within := func(c column.Column, present ...column.Span) column.Column {
		c.Present = present
		return c
	}
	const now = 1_800_000_000_123_456_789
	set := setOf(4,
		wordsColumn(schema.Timestamp, now, now+1, now+5_000, 1),
		coded(textColumn(schema.Service, "cart", "web"), 0, 0, 1, 1),
		coded(wordsColumn(schema.ReceivedAt, now+7, now+2_000_009), 0, 1, 0, 1),
		wordsColumn(schema.RowID, 10, 11, 12, 13),
		coded(textColumn(schema.TraceIDField, "0123456789abcdef"), 0, 0),
		textColumn(schema.SpanIDField, "01234567"),
		within(wordsColumn(schema.ObservedTimestamp, now+3, math.MaxInt64), column.Span{Start: 1, End: 2}, column.Span{Start: 3, End: 4}),
		textColumn(schema.BodyText, "", "語", strings.Repeat("again ", 30), "last"),
		wordsColumn(schema.Count, -1),
		wordsColumn(attribute(1000, schema.Int, "big"), 1<<53+1, math.MinInt64, math.MaxInt64),
		// Packed, this one value would be exactly as long as it is plain.
		within(wordsColumn(attribute(1001, schema.Int, "one"), 5_000_000), column.Span{Start: 2, End: 3}),
		wordsColumn(attribute(1002, schema.Double, "odd"), doubles(math.NaN(), math.Inf(1), math.Copysign(0, -1), 0.7)...),
		wordsColumn(attribute(1003, schema.Bool, "flag"), 1, 0, 1),
		textColumn(attribute(1004, schema.Bytes, "raw"), "\x00\xff"),
		textColumn(attribute(1005, schema.JSON, "a"), `{"b":1}`, "null"))
	set.Derived = []schema.Key{{Place: schema.Record, Kind: schema.Int, Name: "a.b"}}
	return set
}

func requireSet(t testing.TB, want, got *column.Set) {
	t.Helper()
	require.Len(t, got.Columns, len(want.Columns))
	for i := range want.Columns {
		require.Equal(t, want.Columns[i].Field, got.Columns[i].Field)
		requireCells(t, cellsOf(&want.Columns[i].Vector), cellsOf(&got.Columns[i].Vector), want.Columns[i].String())
	}
	wantRest, gotRest := *want, *got
	wantRest.Columns, gotRest.Columns = nil, nil
	require.Equal(t, wantRest, gotRest)
}

func TestFilesOfEveryFormatStayReadable(t *testing.T) {
	const path = "testdata/format%d.parquet"
	if *update {
		stored, _ := write(t, smallSet())
		require.NoError(t, os.WriteFile(fmt.Sprintf(path, formatVersion), stored, 0o644))
	}
	for version := 1; version <= formatVersion; version++ {
		stored, err := os.ReadFile(fmt.Sprintf(path, version))
		require.NoError(t, err)
		got, err := memory(stored).readSet(t.Context())
		require.NoError(t, err)
		requireSet(t, smallSet(), got)
	}
}

func TestAFileDescribesItself(t *testing.T) {
	for _, derived := range []int{2, 20_000} { // the second footer is longer than Open's first read
		set := smallSet()
		set.Table, set.Dataset, set.MoreDerived = schema.Traces, `team "a"/b`, true
		for i := range derived {
			set.Derived = append(set.Derived, schema.Key{Place: schema.Body, Name: fmt.Sprint("a:b.", i)})
		}
		want := Meta{
			StoreID: "store", Table: set.Table, Dataset: set.Dataset, Derived: set.Derived, MoreDerived: true,
			Sources: []IDRange{{0, 5}, {1 << 45, math.MaxInt64}}, Replaces: []string{"logs/a.parquet", "logs/b.parquet"},
		}
		var out bytes.Buffer
		_, err := Write(&out, set, want.StoreID, want.Sources, want.Replaces)
		require.NoError(t, err)
		stored := memory(out.Bytes())
		f := stored.open(t)
		got, err := f.ReadSet(t.Context(), stored) // reuses the buffer that the footer was in
		require.NoError(t, err)
		requireSet(t, set, got)
		require.Equal(t, want, f.Meta)
		require.Greater(t, f.Size(), 20*derived)
	}
}

func TestEqualSetsGiveEqualBytes(t *testing.T) {
	first, _ := write(t, randomSet(rand.New(rand.NewPCG(3, 3)), 20_000))
	second, _ := write(t, randomSet(rand.New(rand.NewPCG(3, 3)), 20_000))
	require.True(t, bytes.Equal(first, second))
}

func TestAValueMayBeLargerThanAPage(t *testing.T) {
	set := setOf(3, textColumn(schema.BodyText, "before", strings.Repeat("filler 0123 ", 1<<18)+"needle", "after"))
	stored, _ := write(t, set)
	got, err := stored.readSet(t.Context())
	require.NoError(t, err)
	requireSet(t, set, got)
	chunk, err := stored.open(t).Chunk(t.Context(), stored, schema.BodyText.ID)
	require.NoError(t, err)
	require.Equal(t, []uint32{0, 1, 2, 3}, chunk.Pages, "its neighbours are fetched without it")
}

func TestNullsTakeNoSpace(t *testing.T) {
	c := wordsColumn(attribute(1000, schema.Int, "rare"), 1, 2)
	c.Present = []column.Span{{Start: 5, End: 6}, {Start: math.MaxInt32 - 1, End: math.MaxInt32}}
	set := setOf(math.MaxInt32, c)
	stored, info := write(t, set)
	require.Less(t, info.Columns[0].Bytes, int64(100))
	got, err := stored.readSet(t.Context())
	require.NoError(t, err)
	requireSet(t, set, got)
}

// countingReader counts what would be requests to a bucket.
type countingReader struct {
	memory
	reads, bytes int
}

func (r *countingReader) ReadRange(ctx context.Context, dst []byte, offset int64) error {
	r.reads, r.bytes = r.reads+1, r.bytes+len(dst)
	return r.memory.ReadRange(ctx, dst, offset)
}

func TestLogsCostFewBytesAndReads(t *testing.T) {
	set := fleetSet(t, 100_000)
	stored, info := write(t, set)
	require.Less(t, len(stored), 20*set.Rows)
	for i, c := range set.Columns {
		if c.Field == schema.RowID || c.Field == schema.ReceivedAt || c.Field == schema.ObservedTimestamp {
			require.Less(t, float64(info.Columns[i].Bytes)/float64(set.Rows), 0.15, c.Name)
		}
	}

	r := &countingReader{memory: stored}
	f, err := Open(t.Context(), r, info.Size)
	require.NoError(t, err)
	chunk, err := f.Chunk(t.Context(), r, schema.BodyText.ID)
	require.NoError(t, err)
	require.Equal(t, 1, r.reads, "the footer and the page index come together")
	r.bytes = 0
	_, err = chunk.Read(t.Context(), r, 3, 4)
	require.NoError(t, err)
	require.Equal(t, 2, r.reads)
	require.Less(t, r.bytes, 16<<10)

	toRead := 0
	for _, field := range f.Fields {
		if f.MayHaveValue(field.ID, []uint32{uint32(set.Rows / 2)}) {
			toRead++
		}
	}
	require.Less(t, toRead, len(f.Fields)/3)
}

func TestMayHaveValueMissesNone(t *testing.T) {
	for seed, rows := range []int{1, 63, 64, 65, 128, 1000, 6400, 6401} {
		set := randomSet(rand.New(rand.NewPCG(uint64(seed), 2)), rows)
		stored, _ := write(t, set)
		f := stored.open(t)
		for i := range set.Columns {
			for row := range set.Columns[i].All {
				if !f.MayHaveValue(set.Columns[i].ID, []uint32{row}) {
					t.Fatalf("row %d of %d has a value in %s", row, rows, set.Columns[i].Key)
				}
			}
		}
		require.False(t, f.MayHaveValue(999, []uint32{0}))
	}
}

func TestChunksAreSharedBetweenGoroutines(t *testing.T) {
	set := randomSet(rand.New(rand.NewPCG(4, 4)), 20_000)
	stored, _ := write(t, set)
	f := stored.open(t)
	var readers sync.WaitGroup
	for i := range set.Columns {
		chunk, err := f.Chunk(t.Context(), stored, set.Columns[i].ID)
		require.NoError(t, err)
		require.Positive(t, chunk.Size())
		for range 2 {
			readers.Go(func() {
				v, err := chunk.Read(t.Context(), stored, 0, len(chunk.Pages)-1)
				if assert.NoError(t, err) {
					assert.True(t, equalVectors(&set.Columns[i].Vector, v))
				}
			})
		}
	}
	readers.Wait()
}

func TestReadingWhatIsNotThereFails(t *testing.T) {
	stored, _ := write(t, smallSet())
	f := stored.open(t)
	_, err := f.Chunk(t.Context(), stored, 999)
	require.ErrorContains(t, err, "no column with id 999")
	chunk, err := f.Chunk(t.Context(), stored, schema.RowID.ID)
	require.NoError(t, err)
	for _, pages := range [][2]int{{-1, 1}, {0, 0}, {1, 0}, {0, 2}} {
		_, err = chunk.Read(t.Context(), stored, pages[0], pages[1])
		require.ErrorContains(t, err, "column _id has 1")
	}
}

var errStorage = errors.New("the storage is away")

// failingReader fails after so many reads.
type failingReader struct {
	memory
	left int
}

func (r *failingReader) ReadRange(ctx context.Context, dst []byte, offset int64) error {
	if r.left--; r.left < 0 {
		return errStorage
	}
	return r.memory.ReadRange(ctx, dst, offset)
}

func TestAFailedReadIsNotCalledDamage(t *testing.T) {
	stored, info := write(t, smallSet())
	for reads := 0; ; reads++ {
		r := &failingReader{memory: stored, left: reads}
		f, err := Open(t.Context(), r, info.Size)
		if err == nil {
			_, err = f.ReadSet(t.Context(), r)
		}
		if r.left >= 0 {
			require.NoError(t, err)
			return
		}
		require.ErrorIs(t, err, errStorage)
		require.NotErrorIs(t, err, ErrDamaged)
	}
}

// fullDisk takes so many bytes.
type fullDisk struct{ room int }

func (d *fullDisk) Write(b []byte) (int, error) {
	if d.room -= len(b); d.room < 0 {
		return 0, errStorage
	}
	return len(b), nil
}

func TestAFailedWriteIsReported(t *testing.T) {
	set := randomSet(rand.New(rand.NewPCG(5, 5)), 40_000)
	stored, _ := write(t, set)
	for _, room := range []int{0, len(stored) / 2, len(stored) - 1} {
		_, err := Write(&fullDisk{room}, set, "store", nil, nil)
		require.ErrorIs(t, err, errStorage)
	}
}

func TestASetThatCouldNotBeReadBackIsRefused(t *testing.T) {
	withSpans := func(present ...column.Span) column.Column {
		return column.Column{Field: schema.RowID, Vector: column.Vector{Present: present, Words: []int64{1, 2}}}
	}
	badCode := textColumn(schema.Service, "a")
	badCode.Codes = []uint32{1}
	for want, set := range map[string]*column.Set{
		"0 rows":                   setOf(0, wordsColumn(schema.RowID, 1)),
		"0 columns":                setOf(1),
		"column 1 is out of order": setOf(1, wordsColumn(schema.RowID, 1), wordsColumn(schema.Timestamp, 1)),
		"rows from 0 to 2":         setOf(1, wordsColumn(schema.RowID, 1, 2)),
		"rows from 0 to 1":         setOf(3, withSpans(column.Span{Start: 2, End: 3}, column.Span{End: 1})),
		"2 values are given for 3": setOf(3, withSpans(column.Span{End: 3})),
		"not of the column's kind": setOf(1, textColumn(schema.RowID, "1")),
		"an id has 5 bytes":        setOf(1, textColumn(schema.SpanIDField, "short")),
		"end of the dictionary":    setOf(1, badCode),
		"a time before 1970":       setOf(1, wordsColumn(schema.Timestamp, -leastTime), wordsColumn(schema.ObservedTimestamp, 1)),
		"a timestamp in every row": setOf(2, wordsColumn(schema.Timestamp, 1), wordsColumn(schema.ObservedTimestamp, 1, 2)),
	} {
		_, err := Write(io.Discard, set, "store", nil, nil)
		require.ErrorContains(t, err, want)
	}
}
