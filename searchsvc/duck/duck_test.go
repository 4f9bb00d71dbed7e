package duck

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/query"
)

func openConn(t testing.TB, settings Settings, setup ...string) *Conn {
	t.Helper()
	db, err := Open(settings, setup)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	conn, err := db.Acquire(t.Context())
	require.NoError(t, err)
	t.Cleanup(conn.Release)
	return conn
}

// fetch gives each row as a JSON array.
func fetch(ctx context.Context, conn *Conn, sql string, scans ...Scan) ([]string, error) {
	result, err := conn.Query(ctx, sql, scans)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var rows []string
	for {
		batch, err := result.Next()
		if batch == nil {
			return rows, err
		}
		for row := range batch.Rows {
			line := []byte{'['}
			for i := range batch.Vectors {
				line = append(batch.Vectors[i].AppendJSON(line, row), ',')
			}
			rows = append(rows, string(closeWith(line, ']')))
		}
	}
}

func mustFetch(t testing.TB, conn *Conn, sql string, scans ...Scan) []string {
	t.Helper()
	rows, err := fetch(t.Context(), conn, sql, scans...)
	require.NoError(t, err, sql)
	return rows
}

// source serves chunks from a function, and counts its cursors.
type source struct {
	// chunk gives the n-th chunk of a cursor, with all columns, or nil at the end.
	chunk          func(ctx context.Context, n int) (*query.Chunk, error)
	opened, closed atomic.Int64
	outputs        atomic.Pointer[[]int]
}

func sourceOf(chunks ...*query.Chunk) *source {
	return &source{chunk: func(_ context.Context, n int) (*query.Chunk, error) {
		if n >= len(chunks) {
			return nil, nil
		}
		return chunks[n], nil
	}}
}

// scan names the columns c0, c1 and so on.
func (s *source) scan(types ...query.Type) Scan {
	scan := Scan{Types: types, Open: func(ctx context.Context, outputs []int) (query.Cursor, error) {
		s.opened.Add(1)
		s.outputs.Store(&outputs)
		return &cursor{source: s, ctx: ctx, outputs: outputs}, nil
	}}
	for i := range types {
		scan.Names = append(scan.Names, "c"+strconv.Itoa(i))
	}
	return scan
}

type cursor struct {
	source  *source
	ctx     context.Context
	outputs []int
	next    atomic.Int64
}

func (c *cursor) Next() (*query.Chunk, error) {
	whole, err := c.source.chunk(c.ctx, int(c.next.Add(1)-1))
	if whole == nil {
		return nil, err
	}
	chunk := &query.Chunk{Rows: whole.Rows}
	for _, output := range c.outputs {
		chunk.Columns = append(chunk.Columns, whole.Columns[output])
	}
	return chunk, nil
}

func (c *cursor) Close() { c.source.closed.Add(1) }

// numbered is a chunk of the integers from 0, and a text for each.
func numbered(rows int, text func(row int) string) *query.Chunk {
	chunk := &query.Chunk{Rows: rows, Columns: make([]query.Values, 2)}
	for row := range rows {
		chunk.Columns[0].Words = append(chunk.Columns[0].Words, int64(row))
		chunk.Columns[1].Text.Append([]byte(text(row)))
	}
	return chunk
}
