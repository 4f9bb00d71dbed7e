// Package scan answers query requests from files and unflushed rows alike. It prunes segments,
// filters them on every core, and then gives rows, the top rows or groups.
package scan

import (
	"context"
	"sync"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/machine"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/view"
	"github.com/openwit/openwit/searchsvc/cache"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// Source gives a table at one consistent point.
type Source interface {
	Table(ctx context.Context, table schema.Table) (*view.Table, error)
}

// Options is what a Scanner reads from.
type Options struct {
	Source Source
	// Objects opens a path in the bucket.
	Objects func(path string) column.RangeReader
	// CacheBytes bounds the column cache. Zero is a quarter of the machine's or container's memory.
	CacheBytes int64
	Supervisor supervise.Supervisor
}

// Settings are one query's limits and switches.
type Settings struct {
	// MemoryLimit bounds, in bytes, the groups and top rows that the query holds. Zero is no limit.
	MemoryLimit int64
	NoIndexes   bool
}

// Scanner holds what queries share. It is safe for concurrent use.
type Scanner struct {
	options Options
	cache   *cache.Cache

	mu sync.Mutex
	// runOwners holds, for each table, the cache owners of the unflushed runs last seen.
	runOwners [len(schema.Tables)]map[string]bool
}

// New returns a scanner with an empty cache.
func New(options Options) *Scanner {
	if options.CacheBytes == 0 {
		options.CacheBytes = machine.Memory() / 4
	}
	return &Scanner{options: options, cache: cache.New(options.CacheBytes)}
}

// CachedBytes is the size of the column cache now.
func (s *Scanner) CachedBytes() int64 { return s.cache.Size() }

// Snapshot starts a query. Each table is pinned when the query first uses it.
func (s *Scanner) Snapshot(settings Settings) query.Snapshot {
	return &snapshot{
		scanner: s, memoryLimit: settings.MemoryLimit,
		reader: segment.Reader{Cache: s.cache, Objects: s.options.Objects, NoIndexes: settings.NoIndexes},
	}
}

// keepRuns drops from the cache the runs that have been flushed or have grown since last seen.
func (s *Scanner) keepRuns(table schema.Table, runs []segment.Run) {
	current := make(map[string]bool, len(runs))
	for _, run := range runs {
		current[run.Owner] = true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for owner := range s.runOwners[table] {
		if !current[owner] {
			s.cache.Drop(owner)
		}
	}
	s.runOwners[table] = current
}
