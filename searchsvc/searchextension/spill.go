package searchextension

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

// spillFolder is one search service's own part of the spill directory. DuckDB gives its files the
// same names in every process, so two must not share a folder.
type spillFolder struct {
	path string
	lock *flock.Flock
}

// claimSpillFolder takes the first numbered folder that no running service has, and clears what a
// crash left in it.
func claimSpillFolder(directory string) (*spillFolder, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, err
	}
	for n := 0; ; n++ {
		path := filepath.Join(directory, "queries-"+strconv.Itoa(n))
		folder := &spillFolder{path: path, lock: flock.New(path + ".lock")}
		locked, err := folder.lock.TryLock()
		if err != nil {
			return nil, err
		}
		if !locked {
			continue
		}
		if err := os.RemoveAll(path); err != nil {
			return nil, errors.Join(err, folder.release())
		}
		return folder, nil
	}
}

func (f *spillFolder) release() error { return f.lock.Close() }
