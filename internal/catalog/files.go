package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"unique"

	"github.com/openwit/openwit/internal/schema"
)

// File is one Parquet file. When its index is built, a new File with the same ID takes its place.
type File struct {
	// ID is never reused.
	ID            int64
	Table         schema.Table
	Dataset, Path string
	Size          int64
	Rows          int
	// MinTime and MaxTime bound the timestamps, and MinID and MaxID the row ids, inclusively.
	MinTime, MaxTime int64
	MinID, MaxID     int64
	// Services is sorted, and ServiceRows holds the number of rows of each.
	Services    []string
	ServiceRows []int
	// IndexPath and IndexSize are "" and 0 until the sidecar is built.
	IndexPath string
	IndexSize int64
}

// ColumnStats describes one column of a file.
type ColumnStats struct {
	ID schema.FieldID
	// Values counts the rows that are not NULL, and Bytes is the column's size in the file.
	Values, NaNs, Bytes int64
	// Min and Max are nil if unknown. A fixed kind is 8 bytes, little-endian.
	Min, Max []byte
}

// Index is one index in a file's sidecar.
type Index struct {
	Field schema.FieldID
	Kind  string
}

// Sidecar is the object that holds a file's indexes.
type Sidecar struct {
	Path    string
	Size    int64
	Indexes []Index
}

// SetSidecar gives a file a sidecar in place of the one that it has in file, if any. If it has
// been given another since, it keeps that, so the call can be repeated. It returns the path that
// the catalog lists afterwards.
func (c *Catalog) SetSidecar(ctx context.Context, file *File, sidecar Sidecar) (listed string, err error) {
	_, err = c.write(ctx, "record the index of "+file.Path, func(w *change) error {
		files := w.base.Files(file.Table)
		at, found := findFile(files, file.ID)
		if !found {
			return fmt.Errorf("file %d is not listed", file.ID)
		}
		if listed = files[at].IndexPath; listed != file.IndexPath {
			return nil
		}
		listed = sidecar.Path
		w.exec(`UPDATE files SET index_path = $1, index_size = $2, version = $3 WHERE id = $4`,
			sidecar.Path, sidecar.Size, w.version, file.ID)
		w.exec(`DELETE FROM file_indexes WHERE file_id = $1`, file.ID)
		for _, index := range sidecar.Indexes {
			w.exec(`INSERT INTO file_indexes (file_id, field_id, kind) VALUES ($1, $2, $3)`, file.ID, index.Field, index.Kind)
		}
		return nil
	})
	return listed, err
}

// Columns reads a file's column bounds, by ascending field id. Snapshots leave them out, as they
// would take most of their memory.
func (c *Catalog) Columns(ctx context.Context, fileID int64) ([]ColumnStats, error) {
	var (
		columns        []ColumnStats
		column         ColumnStats
		lowest, utmost sql.Null[string]
	)
	err := eachRow(ctx, c.db, `SELECT field_id, value_count, nan_count, size, lower_bound, upper_bound
		FROM file_columns WHERE file_id = $1 ORDER BY field_id`, fileID,
		[]any{&column.ID, &column.Values, &column.NaNs, &column.Bytes, &lowest, &utmost},
		func() error {
			column.Min, column.Max = bound(lowest), bound(utmost)
			columns = append(columns, column)
			return nil
		})
	if err != nil {
		return nil, fmt.Errorf("read the columns of file %d in catalog %s: %w", fileID, c.location, err)
	}
	return columns, nil
}

// bound keeps an empty bound apart from an unknown one.
func bound(stored sql.Null[string]) []byte {
	if !stored.Valid {
		return nil
	}
	return []byte(stored.V)
}

// Indexes reads which indexes a file's sidecar holds, by field id and kind.
func (c *Catalog) Indexes(ctx context.Context, fileID int64) ([]Index, error) {
	var (
		indexes []Index
		index   Index
	)
	err := eachRow(ctx, c.db, `SELECT field_id, kind FROM file_indexes WHERE file_id = $1 ORDER BY field_id, kind`, fileID,
		[]any{&index.Field, &index.Kind},
		func() error {
			indexes = append(indexes, index)
			return nil
		})
	if err != nil {
		return nil, fmt.Errorf("read the indexes of file %d in catalog %s: %w", fileID, c.location, err)
	}
	return indexes, nil
}

func (w *change) insertFile(id int64, table schema.Table, file *NewFile) {
	w.exec(`INSERT INTO files (id, table_id, dataset, path, size, row_count, min_time, max_time, min_row_id, max_row_id,
		index_path, index_size, version) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, '', 0, $11)`,
		id, table, file.Dataset, file.Path, file.Size, file.Rows, file.MinTime, file.MaxTime, file.MinID, file.MaxID, w.version)
	for i, service := range file.Services {
		w.exec(`INSERT INTO file_services (file_id, ordinal, service, row_count) VALUES ($1, $2, $3, $4)`,
			id, i, []byte(service), file.ServiceRows[i])
	}
	for _, column := range file.Columns {
		w.exec(`INSERT INTO file_columns (file_id, field_id, value_count, nan_count, size, lower_bound, upper_bound)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`, id, column.ID, column.Values, column.NaNs, column.Bytes, column.Min, column.Max)
	}
}

const (
	changedFiles = `SELECT id, table_id, dataset, path, size, row_count, min_time, max_time, min_row_id, max_row_id,
		index_path, index_size FROM files WHERE version > $1`
	changedServices = `SELECT file_id, service, row_count FROM file_services
		WHERE file_id IN (SELECT id FROM files WHERE version > $1) ORDER BY file_id, ordinal`
)

func (s *Snapshot) loadFiles(ctx context.Context, tx *sql.Tx, last *Snapshot) error {
	changed, err := readChangedFiles(ctx, tx, last.Version)
	if err != nil {
		return err
	}
	var copied [len(schema.Tables)]bool
	for _, id := range slices.Sorted(maps.Keys(changed)) {
		file := changed[id]
		table := &s.tables[file.Table]
		at, known := findFile(table.files, id)
		if !known {
			// Ids rise with versions, and older snapshots never look past their own length.
			table.files = append(table.files, file)
			continue
		}
		if !copied[file.Table] {
			table.files, copied[file.Table] = slices.Clone(table.files), true
		}
		table.files[at] = file
	}
	return nil
}

func readChangedFiles(ctx context.Context, tx *sql.Tx, since int64) (map[int64]*File, error) {
	changed := map[int64]*File{}
	var f File
	err := eachRow(ctx, tx, changedFiles, since,
		[]any{&f.ID, &f.Table, &f.Dataset, &f.Path, &f.Size, &f.Rows, &f.MinTime, &f.MaxTime, &f.MinID, &f.MaxID, &f.IndexPath, &f.IndexSize},
		func() error {
			f.Dataset = intern(f.Dataset)
			changed[f.ID] = new(f)
			return checkTable(f.Table)
		})
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	var (
		id      int64
		service string
		rows    int
	)
	return changed, eachRow(ctx, tx, changedServices, since, []any{&id, &service, &rows}, func() error {
		file := changed[id]
		file.Services = append(file.Services, intern(service))
		file.ServiceRows = append(file.ServiceRows, rows)
		return nil
	})
}

func findFile(files []*File, id int64) (int, bool) {
	return slices.BinarySearchFunc(files, id, func(f *File, id int64) int { return cmp.Compare(f.ID, id) })
}

// intern lets the files that are loaded together share one copy of a name.
func intern(name string) string { return unique.Make(name).Value() }
