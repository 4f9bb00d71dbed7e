package scan

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/aggregate"
	"github.com/openwit/openwit/searchsvc/scan/filter"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// job is one request being answered.
type job struct {
	ctx      context.Context
	snapshot *snapshot
	request  *query.Request
	filter   filter.Filter
	// segments is those that the catalog could not rule out, the most recent first.
	segments []*segment.Segment
}

func newJob(ctx context.Context, s *snapshot, table *pinned, request *query.Request) *job {
	j := &job{ctx: ctx, snapshot: s, request: request, filter: filter.True(request.Filter)}
	keep := func(candidate *segment.Segment) {
		if j.filter.Judge(candidate) != filter.None {
			j.segments = append(j.segments, candidate)
		}
	}
	for _, file := range table.Files {
		keep(s.reader.OfFile(ctx, file))
	}
	s.count(func(stats *query.Stats) {
		stats.FilesTotal += int64(len(table.Files))
		stats.FilesPrunedByCatalog += int64(len(table.Files) - len(j.segments))
	})
	for _, run := range table.runs {
		keep(s.reader.OfRun(ctx, run))
	}
	slices.Reverse(j.segments)
	return j
}

// inParallel calls work for 0 to count-1, starting them in order, on every core.
func (j *job) inParallel(count int, work func(i int) error) error {
	var next atomic.Int64
	worker := func() error {
		// Whoever fails leaves no work for the others.
		defer next.Store(int64(count))
		return j.snapshot.scanner.options.Supervisor.Do("scan", func() error {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				if err := context.Cause(j.ctx); err != nil {
					return err
				}
				if err := work(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	var others errgroup.Group
	for range min(count, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(worker)
	}
	return cmp.Or(worker(), others.Wait())
}

// matching gives a segment's rows that pass all the filters, or nil for none, and counts the work.
func (j *job) matching(s *segment.Segment, filters ...filter.Filter) (rowset.Set, error) {
	if slices.ContainsFunc(filters, func(f filter.Filter) bool { return f.Judge(s) == filter.None }) {
		if !s.Unflushed {
			j.snapshot.count(func(stats *query.Stats) { stats.FilesPrunedByCatalog++ })
		}
		return nil, nil
	}
	rows := s.All()
	for _, f := range filters {
		var err error
		if rows, err = f.Rows(s, rows); err != nil {
			return nil, err
		}
		if rows.Empty() {
			rows = nil
			break
		}
	}
	matched := int64(s.Count(rows))
	scanned := max(matched, s.Examined())
	j.snapshot.count(func(stats *query.Stats) {
		stats.RowsMatched += matched
		stats.RowsScanned += scanned
		switch {
		case s.Unflushed:
			stats.RowsUnflushed += scanned
		case scanned > 0:
			stats.FilesRead++
		default:
			stats.FilesPrunedByIndex++
		}
	})
	return rows, nil
}

// groups answers a grouped request.
func (j *job) groups(outputs []int, emit emitter) error {
	table := aggregate.New(j.request, j.snapshot.scanner.cache, j.snapshot.reserve)
	defer table.Close()
	err := j.inParallel(len(j.segments), func(i int) error {
		rows, err := j.matching(j.segments[i], j.filter)
		if rows == nil {
			return err
		}
		defer j.segments[i].Recycle(rows)
		return table.Add(j.segments[i], rows)
	})
	if err != nil {
		return err
	}
	return table.Emit(outputs, emit)
}
