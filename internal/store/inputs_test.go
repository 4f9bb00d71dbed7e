package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/store/storetest"
)

// throughout demands the same records before a flush, after a restart, after a flush and after
// another restart.
func throughout(t *testing.T, r *storetest.Rig, table schema.Table, want []int) {
	t.Helper()
	restart := func() {
		r.Kill()
		r.Start()
	}
	require.Equal(t, want, r.Stored(table))
	for _, step := range []func(){restart, func() { flush(t, r) }, restart} {
		step()
		require.Equal(t, want, r.Stored(table))
	}
}

// sendEdited sends numbered logs of a service, each changed by edit.
func sendEdited(t *testing.T, r *storetest.Rig, service string, first, count int, edit func(int, plog.LogRecord)) {
	logs := storetest.Logs(first, count)
	resource := logs.ResourceLogs().At(0)
	resource.Resource().Attributes().PutStr("service.name", service)
	for i, record := range resource.ScopeLogs().At(0).LogRecords().All() {
		edit(i, record)
	}
	require.NoError(t, storetest.Deliver(r, logs, batch.EncodeLogs))
}

func hasColumn(set *column.Set, name string) bool {
	return slices.ContainsFunc(set.Columns, func(c column.Column) bool { return c.Place == schema.Record && c.Name == name })
}

func TestOneRequestOver400Days(t *testing.T) {
	const day = int(24 * time.Hour / time.Millisecond)
	r := storetest.New(t).Start()
	var want []int
	sendEdited(t, r, "archive", 0, 400, func(i int, record plog.LogRecord) {
		record.SetTimestamp(storetest.Time(i * day))
		want = append(want, i*day)
	})
	throughout(t, r, schema.Logs, want)

	files := r.Files(schema.Logs)
	assert.LessOrEqual(t, len(files), 8)
	at, rowsRead := int64(storetest.Time(200*day)), 0
	for _, file := range files {
		if file.MinTime <= at && at <= file.MaxTime {
			rowsRead += file.Rows
		}
	}
	assert.LessOrEqual(t, rowsRead, 100, "a query of one day reads a small part")
	assert.EqualValues(t, 1, r.Catalog.Latest().WALs[0].Commits)
}

func TestKeyExplosions(t *testing.T) {
	for name, explosion := range map[string]struct{ records, keysEach int }{
		"20,000 records with a key each": {20_000, 1},
		"a record with 11,000 keys":      {1, 11_000},
	} {
		t.Run(name, func(t *testing.T) {
			r := storetest.New(t).Start()
			sendEdited(t, r, "noisy", 0, explosion.records, func(i int, record plog.LogRecord) {
				keys := map[string]any{}
				for k := range explosion.keysEach {
					keys[fmt.Sprint("key", i+k)] = k
				}
				require.NoError(t, record.Attributes().FromRaw(keys))
			})
			sendEdited(t, r, "quiet", explosion.records, 1, func(_ int, record plog.LogRecord) { record.Attributes().PutStr("beside", "x") })
			throughout(t, r, schema.Logs, storetest.Numbers(0, explosion.records+1))

			exploded := storetest.ReadFile(t, r.Bucket, r.Files(schema.Logs)[0])
			assert.Less(t, len(exploded.Columns), catalog.ServiceShare/2)
			assert.NotNil(t, exploded.Column(schema.Overflow.ID))
			assert.True(t, hasColumn(exploded, "beside"))
			known := r.Catalog.Latest().Keys(schema.Logs)
			for k := range explosion.records * explosion.keysEach {
				require.True(t, known.Kinds(schema.Record, fmt.Sprint("key", k)).Only(schema.Int))
			}

			sendEdited(t, r, "quiet", 30_000, 1, func(_ int, record plog.LogRecord) { record.Attributes().PutStr("later", "x") })
			sendEdited(t, r, "noisy", 40_000, 50, func(_ int, record plog.LogRecord) { record.Attributes().PutStr("ordinary", "x") })
			flush(t, r)
			later := storetest.ReadFile(t, r.Bucket, r.Files(schema.Logs)[1])
			assert.True(t, hasColumn(later, "later"))
			assert.True(t, hasColumn(later, "ordinary"))
			assert.Nil(t, later.Column(schema.Overflow.ID))
		})
	}
}

func TestWideResourcesDoNotSwellAFlush(t *testing.T) {
	r := storetest.New(t).Start()
	sendWide := func(first, count int) error {
		logs := storetest.Logs(first, count)
		for k := range 2000 {
			logs.ResourceLogs().At(0).Resource().Attributes().PutInt(fmt.Sprint("label", k), 1)
		}
		return storetest.Deliver(r, logs, batch.EncodeLogs)
	}
	require.ErrorIs(t, sendWide(0, 51_000), store.ErrTooLarge)
	require.NoError(t, sendWide(0, 13_000))
	sendLogs(t, r, 13_000, 1)
	awaitFiles(t, r, schema.Logs, 1)
	assert.Equal(t, 13_000, r.Files(schema.Logs)[0].Rows)
}

func TestATrickleMakesOneFile(t *testing.T) {
	r := storetest.New(t).Start()
	for i := range 1000 {
		sendLogs(t, r, i, 1)
	}
	throughout(t, r, schema.Logs, storetest.Numbers(0, 1000))
	assert.Len(t, r.Files(schema.Logs), 1)
}

func TestTenThousandMetricNamesMakeOneFile(t *testing.T) {
	r := storetest.New(t).Start()
	metrics := pmetric.NewMetrics()
	list := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics()
	for i := range 10_000 {
		metric := list.AppendEmpty()
		metric.SetName(fmt.Sprint("metric.", i))
		point := metric.SetEmptyGauge().DataPoints().AppendEmpty()
		point.SetTimestamp(storetest.Time(i))
		point.SetIntValue(1)
	}
	require.NoError(t, storetest.Deliver(r, metrics, batch.EncodeMetrics))
	throughout(t, r, schema.Metrics, storetest.Numbers(0, 10_000))
	assert.Len(t, r.Files(schema.Metrics), 1)
}

func TestDatasetsGetFilesOfTheirOwn(t *testing.T) {
	r := storetest.New(t).Start()
	for i, dataset := range []string{"prod", "test", "prod"} {
		encoded, err := batch.EncodeLogs(storetest.Logs(10*i, 10))
		require.NoError(t, err)
		require.NoError(t, r.Store.Append(t.Context(), dataset, encoded, nil))
	}
	throughout(t, r, schema.Logs, storetest.Numbers(0, 30))
	rows := map[string]int{}
	for _, file := range r.Files(schema.Logs) {
		assert.Contains(t, file.Path, "/"+file.Dataset+"/")
		rows[file.Dataset] = file.Rows
	}
	assert.Equal(t, map[string]int{"prod": 20, "test": 10}, rows)
}
