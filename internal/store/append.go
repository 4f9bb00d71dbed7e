package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/wal"
)

// Refusals that pass: the same rows may be sent again.
var (
	ErrBufferFull = errors.New("the buffer of unflushed rows is full")
	ErrClosed     = errors.New("the store is shutting down")
)

// ErrTooLarge marks a request that can never be stored whole.
var ErrTooLarge = errors.New("the request is too large")

// Append returns once the rows are durable and can be queried. It touches neither the catalog nor
// the bucket, and keeps the payloads. Ending ctx only ends the wait for room in the buffer.
func (s *Store) Append(ctx context.Context, dataset string, encoded []batch.Encoded, identities []dedup.Identity) error {
	if len(encoded) == 0 {
		return nil
	}
	err := s.append(ctx, dataset, encoded, identities)
	if err != nil {
		s.counters.refusals.Add(1)
		return err
	}
	for _, part := range encoded {
		s.counters.rows[part.Table].Add(int64(part.Rows))
	}
	return nil
}

func (s *Store) append(ctx context.Context, dataset string, encoded []batch.Encoded, identities []dedup.Identity) error {
	if err := bucket.CheckDataset(dataset); err != nil {
		return err
	}
	frame := &wal.Frame{ReceivedAt: time.Now().UnixNano(), Dataset: dataset, Identities: identities, Parts: make([]wal.Part, len(encoded))}
	// Opening comes first, so that the log never holds what replay could not read.
	batches := make([]*batch.Batch, len(encoded))
	var size int64
	for i, part := range encoded {
		frame.Parts[i] = wal.Part(part)
		opened, err := openPart(frame, frame.Parts[i])
		if err != nil {
			return err
		}
		weight := loadOf(opened)
		if weight.values > maxRequestValues {
			return fmt.Errorf("%w: its %d rows have %d values, counting a resource's and a scope's attributes once a row, and the limit is %d; "+
				"send fewer records a request", ErrTooLarge, opened.Rows, opened.Values, maxRequestValues)
		}
		batches[i] = opened
		size += weight.bytes
	}

	room, err := s.buffers.reserve(ctx, size)
	if err != nil {
		return err
	}
	defer room.free()
	err = s.options.Log.Append(frame, func(frame *wal.Frame) {
		sequence := frame.Sequence
		for _, b := range batches {
			b.FirstID = s.registered.Stream.RowID(sequence)
			sequence += uint64(b.Rows)
		}
		room.fill(batches)
	})
	if errors.Is(err, wal.ErrFull) {
		s.buffers.hurry()
	}
	return err
}

// openPart opens a part of a frame, all but its FirstID.
func openPart(frame *wal.Frame, part wal.Part) (*batch.Batch, error) {
	b, err := batch.Open(part.Payload, batch.Origin{Dataset: frame.Dataset, ReceivedAt: frame.ReceivedAt})
	if err != nil {
		return nil, err
	}
	if b.Table != part.Table || b.Rows != int(part.Rows) {
		return nil, fmt.Errorf("a batch of %d rows of %s is labelled as %d rows of table %d", b.Rows, b.Table, part.Rows, part.Table)
	}
	return b, nil
}

// Batches lists the table's rows that are acknowledged and not known to be committed, by
// ascending id. A batch leaves the list only after its commit, so a reader that takes the list
// first and the catalog second misses nothing. Callers must not change the slice.
func (s *Store) Batches(table schema.Table) []*batch.Batch { return s.buffers.list(table) }
