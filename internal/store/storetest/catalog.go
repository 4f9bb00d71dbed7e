package storetest

import (
	"context"
	"errors"
	"io/fs"

	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

// faultyCatalog asks the disk before and after each write, so that the write can fail, or succeed
// and lose its reply.
type faultyCatalog struct {
	*catalog.Catalog
	disk *faultfs.FS
}

func (c faultyCatalog) guard(method string, write func() error) error {
	if _, err := c.disk.Stat(CatalogDir + "/" + method); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	if _, err := c.disk.Stat(CatalogDir + "/" + method + "/done"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (c faultyCatalog) Register(ctx context.Context, r catalog.Registration) (wal catalog.WAL, abandoned []catalog.WAL, err error) {
	err = c.guard("Register", func() (err error) {
		wal, abandoned, err = c.Catalog.Register(ctx, r)
		return err
	})
	return wal, abandoned, err
}

func (c faultyCatalog) AssignFields(ctx context.Context, table schema.Table, uses []catalog.KeyUse) (ids map[schema.Key]schema.FieldID, err error) {
	err = c.guard("AssignFields", func() (err error) {
		ids, err = c.Catalog.AssignFields(ctx, table, uses)
		return err
	})
	return ids, err
}

func (c faultyCatalog) Commit(ctx context.Context, commit *catalog.Commit) (files []*catalog.File, err error) {
	err = c.guard("Commit", func() (err error) {
		files, err = c.Catalog.Commit(ctx, commit)
		return err
	})
	return files, err
}

func (c faultyCatalog) SetSidecar(ctx context.Context, file *catalog.File, sidecar catalog.Sidecar) (listed string, err error) {
	err = c.guard("SetSidecar", func() (err error) {
		listed, err = c.Catalog.SetSidecar(ctx, file, sidecar)
		return err
	})
	return listed, err
}

func (c faultyCatalog) MarkDrained(ctx context.Context, wal catalog.WAL) error {
	return c.guard("MarkDrained", func() error { return c.Catalog.MarkDrained(ctx, wal) })
}
