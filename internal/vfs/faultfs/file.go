package faultfs

import (
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"syscall"
)

// sectorBytes is the unit that reaches the disk whole. It is far below a real sector, so that the
// small files of a test tear too.
const sectorBytes = 64

// inode is a file's content, as reads see it and as the disk holds it.
type inode struct {
	cached, stored []byte
	dirty          map[int]bool // by sector
}

func newInode(content []byte) *inode {
	return &inode{cached: content, stored: slices.Clone(content), dirty: map[int]bool{}}
}

func resized(content []byte, size int) []byte {
	if size <= len(content) {
		return content[:size]
	}
	return append(content, make([]byte, size-len(content))...)
}

func (n *inode) markDirty(from, to int) {
	for sector := from / sectorBytes; from < to && sector*sectorBytes < to; sector++ {
		n.dirty[sector] = true
	}
}

func (n *inode) resize(size int) {
	n.markDirty(len(n.cached), size)
	n.cached = resized(n.cached, size)
}

// copyDirty copies to dst those unsynced sectors that chosen says yes to.
func (n *inode) copyDirty(dst []byte, chosen func() bool) {
	size := min(len(dst), len(n.cached))
	for _, sector := range slices.Sorted(maps.Keys(n.dirty)) {
		if start := sector * sectorBytes; start < size && chosen() {
			copy(dst[start:], n.cached[start:min(start+sectorBytes, size)])
		}
	}
}

func (n *inode) afterCrash(random *rand.Rand) *inode {
	low, high := min(len(n.stored), len(n.cached)), max(len(n.stored), len(n.cached))
	size := []int{low, low + random.IntN(high-low+1), high, high}[random.IntN(4)]
	content := resized(slices.Clone(n.stored), size)
	n.copyDirty(content, randomShare(random))
	return newInode(content)
}

// file is an open inode. Hooks are told the path that it was opened by.
type file struct {
	fs     *FS
	path   string
	node   *inode
	closed bool
}

func (f *file) attempt(op Op, act func(fault error) error) error {
	return f.fs.attempt(op, f.path, func(fault error) error {
		if f.closed {
			return fs.ErrClosed
		}
		return act(fault)
	})
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.attempt(Read, func(fault error) error {
		if fault == nil && offset < int64(len(f.node.cached)) {
			n = copy(p, f.node.cached[offset:])
		}
		return fault
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.attempt(Write, func(fault error) error {
		if fault != nil {
			p = p[:len(p)/2]
		}
		if f.fs.limit >= 0 {
			largest := int64(len(f.node.cached)) + max(f.fs.limit-f.fs.usedLocked(), 0)
			if fits := max(largest-offset, 0); fits < int64(len(p)) {
				p, fault = p[:fits], syscall.ENOSPC
			}
		}
		if n = len(p); n > 0 {
			start := int(offset)
			f.node.resize(max(len(f.node.cached), start+n))
			copy(f.node.cached[start:], p)
			f.node.markDirty(start, start+n)
		}
		return fault
	})
	return n, err
}

func (f *file) Truncate(size int64) error {
	return f.attempt(Truncate, func(fault error) error {
		if fault == nil {
			f.node.resize(int(size))
		}
		return fault
	})
}

func (f *file) Sync() error {
	return f.attempt(Sync, func(fault error) error {
		reaches := func() bool { return true }
		if fault != nil {
			reaches = randomShare(f.fs.random)
		}
		if reaches() {
			f.node.stored = resized(f.node.stored, len(f.node.cached))
		}
		f.node.copyDirty(f.node.stored, reaches)
		clear(f.node.dirty)
		return fault
	})
}

func (f *file) BypassCache() int {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return f.fs.block
}

func (f *file) Size() (int64, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return int64(len(f.node.cached)), nil
}

func (f *file) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if f.closed {
		return fs.ErrClosed
	}
	f.closed = true
	return nil
}
