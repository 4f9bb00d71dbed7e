// Package segment reads the unit of a scan's work, one file or one run of unflushed batches, as
// dense vectors. It resolves column names, converts types, and caches what it decodes.
package segment

import (
	"context"
	"sync/atomic"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/cache"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// Reader is what the segments of one query share.
type Reader struct {
	Cache *cache.Cache
	// Objects opens a path in the bucket.
	Objects   func(path string) column.RangeReader
	NoIndexes bool
	// BytesRead counts what was read from the bucket.
	BytesRead atomic.Int64
}

// Segment is some rows of one table. It serves one scan, and is safe for concurrent use.
type Segment struct {
	Table            schema.Table
	Rows             int
	MinTime, MaxTime int64
	// Services lists every service among the rows, or is nil if they are not known.
	Services  []string
	Unflushed bool

	ctx    context.Context
	reader *Reader
	// owner tells this segment's values in the cache from all others.
	owner  string
	source source
	// These are nil until first used.
	layout   atomic.Pointer[Layout]
	all      atomic.Pointer[sharedRows]
	examined atomic.Int64
}

// source is where a segment's stored columns come from.
type source interface {
	readLayout() (*Layout, error)
	// readColumn gives nil for a column with no value.
	readColumn(key schema.Key) (*column.Vector, error)
	// mayHave is false only if none of the rows has a value. It reads nothing but needs the layout.
	mayHave(key schema.Key, rows []uint32) bool
	// gather reads no more than it needs for the rows, which ascend.
	gather(into *dense.Gatherer, key schema.Key, rows []uint32) error
}

// What a segment keeps in the cache.
const (
	cachedLayout uint8 = iota
	cachedAllRows
	cachedChunk
	cachedPage
	cachedCodePage
	cachedStored
	cachedReading
	cachedSidecar
	cachedZones
	cachedBitmaps
	cachedBloom
	cachedText
	cachedObjects
	cachedCodes
)

func (s *Segment) key(kind uint8, name string, number int64) cache.Key {
	return cache.Key{Owner: s.owner, Kind: kind, Name: name, Number: number}
}

func (s *Segment) columnKey(kind uint8, key schema.Key, page int) cache.Key {
	return s.key(kind, key.Name, int64(page)<<16|int64(key.Place)<<8|int64(key.Kind))
}

func load[V cache.Value](s *Segment, key cache.Key, read func() (V, error)) (V, error) {
	return cache.Load(s.ctx, s.reader.Cache, key, read)
}

// Err is not nil once the scan has been stopped.
func (s *Segment) Err() error { return context.Cause(s.ctx) }

// Layout tells which keys the segment has.
func (s *Segment) Layout() (*Layout, error) {
	if layout := s.layout.Load(); layout != nil {
		return layout, nil
	}
	layout, err := load(s, s.key(cachedLayout, "", 0), s.source.readLayout)
	if err == nil {
		s.layout.Store(layout)
	}
	return layout, err
}

// Examined is the most rows whose values any one step has asked for.
func (s *Segment) Examined() int64 { return s.examined.Load() }

func (s *Segment) examine(rows int) { s.examined.Store(max(s.examined.Load(), int64(rows))) }

type sharedRows struct{ rowset.Set }

func (r *sharedRows) Size() int { return 8 * len(r.Set) }

// All is the set of all the segment's rows. Callers must not change it.
func (s *Segment) All() rowset.Set {
	if all := s.all.Load(); all != nil {
		return all.Set
	}
	key := s.key(cachedAllRows, "", 0)
	all, ok := cache.Peek[*sharedRows](s.reader.Cache, key)
	if !ok {
		all = &sharedRows{rowset.Full(s.Rows)}
		s.reader.Cache.Put(key, all)
	}
	s.all.CompareAndSwap(nil, all)
	return s.all.Load().Set
}

// IsAll reports whether a set is the very one that All gave, which spares a look at its words.
func (s *Segment) IsAll(rows rowset.Set) bool {
	all := s.all.Load()
	return all != nil && rows.Is(all.Set)
}

// Recycle hands back a filter's result, once nothing refers to it.
func (s *Segment) Recycle(rows rowset.Set) {
	if !s.IsAll(rows) {
		rows.Recycle()
	}
}

// Count is the number of rows in a set of the segment's.
func (s *Segment) Count(rows rowset.Set) int {
	if s.IsAll(rows) {
		return s.Rows
	}
	return rows.Count()
}
