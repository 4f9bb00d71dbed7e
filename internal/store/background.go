package store

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
)

// After a chore fails, chores rest for a time that doubles between these bounds.
const (
	firstChorePause   = time.Second
	longestChorePause = time.Minute
)

// run flushes until the store closes. It returns a failed flush to its supervisor, which pauses
// and calls it again.
func (s *Store) run(ctx context.Context) error {
	for {
		var wait time.Duration
		err := s.inTurn(ctx, "flush", func(ctx context.Context) (err error) {
			select {
			case <-s.stop:
			default:
				wait, err = s.step(ctx)
			}
			return err
		})
		if err != nil {
			return err
		}
		select {
		case <-s.stop:
			return nil
		case <-s.buffers.wake:
		case <-time.After(wait):
		}
	}
}

// step does the most pressing piece of work, and says how long the next can wait.
func (s *Store) step(ctx context.Context) (time.Duration, error) {
	now := time.Now()
	table, wait := s.buffers.due(now)
	if wait <= 0 || s.progress.undecided != nil {
		return 0, s.flushTable(ctx, table)
	}
	if s.progress.released == s.progress.wal.Positions.Min() && len(s.progress.unindexed) == 0 {
		s.progress.chorePause = 0
		return wait, nil
	}
	if rest := s.progress.choresAt.Sub(now); rest > 0 {
		return min(wait, rest), nil
	}
	s.restAfter(s.release())
	if len(s.progress.unindexed) > 0 {
		s.restAfter(s.indexNext(ctx))
	}
	return 0, nil
}

// restAfter logs a chore's failure, if it had one, and puts off the next try.
func (s *Store) restAfter(err error) {
	if err == nil {
		return
	}
	p := &s.progress
	p.chorePause = min(max(2*p.chorePause, firstChorePause), longestChorePause)
	p.choresAt = time.Now().Add(p.chorePause)
	s.options.Logger.Warn("Upkeep failed and will be tried again; ingest and queries go on", zap.Duration("pause", p.chorePause), zap.Error(err))
}

// release frees the part of the log that the catalog has made needless.
func (s *Store) release() error {
	below := s.progress.wal.Positions.Min()
	if below == s.progress.released || s.progress.replaying {
		return nil
	}
	if err := s.options.Log.Release(below); err != nil {
		return fmt.Errorf("release the write-ahead log: %w", err)
	}
	s.progress.released = below
	return nil
}
