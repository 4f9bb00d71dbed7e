package reindex

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/supervise"
)

func (t target) reindex(ctx context.Context, tables []schema.Table, damagedOnly bool, out io.Writer) (err error) {
	// Opening would make a new store in place of one that was misspelt.
	if err := errors.Join(mustExist(t.store.URL, catalog.ParseLocation), mustExist(t.store.Bucket, bucket.ParseLocation)); err != nil {
		return fmt.Errorf("no store was found; name it with OPENWIT_DATA or --config: %w", err)
	}
	listing, err := catalog.Open(ctx, t.store.URL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, listing.Close()) }()
	objects, err := bucket.Open(ctx, t.store.Bucket)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, objects.Close()) }()
	snapshot := listing.Latest()
	if err := objects.Pair(ctx, listing.StoreID(), snapshot.HasCommits()); err != nil {
		return err
	}
	var files []*catalog.File
	for _, table := range tables {
		files = append(files, snapshot.Files(table)...)
	}
	return rebuild(ctx, store.Indexer{Catalog: listing, Bucket: objects, Options: t.indexes}, files, damagedOnly, out)
}

func mustExist(location string, parse func(string) (string, error)) error {
	path, err := parse(location)
	if err == nil {
		_, err = os.Stat(path)
	}
	return err
}

// rebuild goes on past a file that fails, so that one damaged file does not keep the rest unindexed.
func rebuild(ctx context.Context, indexer store.Indexer, files []*catalog.File, damagedOnly bool, out io.Writer) error {
	var supervisor supervise.Supervisor
	rebuilt, failed := 0, 0
	for _, file := range files {
		reason := ""
		if damagedOnly {
			damage := supervisor.Do("check", func() error { return indexer.Check(ctx, file) })
			if damage == nil {
				continue
			}
			reason = ": " + damage.Error()
		}
		switch err := supervisor.Do("index", func() error { return indexer.Rebuild(ctx, file) }); {
		case ctx.Err() != nil:
			return fmt.Errorf("interrupted after rebuilding the indexes of %d files", rebuilt)
		case err != nil:
			failed++
			fmt.Fprintf(out, "failed  %s: %v\n", file.Path, err)
		default:
			rebuilt++
			fmt.Fprintf(out, "rebuilt %s%s\n", file.Path, reason)
		}
	}
	fmt.Fprintf(out, "Rebuilt the indexes of %d of %d files.\n", rebuilt, len(files))
	if failed > 0 {
		return fmt.Errorf("%d of the files could not be indexed", failed)
	}
	return nil
}
