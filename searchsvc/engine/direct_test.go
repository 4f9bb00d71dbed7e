package engine

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/otlptest"
)

// requireSameBothWays demands of a statement that the scan finishes the very reply that DuckDB
// makes of the same plan.
func requireSameBothWays(t *testing.T, e *Engine, sql string, ordered bool) {
	t.Helper()
	direct, finished := mustAsk(t, e, sql), &answer{}
	require.NoError(t, e.Run(t.Context(), Request{SQL: sql}, func(ctx context.Context, result *Result) error {
		result.direct = nil
		return finished.read(ctx, result)
	}), sql)
	require.Equal(t, "scan", direct.stats.FinishedBy, sql)
	require.Equal(t, "duckdb", finished.stats.FinishedBy, sql)
	require.Equal(t, finished.columns, direct.columns, sql)
	require.Equal(t, finished.stats.RowsReturned, direct.stats.RowsReturned, sql)
	if !ordered {
		require.ElementsMatch(t, finished.rows, direct.rows, sql)
		return
	}
	require.Equal(t, finished.rows, direct.rows, sql)
	require.Equal(t, finished.texts, direct.texts, sql)
}

func TestSkippingDuckDBChangesNoReply(t *testing.T) {
	f, g := newTables(t), otlptest.New(1)
	for round := range 3 {
		if round > 0 {
			f.Flush()
		}
		f.AddLogs(g.Logs(60))
		f.AddTraces(g.Traces(60))
		f.AddMetrics(g.Metrics(60))
	}
	e := newEngine(t, f)
	for _, table := range []string{"logs", "traces", "metrics", "rejected"} {
		requireSameBothWays(t, e, "SELECT * FROM "+table, false)
		requireSameBothWays(t, e, "SELECT * FROM "+table+" ORDER BY timestamp DESC LIMIT 100", true)
		requireSameBothWays(t, e, "SELECT count(*), min(timestamp), max(service) FROM "+table, true)
	}
	requireSameBothWays(t, e, "SELECT level, sum(_id), avg(severity_number) FROM logs GROUP BY 1 ORDER BY 2 DESC, 1", true)

	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 60 {
		column := func() string {
			return pick("timestamp", "start_timestamp", "name", "unit", "value", "value_int", `"count"`, `"sum"`, "is_monotonic", "series_id")
		}
		var keys []string
		for range random.IntN(3) {
			keys = append(keys, column()+pick("", " DESC")+pick("", " NULLS FIRST", " NULLS LAST"))
		}
		sql := fmt.Sprintf("SELECT %s, %s AS b, exemplars, _id FROM metrics ORDER BY %s %s", column(), column(),
			strings.Join(append(keys, "_id"), ", "), pick("", "LIMIT 1", "LIMIT 7 OFFSET 5", "OFFSET 170", "LIMIT 5 OFFSET 1000"))
		requireSameBothWays(t, e, sql, true)
	}
}

func TestSumsSortByAllTheirBits(t *testing.T) {
	f, logs := newTables(t), numberedLogs(day, 0, 12)
	for i, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
		record.Attributes().PutStr("group", string(rune('a'+i%4)))
		record.Attributes().PutInt("n", [...]int64{math.MaxInt64, math.MinInt64, -1, math.MaxInt64 / 2}[i%4])
	}
	f.AddLogs(logs)
	e := newEngine(t, f)
	const sql = `SELECT "group", sum(n) FROM logs GROUP BY 1 ORDER BY 2`
	assert.Equal(t, []string{`["b",-27670116110564327424]`, `["c",-3]`, `["d",13835058055282163709]`, `["a",27670116110564327421]`}, mustAsk(t, e, sql).rows)
}

func TestOffsetAndLimitCrossChunks(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 5000))
	e := newEngine(t, f)
	for cut, rows := range map[string]int{"LIMIT 0": 0, "LIMIT 2100 OFFSET 2000": 2100, "OFFSET 4097": 903, "LIMIT 10 OFFSET 5000": 0} {
		a := mustAsk(t, e, "SELECT body FROM logs "+cut)
		assert.Len(t, a.rows, rows, cut)
		assert.EqualValues(t, rows, a.stats.RowsReturned, cut)
		assert.Len(t, a.columns, 1, cut)
	}
}

func TestALargeSortGoesToDuckDBWithoutASecondScan(t *testing.T) {
	const rows = maxSortedRows + 5000
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, rows))
	e := newEngine(t, f)
	a := mustAsk(t, e, "SELECT body FROM logs ORDER BY timestamp DESC")
	assert.Equal(t, "duckdb", a.stats.FinishedBy)
	assert.EqualValues(t, rows, a.stats.RowsScanned)
	require.Len(t, a.texts, rows)
	for i, text := range a.texts {
		require.Equal(t, fmt.Sprintf("order %d paid", rows-1-i), text)
	}
	assert.Contains(t, mustAsk(t, e, "EXPLAIN ANALYZE SELECT body FROM logs ORDER BY timestamp DESC").texts,
		fmt.Sprintf("Finished by DuckDB, as the sort is large: %d rows", rows))
}
