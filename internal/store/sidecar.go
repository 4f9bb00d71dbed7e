package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/index"
	"github.com/openwit/openwit/internal/parquetfile"
)

// Indexer gives committed files their sidecars. Any number may work on one store at once, in any
// process.
type Indexer struct {
	Catalog Catalog
	Bucket  *bucket.Bucket
	Options index.Options
}

// indexJob is a file that is to get a new sidecar.
type indexJob struct {
	file *catalog.File
	// uploaded is set once the sidecar is in the bucket, so that a catalog that keeps failing costs
	// neither another build nor another object.
	uploaded *catalog.Sidecar
}

// Rebuild builds a file's sidecar from the file, and removes the one that it had.
func (x Indexer) Rebuild(ctx context.Context, file *catalog.File) error {
	return x.run(ctx, &indexJob{file: file}, nil)
}

// Check reads a file's whole sidecar, and says what is wrong with it.
func (x Indexer) Check(ctx context.Context, file *catalog.File) error {
	if file.IndexPath == "" {
		return errors.New("it has no sidecar")
	}
	object := x.Bucket.Object(file.IndexPath)
	sidecar, err := index.Open(ctx, object, file.IndexSize)
	if err != nil {
		return err
	}
	return sidecar.Verify(ctx, object)
}

// run does what is left of a job. With no set, it reads the file back.
func (x Indexer) run(ctx context.Context, job *indexJob, set *column.Set) (err error) {
	if job.uploaded == nil {
		if job.uploaded, err = x.upload(ctx, job.file, set); err != nil {
			return err
		}
	}
	listed, err := x.Catalog.SetSidecar(ctx, job.file, *job.uploaded)
	if err != nil {
		return err
	}
	// A query that still has the old sidecar's path does without it.
	for _, path := range []string{job.file.IndexPath, job.uploaded.Path} {
		if path != "" && path != listed {
			err = errors.Join(err, x.Bucket.Delete(ctx, path))
		}
	}
	return err
}

func (x Indexer) upload(ctx context.Context, file *catalog.File, set *column.Set) (*catalog.Sidecar, error) {
	if set == nil {
		object := x.Bucket.Object(file.Path)
		opened, err := parquetfile.Open(ctx, object, file.Size)
		if err != nil {
			return nil, err
		}
		if set, err = opened.ReadSet(ctx, object); err != nil {
			return nil, err
		}
	}
	data, built, err := index.Build(set, x.Options)
	if err != nil {
		return nil, err
	}
	// Readers cache by path, so each sidecar has one of its own.
	sidecar := &catalog.Sidecar{Path: bucket.IndexPath(file.Path), Size: int64(len(data))}
	for _, entry := range built {
		sidecar.Indexes = append(sidecar.Indexes, catalog.Index{Field: entry.Field, Kind: string(entry.Kind)})
	}
	if err := x.Bucket.PutBytes(ctx, sidecar.Path, data); err != nil {
		return nil, err
	}
	return sidecar, nil
}

// indexNext tries the file that has waited longest for its sidecar.
func (s *Store) indexNext(ctx context.Context) error {
	job := s.progress.unindexed[0]
	s.progress.unindexed = s.progress.unindexed[1:]
	return s.indexOrQueue(ctx, job, nil)
}

// indexOrQueue runs a job, and after a failure puts it last among those that wait.
func (s *Store) indexOrQueue(ctx context.Context, job *indexJob, set *column.Set) error {
	if err := s.options.Supervisor.Do("index", func() error { return s.indexer.run(ctx, job, set) }); err != nil {
		s.counters.indexFailures.Add(1)
		s.progress.unindexed = append(s.progress.unindexed, job)
		return fmt.Errorf("index %s: %w", job.file.Path, err)
	}
	return nil
}
