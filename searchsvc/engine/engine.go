// Package engine runs SQL statements: it admits each one under the limits, plans it, scans the
// tables, and has DuckDB finish whatever the scan could not. It knows no protocol.
package engine

import (
	"context"
	"time"

	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan"
)

// Scanner gives each query its view of the tables.
type Scanner interface {
	Snapshot(settings scan.Settings) query.Snapshot
}

// Options is what an Engine is made of.
type Options struct {
	Scanner Scanner
	Limits  Limits
	// SpillDir is a folder, for this engine alone, for sorts and joins that outgrow
	// Limits.MemoryBytes. Without it they fail.
	SpillDir   string
	Supervisor supervise.Supervisor
	// OnDone, if set, is told how each query ended and how long it took.
	OnDone func(outcome Code, elapsed time.Duration)
}

// Request is one statement.
type Request struct {
	SQL    string
	Params []query.Param
	// NoPushdown and NoIndexes change how the answer is found, and never the answer.
	NoPushdown, NoIndexes bool
	// Client says who asks, for the list of running queries.
	Client string
}

// Engine runs statements. It is safe for concurrent use.
type Engine struct {
	options Options
	parser  *parser
	db      *duck.DB
	queries *registry
}

// New starts an engine.
func New(options Options) (*Engine, error) {
	setup := planner.Setup()
	db, err := duck.Open(duck.Settings{
		MemoryLimit: options.Limits.MemoryBytes,
		SpillDir:    options.SpillDir,
		SpillLimit:  options.Limits.SpillBytes,
		Supervisor:  options.Supervisor,
	}, setup)
	if err != nil {
		return nil, err
	}
	parser, err := newParser(db, setup, options.Supervisor)
	if err != nil {
		db.Close()
		return nil, err
	}
	return &Engine{options: options, parser: parser, db: db, queries: newRegistry(options.Limits)}, nil
}

// Close cancels the queries, waits for them to end, and frees DuckDB. It may be called again.
func (e *Engine) Close() {
	e.queries.close()
	e.db.Close()
	e.parser.close()
}

// Queries lists the queries that run or wait, oldest first.
func (e *Engine) Queries() []Query { return e.queries.list() }

// Cancel stops a query, and reports whether there was one with that id.
func (e *Engine) Cancel(id uint64) bool { return e.queries.cancel(id) }

// Run plans a statement and calls read with its result, which lasts until read returns. The query
// holds its place and is under its time limit all that while: the context that read gets ends when
// the query must. What read saw is the whole answer only if Run returns nil. Any error is an *Error.
func (e *Engine) Run(ctx context.Context, request Request, read func(context.Context, *Result) error) error {
	x := &execution{engine: e, request: request, began: time.Now()}
	err := x.admitAndRun(ctx, read)
	if e.options.OnDone != nil {
		outcome := OK
		if err != nil {
			outcome = AsError(err).Code
		}
		e.options.OnDone(outcome, time.Since(x.began))
	}
	return err
}

// execution is one run of one statement.
type execution struct {
	engine  *Engine
	request Request

	began    time.Time
	planning time.Duration

	conn      *duck.Conn
	snapshot  query.Snapshot
	statement *planner.Statement
}

func (x *execution) admitAndRun(ctx context.Context, read func(context.Context, *Result) error) error {
	limits := x.engine.options.Limits
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	admitted, err := x.engine.queries.admit(ctx, x.request, x.began, cancel)
	if err != nil {
		return limits.explain(ctx, err)
	}
	defer x.engine.queries.leave(admitted)
	defer time.AfterFunc(limits.Timeout, func() { cancel(limits.timedOut()) }).Stop()

	if err := x.engine.options.Supervisor.Do("query", func() error { return x.run(ctx, read) }); err != nil {
		return limits.explain(ctx, err)
	}
	return nil
}

func (x *execution) run(ctx context.Context, read func(context.Context, *Result) error) (err error) {
	now, options := time.Now(), &x.engine.options
	if x.conn, err = x.engine.db.Acquire(ctx); err != nil {
		return err
	}
	defer x.conn.Release()
	x.snapshot = options.Scanner.Snapshot(scan.Settings{MemoryLimit: options.Limits.ScanMemoryBytes, NoIndexes: x.request.NoIndexes})
	x.statement, err = planner.Plan(ctx, x.engine.parser, x.snapshot, x.request.SQL, x.request.Params,
		planner.Options{Now: now, NoPushdown: x.request.NoPushdown})
	if err != nil {
		return err
	}
	x.planning = time.Since(now)

	result := x.result(ctx)
	if x.statement.Kind != planner.Query {
		if result, err = x.explain(ctx, result); err != nil {
			return err
		}
	}
	return read(ctx, result)
}

// result gives the statement's rows. Nothing is scanned until they are read.
func (x *execution) result(ctx context.Context) *Result {
	r := x.newResult(ctx, x.statement.SQL, x.statement.Names, x.statement.Direct)
	for _, planned := range x.statement.Scans {
		r.scans = append(r.scans, duck.Scan{
			Names: planned.Names, Types: planned.Types, Rows: planned.Rows,
			Open: func(ctx context.Context, outputs []int) (query.Cursor, error) {
				return x.snapshot.Scan(ctx, planned.Request, outputs)
			},
		})
	}
	return r
}

func (x *execution) newResult(ctx context.Context, sql string, names []string, direct *planner.Direct) *Result {
	return &Result{execution: x, ctx: ctx, sql: sql, names: names, direct: direct}
}
