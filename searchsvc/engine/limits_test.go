package engine

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimeLimit(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 3))
	f.beforeChunk = func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
	e := newEngine(t, f, func(o *Options) { o.Limits.Timeout = 50 * time.Millisecond })
	for _, sql := range append([]string{endless, "EXPLAIN ANALYZE " + endless}, bothWays...) {
		_, err := ask(t.Context(), e, Request{SQL: sql})
		requireFailure(t, err, TimeLimit, "time limit of 50ms")
	}
}

func TestClientsDeadlineAndCancel(t *testing.T) {
	e := newEngine(t, newTables(t))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := ask(ctx, e, Request{SQL: endless})
	requireFailure(t, err, TimeLimit, "client's deadline")

	ctx, cancel = context.WithCancel(t.Context())
	_, done := start(ctx, t, e, endless, Running)
	cancel()
	requireFailure(t, <-done, Canceled, "by its client")
}

// A cancel can come while DuckDB binds, starts its threads, or has started and not yet been read.
func TestACancelAtAnyMomentEndsTheQuery(t *testing.T) {
	e := newEngine(t, newTables(t))
	for i := range 150 {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Duration(i)*10*time.Microsecond, cancel)
		_, err := ask(ctx, e, Request{SQL: endless})
		requireFailure(t, err, Canceled, "by its client")
	}
}

func TestMemoryLimits(t *testing.T) {
	f := newTables(t)
	f.AddLogs(numberedLogs(day, 0, 20_000))
	e := newEngine(t, f, func(o *Options) { o.Limits.MemoryBytes, o.Limits.ScanMemoryBytes = 32<<20, 64<<10 })
	for sql, setting := range map[string]string{
		"SELECT length(repeat(body, 200000000)) FROM logs": "the 32 MiB that queries share (limits::memory_mib)",
		"SELECT len(list(range)) FROM range(1000000000)":   "limits::memory_mib",
		"SELECT body, count(*) FROM logs GROUP BY body":    "limits::scan_memory_mib",
	} {
		_, err := ask(t.Context(), e, Request{SQL: sql})
		requireFailure(t, err, MemoryLimit, setting)
		assert.Equal(t, []string{"[20000]"}, mustAsk(t, e, "SELECT count(reverse(body)) FROM logs").rows)
	}
}

func TestALargeSortSpills(t *testing.T) {
	const sql = "SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY hash(range)) AS n FROM range(4000000))"
	e := newEngine(t, newTables(t), func(o *Options) { o.Limits.MemoryBytes, o.SpillDir = 64<<20, filepath.Join(t.TempDir(), "spill") })
	assert.Equal(t, []string{"[4000000]"}, mustAsk(t, e, sql).rows)
}

func TestResultLimit(t *testing.T) {
	e := newEngine(t, newTables(t), func(o *Options) { o.Limits.ResultBytes = 1 << 20 })
	err := e.Run(t.Context(), Request{SQL: "SELECT 1"}, func(_ context.Context, result *Result) error {
		require.NoError(t, result.Spend(1<<20))
		return result.Spend(1)
	})
	requireFailure(t, err, ResultLimit, "limit of 1 MiB")
}

func TestQueriesWaitTheirTurnAndCanBeCanceled(t *testing.T) {
	e := newEngine(t, newTables(t), func(o *Options) { o.Limits.Concurrency, o.Limits.Queue, o.Limits.QueueTimeout = 1, 2, time.Hour })
	running, runningDone := start(t.Context(), t, e, endless, Running)
	assert.Equal(t, endless, running.SQL)
	assert.Equal(t, "a test", running.Client)
	doomed, doomedDone := start(t.Context(), t, e, "SELECT '"+strings.Repeat("€", maxListedSQL)+"'", Queued)
	assert.Equal(t, "SELECT '"+strings.Repeat("€", (maxListedSQL-8)/3)+"…", doomed.SQL)
	_, patientDone := start(t.Context(), t, e, "SELECT 1", Queued)

	_, err := ask(t.Context(), e, Request{SQL: "SELECT 1"})
	requireFailure(t, err, Busy, "1 are running and 2 waiting")

	require.True(t, e.Cancel(doomed.ID))
	requireFailure(t, <-doomedDone, Canceled, "by an administrator")
	require.True(t, e.Cancel(running.ID))
	requireFailure(t, <-runningDone, Canceled, "by an administrator")
	require.NoError(t, <-patientDone)
	assert.Empty(t, e.Queries())
	assert.False(t, e.Cancel(running.ID))
}

func TestAWaitHasItsLimit(t *testing.T) {
	e := newEngine(t, newTables(t), func(o *Options) { o.Limits.Concurrency, o.Limits.QueueTimeout = 1, time.Millisecond })
	err := e.Run(t.Context(), Request{SQL: "SELECT 1"}, func(ctx context.Context, _ *Result) error {
		_, err := ask(ctx, e, Request{SQL: "SELECT 2"})
		return err
	})
	requireFailure(t, err, Busy, "waited 1ms")
}

func TestCloseEndsEveryQuery(t *testing.T) {
	e := newEngine(t, newTables(t), func(o *Options) { o.Limits.Concurrency, o.Limits.QueueTimeout = 1, time.Hour })
	_, running := start(t.Context(), t, e, endless, Running)
	_, queued := start(t.Context(), t, e, endless, Queued)
	e.Close()
	_, late := ask(t.Context(), e, Request{SQL: "SELECT 1"})
	for _, err := range []error{<-running, <-queued, late} {
		requireFailure(t, err, Unavailable, "shutting down")
	}
}
