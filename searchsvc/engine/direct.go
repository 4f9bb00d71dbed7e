package engine

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// Past either bound a sort is left to DuckDB, which uses every core, counts its memory and can spill.
const (
	maxSortedRows  = 16 << 10
	maxSortedBytes = 16 << 20
)

// directRows answers from the scan's output alone. Binding and starting even a plain SELECT in
// DuckDB costs more than the whole of a selective scan.
func (r *Result) directRows(sink RowSink) error {
	scan := r.scans[0]
	outputs := make([]int, len(scan.Types))
	for i := range outputs {
		outputs[i] = i
	}
	cursor, err := scan.Open(r.ctx, outputs)
	if err != nil {
		return err
	}
	defer cursor.Close()
	if len(r.direct.Order) == 0 {
		return r.streamRows(sink, cursor)
	}
	chunks, all, err := takeFew(cursor)
	if err != nil {
		return err
	}
	if all {
		return r.sortRows(sink, chunks)
	}
	scan.Open = func(_ context.Context, outputs []int) (query.Cursor, error) {
		return &replay{chunks: chunks, rest: cursor, outputs: outputs}, nil
	}
	return r.duckRows(sink, []duck.Scan{scan})
}

// takeFew reads a cursor until it ends, or has given more than is sorted here.
func takeFew(cursor query.Cursor) (chunks []*query.Chunk, all bool, err error) {
	for rows, size := 0, 0; rows <= maxSortedRows && size <= maxSortedBytes; {
		chunk, err := cursor.Next()
		if chunk == nil {
			return chunks, true, err
		}
		chunks = append(chunks, chunk)
		rows += chunk.Rows
		for i := range chunk.Columns {
			size += 8*len(chunk.Columns[i].Words) + len(chunk.Columns[i].Text.Data)
		}
	}
	return chunks, false, nil
}

func (r *Result) streamRows(sink RowSink, cursor query.Cursor) error {
	columns := r.directColumns()
	if err := sink.Columns(columns.described); err != nil {
		return err
	}
	for skip, wanted := r.direct.Offset, r.directLimit(); wanted > 0; {
		if err := context.Cause(r.ctx); err != nil {
			return err
		}
		chunk, err := cursor.Next()
		if chunk == nil {
			return err
		}
		first := min(skip, chunk.Rows)
		count := min(chunk.Rows-first, wanted)
		skip, wanted, r.rows = skip-first, wanted-count, r.rows+int64(count)
		vectors := columns.of(chunk)
		for row := first; row < first+count; row++ {
			if err := sink.Row(vectors, row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Result) sortRows(sink RowSink, chunks []*query.Chunk) error {
	type place struct{ chunk, row int }
	var places []place
	columns, vectors := r.directColumns(), make([][]duck.Vector, len(chunks))
	for i, chunk := range chunks {
		vectors[i] = columns.of(chunk)
		for row := range chunk.Rows {
			places = append(places, place{i, row})
		}
	}
	types := r.scans[0].Types
	slices.SortFunc(places, func(a, b place) int {
		for _, order := range r.direct.Order {
			x, y := &chunks[a.chunk].Columns[order.Output], &chunks[b.chunk].Columns[order.Output]
			if sign := compare(order, types[order.Output], x, a.row, y, b.row); sign != 0 {
				return sign
			}
		}
		return cmp.Or(cmp.Compare(a.chunk, b.chunk), cmp.Compare(a.row, b.row))
	})
	places = places[min(r.direct.Offset, len(places)):]
	places = places[:min(r.directLimit(), len(places))]

	r.rows = int64(len(places))
	if err := sink.Columns(columns.described); err != nil {
		return err
	}
	for _, p := range places {
		if err := sink.Row(vectors[p.chunk], p.row); err != nil {
			return err
		}
	}
	return nil
}

func (r *Result) directLimit() int {
	if r.direct.Limit == planner.NoLimit {
		return math.MaxInt
	}
	return r.direct.Limit
}

// compare orders row i of x and row j of y as DuckDB does.
func compare(order query.Order, typ query.Type, x *query.Values, i int, y *query.Values, j int) int {
	xNull, yNull := x.Nulls != nil && x.Nulls.Has(uint32(i)), y.Nulls != nil && y.Nulls.Has(uint32(j))
	var sign int
	switch {
	case xNull && yNull:
		return 0
	case xNull || yNull:
		if xNull == order.NullsFirst {
			return -1
		}
		return 1
	case typ == query.Text:
		sign = bytes.Compare(x.Text.At(i), y.Text.At(j))
	case typ == query.Huge:
		sign = cmp.Or(cmp.Compare(x.Words[2*i+1], y.Words[2*j+1]), cmp.Compare(uint64(x.Words[2*i]), uint64(y.Words[2*j])))
	default:
		sign = cmp.Compare(dense.Key(typ, x.Words[i]), dense.Key(typ, y.Words[j]))
	}
	if order.Descending {
		return -sign
	}
	return sign
}

// directColumns picks a result's columns from the scan's chunks.
type directColumns struct {
	picked    []planner.DirectColumn
	types     []duck.ScannedType
	described []duck.Column
}

func (r *Result) directColumns() directColumns {
	count := len(r.direct.Columns)
	columns := directColumns{r.direct.Columns, make([]duck.ScannedType, count), make([]duck.Column, count)}
	for i, column := range columns.picked {
		columns.types[i] = duck.NewScannedType(r.scans[0].Types[column.Output], column.JSON)
		columns.described[i] = duck.Column{Name: r.names[i], Type: columns.types[i].Name()}
	}
	return columns
}

func (c directColumns) of(chunk *query.Chunk) []duck.Vector {
	vectors := make([]duck.Vector, len(c.picked))
	for i, column := range c.picked {
		vectors[i] = c.types[i].Vector(&chunk.Columns[column.Output])
	}
	return vectors
}
