package engine

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
)

// explain gives, in place of a statement's rows, the lines that tell how they are found.
func (x *execution) explain(ctx context.Context, answer *Result) (*Result, error) {
	analyze := x.statement.Kind == planner.ExplainAnalyze
	given := make([]atomic.Int64, len(answer.scans))
	for i := range answer.scans {
		countRows(&answer.scans[i], &given[i])
	}
	began := time.Now()
	finish, err := x.describeFinish(ctx, answer, analyze)
	if err != nil {
		return nil, err
	}
	lines := x.statement.Describe()
	if analyze {
		stats := x.snapshot.Stats()
		lines = append(lines,
			fmt.Sprintf("Time: %.3f ms to plan, %.3f ms to run", milliseconds(x.planning), milliseconds(time.Since(began))),
			fmt.Sprintf("Files: %d in all, %d pruned by the catalog, %d pruned by indexes, %d read",
				stats.FilesTotal, stats.FilesPrunedByCatalog, stats.FilesPrunedByIndex, stats.FilesRead),
			fmt.Sprintf("Rows: %d scanned, %d of them unflushed, %d matched", stats.RowsScanned, stats.RowsUnflushed, stats.RowsMatched),
			fmt.Sprintf("Bytes: %d read from the bucket", stats.BytesRead))
		for i := range given {
			lines = append(lines, fmt.Sprintf("Output of scan %d: %d rows", i, given[i].Load()))
		}
	}
	report := x.resultOfLines(ctx, append(lines, finish...))
	report.usedDuckDB = answer.usedDuckDB
	return report, nil
}

// describeFinish tells what is done with the scans' output. To analyze is to run the statement.
func (x *execution) describeFinish(ctx context.Context, answer *Result, analyze bool) ([]string, error) {
	if answer.direct == nil {
		answer.usedDuckDB = true
		plan, err := x.conn.Explain(ctx, answer.sql, answer.scans, analyze)
		return append([]string{"Finished by DuckDB:"}, plan...), err
	}
	if !analyze {
		return []string{"Finished by the scan: DuckDB is needed only for a large sort or for Arrow"}, nil
	}
	err := answer.Rows(discard{})
	if answer.usedDuckDB {
		return []string{fmt.Sprintf("Finished by DuckDB, as the sort is large: %d rows", answer.rows)}, err
	}
	return []string{fmt.Sprintf("Finished by the scan: %d rows", answer.rows)}, err
}

func (x *execution) resultOfLines(ctx context.Context, lines []string) *Result {
	chunk := &query.Chunk{Rows: len(lines), Columns: make([]query.Values, 1)}
	for _, line := range lines {
		chunk.Columns[0].Text.Append([]byte(strings.ToValidUTF8(line, "\uFFFD")))
	}
	names := []string{"plan"}
	r := x.newResult(ctx, "FROM openwit_scan(0)", names, &planner.Direct{Columns: []planner.DirectColumn{{}}, Limit: planner.NoLimit})
	r.scans = []duck.Scan{{
		Names: names, Types: []query.Type{query.Text}, Rows: len(lines),
		Open: func(_ context.Context, outputs []int) (query.Cursor, error) {
			return &replay{chunks: []*query.Chunk{chunk}, outputs: outputs}, nil
		},
	}}
	return r
}

// countRows makes a scan add up the rows that it gives.
func countRows(scan *duck.Scan, rows *atomic.Int64) {
	open := scan.Open
	scan.Open = func(ctx context.Context, outputs []int) (query.Cursor, error) {
		cursor, err := open(ctx, outputs)
		if err != nil {
			return nil, err
		}
		return counted{cursor, rows}, nil
	}
}

type counted struct {
	query.Cursor
	rows *atomic.Int64
}

func (c counted) Next() (*query.Chunk, error) {
	chunk, err := c.Cursor.Next()
	if chunk != nil {
		c.rows.Add(int64(chunk.Rows))
	}
	return chunk, err
}

type discard struct{}

func (discard) Columns([]duck.Column) error  { return nil }
func (discard) Row([]duck.Vector, int) error { return nil }
