package scan

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/expr"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// chunkRows is the most rows in a chunk of output.
const chunkRows = 2048

// rows answers a request for rows in any order, and stops once it has given as many as are wanted.
func (j *job) rows(outputs []int, emit emitter) error {
	var wanted atomic.Int64
	wanted.Store(math.MaxInt64)
	if top := j.request.Top; top != nil && len(top.Order) == 0 {
		wanted.Store(int64(top.Limit))
	}
	columns := j.compile(outputs)
	return j.inParallel(len(j.segments), func(i int) error {
		if wanted.Load() <= 0 {
			return nil
		}
		s := j.segments[i]
		rows, err := j.matching(s, j.filter)
		if rows == nil {
			return err
		}
		count := int64(rows.Count())
		if left := wanted.Add(-count) + count; left <= 0 {
			return nil
		} else if left < count {
			rows = firstRows(rows, int(left))
		}
		return j.fetch(s, rows, columns, emit)
	})
}

func (j *job) compile(outputs []int) []expr.Expr {
	columns := make([]expr.Expr, len(outputs))
	for i, output := range outputs {
		columns[i] = expr.Compile(j.request.Columns[output])
	}
	return columns
}

func firstRows(rows rowset.Set, count int) rowset.Set {
	first := make(rowset.Set, len(rows))
	for row := range rows.All {
		if first.Add(row); count == 1 {
			break
		}
		count--
	}
	return first
}

// fetch emits the columns of some rows of a segment. Many rows are taken from whole columns; a few,
// and the JSON objects, which are large, are read by page, a chunk at a time.
func (j *job) fetch(s *segment.Segment, rows rowset.Set, columns []expr.Expr, emit emitter) error {
	view, whole := s.View(rows, false), make([]*dense.Vector, len(columns))
	slowestFirst := byEffort(columns)
	for block := range dense.Blocks(rows, chunkRows) {
		chunk := &query.Chunk{Rows: block.Len, Columns: make([]query.Values, len(columns))}
		narrow := sync.OnceValue(func() segment.View { return s.Narrow(block.List()) })
		// The rows that a query shows are mostly in one segment, so its columns share out the cores.
		err := j.inParallel(len(columns), func(n int) (err error) {
			i := slowestFirst[n]
			if whole[i] == nil && view.Whole() && !columns[i].IsObject() {
				if whole[i], err = columns[i].Read(view); err != nil {
					return err
				}
			}
			values, from := whole[i], block
			if values == nil {
				if values, err = columns[i].Read(narrow()); err != nil {
					return err
				}
				from = dense.Block{Len: block.Len}
			}
			chunk.Columns[i], err = values.Values(from)
			return err
		})
		if err == nil {
			err = emit(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// byEffort lists the columns' places: the body's, the JSON objects', and then the others'.
func byEffort(columns []expr.Expr) []int {
	var slow, quick []int
	for i, column := range columns {
		switch stored, isStored := column.Expr.(query.Column); {
		case isStored && stored == query.Column{Name: schema.BodyText.Name}:
			slow = slices.Insert(slow, 0, i)
		case column.IsObject():
			slow = append(slow, i)
		default:
			quick = append(quick, i)
		}
	}
	return append(slow, quick...)
}
