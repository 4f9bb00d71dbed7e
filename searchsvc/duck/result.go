package duck

import (
	"context"
	"fmt"

	api "github.com/duckdb/duckdb-go-bindings"
)

// Column describes one column of a result.
type Column struct {
	Name string `json:"name"`
	// Type is as typeof() gives it.
	Type string `json:"type"`
}

// Result is a query in progress. DuckDB runs ahead of its reader by a bounded number of bytes.
type Result struct {
	Columns []Column

	conn      *Conn
	feeds     *feeds
	statement api.PreparedStatement
	result    api.Result
	types     []*dataType
	chunk     api.DataChunk
	batch     Batch
	ended     bool
	err       error
}

// Batch is some rows of a result. It is valid until the next call of Next or Close.
type Batch struct {
	Rows    int
	Vectors []Vector
}

// Query starts one SELECT statement, in a read-only transaction. The SQL reads scans[i] as
// openwit_scan(i). An error of a scan, or the cause of ctx's end, is returned as it is.
func (c *Conn) Query(ctx context.Context, sql string, scans []Scan) (*Result, error) {
	return c.query(ctx, sql, api.StatementTypeSelect, scans)
}

func (c *Conn) query(ctx context.Context, sql string, kind api.StatementType, scans []Scan) (*Result, error) {
	if err := c.ready(ctx, sql); err != nil {
		return nil, err
	}
	if err := run(c.begin); err != nil {
		c.broken = true
		return nil, err
	}
	r := &Result{conn: c, feeds: newFeeds(ctx, c.db, scans)}
	c.result = r
	c.watcher.start(ctx)
	if err := r.start(sql, kind); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Result) start(sql string, kind api.StatementType) error {
	// This refuses several statements without running any.
	if api.Prepare(r.conn.conn, sql, &r.statement) != api.StateSuccess {
		return r.failure(api.PrepareError(r.statement))
	}
	if api.PreparedStatementType(r.statement) != kind {
		return &Error{Class: "Permission", Message: "only queries can be run"}
	}
	if api.ExecutePreparedStreaming(r.statement, &r.result) != api.StateSuccess {
		return r.failure(api.ResultError(&r.result))
	}
	count := int(api.ColumnCount(&r.result))
	r.Columns, r.types, r.batch.Vectors = make([]Column, count), make([]*dataType, count), make([]Vector, count)
	for i := range count {
		r.types[i] = r.conn.db.describe(api.ColumnLogicalType(&r.result, api.IdxT(i)))
		r.Columns[i] = Column{Name: api.ColumnName(&r.result, api.IdxT(i)), Type: r.types[i].name}
		if r.types[i].unreadable() {
			return &Error{Class: "Not implemented", Message: fmt.Sprintf("the type of column %q cannot be returned; cast it to VARCHAR", r.Columns[i].Name)}
		}
	}
	return nil
}

// failure picks the first cause: DuckDB's message for an interrupt or a failed scan is only an echo.
func (r *Result) failure(message string) error {
	if reason := r.conn.watcher.reason(); reason != nil {
		return reason
	}
	if err := r.feeds.failure(); err != nil {
		return err
	}
	return newError(message)
}

// Next returns the next rows, or nil at the end. The result is whole only if the error is nil then.
func (r *Result) Next() (*Batch, error) {
	api.DestroyDataChunk(&r.chunk)
	if r.ended {
		return nil, r.err
	}
	if r.err = r.conn.watcher.reason(); r.err == nil {
		r.chunk = api.FetchChunk(r.result)
	}
	if r.chunk.Ptr == nil {
		r.ended = true
		if message := api.ResultError(&r.result); message != "" {
			r.err = r.failure(message)
		}
		return nil, r.err
	}
	r.batch.Rows = int(api.DataChunkGetSize(r.chunk))
	for i, typ := range r.types {
		r.batch.Vectors[i] = readVector(api.DataChunkGetVector(r.chunk, api.IdxT(i)), typ)
	}
	return &r.batch, nil
}

// Close stops the query and closes its cursors. It may be called again.
func (r *Result) Close() {
	c := r.conn
	if c.result != r {
		return
	}
	r.feeds.cancel()
	if !r.ended {
		r.ended, r.err = true, context.Canceled
	}
	if r.err != nil {
		// DuckDB's threads may still be at work, and destroying the result waits for them.
		c.watcher.abandon(r.err)
	}
	api.DestroyDataChunk(&r.chunk)
	api.DestroyResult(&r.result)
	c.watcher.stop()
	api.DestroyPrepare(&r.statement)
	// The next statement is what makes DuckDB wait for the tasks of this one.
	if run(c.rollback) != nil {
		c.broken = true
	}
	r.feeds.close()
	c.result = nil
}
