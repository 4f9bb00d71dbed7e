package segment

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// runRows is the size at which a run of batches is closed. A closed run is the same in the next
// query, so its columns come from the cache; only the last run is decoded again.
const runRows = 32 << 10

// Run is neighbouring unflushed batches of one table.
type Run struct {
	// Owner is the owner of the run's values in the cache.
	Owner string

	batches          []*batch.Batch
	rows             int
	minTime, maxTime int64
}

// Runs cuts batches, which are in the order of their ids, into runs.
func Runs(batches []*batch.Batch) []Run {
	var runs []Run
	for len(batches) > 0 {
		run := Run{minTime: math.MaxInt64}
		stream, _ := schema.SplitRowID(batches[0].FirstID)
		count := 0
		for ; count < len(batches) && run.rows < runRows; count++ {
			b := batches[count]
			if its, _ := schema.SplitRowID(b.FirstID); its != stream {
				break
			}
			run.rows += b.Rows
			run.minTime, run.maxTime = min(run.minTime, b.MinTime), max(run.maxTime, b.MaxTime)
		}
		run.batches, batches = batches[:count], batches[count:]
		run.Owner = fmt.Sprintf("unflushed %d-%d", run.batches[0].FirstID, run.batches[count-1].FirstID)
		runs = append(runs, run)
	}
	return runs
}

// OfRun is the segment of a run. It decodes nothing yet.
func (r *Reader) OfRun(ctx context.Context, run Run) *Segment {
	s := &Segment{
		Table: run.batches[0].Table, Rows: run.rows, MinTime: run.minTime, MaxTime: run.maxTime, Unflushed: true,
		ctx: ctx, reader: r, owner: run.Owner,
	}
	s.source = &runSource{segment: s, selection: sync.OnceValue(func() *pivot.Selection { return pivot.All(run.batches) })}
	return s
}

// runSource keeps its selection out of the cache, where it would hold batches after their flush.
type runSource struct {
	segment   *Segment
	selection func() *pivot.Selection
}

func (r *runSource) readLayout() (*Layout, error) {
	var stored []schema.Key
	for _, field := range r.segment.Table.Builtins() {
		if field != schema.Overflow {
			stored = append(stored, field.Key)
		}
	}
	for _, use := range r.selection().Keys() {
		stored = append(stored, use.Key)
	}
	derived, more := r.selection().DerivedKeys()
	return newLayout(stored, derived, more), nil
}

func (r *runSource) readColumn(key schema.Key) (*column.Vector, error) {
	return r.selection().Column(key), nil
}

func (*runSource) mayHave(schema.Key, []uint32) bool { return true }

func (r *runSource) gather(into *dense.Gatherer, key schema.Key, rows []uint32) error {
	page, err := load(r.segment, r.segment.columnKey(cachedPage, key, 0), func() (*dense.Page, error) {
		values := r.selection().Column(key)
		if values == nil {
			values = &column.Vector{}
		}
		return dense.NewPage(values, key.Kind, false), nil
	})
	if err == nil {
		into.Take(0, page, rows)
	}
	return err
}
