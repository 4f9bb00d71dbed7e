package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/unflushed"
	"github.com/openwit/openwit/searchsvc/query"
)

func TestFilesAndUnflushedRowsAreOneTable(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 10))
	f.Flush()
	f.AddLogs(numberedLogs(day, 10, 5))
	e := newEngine(t, f)

	a, err := ask(t.Context(), e, Request{SQL: "SELECT count(*) AS n FROM logs WHERE n >= ?;", Params: []query.Param{[]byte("8")}})
	require.NoError(t, err)
	assert.Equal(t, []string{"[7]"}, a.rows)
	assert.Equal(t, []string{"filter", "aggregate"}, a.stats.PushedDown)
	assert.Equal(t, "scan", a.stats.FinishedBy)
	assert.Equal(t, [4]int64{1, 5, 7, 1}, [4]int64{a.stats.FilesRead, a.stats.RowsUnflushed, a.stats.RowsMatched, a.stats.RowsReturned})

	a, err = ask(t.Context(), e, Request{SQL: "SELECT count(*) FROM logs WHERE n >= 8", NoPushdown: true, NoIndexes: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"[7]"}, a.rows)
	assert.Empty(t, a.stats.PushedDown)
	assert.Equal(t, "duckdb", a.stats.FinishedBy)

	assert.Equal(t, []string{"[14]"}, mustAsk(t, e, "SELECT count(*) FROM logs a JOIN logs b ON a.n + 1 = b.n + 0").rows)
}

func TestQueriesChangeNothingAndReachNoFile(t *testing.T) {
	dir := t.TempDir()
	notes, written := filepath.Join(dir, "notes.csv"), filepath.Join(dir, "written")
	require.NoError(t, os.WriteFile(notes, []byte("a\nprivate\n"), 0o600))
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 3))
	e := newEngine(t, f, func(o *Options) { o.SpillDir = dir })
	for _, sql := range []string{
		"DELETE FROM logs", "DROP TABLE logs", "INSERT INTO logs (body) VALUES ('x')", "UPDATE logs SET body = ''",
		"CREATE TABLE t AS SELECT 1", "CREATE MACRO m() AS 1", "SET memory_limit = '1TB'", "PRAGMA version", "CHECKPOINT", "BEGIN",
		"SELECT 1; DROP TABLE logs", "WITH gone AS (DELETE FROM logs RETURNING 1) SELECT * FROM gone",
		"EXPLAIN ANALYZE DELETE FROM logs", "EXPLAIN ANALYZE COPY (SELECT 1) TO '" + written + "'",
		"COPY (SELECT 1) TO '" + written + "'", "ATTACH '" + written + "'", "EXPORT DATABASE '" + written + "'", "LOAD '" + notes + "'",
		"FROM '" + notes + "'", "FROM read_csv('" + notes + "')", "FROM read_text('" + notes + "')", "FROM glob('" + dir + "/*')",
		"SELECT (SELECT content FROM read_blob('" + notes + "'))", "DESCRIBE FROM read_csv('" + notes + "')",
		"FROM query('FROM read_text(''" + notes + "'')')", "FROM query_table('" + notes + "')",
		"FROM duckdb_settings()", "SELECT current_setting('temp_directory')", "SELECT getenv('HOME')", "FROM openwit_scan(0)",
	} {
		a, err := ask(t.Context(), e, Request{SQL: sql})
		if assert.Error(t, err, sql) {
			assert.Equal(t, Invalid, AsError(err).Code, "%s: %v", sql, err)
		}
		assert.Empty(t, a.rows, sql)
	}
	assert.NoFileExists(t, written)
	assert.NoDirExists(t, written)
	assert.Equal(t, []string{"[3]"}, mustAsk(t, e, "SELECT count(*) FROM logs").rows)
}

// bothWays is a statement that the scan finishes, and one that DuckDB does.
var bothWays = []string{"SELECT body FROM logs", "SELECT body FROM logs ORDER BY n", "SELECT reverse(body) FROM logs"}

func TestAScanThatFailsMidwayFailsItsQuery(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 5000))
	e := newEngine(t, f)
	for cause, code := range map[error]Code{
		errors.New("the disk is gone"):                     Internal,
		fmt.Errorf("node a: %w", unflushed.ErrUnreachable): Unavailable,
		query.ErrMemory: MemoryLimit,
	} {
		for _, sql := range bothWays {
			var chunks atomic.Int64
			f.beforeChunk = func(context.Context) error {
				if chunks.Add(1) > 1 {
					return cause
				}
				return nil
			}
			_, err := ask(t.Context(), e, Request{SQL: sql})
			requireFailure(t, err, code, cause.Error())
		}
	}
}

func TestAPanicFailsOneQueryAndIsCounted(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 3))
	var panics atomic.Int64
	var outcomes []Code
	e := newEngine(t, f, func(o *Options) {
		o.Limits.Concurrency, o.Limits.Queue = 1, 0
		o.Supervisor = supervise.Supervisor{OnPanic: func(string) { panics.Add(1) }}
		o.OnDone = func(outcome Code, _ time.Duration) { outcomes = append(outcomes, outcome) }
	})
	f.beforeChunk = func(context.Context) error { panic("a bug in the scan") }
	for _, sql := range bothWays {
		_, err := ask(t.Context(), e, Request{SQL: sql})
		requireFailure(t, err, Internal, "a bug in the scan")
	}
	f.beforeChunk = nil
	err := e.Run(t.Context(), Request{SQL: "SELECT 1"}, func(context.Context, *Result) error { panic("a bug in the reader") })
	requireFailure(t, err, Internal, "a bug in the reader")

	assert.Len(t, mustAsk(t, e, bothWays[2]).rows, 3)
	assert.EqualValues(t, 4, panics.Load())
	assert.Equal(t, []Code{Internal, Internal, Internal, Internal, OK}, outcomes)
}

func TestQueriesRunSideBySide(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 100))
	e := newEngine(t, f, func(o *Options) { o.Limits.Concurrency, o.Limits.QueueTimeout = 3, time.Minute })
	var clients sync.WaitGroup
	for client := range 12 {
		clients.Go(func() {
			for n := range 10 {
				a, err := ask(t.Context(), e, Request{SQL: fmt.Sprintf("SELECT count(*) FROM logs WHERE n < %d", client+n), NoPushdown: n%2 == 0})
				assert.NoError(t, err)
				assert.Equal(t, []string{fmt.Sprintf("[%d]", client+n)}, a.rows)
			}
		})
	}
	clients.Wait()
	assert.Empty(t, e.Queries())
}

func TestATextThatComesAgainIsAnsweredAfresh(t *testing.T) {
	f := newTables(t)
	e := newEngine(t, f)
	for n := range 3 {
		f.AddLogs(numberedLogs(day, 10*n, 10))
		a, err := ask(t.Context(), e, Request{SQL: "SELECT count(*) FROM logs WHERE n >= ?", Params: []query.Param{fmt.Append(nil, n)}})
		require.NoError(t, err)
		assert.Equal(t, []string{fmt.Sprintf("[%d]", 10*(n+1)-n)}, a.rows)
	}
	for n := range 2 * maxKeptTrees {
		mustAsk(t, e, fmt.Sprint("SELECT count(*) FROM logs -- ", n))
	}
	assert.Len(t, e.parser.trees, maxKeptTrees)
}

func TestALongStatementIsParsed(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 3))
	sql := "SELECT count(*) FROM logs WHERE n IN (" + strings.Repeat("1,", maxShortSQL) + "2)"
	assert.Equal(t, []string{"[2]"}, mustAsk(t, newEngine(t, f), sql).rows)
}

func TestExplain(t *testing.T) {
	f := newTables(t)
	for _, start := range []time.Time{day.Add(-48 * time.Hour), day} {
		f.AddLogs(numberedLogs(start, 0, 10))
		f.Flush()
	}
	f.AddLogs(numberedLogs(day, 10, 5))
	e := newEngine(t, f)
	plan := func(sql string) (string, Stats) {
		a := mustAsk(t, e, sql)
		require.Equal(t, "plan", a.columns[0].Name)
		return strings.Join(a.texts, "\n"), a.stats
	}
	const recent = " FROM logs WHERE timestamp >= '2027-01-02' AND n >= 8"

	text, stats := plan("EXPLAIN SELECT body" + recent)
	assert.Contains(t, text, "logs")
	assert.Contains(t, text, "Finished by the scan")
	assert.Zero(t, stats.RowsScanned, "EXPLAIN alone runs nothing")

	text, _ = plan("EXPLAIN " + endless)
	assert.Contains(t, text, "Finished by DuckDB")

	for sql, finish := range map[string]string{"SELECT body": "Finished by the scan: 7 rows", "SELECT reverse(body)": "Finished by DuckDB"} {
		text, stats = plan("EXPLAIN ANALYZE " + sql + recent)
		assert.Contains(t, text, "Files: 2 in all, 1 pruned by the catalog, 0 pruned by indexes, 1 read")
		assert.Contains(t, text, "5 of them unflushed, 7 matched")
		assert.Contains(t, text, "Output of scan 0: 7 rows")
		assert.Contains(t, text, finish)
		assert.EqualValues(t, 1, stats.FilesRead)
	}
}
