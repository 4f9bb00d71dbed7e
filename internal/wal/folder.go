package wal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/vfs"
)

const lockName = "lock"

// folder is where a log lives.
type folder struct {
	fs  vfs.FS
	dir string
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) segmentPath(number uint64) string { return f.path(segmentName(number)) }

// remove deletes a file, if it is there.
func (f folder) remove(name string) error {
	if err := f.fs.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) lock() (io.Closer, error) {
	lock, err := f.fs.Lock(f.path(lockName))
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("the folder is %w: stop that one, or give each its own folder", vfs.ErrLocked)
	}
	return lock, err
}

// listing sorts the files of a folder by kind.
type listing struct {
	states   []string
	segments []uint64 // ascending
	litter   []string
}

func (l listing) empty() bool { return len(l.states) == 0 && len(l.segments) == 0 }

func (l listing) has(segment uint64) bool {
	_, found := slices.BinarySearch(l.segments, segment)
	return found
}

func (f folder) list() (listing, error) {
	var found listing
	names, err := f.fs.List(f.dir)
	for _, name := range names {
		if number, ok := parseSegmentName(name); ok {
			found.segments = append(found.segments, number)
		} else if isLitter(name) {
			found.litter = append(found.litter, name)
		} else if statePattern.MatchString(name) {
			found.states = append(found.states, name)
		}
	}
	slices.Sort(found.segments)
	return found, err
}

// isLitter reports whether name is an unfinished file of the log's own. Others are left alone.
func isLitter(name string) bool {
	name, unfinished := strings.CutSuffix(name, vfs.TempSuffix)
	_, isSegment := parseSegmentName(name)
	_, isState := parseStateName(name)
	return unfinished && (isSegment || isState)
}

// segmentHeader returns the header of a segment, and the size of its file.
func (f folder) segmentHeader(number uint64) (segmentHeader, int64, error) {
	file, err := f.fs.Open(f.segmentPath(number))
	if err != nil {
		return segmentHeader{}, 0, err
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil {
		return segmentHeader{}, 0, err
	}
	header, err := readSegmentHeader(file)
	if err != nil {
		return segmentHeader{}, size, fmt.Errorf("read %s: %w", f.segmentPath(number), err)
	}
	return header, size, nil
}
