package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxListedSQL is how many bytes of a statement the list shows.
const maxListedSQL = 4096

// State tells whether a query has its turn.
type State string

// The states.
const (
	Queued  State = "queued"
	Running State = "running"
)

// Query describes a query that runs or waits to.
type Query struct {
	ID        uint64    `json:"id"`
	State     State     `json:"state"`
	SQL       string    `json:"sql"`
	Client    string    `json:"client"`
	Started   time.Time `json:"started"`
	ElapsedMs float64   `json:"elapsed_ms"`
}

// registry admits queries in the order of their coming, and knows those that have not ended.
type registry struct {
	limits Limits
	// slots holds a token for each running query.
	slots chan struct{}

	mu      sync.Mutex
	lastID  uint64
	entries map[uint64]*entry
	closed  bool
	present sync.WaitGroup
}

type entry struct {
	id      uint64
	request Request
	began   time.Time
	cancel  context.CancelCauseFunc
	running bool // guarded by the registry's lock
}

func newRegistry(limits Limits) *registry {
	return &registry{limits: limits, slots: make(chan struct{}, limits.Concurrency), entries: map[uint64]*entry{}}
}

// admit waits for a query's turn. Unless it fails, the caller must leave.
func (r *registry) admit(ctx context.Context, request Request, began time.Time, cancel context.CancelCauseFunc) (*entry, error) {
	e := &entry{request: request, began: began, cancel: cancel}
	if err := r.add(e); err != nil {
		return nil, err
	}
	if err := r.takeSlot(ctx); err != nil {
		r.leave(e)
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	e.running = true
	return e, nil
}

func (r *registry) add(e *entry) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return shuttingDown()
	}
	if len(r.entries) >= r.limits.Concurrency+r.limits.Queue {
		return &Error{Code: Busy, Message: fmt.Sprintf(
			"too many queries: %d are running and %d waiting; try again, or raise limits::concurrency or limits::queue",
			r.limits.Concurrency, r.limits.Queue)}
	}
	r.lastID++
	e.id, r.entries[r.lastID] = r.lastID, e
	r.present.Add(1)
	return nil
}

func (r *registry) takeSlot(ctx context.Context) error {
	select {
	case r.slots <- struct{}{}:
		return nil
	default:
	}
	patience := time.NewTimer(r.limits.QueueTimeout)
	defer patience.Stop()
	select {
	case r.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-patience.C:
		return &Error{Code: Busy, Message: fmt.Sprintf(
			"too many queries: this one waited %s behind the %d that are running; try again, or raise limits::concurrency",
			r.limits.QueueTimeout, r.limits.Concurrency)}
	}
}

func (r *registry) leave(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, e.id)
	if e.running {
		<-r.slots
	}
	r.present.Done()
}

func (r *registry) list() []Query {
	r.mu.Lock()
	defer r.mu.Unlock()
	queries := make([]Query, 0, len(r.entries))
	for _, e := range r.entries {
		q := Query{
			ID: e.id, State: Queued, SQL: e.request.SQL, Client: e.request.Client,
			Started: e.began.UTC(), ElapsedMs: milliseconds(time.Since(e.began)),
		}
		if e.running {
			q.State = Running
		}
		if len(q.SQL) > maxListedSQL {
			q.SQL = strings.ToValidUTF8(q.SQL[:maxListedSQL], "") + "…"
		}
		queries = append(queries, q)
	}
	slices.SortFunc(queries, func(a, b Query) int { return cmp.Compare(a.ID, b.ID) })
	return queries
}

func (r *registry) cancel(id uint64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, found := r.entries[id]
	if found {
		e.cancel(&Error{Code: Canceled, Message: fmt.Sprintf("query %d was canceled by an administrator", id)})
	}
	return found
}

func (r *registry) close() {
	r.mu.Lock()
	r.closed = true
	for _, e := range r.entries {
		e.cancel(shuttingDown())
	}
	r.mu.Unlock()
	r.present.Wait()
}

func shuttingDown() *Error {
	return &Error{Code: Unavailable, Message: "the search service is shutting down"}
}
