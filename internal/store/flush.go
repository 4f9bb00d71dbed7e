package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/schema"
)

// flush is a run of a table's oldest batches whose files are in the bucket.
type flush struct {
	catalog.Commit
	batches int
}

// flushBelow commits every row below a sequence. The caller holds the turn.
func (s *Store) flushBelow(ctx context.Context, end uint64) error {
	for _, table := range schema.Tables {
		for {
			batches := s.buffers.list(table)
			if s.progress.undecided == nil && (len(batches) == 0 || sequenceOf(batches[0]) >= end) {
				break
			}
			if err := s.flushTable(ctx, table); err != nil {
				return err
			}
		}
	}
	return nil
}

// flushTable makes one commit: the undecided one if there is one, and otherwise of the table's
// oldest batches. A failure to release or index afterwards is left to the chores.
func (s *Store) flushTable(ctx context.Context, table schema.Table) error {
	var (
		sets  []*column.Set
		files []*catalog.File
	)
	err := s.options.Supervisor.Do("flush", func() (err error) {
		if s.progress.undecided == nil {
			if s.progress.undecided, sets, err = s.upload(ctx, table); err != nil {
				return err
			}
		}
		table = s.progress.undecided.Table
		files, err = s.commit(ctx)
		return err
	})
	s.buffers.noteFlush(err)
	if err != nil {
		s.counters.flushFailures.Add(1)
		return fmt.Errorf("flush %s: %w", table, err)
	}
	s.counters.flushes.Add(1)
	s.restAfter(s.release())
	for i, file := range files {
		var set *column.Set
		if sets != nil {
			set, sets[i] = sets[i], nil
		}
		s.restAfter(s.indexOrQueue(ctx, &indexJob{file: file}, set))
	}
	return nil
}

// upload writes the table's oldest batches to the bucket, and returns the columns of each file.
func (s *Store) upload(ctx context.Context, table schema.Table) (*flush, []*column.Set, error) {
	var settled uint64
	if !s.progress.replaying {
		settled = s.options.Log.Next()
	}
	batches, positions := s.buffers.cut(table, settled)
	for other, committed := range s.progress.wal.Positions {
		// During replay, another table's position may lie beyond what has been read.
		positions[other] = max(positions[other], committed)
	}
	f := &flush{Commit: catalog.Commit{ID: rand.Text(), From: s.progress.wal, To: positions, Table: table}, batches: len(batches)}
	for _, b := range batches {
		f.WALBytes += int64(len(b.Payload))
	}

	selections := pivot.Split(batches)
	var uses []catalog.KeyUse
	for _, selection := range selections {
		for _, use := range selection.Keys() {
			uses = append(uses, catalog.KeyUse(use))
		}
	}
	ids, err := s.options.Catalog.AssignFields(ctx, table, uses)
	if err != nil {
		return nil, nil, err
	}
	sets := make([]*column.Set, len(selections))
	for i, selection := range selections {
		sets[i] = selection.Set(ids)
		file := describe(selection, sets[i])
		file.Path = bucket.DataPath(table, file.Dataset, file.MinTime, f.From.Stream, f.Number())
		err := s.putFile(ctx, &file, sets[i])
		f.Files = append(f.Files, file)
		if err != nil {
			s.discard(ctx, f.Files)
			return nil, nil, err
		}
	}
	return f, sets, nil
}

// discard removes files that no journal entry or commit has named, so that retries do not fill
// the bucket. What it cannot remove is an orphan, as after a crash.
func (s *Store) discard(ctx context.Context, files []catalog.NewFile) {
	for _, file := range files {
		if err := s.options.Bucket.Delete(context.WithoutCancel(ctx), file.Path); err != nil {
			s.options.Logger.Debug("An unused file stays in the bucket", zap.Error(err))
		}
	}
}

// commit journals and commits the undecided flush, and lets go of its batches.
func (s *Store) commit(ctx context.Context) ([]*catalog.File, error) {
	f := s.progress.undecided
	if err := s.journal(ctx, f); err != nil {
		return nil, err
	}
	files, err := s.options.Catalog.Commit(ctx, &f.Commit)
	if errors.Is(err, catalog.ErrSuperseded) {
		// Rows acknowledged from here on could never be queried.
		s.buffers.refuse(err)
	}
	if err != nil {
		return nil, err
	}
	s.progress.undecided = nil
	s.progress.wal.Commits, s.progress.wal.Positions = f.Number(), f.To
	s.buffers.drop(f.Table, f.batches)
	return files, nil
}

// journal writes the flush's entry, unless another process has registered the log since: the
// entry's name would then be one of that process's.
func (s *Store) journal(ctx context.Context, f *flush) error {
	snapshot, err := s.options.Catalog.Refresh(ctx)
	if err != nil {
		return err
	}
	if stored, _ := snapshot.WAL(f.From.ID); stored.Epoch != f.From.Epoch {
		return nil
	}
	entry := bucket.JournalEntry{
		StoreID: s.options.Catalog.StoreID(), Stream: f.From.Stream, WAL: f.From.ID, Node: f.From.Node,
		Number: f.Number(), ID: f.ID, Table: f.Table.String(), Positions: map[string]uint64{},
	}
	for _, table := range schema.Tables {
		entry.Positions[table.String()] = f.To[table]
	}
	for _, file := range f.Files {
		entry.Files = append(entry.Files, bucket.JournalFile{Path: file.Path, Size: file.Size, Rows: file.Rows})
	}
	return s.options.Bucket.PutJournalEntry(ctx, entry)
}
