// Package catalog records what a store holds: its columns, files, indexes and write-ahead logs.
//
// Every write raises one version number and stamps the rows that it touches with it. That
// serialises writers, across processes too, and lets a reader fetch only what changed.
package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// Catalog is an open catalog. It is safe for concurrent use, beside other processes.
type Catalog struct {
	db       *sql.DB
	dialect  dialect
	location string
	storeID  string
	version  *sql.Stmt
	beacon   beacon

	// writing keeps this process to one connection in a write, so that reads always find one.
	writing sync.Mutex
	// loading lets one goroutine at a time build the next snapshot, which may therefore append to
	// the slices of the last.
	loading sync.Mutex
	latest  atomic.Pointer[Snapshot]
}

// Open opens the catalog at a URL or SQLite path, creating and migrating it as needed.
func Open(ctx context.Context, location string) (*Catalog, error) {
	path, err := ParseLocation(location)
	if err != nil {
		return nil, err
	}
	db, dialect, err := openSQLite(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open catalog %s: %w", path, err)
	}
	c := &Catalog{db: db, dialect: dialect, location: path}
	c.latest.Store(emptySnapshot())
	if err := c.prepare(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open catalog %s: %w", path, err), db.Close())
	}
	return c, nil
}

func (c *Catalog) prepare(ctx context.Context) (err error) {
	if err := c.migrate(ctx); err != nil {
		return err
	}
	if err := c.db.QueryRowContext(ctx, `SELECT id FROM store`).Scan(&c.storeID); err != nil {
		return fmt.Errorf("read the store's id: %w", err)
	}
	if c.version, err = c.db.PrepareContext(ctx, `SELECT version FROM store`); err != nil {
		return err
	}
	if _, err := c.load(ctx); err != nil {
		return err
	}
	c.beacon, err = openBeacon(c.location)
	return err
}

// Close frees the catalog's connections.
func (c *Catalog) Close() error {
	return errors.Join(c.version.Close(), c.db.Close(), c.beacon.file.Close())
}

// StoreID is the random id that the catalog shares with its bucket and its files.
func (c *Catalog) StoreID() string { return c.storeID }

// Latest is the newest snapshot that this process has loaded. It reads nothing.
func (c *Catalog) Latest() *Snapshot { return c.latest.Load() }

// Refresh returns a snapshot that holds every write that any process finished before the call. It
// runs no query if there has been none since the last.
func (c *Catalog) Refresh(ctx context.Context) (*Snapshot, error) {
	if latest := c.Latest(); c.beacon.provesCurrent(latest.Version) {
		return latest, nil
	}
	return c.ask(ctx)
}

// ask is Refresh on the word of the database alone.
func (c *Catalog) ask(ctx context.Context) (*Snapshot, error) {
	var version int64
	if err := c.version.QueryRowContext(ctx).Scan(&version); err != nil {
		return nil, fmt.Errorf("read catalog %s: %w", c.location, err)
	}
	if latest := c.Latest(); latest.Version >= version {
		return latest, nil
	}
	snapshot, err := c.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("read catalog %s: %w", c.location, err)
	}
	return snapshot, nil
}

// change is a write in progress. Its first failure sticks, so that a run of statements needs one check.
type change struct {
	ctx context.Context
	tx  *sql.Tx
	// base is the whole catalog as it stands before this change.
	base       *Snapshot
	version    int64
	statements map[string]*sql.Stmt
	err        error
}

func (w *change) exec(query string, args ...any) {
	if w.err != nil {
		return
	}
	statement := w.statements[query]
	if statement == nil {
		if statement, w.err = w.tx.PrepareContext(w.ctx, query); w.err != nil {
			return
		}
		w.statements[query] = statement
	}
	_, w.err = statement.ExecContext(w.ctx, args...)
}

// write runs apply in one transaction, and returns a snapshot that holds its outcome. After an
// error the transaction may or may not have taken effect.
func (c *Catalog) write(ctx context.Context, operation string, apply func(*change) error) (*Snapshot, error) {
	if err := c.transact(ctx, apply); err != nil {
		return nil, fmt.Errorf("%s in catalog %s: %w", operation, c.location, err)
	}
	return c.Refresh(ctx)
}

func (c *Catalog) transact(ctx context.Context, apply func(*change) error) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(tx)
	w := &change{ctx: ctx, tx: tx, statements: map[string]*sql.Stmt{}}
	if err := tx.QueryRowContext(ctx, `UPDATE store SET version = version + 1 RETURNING version`).Scan(&w.version); err != nil {
		return err
	}
	// That update shuts out other writers, so this snapshot stays true until the commit.
	if w.base, err = c.ask(ctx); err != nil {
		return err
	}
	if err := errors.Join(apply(w), w.err); err != nil {
		return err
	}
	if err := c.beacon.announce(w.version); err != nil {
		return err
	}
	return tx.Commit()
}

// rollback ends a transaction that may have been committed already.
func rollback(tx *sql.Tx) { _ = tx.Rollback() }

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// eachRow runs a query, and calls visit after scanning each row into the pointers in dst.
func eachRow(ctx context.Context, q querier, query string, arg int64, dst []any, visit func() error) error {
	rows, err := q.QueryContext(ctx, query, arg)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dst...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}
