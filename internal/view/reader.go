package view

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/unflushed"
)

// maxRounds bounds how often one call starts over because a WAL registered while it ran.
const maxRounds = 8

// Options is what a Reader is made of.
type Options struct {
	Catalog *catalog.Catalog
	// Local gives the store of this process. It may be nil, or return nil.
	Local func() *store.Store
	// Token is sent to the stores of other processes.
	Token  string
	Logger *zap.Logger
}

// Reader reads the tables of one catalog. It is safe for concurrent use.
type Reader struct {
	options Options

	mu      sync.Mutex
	clients map[registration]*unflushed.Client
	closed  bool
}

// registration is one run of one WAL.
type registration struct {
	id    string
	epoch int64
}

func registrationOf(wal catalog.WAL) registration { return registration{wal.ID, wal.Epoch} }

// source is a running store, in this process or another.
type source interface {
	Batches(ctx context.Context, table schema.Table) ([]*batch.Batch, error)
	Flush(ctx context.Context) error
}

type localSource struct{ *store.Store }

func (l localSource) Batches(_ context.Context, table schema.Table) ([]*batch.Batch, error) {
	return l.Store.Batches(table), nil
}

// answer is what one WAL's store said.
type answer struct {
	batches []*batch.Batch
	err     error
}

// New makes a Reader. It connects to other processes only when it needs them.
func New(options Options) *Reader {
	if options.Local == nil {
		options.Local = func() *store.Store { return nil }
	}
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	return &Reader{options: options, clients: map[registration]*unflushed.Client{}}
}

// Close ends the Reader's connections.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for key := range r.clients {
		r.disconnectLocked(key)
	}
}

// Table gives the table with every row that was acknowledged before the call, or fails.
func (r *Reader) Table(ctx context.Context, table schema.Table) (*Table, error) {
	snapshot, answers, err := r.askAll(ctx, func(s source) answer {
		batches, err := s.Batches(ctx, table)
		return answer{batches, err}
	})
	if err != nil {
		return nil, err
	}
	t := &Table{Files: snapshot.Files(table), Keys: snapshot.Keys(table)}
	for wal := range snapshot.ActiveWALs {
		a := answers[registrationOf(wal)]
		if a.err != nil {
			return nil, explain(wal, a.err)
		}
		rest := unflushed.From(a.batches, wal.Stream.RowID(wal.Positions[table]))
		if t.Batches == nil {
			t.Batches = rest
		} else {
			t.Batches = append(t.Batches, rest...)
		}
	}
	return t, nil
}

// Flush returns once every running store has flushed, indexed and released all that it
// acknowledged before the call.
func (r *Reader) Flush(ctx context.Context) error {
	snapshot, answers, err := r.askAll(ctx, func(s source) answer { return answer{err: s.Flush(ctx)} })
	if err != nil {
		return err
	}
	for wal := range snapshot.ActiveWALs {
		if failure := answers[registrationOf(wal)].err; failure != nil {
			err = errors.Join(err, explain(wal, failure))
		}
	}
	return err
}

func explain(wal catalog.WAL, cause error) error {
	err := fmt.Errorf("node %q may hold acknowledged rows that are not flushed: %w", wal.Node, cause)
	if !errors.Is(cause, unflushed.ErrUnreachable) {
		return err
	}
	return fmt.Errorf("%w; start that collector on its write-ahead log in %s, or, if the log is lost, "+
		"on an empty folder of that path and with the same node name, which gives those rows up", err, wal.Directory)
}

// askAll asks the store of each active WAL, and only then reads the catalog: rows that left a
// buffer in between are in the catalog's files. It returns an answer for every WAL that the
// snapshot has as active, going round again for those that registered meanwhile.
func (r *Reader) askAll(ctx context.Context, ask func(source) answer) (*catalog.Snapshot, map[registration]*answer, error) {
	answers := map[registration]*answer{}
	snapshot := r.options.Catalog.Latest()
	for round := range maxRounds {
		// The first snapshot may be stale, which is no basis for calling another process.
		r.askNew(snapshot, answers, ask, round > 0)
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		var err error
		if snapshot, err = r.options.Catalog.Refresh(ctx); err != nil {
			return nil, nil, err
		}
		complete := true
		for wal := range snapshot.ActiveWALs {
			complete = complete && answers[registrationOf(wal)] != nil
		}
		if complete {
			r.forget(snapshot)
			return snapshot, answers, nil
		}
	}
	return nil, nil, errors.New("collectors kept restarting while their unflushed rows were being read: try again")
}

// askNew asks the active WALs that have not answered, all at once.
func (r *Reader) askNew(snapshot *catalog.Snapshot, answers map[registration]*answer, ask func(source) answer, remoteToo bool) {
	var calls sync.WaitGroup
	defer calls.Wait()
	local := r.options.Local()
	for wal := range snapshot.ActiveWALs {
		key := registrationOf(wal)
		switch {
		case answers[key] != nil:
		case local != nil && registrationOf(local.WAL()) == key:
			answers[key] = new(ask(localSource{local}))
		case remoteToo:
			a := &answer{}
			answers[key] = a
			calls.Go(func() {
				a.err = supervise.Supervisor{Logger: r.options.Logger}.Do("read unflushed rows", func() error {
					client, err := r.client(wal)
					if err != nil {
						return err
					}
					*a = ask(client)
					return a.err
				})
			})
		}
	}
}

func (r *Reader) client(wal catalog.WAL) (*unflushed.Client, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errors.New("the search service is shutting down")
	}
	key := registrationOf(wal)
	if r.clients[key] == nil {
		client, err := unflushed.NewClient(wal, r.options.Token)
		if err != nil {
			return nil, err
		}
		r.clients[key] = client
	}
	return r.clients[key], nil
}

// forget drops the fetched batches that are now in files, and the connections that are now useless.
func (r *Reader) forget(snapshot *catalog.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, client := range r.clients {
		switch wal, _ := snapshot.WAL(key.id); {
		case wal.Epoch < key.epoch:
			// The client comes from a later snapshot.
		case wal.Epoch > key.epoch || wal.State == catalog.Drained:
			r.disconnectLocked(key)
		default:
			client.Forget(wal.Positions)
		}
	}
}

func (r *Reader) disconnectLocked(key registration) {
	if err := r.clients[key].Close(); err != nil {
		r.options.Logger.Debug("A Flight connection did not close cleanly", zap.Error(err))
	}
	delete(r.clients, key)
}
