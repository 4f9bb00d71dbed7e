package duck

import (
	"context"
	"runtime/cgo"
	"sync"

	"github.com/openwit/openwit/searchsvc/query"
)

// Scan is a source of rows for one query.
type Scan struct {
	Names []string
	Types []query.Type
	// Rows estimates how many rows there are, or is 0 for "many". It guides the order of joins and
	// the number of threads.
	Rows int
	// Open starts reading the columns whose indexes are listed. It may be called any number of
	// times, from any thread. Every cursor is closed by the time the result is.
	Open func(ctx context.Context, outputs []int) (query.Cursor, error)
}

// feeds is the scans of one query and the state of their reading.
type feeds struct {
	db     *DB
	scans  []Scan
	ctx    context.Context
	cancel context.CancelFunc

	mu       sync.Mutex
	err      error
	bindings []cgo.Handle
	open     map[*feed]struct{}
}

func newFeeds(ctx context.Context, db *DB, scans []Scan) *feeds {
	f := &feeds{db: db, scans: scans, open: map[*feed]struct{}{}}
	f.ctx, f.cancel = context.WithCancel(ctx)
	return f
}

// guard runs part of a callback, and keeps its error or panic as the query's.
func (f *feeds) guard(work func() error) error {
	err := f.db.supervisor.Do("scan", work)
	if err != nil {
		f.mu.Lock()
		if f.err == nil {
			f.err = err
		}
		f.mu.Unlock()
		f.cancel()
	}
	return err
}

func (f *feeds) failure() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

// binding is what DuckDB holds for one call of openwit_scan in a plan.
type binding struct {
	feeds *feeds
	scan  *Scan
}

func (f *feeds) bind(scan *Scan) cgo.Handle {
	handle := cgo.NewHandle(binding{f, scan})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.bindings = append(f.bindings, handle)
	return handle
}

// close closes the cursors that DuckDB has not let go of yet.
func (f *feeds) close() {
	f.mu.Lock()
	open, bindings := f.open, f.bindings
	f.open, f.bindings = nil, nil
	f.mu.Unlock()
	for feed := range open {
		feed.close()
	}
	for _, handle := range bindings {
		handle.Delete()
	}
}

// feed is one reading of a scan, shared by DuckDB's threads.
type feed struct {
	binding
	outputs []int

	// The cursor opens on first use, as DuckDB sets up scans that it then never reads.
	opening, closing sync.Once
	cursor           query.Cursor
	err              error

	mu sync.Mutex
	// rest holds what is left of chunks that were larger than a vector.
	rest []piece
}

// piece is a chunk's rows from start to end.
type piece struct {
	chunk      *query.Chunk
	start, end int
}

func (b binding) newFeed(outputs []int) *feed {
	f := &feed{binding: b, outputs: outputs}
	b.feeds.mu.Lock()
	defer b.feeds.mu.Unlock()
	b.feeds.open[f] = struct{}{}
	return f
}

// next gives at most limit rows, or none when this thread's work is done. A thread that leaves a
// rest always comes back for it, so another may stop meanwhile.
func (f *feed) next(limit int) (piece, error) {
	if err := context.Cause(f.feeds.ctx); err != nil {
		return piece{}, err
	}
	p := f.takeRest(limit)
	if p.chunk != nil {
		return p, nil
	}
	f.opening.Do(func() {
		f.err = f.feeds.guard(func() error {
			cursor, err := f.scan.Open(f.feeds.ctx, f.outputs)
			if err == nil {
				f.cursor = cursor
			}
			return err
		})
	})
	if f.err != nil {
		return piece{}, f.err
	}
	chunk, err := f.cursor.Next()
	if err != nil || chunk == nil {
		return piece{}, err
	}
	if chunk.Rows > limit {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.rest = append(f.rest, piece{chunk, limit, chunk.Rows})
	}
	return piece{chunk, 0, min(chunk.Rows, limit)}, nil
}

func (f *feed) takeRest(limit int) piece {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := len(f.rest) - 1
	if last < 0 {
		return piece{}
	}
	p := f.rest[last]
	if p.end-p.start > limit {
		p.end = p.start + limit
		f.rest[last].start = p.end
		return p
	}
	f.rest[last] = piece{}
	f.rest = f.rest[:last]
	return p
}

func (f *feed) close() {
	f.closing.Do(func() {
		if f.cursor != nil {
			_ = f.feeds.guard(func() error { f.cursor.Close(); return nil }) // guard keeps the error
		}
	})
	f.feeds.mu.Lock()
	defer f.feeds.mu.Unlock()
	delete(f.feeds.open, f)
}
