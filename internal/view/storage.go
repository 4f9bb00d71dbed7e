package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
)

// Storage is the size of the data and index files that the catalog lists.
type Storage struct {
	LiveBytes int64          `json:"live_bytes"`
	Tables    []TableStorage `json:"tables"`
}

// TableStorage is one table's part of Storage.
type TableStorage struct {
	Table      string `json:"table"`
	LiveBytes  int64  `json:"live_bytes"`
	DataBytes  int64  `json:"data_bytes"`
	IndexBytes int64  `json:"index_bytes"`
	Files      int    `json:"files"`
	Rows       int64  `json:"rows"`
	// Services is in the order of falling size.
	Services []ServiceStorage `json:"services"`
}

// ServiceStorage is one service's part of a table. Each file's bytes are shared out by rows.
type ServiceStorage struct {
	Service   string `json:"service"`
	LiveBytes int64  `json:"live_bytes"`
	Rows      int64  `json:"rows"`
}

// Storage sums up the files that the catalog lists now.
func (r *Reader) Storage(ctx context.Context) (Storage, error) {
	snapshot, err := r.options.Catalog.Refresh(ctx)
	if err != nil {
		return Storage{}, err
	}
	var storage Storage
	for _, table := range schema.Tables {
		part := measure(table, snapshot.Files(table))
		storage.LiveBytes += part.LiveBytes
		storage.Tables = append(storage.Tables, part)
	}
	return storage, nil
}

func measure(table schema.Table, files []*catalog.File) TableStorage {
	t := TableStorage{Table: table.String(), Files: len(files), Services: []ServiceStorage{}}
	places := map[string]int{}
	for _, file := range files {
		t.DataBytes += file.Size
		t.IndexBytes += file.IndexSize
		t.Rows += int64(file.Rows)
		// Sharing out what is left makes the parts add up exactly.
		bytesLeft, rowsLeft := file.Size+file.IndexSize, int64(file.Rows)
		for i, service := range file.Services {
			place, known := places[service]
			if !known {
				place, places[service] = len(t.Services), len(t.Services)
				t.Services = append(t.Services, ServiceStorage{Service: service})
			}
			rows := int64(file.ServiceRows[i])
			share := bytesLeft * rows / max(rowsLeft, 1)
			bytesLeft, rowsLeft = bytesLeft-share, rowsLeft-rows
			t.Services[place].LiveBytes += share
			t.Services[place].Rows += rows
		}
	}
	t.LiveBytes = t.DataBytes + t.IndexBytes
	slices.SortFunc(t.Services, func(a, b ServiceStorage) int {
		return cmp.Or(cmp.Compare(b.LiveBytes, a.LiveBytes), cmp.Compare(a.Service, b.Service))
	})
	return t
}
