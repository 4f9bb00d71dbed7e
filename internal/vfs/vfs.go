// Package vfs is the small file system interface that durable writes go through, so that tests can
// fail or crash every step.
package vfs

import (
	"errors"
	"io"
	"path/filepath"
	"syscall"
)

// ErrLocked is returned by Lock when the lock has another holder.
var ErrLocked = errors.New("locked by another process")

// TempSuffix ends the name of a file that Publish has not finished. One found at start-up is litter.
const TempSuffix = ".tmp"

// FS is a file system. A change to a folder's entries is durable only after SyncDir.
type FS interface {
	// Create makes an empty file, emptying one of that name.
	Create(path string) (File, error)
	// CreateNew makes an empty file, or fails with fs.ErrExist.
	CreateNew(path string) (File, error)
	// Open opens an existing file for reading and writing.
	Open(path string) (File, error)
	Stat(path string) (Info, error)
	// Remove deletes a file.
	Remove(path string) error
	// Rename gives a file another name in the same folder, atomically replacing a file of that name.
	Rename(from, to string) error
	// MkdirAll makes a folder and its parents, durably.
	MkdirAll(dir string) error
	// List returns the sorted names of the files and folders in a folder.
	List(dir string) ([]string, error)
	SyncDir(dir string) error
	// Lock takes an exclusive lock, without waiting. It ends with Close or with the process.
	Lock(path string) (io.Closer, error)
}

// Info describes a file or a folder.
type Info struct {
	Size  int64
	IsDir bool
}

// File is an open file. Its content and size are durable only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	// Sync makes earlier writes durable. If it fails they may be lost while reads still show them,
	// and a later Sync that succeeds does not bring them back.
	Sync() error
}

// IsFull reports whether err says that the disk, or the user's share of it, is used up.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// Publish durably creates or replaces the file at path: a crash leaves all of it or none. The file
// is returned open. After an error the file may or may not have been replaced.
func Publish(fs FS, path string, fill func(io.Writer) error) (_ File, err error) {
	temp := path + TempSuffix
	file, err := fs.Create(temp)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = file.Close()
			_ = fs.Remove(temp)
		}
	}()
	if err := fill(io.NewOffsetWriter(file, 0)); err != nil {
		return nil, err
	}
	if err := file.Sync(); err != nil {
		return nil, err
	}
	if err := fs.Rename(temp, path); err != nil {
		return nil, err
	}
	if err := fs.SyncDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return file, nil
}
