package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"gocloud.dev/blob/driver"
	"gocloud.dev/gcerrors"

	"github.com/openwit/openwit/internal/vfs"
)

// folder is a blob driver for a folder. It stands in for gocloud's fileblob, which syncs nothing,
// and does only what a store asks of it.
type folder struct {
	fs    vfs.FS
	root  string
	files *openFiles
	// paired says that the folder is known to hold the store's identity.
	paired atomic.Bool
}

func (f *folder) locate(key string) (string, error) {
	if !filepath.IsLocal(key) {
		return "", errors.New("the path leads out of the bucket")
	}
	return filepath.Join(f.root, filepath.FromSlash(key)), nil
}

func (f *folder) readAt(key string, dst []byte, offset int64) error {
	path, err := f.locate(key)
	if err != nil {
		return err
	}
	file, err := f.files.acquire(path)
	if err != nil {
		return err
	}
	defer file.release()
	n, err := file.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the object is cut short: %w", io.ErrUnexpectedEOF)
	}
	// The next read opens it anew, in case the descriptor is what went bad.
	f.files.forget(path)
	return err
}

// hasFolder reports whether anything was ever put under a prefix that ends in a slash.
func (f *folder) hasFolder(prefix string) (bool, error) {
	_, err := f.fs.List(filepath.Join(f.root, prefix))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// checkMounted keeps objects from going into the empty place of a folder that was moved or
// unmounted, where they would vanish on its return.
func (f *folder) checkMounted() error {
	if !f.paired.Load() {
		return nil
	}
	identity, err := f.fs.Open(filepath.Join(f.root, identityPath))
	if err != nil {
		return fmt.Errorf("the folder is not there as it was at start-up: %w", err)
	}
	return identity.Close()
}

func (f *folder) NewTypedWriter(ctx context.Context, key, _ string, _ *driver.WriterOptions) (driver.Writer, error) {
	path, err := f.locate(key)
	if err != nil {
		return nil, err
	}
	if err := f.checkMounted(); err != nil {
		return nil, err
	}
	if err := f.fs.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	// Two processes may write the store's identity at once, so each needs a file of its own.
	temp := path + "." + uniqueName() + vfs.TempSuffix
	file, err := f.fs.Create(temp)
	if err != nil {
		return nil, err
	}
	return &fileWriter{Writer: io.NewOffsetWriter(file, 0), ctx: ctx, folder: f, file: file, temp: temp, path: path}, nil
}

type fileWriter struct {
	io.Writer
	ctx        context.Context
	folder     *folder
	file       vfs.File
	temp, path string
}

// Close publishes the object, or discards it if the context has ended.
func (w *fileWriter) Close() error {
	f := w.folder
	err := w.ctx.Err()
	if err == nil {
		err = w.file.Sync()
	}
	if err = errors.Join(err, w.file.Close()); err == nil {
		err = f.fs.Rename(w.temp, w.path)
	}
	if err != nil {
		_ = f.fs.Remove(w.temp) // It is only litter.
		return err
	}
	f.files.forget(w.path)
	// Any folder on the way may have been made by a process that died before syncing it.
	for dir := w.path; dir != f.root; {
		dir = filepath.Dir(dir)
		if err := f.fs.SyncDir(dir); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) NewRangeReader(_ context.Context, key string, offset, length int64, _ *driver.ReaderOptions) (driver.Reader, error) {
	path, err := f.locate(key)
	if err != nil {
		return nil, err
	}
	file, err := f.fs.Open(path)
	if err != nil {
		return nil, err
	}
	size, err := file.Size()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if length < 0 {
		length = max(size-offset, 0)
	}
	return &fileReader{io.NewSectionReader(file, offset, length), file, size}, nil
}

type fileReader struct {
	io.Reader
	io.Closer
	size int64
}

func (r *fileReader) Attributes() *driver.ReaderAttributes {
	return &driver.ReaderAttributes{Size: r.size}
}

func (*fileReader) As(any) bool { return false }

func (f *folder) Delete(_ context.Context, key string, _ *driver.DeleteOptions) error {
	path, err := f.locate(key)
	if err != nil {
		return err
	}
	defer f.files.forget(path)
	return f.fs.Remove(path)
}

func (f *folder) Close() error {
	f.files.close()
	return nil
}

func (*folder) ErrorCode(err error) gcerrors.ErrorCode {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return gcerrors.NotFound
	case errors.Is(err, errors.ErrUnsupported):
		return gcerrors.Unimplemented
	}
	return gcerrors.Unknown
}

func (*folder) As(any) bool             { return false }
func (*folder) ErrorAs(error, any) bool { return false }

func (*folder) Attributes(context.Context, string) (*driver.Attributes, error) {
	return nil, errors.ErrUnsupported
}

func (*folder) ListPaged(context.Context, *driver.ListOptions) (*driver.ListPage, error) {
	return nil, errors.ErrUnsupported
}

func (*folder) Copy(context.Context, string, string, *driver.CopyOptions) error {
	return errors.ErrUnsupported
}

func (*folder) SignedURL(context.Context, string, *driver.SignedURLOptions) (string, error) {
	return "", errors.ErrUnsupported
}
