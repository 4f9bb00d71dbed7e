package duck

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/searchsvc/query"
)

func TestScanCarriesEveryType(t *testing.T) {
	nulls := rowset.New(2)
	nulls.Add(1)
	chunk := &query.Chunk{Rows: 2, Columns: []query.Values{
		{Nulls: nulls},
		{Nulls: nulls, Words: []int64{math.MinInt64, 0}},
		{Nulls: nulls, Words: []int64{-1, 0}},
		{Nulls: nulls, Words: []int64{int64(math.Float64bits(0.5)), 0}},
		{Nulls: nulls, Words: []int64{1, 0}},
		{Nulls: nulls, Words: []int64{1_700_000_000_123_456_789, 0}},
		{Nulls: nulls, Words: []int64{5, 1, 0, 0}},
	}}
	chunk.Columns[0].Text.Append([]byte("longer than twelve bytes"))
	chunk.Columns[0].Text.Append(nil)
	scan := sourceOf(chunk).scan(query.Text, query.Int, query.Uint, query.Float, query.Bool, query.Time, query.Huge)
	assert.Equal(t, []string{
		`["longer than twelve bytes",-9223372036854775808,18446744073709551615,0.5,true,"2023-11-14T22:13:20.123456789Z",18446744073709551621]`,
		`[null,null,null,null,null,null,null]`,
	}, mustFetch(t, openConn(t, Settings{}), "FROM openwit_scan(0)", scan))
}

func TestScanSplitsLargeChunksAmongThreads(t *testing.T) {
	const rows = 10_001
	random := rand.New(rand.NewPCG(1, 2))
	var want []string
	nulls := rowset.New(rows)
	chunk := numbered(rows, func(row int) string {
		text := strconv.Itoa(row) + strings.Repeat("é", random.IntN(10))
		if random.IntN(5) == 0 {
			nulls.Add(uint32(row))
			want = append(want, fmt.Sprintf(`[%d,null,3]`, row))
			return ""
		}
		want = append(want, fmt.Sprintf(`[%d,"%s",3]`, row, text))
		return text
	})
	chunk.Columns[1].Nulls = nulls
	scan := sourceOf(chunk, chunk, chunk).scan(query.Int, query.Text)
	conn := openConn(t, Settings{Threads: 4})
	assert.Equal(t, want, mustFetch(t, conn, "SELECT c0, c1, count(*) FROM openwit_scan(0) GROUP BY ALL ORDER BY 1", scan))
}

func TestScanReadsOnlyTheColumnsNamed(t *testing.T) {
	conn := openConn(t, Settings{})
	source := sourceOf(numbered(3, strconv.Itoa))
	assert.Equal(t, []string{`["2"]`}, mustFetch(t, conn, "SELECT max(c1) FROM openwit_scan(0)", source.scan(query.Int, query.Text)))
	assert.Equal(t, []int{1}, *source.outputs.Load())
	assert.Equal(t, []string{`[3]`}, mustFetch(t, conn, "SELECT count(*) FROM openwit_scan(0)", source.scan()))
	assert.Empty(t, *source.outputs.Load())
}

func TestCursorsAreAlwaysClosed(t *testing.T) {
	conn := openConn(t, Settings{Threads: 4})
	chunk := numbered(4096, strconv.Itoa)
	endless := func(context.Context, int) (*query.Chunk, error) { return chunk, nil }
	for _, test := range []struct {
		sql, want, failure string
		source             *source
	}{
		{sql: "SELECT count(*) FROM openwit_scan(0) a JOIN openwit_scan(0) b ON a.c0 = b.c1::INT", want: "[4096]", source: sourceOf(chunk)},
		{sql: `WITH RECURSIVE r(n) AS (SELECT 0::BIGINT UNION ALL SELECT c0 FROM openwit_scan(0), r WHERE c0 = n + 1 AND n < 5)
			SELECT sum(n) FROM r`, want: "[15]", source: sourceOf(chunk)},
		{sql: "SELECT c0 FROM openwit_scan(0) LIMIT 1", want: "[0]", source: &source{chunk: endless}},
		{sql: "SELECT sum((c1 || 'x')::INT) FROM openwit_scan(0)", failure: "Could not convert", source: &source{chunk: endless}},
	} {
		rows, err := fetch(t.Context(), conn, test.sql, test.source.scan(query.Int, query.Text))
		if test.failure != "" {
			require.ErrorContains(t, err, test.failure)
		} else {
			require.NoError(t, err)
			assert.Equal(t, []string{test.want}, rows)
		}
		assert.Positive(t, test.source.opened.Load(), test.sql)
		assert.Equal(t, test.source.opened.Load(), test.source.closed.Load(), test.sql)
	}

	abandoned := &source{chunk: endless}
	result, err := conn.Query(t.Context(), "FROM openwit_scan(0)", []Scan{abandoned.scan(query.Int, query.Text)})
	require.NoError(t, err)
	_, err = result.Next()
	require.NoError(t, err)
	result.Close()
	assert.EqualValues(t, 1, abandoned.closed.Load())
	assert.False(t, conn.broken)
	assert.Equal(t, []string{"[1]"}, mustFetch(t, conn, "SELECT 1"))
}

func TestLateScanErrorFailsTheResult(t *testing.T) {
	broken := errors.New("the bucket is down")
	chunk := numbered(2048, strconv.Itoa)
	source := &source{chunk: func(_ context.Context, n int) (*query.Chunk, error) {
		if n == 1000 {
			return nil, broken
		}
		return chunk, nil
	}}
	result, err := openConn(t, Settings{}).Query(t.Context(), "FROM openwit_scan(0)", []Scan{source.scan(query.Int, query.Text)})
	require.NoError(t, err, "the first rows come before the scan ends")
	batch := new(Batch)
	for batch != nil {
		batch, err = result.Next()
	}
	assert.ErrorIs(t, err, broken)
}

func TestPanicFailsOnlyItsQuery(t *testing.T) {
	var panics atomic.Int64
	conn := openConn(t, Settings{Supervisor: supervise.Supervisor{OnPanic: func(string) { panics.Add(1) }}})
	inNext := (&source{chunk: func(context.Context, int) (*query.Chunk, error) { panic("in Next") }}).scan(query.Int)
	inOpen := sourceOf().scan(query.Int)
	inOpen.Open = func(context.Context, []int) (query.Cursor, error) { panic("in Open") }
	shortChunk := sourceOf(&query.Chunk{Rows: 5, Columns: make([]query.Values, 1)}).scan(query.Int)
	for _, scan := range []Scan{inNext, inOpen, shortChunk} {
		_, err := fetch(t.Context(), conn, "FROM openwit_scan(0)", scan)
		require.ErrorIs(t, err, supervise.ErrPanic)
	}
	assert.EqualValues(t, 3, panics.Load())
	assert.Equal(t, []string{"[1]"}, mustFetch(t, conn, "SELECT 1"))
}

func TestCancellation(t *testing.T) {
	conn := openConn(t, Settings{})
	cause := errors.New("enough")
	for _, sql := range []string{
		"FROM openwit_scan(0)",
		"SELECT sum(hash(range + (SELECT count(*) FROM (FROM openwit_scan(0) LIMIT 1)))) FROM range(1000000000000)",
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		source := &source{chunk: func(context.Context, int) (*query.Chunk, error) {
			cancel(cause)
			return numbered(1, strconv.Itoa), nil
		}}
		_, err := fetch(ctx, conn, sql, source.scan(query.Int))
		require.ErrorIs(t, err, cause)
		assert.Equal(t, []string{"[1]"}, mustFetch(t, conn, "SELECT 1"))
	}
}

func TestConcurrentQueriesSeeTheirOwnScans(t *testing.T) {
	db := openConn(t, Settings{}).db
	var group sync.WaitGroup
	for rows := 1; rows <= 6; rows++ {
		group.Go(func() {
			for range 10 {
				conn, err := db.Acquire(t.Context())
				if !assert.NoError(t, err) {
					return
				}
				got, err := fetch(t.Context(), conn, "SELECT count(c0) FROM openwit_scan(0)", sourceOf(numbered(rows, strconv.Itoa)).scan(query.Int))
				conn.Release()
				assert.NoError(t, err)
				assert.Equal(t, []string{fmt.Sprintf("[%d]", rows)}, got)
			}
		})
	}
	group.Wait()
}

func BenchmarkScan(b *testing.B) {
	conn := openConn(b, Settings{})
	chunk := numbered(8192, func(row int) string { return "GET /api/orders/" + strconv.Itoa(row) })
	source := &source{chunk: func(_ context.Context, n int) (*query.Chunk, error) {
		if n >= 128 {
			return nil, nil
		}
		return chunk, nil
	}}
	for b.Loop() {
		mustFetch(b, conn, "SELECT sum(c0), sum(strlen(c1)) FROM openwit_scan(0)", source.scan(query.Int, query.Text))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*128*8192), "ns/row")
}
