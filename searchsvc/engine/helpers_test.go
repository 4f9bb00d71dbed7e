package engine

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/goleak"

	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan"
	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// endless is a statement that only a limit or a cancel ends.
const endless = "SELECT sum(hash(range)) FROM range(1000000000000000)"

var day = time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)

// numberedLogs makes records a millisecond apart, each with its number as the attribute n.
func numberedLogs(start time.Time, first, count int) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "checkout")
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for n := first; n < first+count; n++ {
		record := records.AppendEmpty()
		record.SetTimestamp(pcommon.NewTimestampFromTime(start.Add(time.Duration(n) * time.Millisecond)))
		record.Body().SetStr(fmt.Sprintf("order %d paid", n))
		record.Attributes().PutInt("n", int64(n))
	}
	return logs
}

// tables is a fixture's scanner, whose scans a test can hold up or break.
type tables struct {
	*scantest.Fixture
	// beforeChunk, if set, runs before each chunk is read.
	beforeChunk func(ctx context.Context) error
	open        atomic.Int64
}

func newTables(t testing.TB) *tables {
	f := &tables{Fixture: scantest.New(t)}
	t.Cleanup(func() { require.Zero(t, f.open.Load(), "cursors left open") })
	return f
}

func (f *tables) Snapshot(settings scan.Settings) query.Snapshot {
	return watchedSnapshot{f.Scanner().Snapshot(settings), f}
}

type watchedSnapshot struct {
	query.Snapshot
	tables *tables
}

func (s watchedSnapshot) Scan(ctx context.Context, request *query.Request, outputs []int) (query.Cursor, error) {
	cursor, err := s.Snapshot.Scan(ctx, request, outputs)
	if err != nil {
		return nil, err
	}
	s.tables.open.Add(1)
	return watchedCursor{cursor, ctx, s.tables}, nil
}

type watchedCursor struct {
	query.Cursor
	ctx    context.Context
	tables *tables
}

func (c watchedCursor) Next() (*query.Chunk, error) {
	if hook := c.tables.beforeChunk; hook != nil {
		if err := hook(c.ctx); err != nil {
			return nil, err
		}
	}
	return c.Cursor.Next()
}

func (c watchedCursor) Close() {
	c.Cursor.Close()
	c.tables.open.Add(-1)
}

func newEngine(t testing.TB, scanner Scanner, adjust ...func(*Options)) *Engine {
	t.Helper()
	options := Options{Scanner: scanner, Limits: DefaultLimits()}
	for _, change := range adjust {
		change(&options)
	}
	e, err := New(options)
	require.NoError(t, err)
	t.Cleanup(e.Close)
	return e
}

// answer is a whole result, each row as a JSON array and again as plain text.
type answer struct {
	columns     []duck.Column
	rows, texts []string
	stats       Stats
}

func (a *answer) Columns(columns []duck.Column) error {
	a.columns = columns
	return nil
}

func (a *answer) Row(vectors []duck.Vector, row int) error {
	line, text := []byte{'['}, []byte{}
	for i := range vectors {
		line = append(vectors[i].AppendJSON(line, row), ',')
		text = append(vectors[i].AppendText(text, row), '\t')
	}
	line[len(line)-1] = ']'
	a.rows, a.texts = append(a.rows, string(line)), append(a.texts, string(text[:len(text)-1]))
	return nil
}

func (a *answer) read(_ context.Context, result *Result) error {
	err := result.Rows(a)
	a.stats = result.Stats()
	return err
}

func ask(ctx context.Context, e *Engine, request Request) (*answer, error) {
	a := &answer{}
	return a, e.Run(ctx, request, a.read)
}

func mustAsk(t testing.TB, e *Engine, sql string) *answer {
	t.Helper()
	a, err := ask(t.Context(), e, Request{SQL: sql})
	require.NoError(t, err, sql)
	return a
}

func requireFailure(t testing.TB, err error, code Code, message string) {
	t.Helper()
	var failure *Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, code, failure.Code, failure.Message)
	require.Contains(t, failure.Message, message)
}

// start runs a statement in the background, and returns once the engine lists it in that state.
func start(ctx context.Context, t testing.TB, e *Engine, sql string, state State) (Query, <-chan error) {
	t.Helper()
	before, done := len(e.Queries()), make(chan error, 1)
	go func() {
		_, err := ask(ctx, e, Request{SQL: sql, Client: "a test"})
		done <- err
	}()
	require.Eventually(t, func() bool {
		queries := e.Queries()
		return len(queries) > before && queries[before].State == state
	}, time.Minute, time.Millisecond)
	return e.Queries()[before], done
}
