// Package store takes rows from acknowledgement to Parquet. One Store serves one write-ahead log:
// it appends to the log, holds the logged batches for queries, and flushes them to the bucket and
// the catalog in the background.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/index"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/wal"
)

// Catalog is what a store needs of a *catalog.Catalog.
type Catalog interface {
	StoreID() string
	Refresh(ctx context.Context) (*catalog.Snapshot, error)
	Claim(walID string) (io.Closer, error)
	Register(ctx context.Context, r catalog.Registration) (wal catalog.WAL, abandoned []catalog.WAL, err error)
	AssignFields(ctx context.Context, table schema.Table, uses []catalog.KeyUse) (map[schema.Key]schema.FieldID, error)
	Commit(ctx context.Context, commit *catalog.Commit) ([]*catalog.File, error)
	SetSidecar(ctx context.Context, file *catalog.File, sidecar catalog.Sidecar) (listed string, err error)
	MarkDrained(ctx context.Context, wal catalog.WAL) error
}

// Limits says when a store flushes and how much it holds. All but BufferWait must be positive.
type Limits struct {
	// A table is flushed once it has FlushRows or FlushBytes, or a row as old as FlushAge.
	FlushRows  int
	FlushBytes int64
	FlushAge   time.Duration
	// BufferBytes bounds the batches of all tables. Past it a sender waits up to BufferWait.
	BufferBytes int64
	BufferWait  time.Duration
}

// DefaultLimits gives files that are large enough to scan well, and a buffer that holds the rows
// of one while those of the next arrive.
func DefaultLimits() Limits {
	return Limits{FlushRows: 512 << 10, FlushBytes: 80 << 20, FlushAge: time.Minute, BufferBytes: 160 << 20, BufferWait: 3 * time.Second}
}

// Options is what a store is made of. It closes none of it.
type Options struct {
	Log     *wal.Log
	Catalog Catalog
	Bucket  *bucket.Bucket
	// Node, Directory and FlightAddress tell readers of the catalog where the log is.
	Node, Directory, FlightAddress string

	Limits     Limits
	Indexes    index.Options
	Supervisor supervise.Supervisor
	Logger     *zap.Logger
}

// Store is the writing side of one write-ahead log. It is safe for concurrent use.
type Store struct {
	options    Options
	registered catalog.WAL
	claim      io.Closer
	indexer    Indexer
	buffers    *buffers
	counters   counters

	// turn is held for each flush and index build, so that only one takes memory at a time. It
	// guards progress, and is taken before the buffers' lock.
	turn     chan struct{}
	progress progress

	stop       chan struct{}
	abort      context.CancelFunc
	background sync.WaitGroup
	closeOnce  sync.Once
	closeErr   error
}

// progress is how far flushing has come.
type progress struct {
	// wal is the catalog's record of the log, as of the last commit known to have succeeded.
	wal catalog.WAL
	// undecided is a commit that was begun and is not known to have succeeded. It is repeated
	// until it does, since its files may be in use.
	undecided *flush
	replaying bool
	released  uint64
	unindexed []*indexJob
	// Releasing the log and building indexes are chores: after a failure they rest until choresAt.
	choresAt   time.Time
	chorePause time.Duration
}

// Open registers the log in the catalog, replays what it holds beyond the catalog's positions,
// and starts flushing.
func Open(ctx context.Context, options Options) (*Store, error) {
	claim, err := options.Catalog.Claim(options.Log.ID())
	if err != nil {
		return nil, fmt.Errorf("use the write-ahead log in %s: %w", options.Directory, err)
	}
	s, err := recoverStore(ctx, options)
	if err != nil {
		return nil, errors.Join(err, claim.Close())
	}
	s.claim = claim
	ctx, s.abort = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { options.Supervisor.Run(ctx, "flush", s.run) })
	return s, nil
}

// WAL is the catalog's record of the log as it was registered.
func (s *Store) WAL() catalog.WAL { return s.registered }

// Close refuses further rows, waits for those on their way, and flushes. After an error, what was
// not flushed is still in the log. Close may be called more than once.
func (s *Store) Close(ctx context.Context) error {
	s.closeOnce.Do(func() {
		s.buffers.refuse(ErrClosed)
		s.buffers.appends.Wait()
		close(s.stop)
		// A flush that is under way may finish, unless the caller's time runs out.
		defer context.AfterFunc(ctx, s.abort)()
		err := s.inTurn(ctx, "shutdown", s.drain)
		s.abort()
		s.background.Wait()
		if err != nil {
			s.closeErr = fmt.Errorf("flush at shutdown (unflushed rows stay in %s for the next start): %w", s.options.Directory, err)
		}
		s.closeErr = errors.Join(s.closeErr, s.claim.Close())
	})
	return s.closeErr
}

func (s *Store) drain(ctx context.Context) error {
	if err := s.flushBelow(ctx, s.buffers.end()); err != nil {
		return err
	}
	if err := s.options.Catalog.MarkDrained(ctx, s.progress.wal); err != nil {
		return err
	}
	if err := s.release(); err != nil {
		s.options.Logger.Warn("The write-ahead log will be trimmed at the next start", zap.Error(err))
	}
	return nil
}

// Flush returns once every row acknowledged before the call is in a committed and indexed file,
// and its space in the log is released.
func (s *Store) Flush(ctx context.Context) error {
	end := s.buffers.end()
	// The background task takes up whatever this leaves undone.
	defer s.buffers.wakeFlusher()
	return s.inTurn(ctx, "flush", func(ctx context.Context) error {
		if err := s.flushBelow(ctx, end); err != nil {
			return err
		}
		err := s.release()
		for range len(s.progress.unindexed) {
			err = errors.Join(err, s.indexNext(ctx))
		}
		return err
	})
}

func (s *Store) inTurn(ctx context.Context, task string, work func(context.Context) error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-s.turn }()
	return s.options.Supervisor.Do(task, func() error { return work(ctx) })
}
