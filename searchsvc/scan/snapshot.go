package scan

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/view"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// snapshot implements query.Snapshot.
type snapshot struct {
	scanner     *Scanner
	reader      segment.Reader
	memoryLimit int64
	memoryUsed  atomic.Int64

	tablesMu sync.Mutex
	tables   [len(schema.Tables)]*pinned

	statsMu sync.Mutex
	stats   query.Stats
}

// pinned is one table as the query sees it throughout.
type pinned struct {
	*view.Table
	runs []segment.Run
}

func (s *snapshot) pin(ctx context.Context, table schema.Table) (*pinned, error) {
	s.tablesMu.Lock()
	defer s.tablesMu.Unlock()
	if s.tables[table] == nil {
		current, err := s.scanner.options.Source.Table(ctx, table)
		if err != nil {
			return nil, err
		}
		s.tables[table] = &pinned{Table: current, runs: segment.Runs(current.Batches)}
		s.scanner.keepRuns(table, s.tables[table].runs)
	}
	return s.tables[table], nil
}

func (s *snapshot) Keys(ctx context.Context, table schema.Table) (query.Keys, error) {
	current, err := s.pin(ctx, table)
	if err != nil {
		return nil, err
	}
	found := keys{committed: current.Keys}
	for _, run := range current.runs {
		layout, err := s.reader.OfRun(ctx, run).Layout()
		if err != nil {
			return nil, err
		}
		found.unflushed = append(found.unflushed, layout)
	}
	return found, nil
}

func (s *snapshot) Scan(ctx context.Context, request *query.Request, outputs []int) (query.Cursor, error) {
	current, err := s.pin(ctx, request.Table)
	if err != nil {
		return nil, err
	}
	return startCursor(ctx, s.scanner.options.Supervisor, func(ctx context.Context, emit emitter) error {
		j := newJob(ctx, s, current, request)
		switch top := request.Top; {
		case request.Grouped:
			return j.groups(outputs, emit)
		case top != nil && len(top.Order) > 0 && top.Limit > 0 && top.Limit <= maxTopRows:
			return j.topRows(outputs, emit)
		default:
			return j.rows(outputs, emit)
		}
	}), nil
}

func (s *snapshot) Stats() query.Stats {
	s.statsMu.Lock()
	defer s.statsMu.Unlock()
	stats := s.stats
	stats.BytesRead = s.reader.BytesRead.Load()
	return stats
}

func (s *snapshot) count(update func(*query.Stats)) {
	s.statsMu.Lock()
	defer s.statsMu.Unlock()
	update(&s.stats)
}

// reserve charges the query for memory that it holds until it ends.
func (s *snapshot) reserve(bytes int) error {
	if used := s.memoryUsed.Add(int64(bytes)); s.memoryLimit > 0 && used > s.memoryLimit {
		return fmt.Errorf("%w of %d MiB: narrow its time range, or group by fewer distinct values", query.ErrMemory, s.memoryLimit>>20)
	}
	return nil
}
