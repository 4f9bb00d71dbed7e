package store

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/schema"
)

// describe gives what the catalog records of a file, as far as it is known before writing.
func describe(selection *pivot.Selection, set *column.Set) catalog.NewFile {
	file := catalog.NewFile{File: catalog.File{Dataset: set.Dataset, Rows: set.Rows}}
	times, ids := set.Column(schema.Timestamp.ID).Words, set.Column(schema.RowID.ID).Words
	file.MinTime, file.MaxTime = slices.Min(times), slices.Max(times)
	file.MinID, file.MaxID = slices.Min(ids), slices.Max(ids)
	file.Services, file.ServiceRows = countServices(&set.Column(schema.Service.ID).Vector)
	for _, use := range selection.Keys() {
		file.Keys = append(file.Keys, use.Key)
	}
	derived, more := selection.DerivedKeys()
	file.Keys, file.MoreKeys = append(file.Keys, derived...), more
	return file
}

func countServices(services *column.Vector) (names []string, rows []int) {
	byEntry := make([]int, services.Entries())
	for n := range services.Count() {
		byEntry[services.Entry(n)]++
	}
	byName := map[string]int{}
	for entry, count := range byEntry {
		if count > 0 {
			byName[services.Text.String(entry)] += count
		}
	}
	names = slices.Sorted(maps.Keys(byName))
	for _, name := range names {
		rows = append(rows, byName[name])
	}
	return names, rows
}

// putFile writes the Parquet file, and adds its size and column bounds to its description.
func (s *Store) putFile(ctx context.Context, file *catalog.NewFile, set *column.Set) error {
	return s.options.Bucket.Put(ctx, file.Path, func(w io.Writer) error {
		sources := []parquetfile.IDRange{{First: file.MinID, Last: file.MaxID}}
		info, err := parquetfile.Write(w, set, s.options.Catalog.StoreID(), sources, nil)
		file.Size = info.Size
		for _, c := range info.Columns {
			file.Columns = append(file.Columns, catalog.ColumnStats{ID: c.ID, Values: c.Values, NaNs: c.NaNs, Bytes: c.Bytes, Min: c.Min, Max: c.Max})
		}
		return err
	})
}
