package store

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/wal"
)

// recoverStore makes a store that holds all its log's unflushed rows, with no background task.
func recoverStore(ctx context.Context, options Options) (*Store, error) {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	s := &Store{
		options: options,
		indexer: Indexer{Catalog: options.Catalog, Bucket: options.Bucket, Options: options.Indexes},
		buffers: newBuffers(options.Limits),
		turn:    make(chan struct{}, 1),
		stop:    make(chan struct{}),
	}
	snapshot, err := options.Catalog.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkAgreement(ctx, snapshot); err != nil {
		return nil, err
	}
	if err := s.register(ctx); err != nil {
		return nil, err
	}
	if snapshot, err = options.Catalog.Refresh(ctx); err != nil {
		return nil, err
	}
	s.progress.unindexed = s.unindexedFiles(snapshot)
	if err := s.replay(ctx); err != nil {
		return nil, fmt.Errorf("replay the write-ahead log in %s: %w", options.Directory, err)
	}
	return s, nil
}

// checkAgreement refuses a log, catalog and bucket that have not come here together, since going
// on would hide rows that were acknowledged, or that will be.
func (s *Store) checkAgreement(ctx context.Context, snapshot *catalog.Snapshot) error {
	log, dir := s.options.Log, s.options.Directory
	known, registered := snapshot.WAL(log.ID())
	switch released := log.Released(); {
	case !registered && released > 0:
		return fmt.Errorf("the write-ahead log in %s has flushed rows to a catalog other than this one: "+
			"point openwit_catalog at that catalog and its bucket, or move the folder away to start afresh", dir)
	case !registered:
		return nil
	case released > known.Positions.Min():
		return fmt.Errorf("the catalog is older than the write-ahead log in %s: it lists rows up to sequence %d, but those up to %d have been flushed; "+
			"use the latest copy of the catalog", dir, known.Positions.Min(), released)
	}
	for _, position := range known.Positions {
		if position > log.Next() {
			return fmt.Errorf("the write-ahead log in %s is older than the catalog: it ends at sequence %d, but rows up to %d have been flushed; "+
				"use the latest copy of the folder, or move it away to start a new log", dir, log.Next(), position)
		}
	}
	// The journal's next entry may be that of a flush that crashed. The one after proves a commit.
	ahead, err := s.options.Bucket.JournalEntry(ctx, known.Stream, known.Commits+2)
	if ahead != nil {
		return fmt.Errorf("the catalog is older than the bucket: it lacks commit %d of the write-ahead log in %s; use the latest copy of the catalog",
			known.Commits+1, dir)
	}
	return err
}

func (s *Store) register(ctx context.Context) error {
	registered, abandoned, err := s.options.Catalog.Register(ctx, catalog.Registration{
		ID: s.options.Log.ID(), Node: s.options.Node, Directory: s.options.Directory, FlightAddress: s.options.FlightAddress,
	})
	if err != nil {
		return err
	}
	for _, old := range abandoned {
		s.options.Logger.Warn("The write-ahead log that was in this folder is gone, and did not shut down cleanly. "+
			"Queries go on without the rows that it had not flushed; start a collector on the old folder to bring them back.",
			zap.String("directory", old.Directory), zap.String("old_wal", old.ID))
	}
	s.registered, s.progress.wal = registered, registered
	return nil
}

// unindexedFiles finds the files without a sidecar that no other running store will see to.
func (s *Store) unindexedFiles(snapshot *catalog.Snapshot) []*indexJob {
	othersDuty := map[schema.Stream]bool{}
	for _, other := range snapshot.WALs {
		othersDuty[other.Stream] = other.State == catalog.Active && other.Stream != s.registered.Stream
	}
	var jobs []*indexJob
	for _, table := range schema.Tables {
		for _, file := range snapshot.Files(table) {
			if stream, _ := schema.SplitRowID(file.MinID); file.IndexPath == "" && !othersDuty[stream] {
				jobs = append(jobs, &indexJob{file: file})
			}
		}
	}
	return jobs
}

func (s *Store) replay(ctx context.Context) error {
	s.progress.replaying = true
	defer func() { s.progress.replaying = false }()
	committed := s.registered.Positions
	return s.options.Log.Replay(committed.Min(), func(frame *wal.Frame) error {
		var batches []*batch.Batch
		next := frame.Sequence
		for _, part := range frame.Parts {
			sequence := next
			next += uint64(part.Rows)
			if int(part.Table) < len(committed) && sequence < committed[part.Table] {
				continue
			}
			b, err := openPart(frame, part)
			if err != nil {
				return fmt.Errorf("the rows at sequence %d: %w", sequence, err)
			}
			b.FirstID = s.registered.Stream.RowID(sequence)
			batches = append(batches, b)
		}
		s.buffers.add(batches)
		return s.makeRoom(ctx)
	})
}

// makeRoom flushes during replay, for a log that holds more than the buffer now allows.
func (s *Store) makeRoom(ctx context.Context) error {
	for s.buffers.size() > s.options.Limits.BufferBytes {
		table, _ := s.buffers.due(time.Now())
		if err := s.flushTable(ctx, table); err != nil {
			return err
		}
	}
	return ctx.Err()
}
