package bucket

import (
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/openwit/openwit/internal/vfs"
)

// maxOpenFiles leaves most of a limit of 1,024 descriptors to connections.
const maxOpenFiles = 256

// openFiles keeps the files read most recently open, so that a range read is one system call.
type openFiles struct {
	fs vfs.FS

	mu     sync.Mutex
	recent *simplelru.LRU[string, *sharedFile]
	closed bool
}

// sharedFile is closed by its last user; the list of recent files counts as one.
type sharedFile struct {
	vfs.File
	users atomic.Int32
}

func (f *sharedFile) release() {
	if f.users.Add(-1) == 0 {
		_ = f.Close() // Nothing was written to it.
	}
}

func newOpenFiles(fs vfs.FS) *openFiles {
	// NewLRU fails only on a size below one.
	recent, _ := simplelru.NewLRU(maxOpenFiles, func(_ string, file *sharedFile) { file.release() })
	return &openFiles{fs: fs, recent: recent}
}

// acquire gives an open file, which the caller releases.
func (o *openFiles) acquire(path string) (*sharedFile, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return nil, fs.ErrClosed
	}
	file, found := o.recent.Get(path)
	if !found {
		opened, err := o.fs.Open(path)
		if err != nil {
			return nil, err
		}
		file = &sharedFile{File: opened}
		file.users.Store(1)
		o.recent.Add(path, file)
	}
	file.users.Add(1)
	return file, nil
}

func (o *openFiles) forget(path string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.recent.Remove(path)
}

func (o *openFiles) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.recent.Purge()
}
