// Package cache keeps decoded columns, pages and indexes in memory, within a limit in bytes.
// What it holds never changes, so nothing is ever invalidated.
package cache

import (
	"container/list"
	"context"
	"sync"
)

// Value is anything that knows its size in bytes.
type Value interface{ Size() int }

// Key names a value. The cache gives its parts no meaning, except that Drop goes by Owner.
type Key struct {
	Owner  string
	Kind   uint8
	Name   string
	Number int64
}

// entryOverhead is roughly what the cache itself spends on one entry.
const entryOverhead = 256

type entry struct {
	key   Key
	value Value
	size  int64
}

// Cache evicts the least recently used value first. It is safe for concurrent use.
type Cache struct {
	limit int64

	mu      sync.Mutex
	size    int64
	owners  map[string]map[Key]*list.Element
	byAge   list.List // of *entry, the most recently used first
	loading map[Key]chan struct{}
}

// New returns a cache of at most limit bytes.
func New(limit int64) *Cache {
	return &Cache{limit: limit, owners: map[string]map[Key]*list.Element{}, loading: map[Key]chan struct{}{}}
}

// Size is the number of bytes held.
func (c *Cache) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size
}

// Peek returns the value of a key if the cache has it.
func Peek[V Value](c *Cache, key Key) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.getLocked(key).(V)
	return value, ok
}

// Load returns the value of a key, calling load if the cache lacks it. Callers that want the same
// key wait for one load; if that fails, the next of them tries for itself.
func Load[V Value](ctx context.Context, c *Cache, key Key, load func() (V, error)) (V, error) {
	for {
		c.mu.Lock()
		value, ok := c.getLocked(key).(V)
		if ok {
			c.mu.Unlock()
			return value, nil
		}
		loaded, busy := c.loading[key]
		if !busy {
			break
		}
		c.mu.Unlock()
		select {
		case <-loaded:
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
	loaded := make(chan struct{})
	c.loading[key] = loaded
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		delete(c.loading, key)
		c.mu.Unlock()
		close(loaded)
	}()

	value, err := load()
	if err == nil {
		c.Put(key, value)
	}
	return value, err
}

// Put stores a value, or measures again one that has grown. One larger than the cache is left out.
func (c *Cache) Put(key Key, value Value) {
	size := int64(value.Size()) + entryOverhead
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeLocked(c.owners[key.Owner][key])
	if size > c.limit {
		return
	}
	for c.size+size > c.limit {
		c.removeLocked(c.byAge.Back())
	}
	if c.owners[key.Owner] == nil {
		c.owners[key.Owner] = map[Key]*list.Element{}
	}
	c.owners[key.Owner][key] = c.byAge.PushFront(&entry{key, value, size})
	c.size += size
}

// Remove forgets one key.
func (c *Cache) Remove(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeLocked(c.owners[key.Owner][key])
}

// Drop forgets everything of one owner.
func (c *Cache) Drop(owner string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, element := range c.owners[owner] {
		c.removeLocked(element)
	}
}

func (c *Cache) getLocked(key Key) Value {
	element := c.owners[key.Owner][key]
	if element == nil {
		return nil
	}
	c.byAge.MoveToFront(element)
	return element.Value.(*entry).value
}

func (c *Cache) removeLocked(element *list.Element) {
	if element == nil {
		return
	}
	old := c.byAge.Remove(element).(*entry)
	owned := c.owners[old.key.Owner]
	if delete(owned, old.key); len(owned) == 0 {
		delete(c.owners, old.key.Owner)
	}
	c.size -= old.size
}
