package catalog

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
)

// migrations holds the schema's steps, in the order of their names. A released step never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate applies the steps that the database lacks, all or none.
func (c *Catalog) migrate(ctx context.Context) error {
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(tx)
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS openwit_migrations (number INTEGER NOT NULL PRIMARY KEY)`); err != nil {
		return err
	}
	var applied int
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(number), 0) FROM openwit_migrations`).Scan(&applied); err != nil {
		return err
	}
	if applied > len(steps) {
		return fmt.Errorf("its schema is version %d, and this build knows only %d: upgrade Openwit", applied, len(steps))
	}
	for i := applied; i < len(steps); i++ {
		script, err := migrations.ReadFile(steps[i])
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, c.dialect.definitions.Replace(string(script))); err != nil {
			return fmt.Errorf("apply %s: %w", steps[i], err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO openwit_migrations VALUES ($1)`, i+1); err != nil {
			return err
		}
	}
	if applied == 0 {
		if _, err := tx.ExecContext(ctx, `INSERT INTO store (id, version, last_file_id) VALUES ($1, 0, 0)`, rand.Text()); err != nil {
			return err
		}
	}
	return tx.Commit()
}
