package engine

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/planner"
)

// RowSink takes a result by rows. An error from it ends the query.
type RowSink interface {
	// Columns comes first, even for a result of no rows.
	Columns(columns []duck.Column) error
	// Row gives one row of some vectors, which last only until it returns.
	Row(vectors []duck.Vector, row int) error
}

// RecordSink takes a result in Arrow's form. An error from it ends the query.
type RecordSink interface {
	// Schema comes first, even for a result of no rows.
	Schema(schema *arrow.Schema) error
	// Record must retain the record to keep it.
	Record(record arrow.RecordBatch) error
}

// Result is a planned statement's answer. It is computed as it is read, once, by Rows or Records.
type Result struct {
	execution *execution
	ctx       context.Context
	sql       string
	scans     []duck.Scan
	names     []string
	direct    *planner.Direct

	rows, bytes int64
	usedDuckDB  bool
}

// Spend counts bytes of the encoded result, and fails once they pass the limit on its size.
func (r *Result) Spend(bytes int) error {
	limit := r.execution.engine.options.Limits.ResultBytes
	if r.bytes += int64(bytes); r.bytes > limit {
		return &Error{Code: ResultLimit, Message: fmt.Sprintf(
			"the result is larger than its limit of %d MiB: add a LIMIT, select fewer columns, or raise limits::result_mib", limit>>20)}
	}
	return nil
}

// Rows gives the whole result to sink, or fails.
func (r *Result) Rows(sink RowSink) error {
	if r.direct != nil {
		return r.directRows(sink)
	}
	return r.duckRows(sink, r.scans)
}

func (r *Result) duckRows(sink RowSink, scans []duck.Scan) error {
	result, err := r.startDuckDB(scans)
	if err != nil {
		return err
	}
	defer result.Close()
	if err := sink.Columns(result.Columns); err != nil {
		return err
	}
	return r.eachBatch(result, func(batch *duck.Batch) error {
		for row := range batch.Rows {
			if err := sink.Row(batch.Vectors, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// Records gives the whole result to sink, or fails.
func (r *Result) Records(sink RecordSink) error {
	result, err := r.startDuckDB(r.scans)
	if err != nil {
		return err
	}
	defer result.Close()
	schema, err := result.ArrowSchema()
	if err != nil {
		return err
	}
	if err := sink.Schema(schema); err != nil {
		return err
	}
	return r.eachBatch(result, func(*duck.Batch) error {
		record, err := result.ArrowRecord(schema)
		if err != nil {
			return err
		}
		defer record.Release()
		return sink.Record(record)
	})
}

func (r *Result) startDuckDB(scans []duck.Scan) (*duck.Result, error) {
	r.usedDuckDB = true
	result, err := r.execution.conn.Query(r.ctx, r.sql, scans)
	if err != nil || r.names == nil {
		return result, err
	}
	if len(r.names) != len(result.Columns) {
		result.Close()
		return nil, fmt.Errorf("the plan names %d columns, but the result has %d", len(r.names), len(result.Columns))
	}
	for i, name := range r.names {
		result.Columns[i].Name = name
	}
	return result, nil
}

func (r *Result) eachBatch(result *duck.Result, visit func(*duck.Batch) error) error {
	for {
		batch, err := result.Next()
		if batch == nil {
			return err
		}
		r.rows += int64(batch.Rows)
		if err := visit(batch); err != nil {
			return err
		}
	}
}
