// Package bucket stores a store's objects: Parquet files, their sidecars, and the small records by
// which the bucket describes itself. docs/formats/catalog-and-bucket.md has the layout.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/vfs"
)

// Bucket is an open bucket. It is safe for concurrent use.
type Bucket struct {
	location string
	objects  *blob.Bucket
	folder   *folder
}

// ParseLocation gives the folder that a path or a file:// URL names. It opens nothing.
func ParseLocation(location string) (string, error) {
	const mend = "give the path of a folder, or a file:// URL"
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case location == "":
		return "", errors.New("the bucket's location is empty: " + mend)
	case !isURL:
		return location, nil
	case scheme == "s3" || scheme == "gs" || scheme == "azblob":
		return "", fmt.Errorf("this build has no driver for %s:// buckets: %s", scheme, mend)
	case scheme != "file":
		return "", fmt.Errorf("%s:// is not a kind of bucket: %s", scheme, mend)
	}
	parsed, err := url.Parse(location)
	switch {
	case err != nil:
		return "", err
	case parsed.Host == ".":
		return "." + filepath.FromSlash(parsed.Path), nil
	case parsed.Host != "" && parsed.Host != "localhost" || parsed.Path == "":
		return "", fmt.Errorf("%s names no folder on this machine: write file:///absolute/path or file://./relative/path", parsed.Redacted())
	case parsed.Query().Has("prefix"):
		return "", errors.New("a file:// bucket takes no prefix: make it part of the path")
	}
	return filepath.FromSlash(parsed.Path), nil
}

// Open opens the bucket at a URL or in a folder, which it creates if need be.
func Open(_ context.Context, location string) (*Bucket, error) {
	dir, err := ParseLocation(location)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	return OpenFolder(vfs.OS{}, dir)
}

// OpenFolder opens the bucket in a folder of any file system.
func OpenFolder(fs vfs.FS, dir string) (*Bucket, error) {
	if err := fs.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("open bucket %s: %w", dir, err)
	}
	f := &folder{fs: fs, root: filepath.Clean(dir), files: newOpenFiles(fs)}
	return &Bucket{location: dir, objects: blob.NewBucket(f), folder: f}, nil
}

// Close frees the bucket's open files.
func (b *Bucket) Close() error { return b.objects.Close() }

// Put creates or replaces an object with what write writes, and returns once it is durable. After
// an error the object is as it was, or is whole but perhaps not durable.
func (b *Bucket) Put(ctx context.Context, path string, write func(io.Writer) error) (err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	w, err := b.objects.NewWriter(ctx, path, &blob.WriterOptions{DisableContentTypeDetection: true})
	if err != nil {
		return b.describe("write", path, err)
	}
	written := false
	defer func() {
		// Close publishes whatever was written, unless the context has ended.
		if !written {
			abandon()
		}
		if closeErr := w.Close(); written {
			err = closeErr
		}
		err = b.describe("write", path, err)
	}()
	err = write(w)
	written = err == nil
	return err
}

// PutBytes is Put for an object that is in memory.
func (b *Bucket) PutBytes(ctx context.Context, path string, data []byte) error {
	return b.Put(ctx, path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Delete removes an object, if it is there.
func (b *Bucket) Delete(ctx context.Context, path string) error {
	if err := b.objects.Delete(ctx, path); !errors.Is(err, gcerrors.ErrNotFound) {
		return b.describe("delete", path, err)
	}
	return nil
}

// Object gives a reader of an object. It holds nothing, so it needs no closing.
func (b *Bucket) Object(path string) column.RangeReader { return &object{b, path} }

type object struct {
	bucket *Bucket
	path   string
}

// ReadRange goes straight to the folder: a blob.Reader costs more than the page that it would read.
func (o *object) ReadRange(ctx context.Context, dst []byte, offset int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := o.bucket.folder.readAt(o.path, dst, offset); err != nil {
		return o.bucket.describe(fmt.Sprintf("read %d bytes at offset %d of", len(dst), offset), o.path, err)
	}
	return nil
}

func (b *Bucket) describe(operation, path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s in bucket %s: %w", operation, path, b.location, err)
}
