package vfs

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// BypassCache implements CacheBypasser. Not every file system allows it.
func (f osFile) BypassCache() int {
	if f.setFlags(unix.O_DIRECT) != nil {
		return 1
	}
	return MaxBlockBytes
}

// WriteAt goes back to the page cache if the file system refuses a direct write, as it does where
// its blocks are larger than ours.
func (f osFile) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(p, offset)
	if errors.Is(err, syscall.EINVAL) && f.setFlags(0) == nil {
		return f.File.WriteAt(p, offset)
	}
	return n, err
}

func (f osFile) setFlags(flags int) error {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETFL, flags)
	return err
}
