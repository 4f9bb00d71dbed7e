// Package faultfs is an in-memory vfs.FS for tests. It fails operations on demand, runs out of
// space, and loses what was not synced when the power is cut.
package faultfs

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"github.com/openwit/openwit/internal/vfs"
)

// ErrDead fails every operation on an FS after its Crash or Kill.
var ErrDead = errors.New("the simulated process is dead")

// Op is a kind of operation.
type Op string

// The operations that a Hook sees.
const (
	Create   Op = "create"
	Open     Op = "open"
	Stat     Op = "stat"
	Read     Op = "read"
	Write    Op = "write"
	Truncate Op = "truncate"
	Sync     Op = "sync"
	Remove   Op = "remove"
	Rename   Op = "rename"
	Mkdir    Op = "mkdir"
	List     Op = "list"
	SyncDir  Op = "syncdir"
	Lock     Op = "lock"
)

// Hook runs before each operation, and fails it by returning an error. It may block, and may call
// Crash or Kill. A failed Write leaves half its bytes. A failed Sync stores a random share of the
// unsynced sectors and forgets that the others were ever written, as Linux does.
type Hook func(op Op, path string) error

// FS is one process's view of a simulated disk. It is safe for concurrent use.
type FS struct {
	*disk
	hook  Hook
	dead  bool
	locks map[string]bool
}

// disk is what outlives a process. Its mutex also guards every FS and file on it.
type disk struct {
	mu      sync.Mutex
	random  *rand.Rand
	limit   int64
	block   int
	dirs    map[string]bool
	names   map[string]*inode
	durable map[string]*inode
	pending []nameChange
}

// nameChange is a creation (no from), a removal (no to) or a rename that awaits SyncDir.
type nameChange struct {
	dir, from, to string
	node          *inode
}

func (c nameChange) applyTo(names map[string]*inode) {
	if c.from != "" {
		if names[c.from] != c.node {
			return // The change that it builds on was lost.
		}
		delete(names, c.from)
	}
	if c.to != "" {
		names[c.to] = c.node
	}
}

// New returns an empty file system without a size limit.
func New() *FS {
	return mount(&disk{
		random:  rand.New(rand.NewPCG(1, 1)),
		limit:   -1,
		block:   1,
		dirs:    map[string]bool{},
		names:   map[string]*inode{},
		durable: map[string]*inode{},
	})
}

func mount(d *disk) *FS { return &FS{disk: d, locks: map[string]bool{}} }

// SetHook replaces the hook; nil removes it.
func (f *FS) SetHook(hook Hook) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

// SetLimit makes writes fail with ENOSPC once the files hold that many bytes. A negative limit is none.
func (f *FS) SetLimit(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.limit = bytes
}

// SetBlockBytes sets what files answer as a vfs.CacheBypasser. It is 1 at first.
func (f *FS) SetBlockBytes(bytes int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.block = bytes
}

// Used returns the total size of the files.
func (f *FS) Used() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.usedLocked()
}

func (d *disk) usedLocked() (bytes int64) {
	for _, node := range d.names {
		bytes += int64(len(node.cached))
	}
	return bytes
}

// Kill ends the process, as kill -9 does, and returns the next one's view: it has no hook and no
// locks, and what was unsynced is still there and still unsynced.
func (f *FS) Kill() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dead = true
	return mount(f.disk)
}

// Crash cuts the power and returns the file system as the next boot finds it: what was synced, and
// a random share of the other sectors, sizes and folder entries.
func (f *FS) Crash(random *rand.Rand) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dead = true
	names := maps.Clone(f.durable)
	survives := randomShare(random)
	for _, change := range f.pending {
		if survives() {
			change.applyTo(names)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		names[name] = names[name].afterCrash(random)
	}
	return mount(&disk{
		random:  rand.New(rand.NewPCG(random.Uint64(), 1)),
		limit:   f.limit,
		block:   f.block,
		dirs:    maps.Clone(f.dirs),
		names:   names,
		durable: maps.Clone(names),
	})
}

// randomShare returns a coin that always, never or sometimes says yes.
func randomShare(random *rand.Rand) func() bool {
	odds := []float64{0, 0.5, 0.9, 1}[random.IntN(4)]
	return func() bool { return random.Float64() < odds }
}

// attempt asks the hook, then calls act under the lock with the hook's answer.
func (f *FS) attempt(op Op, path string, act func(fault error) error) error {
	f.mu.Lock()
	hook, dead := f.hook, f.dead
	f.mu.Unlock()
	var fault error
	if hook != nil && !dead {
		fault = hook(op, path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	err := ErrDead
	if !f.dead {
		err = act(fault)
	}
	if err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return nil
}

// do is attempt for an operation that has no effect when it fails.
func (f *FS) do(op Op, path string, act func() error) error {
	return f.attempt(op, path, func(fault error) error {
		if fault != nil {
			return fault
		}
		return act()
	})
}

func (d *disk) changeLocked(change nameChange) error {
	if change.node == nil || !d.dirs[change.dir] {
		return fs.ErrNotExist
	}
	change.applyTo(d.names)
	d.pending = append(d.pending, change)
	return nil
}

// Create implements vfs.FS.
func (f *FS) Create(path string) (vfs.File, error) {
	return f.open(Create, path, func(path string) error {
		if node := f.names[path]; node != nil {
			node.resize(0)
			return nil
		}
		return f.changeLocked(nameChange{dir: filepath.Dir(path), to: path, node: newInode(nil)})
	})
}

// CreateNew implements vfs.FS.
func (f *FS) CreateNew(path string) (vfs.File, error) {
	return f.open(Create, path, func(path string) error {
		if f.names[path] != nil || f.dirs[path] {
			return fs.ErrExist
		}
		return f.changeLocked(nameChange{dir: filepath.Dir(path), to: path, node: newInode(nil)})
	})
}

// Stat implements vfs.FS.
func (f *FS) Stat(path string) (info vfs.Info, err error) {
	path = filepath.Clean(path)
	err = f.do(Stat, path, func() error {
		if node := f.names[path]; node != nil {
			info.Size = int64(len(node.cached))
		} else if info.IsDir = f.dirs[path]; !info.IsDir {
			return fs.ErrNotExist
		}
		return nil
	})
	return info, err
}

// Open implements vfs.FS.
func (f *FS) Open(path string) (vfs.File, error) {
	return f.open(Open, path, func(path string) error {
		if f.names[path] == nil {
			return fs.ErrNotExist
		}
		return nil
	})
}

func (f *FS) open(op Op, path string, prepare func(path string) error) (vfs.File, error) {
	opened := &file{fs: f, path: filepath.Clean(path)}
	err := f.do(op, opened.path, func() error {
		err := prepare(opened.path)
		opened.node = f.names[opened.path]
		return err
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// Remove implements vfs.FS.
func (f *FS) Remove(path string) error {
	path = filepath.Clean(path)
	return f.do(Remove, path, func() error {
		return f.changeLocked(nameChange{dir: filepath.Dir(path), from: path, node: f.names[path]})
	})
}

// Rename implements vfs.FS. The hook is told the new name.
func (f *FS) Rename(from, to string) error {
	from, to = filepath.Clean(from), filepath.Clean(to)
	return f.do(Rename, to, func() error {
		return f.changeLocked(nameChange{dir: filepath.Dir(to), from: from, to: to, node: f.names[from]})
	})
}

// MkdirAll implements vfs.FS.
func (f *FS) MkdirAll(dir string) error {
	return f.do(Mkdir, dir, func() error {
		for dir := filepath.Clean(dir); !f.dirs[dir]; dir = filepath.Dir(dir) {
			f.dirs[dir] = true
		}
		return nil
	})
}

// List implements vfs.FS.
func (f *FS) List(dir string) (names []string, err error) {
	dir = filepath.Clean(dir)
	err = f.do(List, dir, func() error {
		if !f.dirs[dir] {
			return fs.ErrNotExist
		}
		for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(f.names)), maps.Keys(f.dirs)) {
			if filepath.Dir(path) == dir && path != dir {
				names = append(names, filepath.Base(path))
			}
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

// SyncDir implements vfs.FS.
func (f *FS) SyncDir(dir string) error {
	dir = filepath.Clean(dir)
	return f.do(SyncDir, dir, func() error {
		for _, change := range f.pending {
			if change.dir == dir {
				change.applyTo(f.durable)
			}
		}
		f.pending = slices.DeleteFunc(f.pending, func(c nameChange) bool { return c.dir == dir })
		return nil
	})
}

// Lock implements vfs.FS. It makes no file.
func (f *FS) Lock(path string) (io.Closer, error) {
	path = filepath.Clean(path)
	err := f.do(Lock, path, func() error {
		if f.locks[path] {
			return vfs.ErrLocked
		}
		f.locks[path] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	return heldLock{f, path}, nil
}

type heldLock struct {
	fs   *FS
	path string
}

func (l heldLock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	delete(l.fs.locks, l.path)
	return nil
}
