package scan

import (
	"cmp"
	"slices"
	"sync"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/expr"
	"github.com/openwit/openwit/searchsvc/scan/filter"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// maxTopRows is the limit past which every row is given out, for a sort that can spill to disk.
const maxTopRows = 100_000

// topRows answers a request for the first rows in an order. It reads only sort keys until the
// winners are known, and the last of the leaders so far rules out rows and whole segments.
func (j *job) topRows(outputs []int, emit emitter) error {
	board := &leaderboard{top: j.request.Top, keys: map[int]expr.Expr{}}
	for _, order := range board.top.Order {
		board.keys[order.Output] = expr.Compile(j.request.Columns[order.Output])
	}
	slices.SortStableFunc(j.segments, board.mostPromisingFirst)

	err := j.inParallel(len(j.segments), func(i int) error {
		s := j.segments[i]
		rows, err := j.matching(s, j.filter, board.bar())
		if rows == nil {
			return err
		}
		defer s.Recycle(rows)
		entry, err := board.bestOf(s, rows)
		if err != nil {
			return err
		}
		return j.snapshot.reserve(board.enter(entry))
	})
	if err != nil {
		return err
	}

	var segments []*segment.Segment
	winners := map[*segment.Segment]rowset.Set{}
	for _, leader := range board.leaders {
		s := leader.from.segment
		if winners[s] == nil {
			segments, winners[s] = append(segments, s), rowset.New(s.Rows)
		}
		winners[s].Add(leader.from.rows[leader.index])
	}
	columns := j.compile(outputs)
	return j.inParallel(len(segments), func(i int) error { return j.fetch(segments[i], winners[segments[i]], columns, emit) })
}

// entry is the best rows of one segment, with their sort keys.
type entry struct {
	segment *segment.Segment
	rows    []uint32
	keys    []*dense.Vector
}

// leader is one row of an entry.
type leader struct {
	from  *entry
	index uint32
}

type leaderboard struct {
	top  *query.Top
	keys map[int]expr.Expr // by output

	mu      sync.Mutex
	leaders []leader // in order
	bytes   int
}

func (b *leaderboard) firstKey() (query.Column, bool) {
	column, ok := b.keys[b.top.Order[0].Output].Expr.(query.Column)
	return column, ok
}

func (b *leaderboard) mostPromisingFirst(x, y *segment.Segment) int {
	switch column, _ := b.firstKey(); {
	case column.Source != query.Builtin || column.Name != schema.Timestamp.Name:
		return 0
	case b.top.Order[0].Descending:
		return cmp.Compare(y.MaxTime, x.MaxTime)
	default:
		return cmp.Compare(x.MinTime, y.MinTime)
	}
}

// bar gives a filter that every row passes that can still win.
func (b *leaderboard) bar() filter.Filter {
	b.mu.Lock()
	defer b.mu.Unlock()
	column, isColumn := b.firstKey()
	order := b.top.Order[0]
	if !isColumn || len(b.leaders) < b.top.Limit || order.NullsFirst {
		return filter.True(nil)
	}
	last := b.leaders[len(b.leaders)-1]
	values := last.from.keys[0]
	code := values.Code(last.index)
	if code == 0 {
		return filter.True(nil)
	}
	bar := query.Compare{Column: column, Operator: query.LessOrEqual, Value: query.Literal{Type: column.As}}
	if order.Descending {
		bar.Operator = query.GreaterOrEqual
	}
	if column.As == query.Text {
		bar.Value.Text = string(values.AppendText(nil, int(code-1)))
	} else {
		bar.Value.Int, bar.Value.Float = values.Words[code-1], dense.Float(values.Words[code-1])
	}
	return filter.True(bar)
}

func (b *leaderboard) bestOf(s *segment.Segment, rows rowset.Set) (*entry, error) {
	best := &entry{segment: s}
	if rows.Count() <= b.top.Limit {
		best.rows = slices.Collect(rows.All)
	} else {
		key := b.keys[b.top.Order[0].Output]
		view, err := expr.View(s, rows, key)
		if err != nil {
			return nil, err
		}
		first, err := key.Read(view)
		if err != nil {
			return nil, err
		}
		winners, err := dense.Top(first, view.Selected, b.top.Order, b.top.Limit, func(order query.Order, tied []uint32) (*dense.Vector, error) {
			return b.keys[order.Output].Read(view.Within(tied))
		})
		if err != nil {
			return nil, err
		}
		best.rows = view.Within(winners).Listed()
	}
	for _, order := range b.top.Order {
		values, err := b.keys[order.Output].Read(s.Narrow(best.rows))
		if err != nil {
			return nil, err
		}
		best.keys = append(best.keys, values)
	}
	return best, nil
}

// enter merges a segment's best rows with the leaders, and returns the change in bytes held.
func (b *leaderboard) enter(e *entry) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range e.rows {
		b.leaders = append(b.leaders, leader{e, uint32(i)})
	}
	slices.SortFunc(b.leaders, func(x, y leader) int {
		for i, order := range b.top.Order {
			if sign := dense.Compare(order, x.from.keys[i], x.index, y.from.keys[i], y.index); sign != 0 {
				return sign
			}
		}
		return 0
	})
	b.leaders = slices.Delete(b.leaders, min(len(b.leaders), b.top.Limit), len(b.leaders))

	before := b.bytes
	b.bytes = 0
	held := map[*entry]bool{}
	for _, leader := range b.leaders {
		if !held[leader.from] {
			held[leader.from] = true
			for _, key := range leader.from.keys {
				b.bytes += key.Size()
			}
		}
	}
	return b.bytes - before
}
