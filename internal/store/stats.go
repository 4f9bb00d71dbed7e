package store

import (
	"sync/atomic"

	"github.com/openwit/openwit/internal/schema"
)

// Stats counts what a store has done since it was opened.
type Stats struct {
	// Rows is the rows acknowledged, by table.
	Rows [len(schema.Tables)]int64
	// BufferBytes is the size of the batches held now.
	BufferBytes int64
	// Refusals is the appends that failed.
	Refusals                              int64
	Flushes, FlushFailures, IndexFailures int64
}

type counters struct {
	rows                                            [len(schema.Tables)]atomic.Int64
	refusals, flushes, flushFailures, indexFailures atomic.Int64
}

// Stats reads the store's counters.
func (s *Store) Stats() Stats {
	stats := Stats{
		BufferBytes:   s.buffers.size(),
		Refusals:      s.counters.refusals.Load(),
		Flushes:       s.counters.flushes.Load(),
		FlushFailures: s.counters.flushFailures.Load(),
		IndexFailures: s.counters.indexFailures.Load(),
	}
	for table := range stats.Rows {
		stats.Rows[table] = s.counters.rows[table].Load()
	}
	return stats
}
