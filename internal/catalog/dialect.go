package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/openwit/openwit/internal/vfs"
)

// dialect is all that differs between databases. Every other statement is SQL that SQLite and
// PostgreSQL read alike.
type dialect struct {
	// definitions fills the placeholders of a migration.
	definitions *strings.Replacer
	// snapshot begins a transaction whose statements all see one moment.
	snapshot *sql.TxOptions
}

const (
	maxConnections = 4
	// lockWait is how long a statement waits for another process's write.
	lockWait = 10 * time.Second
)

// ParseLocation gives the SQLite file that a path or a sqlite:// URL names. It opens nothing.
func ParseLocation(location string) (string, error) {
	scheme, path, isURL := strings.Cut(location, "://")
	switch {
	case !isURL:
		path = location
	case scheme == "postgres" || scheme == "postgresql":
		return "", errors.New("this build has no PostgreSQL catalog: give the path of a SQLite file")
	case scheme != "sqlite":
		// Only the scheme is quoted, since the rest may hold a password.
		return "", fmt.Errorf("%s:// is not a kind of catalog: give the path of a SQLite file", scheme)
	}
	if path == "" {
		return "", errors.New("the catalog's location is empty: give the path of a SQLite file")
	}
	return path, nil
}

func openSQLite(ctx context.Context, path string) (*sql.DB, dialect, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, dialect{}, err
	}
	if err := (vfs.OS{}).MkdirAll(filepath.Dir(path)); err != nil {
		return nil, dialect{}, err
	}
	settings := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()), "synchronous(FULL)", "foreign_keys(ON)",
			// SQLite's own log stays near a mebibyte, and shrinks again after a large commit.
			"wal_autocheckpoint(256)", "journal_size_limit(1048576)",
		},
	}
	source := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: settings.Encode()}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, dialect{}, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	if err := enableWALMode(ctx, db); err != nil {
		return nil, dialect{}, errors.Join(err, db.Close())
	}
	return db, dialect{
		definitions: strings.NewReplacer("{bytes}", "BLOB", "{clustered}", "WITHOUT ROWID"),
		snapshot:    &sql.TxOptions{ReadOnly: true},
	}, nil
}

// enableWALMode lets readers run beside a writer. When two processes create the file at once,
// SQLite fails one of them without waiting, so this waits instead.
func enableWALMode(ctx context.Context, db *sql.DB) error {
	for deadline := time.Now().Add(lockWait); ; time.Sleep(10 * time.Millisecond) {
		_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != sqlitelib.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}
