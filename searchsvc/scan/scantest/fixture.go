// Package scantest gives tests a scanner over real batches, Parquet files and sidecars, all held
// in memory, with no WAL or catalog behind them.
package scantest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/index"
	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/view"
	"github.com/openwit/openwit/searchsvc/scan"
)

// Fixture is the four tables. It is safe for concurrent use once its fields are set.
type Fixture struct {
	// MaxFields is how many attribute columns a table may have; later keys go to overflow.
	MaxFields int
	// ReceivedAt is the time of receipt of the rows that are added.
	ReceivedAt time.Time

	t       testing.TB
	scanner *scan.Scanner

	mu      sync.Mutex
	nextID  int64
	tables  [len(schema.Tables)]table
	objects map[string][]byte
}

type table struct {
	view.Table
	ids      map[schema.Key]schema.FieldID
	keys     []schema.Key
	moreKeys bool
}

// New returns empty tables.
func New(t testing.TB) *Fixture {
	f := &Fixture{
		MaxFields: catalog.MaxFields, ReceivedAt: time.Now(),
		t: t, nextID: schema.Stream(1).RowID(0), objects: map[string][]byte{},
	}
	for i := range f.tables {
		f.tables[i] = table{Table: view.Table{Keys: catalog.NewKeys(nil, true)}, ids: map[schema.Key]schema.FieldID{}}
	}
	f.scanner = f.NewScanner(64 << 20)
	return f
}

// Scanner is the fixture's own scanner, whose cache stays warm.
func (f *Fixture) Scanner() *scan.Scanner { return f.scanner }

// NewScanner returns a scanner with an empty cache of the given size.
func (f *Fixture) NewScanner(cacheBytes int64) *scan.Scanner {
	return scan.New(scan.Options{Source: f, Objects: f.Object, CacheBytes: cacheBytes})
}

// AddLogs adds unflushed rows.
func (f *Fixture) AddLogs(logs plog.Logs) { f.add(batch.EncodeLogs(logs)) }

// AddTraces adds unflushed rows.
func (f *Fixture) AddTraces(traces ptrace.Traces) { f.add(batch.EncodeTraces(traces)) }

// AddMetrics adds unflushed rows.
func (f *Fixture) AddMetrics(metrics pmetric.Metrics) { f.add(batch.EncodeMetrics(metrics)) }

func (f *Fixture) add(parts []batch.Encoded, err error) {
	require.NoError(f.t, err)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, part := range parts {
		b, err := batch.Open(part.Payload, batch.Origin{Dataset: schema.DefaultDataset, FirstID: f.nextID, ReceivedAt: f.ReceivedAt.UnixNano()})
		require.NoError(f.t, err)
		f.nextID += int64(b.Rows)
		f.tables[b.Table].Batches = append(f.tables[b.Table].Batches, b)
	}
}

// Flush turns the unflushed rows into indexed files.
func (f *Fixture) Flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range f.tables {
		t := &f.tables[i]
		if len(t.Batches) == 0 {
			continue
		}
		for _, selection := range pivot.Split(t.Batches) {
			t.learnKeys(selection, f.MaxFields)
			t.Files = append(t.Files, f.writeLocked(selection.Set(t.ids), selection.Services()))
		}
		t.Batches, t.Keys = nil, catalog.NewKeys(t.keys, !t.moreKeys)
	}
}

func (t *table) learnKeys(selection *pivot.Selection, maxFields int) {
	for _, use := range selection.Keys() {
		if _, known := t.ids[use.Key]; !known && len(t.ids) < maxFields {
			t.ids[use.Key] = schema.FirstAttributeID + schema.FieldID(len(t.ids))
		}
		t.keys = append(t.keys, use.Key)
	}
	derived, more := selection.DerivedKeys()
	t.keys, t.moreKeys = append(t.keys, derived...), t.moreKeys || more
}

func (f *Fixture) writeLocked(set *column.Set, services []string) *catalog.File {
	var data bytes.Buffer
	_, err := parquetfile.Write(&data, set, "test", nil, nil)
	require.NoError(f.t, err)
	sidecar, _, err := index.Build(set, index.Options{})
	require.NoError(f.t, err)

	id, times := len(f.objects), set.Column(schema.Timestamp.ID).Words
	file := &catalog.File{
		ID: int64(id), Table: set.Table, Dataset: set.Dataset, Rows: set.Rows, Services: services,
		MinTime: slices.Min(times), MaxTime: slices.Max(times),
		Path: fmt.Sprintf("%d.parquet", id), Size: int64(data.Len()),
		IndexPath: fmt.Sprintf("%d.index", id), IndexSize: int64(len(sidecar)),
	}
	f.objects[file.Path], f.objects[file.IndexPath] = data.Bytes(), sidecar
	return file
}

// Table implements scan.Source.
func (f *Fixture) Table(_ context.Context, table schema.Table) (*view.Table, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return new(f.tables[table].Table), nil
}

// Object opens a file or sidecar.
func (f *Fixture) Object(path string) column.RangeReader {
	f.mu.Lock()
	defer f.mu.Unlock()
	return object{bytes.NewReader(f.objects[path])}
}

type object struct{ *bytes.Reader }

func (o object) ReadRange(_ context.Context, dst []byte, offset int64) error {
	_, err := o.ReadAt(dst, offset)
	return err
}
