package dedup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
)

// DefaultMemoryBytes keeps lookups off the disk, mostly, up to some 30 million identities.
const DefaultMemoryBytes = 64 << 20

// tableEntryBytes is what an identity costs in a Go map at its emptiest.
const tableEntryBytes = 64

// ErrClosed is returned by a Set after Close.
var ErrClosed = errors.New("the identity set is closed")

// Options configures a Set.
type Options struct {
	FS vfs.FS
	// Dir must exist, and the caller must hold its lock.
	Dir string
	// MemoryBytes is the budget; 0 means DefaultMemoryBytes. A quarter is for the two tables, half
	// for the indexes of the runs, and a quarter for the index of a run being written.
	MemoryBytes int64
	Logger      *zap.Logger
	// Now is the clock; nil means time.Now.
	Now func() time.Time
}

// Set remembers exactly which identities are stored: the newest in a table in memory, the others in
// sorted files called runs. It is safe for concurrent use.
//
// Locks are taken in the order tidying, saving, then either mu or runsMu.
type Set struct {
	options Options
	tidying sync.Mutex
	saving  sync.Mutex

	mu       sync.Mutex
	inFlight map[Key]*claim
	// recent takes new identities. frozen, if it has any, is read-only and on its way to a run.
	recent, frozen table

	// runsMu is held for reading throughout a lookup, so that no run is closed under it.
	runsMu sync.RWMutex
	runs   []*run
	closed bool

	lastRun atomic.Uint64
	// runBytes includes the room that a merge under way will need.
	runBytes, runIdentities atomic.Int64
}

type table struct {
	expires map[Key]int64
	// position is the WAL sequence below which every live identity is here or in an older place.
	position uint64
}

// Open loads the runs in a folder. It works on a full disk.
func Open(options Options) (*Set, error) {
	options.MemoryBytes = cmp.Or(options.MemoryBytes, DefaultMemoryBytes)
	options.Logger = cmp.Or(options.Logger, zap.NewNop())
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Set{options: options, inFlight: map[Key]*claim{}, recent: table{expires: map[Key]int64{}}}
	names, err := options.FS.List(options.Dir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := s.adopt(name); err != nil {
			s.Close()
			return nil, fmt.Errorf("load identities from %s: %w", filepath.Join(options.Dir, name), err)
		}
	}
	s.dropExpired()
	return s, nil
}

// adopt loads a file if it is a run, and deletes it if it is an unfinished or unreadable one.
func (s *Set) adopt(name string) error {
	path := filepath.Join(s.options.Dir, name)
	name, unfinished := strings.CutSuffix(name, vfs.TempSuffix)
	number, ok := parseRunName(name)
	if !ok {
		return nil
	}
	if unfinished {
		return s.options.FS.Remove(path)
	}
	s.lastRun.Store(number)
	loaded, err := s.loadRun(path)
	if errors.Is(err, fileheader.ErrDamaged) {
		s.options.Logger.Warn("Deleting a damaged file of identities: retries of what it listed will be stored again",
			zap.String("file", path))
		return s.options.FS.Remove(path)
	} else if err != nil {
		return err
	}
	s.recent.position = max(s.recent.position, loaded.position)
	s.replaceRuns(nil, loaded)
	return nil
}

// Forget deletes the runs in a folder on which no Set is open.
func Forget(fs vfs.FS, dir string) error {
	names, err := fs.List(dir)
	for _, name := range names {
		if _, ok := parseRunName(name); ok {
			err = errors.Join(err, fs.Remove(filepath.Join(dir, name)))
		}
	}
	return errors.Join(err, fs.SyncDir(dir))
}

func (s *Set) now() int64 { return s.options.Now().UnixNano() }

// Record remembers the identities of a durable WAL frame whose rows end at position. Frames must
// come in order; one that a run already covers is skipped, which bounds what a restart loads.
func (s *Set) Record(identities []Identity, position uint64) {
	if len(identities) == 0 {
		return
	}
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if position <= s.recent.position {
		return
	}
	s.recent.position = position
	for _, identity := range identities {
		if identity.Expires > now {
			s.recent.expires[identity.Key] = identity.Expires
		}
	}
}

// Usage is the size of a Set.
type Usage struct {
	// Identities counts expired ones too, until they are deleted.
	Identities int64
	// DiskBytes includes what the identities in memory will take once saved.
	DiskBytes int64
}

// Usage returns the present size.
func (s *Set) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	recent, frozen := int64(len(s.recent.expires)), int64(len(s.frozen.expires))
	return Usage{
		Identities: recent + frozen + s.runIdentities.Load(),
		DiskBytes:  runSize(recent) + runSize(frozen) + s.runBytes.Load(),
	}
}

// Close closes the runs, once saves and merges under way have ended. It saves nothing.
func (s *Set) Close() {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	s.saving.Lock()
	defer s.saving.Unlock()
	s.runsMu.Lock()
	defer s.runsMu.Unlock()
	for _, r := range s.runs {
		_ = r.file.Close() // It was synced when it was written.
	}
	s.runs, s.closed = nil, true
}

// claim is the sole right to store some keys.
type claim struct {
	set  *Set
	keys []Key
	// seen says, for each key, whether it is stored already.
	seen     []bool
	released chan struct{}
}

// claim takes all the keys, which must differ, and looks them up. While it waits for another claim
// it holds none of them, so claims that overlap in any order cannot deadlock.
func (s *Set) claim(ctx context.Context, keys []Key) (*claim, error) {
	if err := s.Spill(); err != nil {
		return nil, err
	}
	c := &claim{set: s, keys: keys, seen: make([]bool, len(keys)), released: make(chan struct{})}
	for rival := c.take(); rival != nil; rival = c.take() {
		select {
		case <-rival.released:
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for an equal request in flight: %w", ctx.Err())
		}
	}
	// Identities move from the tables to the runs, so looking in that order misses none.
	if err := c.searchRuns(); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

// take claims the keys and looks in the tables, or else returns a claim that holds one of them.
func (c *claim) take() (rival *claim) {
	s, now := c.set, c.set.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range c.keys {
		if rival := s.inFlight[key]; rival != nil {
			return rival
		}
	}
	for i, key := range c.keys {
		s.inFlight[key] = c
		c.seen[i] = s.recent.expires[key] > now || s.frozen.expires[key] > now
	}
	return nil
}

func (c *claim) searchRuns() error {
	s, now := c.set, c.set.now()
	s.runsMu.RLock()
	defer s.runsMu.RUnlock()
	if s.closed {
		return ErrClosed
	}
	var buffer []byte
	for _, r := range slices.Backward(s.runs) {
		for i, key := range c.keys {
			if c.seen[i] || !r.filter.mayHold(key) {
				continue
			}
			if buffer == nil {
				buffer = make([]byte, pageBytes)
			}
			expires, err := r.find(key, buffer)
			if err != nil {
				return err
			}
			c.seen[i] = expires > now
		}
	}
	return nil
}

func (c *claim) release() {
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	for _, key := range c.keys {
		delete(c.set.inFlight, key)
	}
	close(c.released)
}
