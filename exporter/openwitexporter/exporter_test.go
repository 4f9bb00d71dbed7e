package openwitexporter

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/openwit/openwit/exporter/openwitexporter/internal/metadatatest"
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/env"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/restore"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/store/storetest"
	"github.com/openwit/openwit/internal/validate"
)

func requireRetryable(t *testing.T, err error, want string) {
	t.Helper()
	require.ErrorContains(t, err, want)
	assert.False(t, consumererror.IsPermanent(err))
	refusal := status.Convert(err)
	assert.Equal(t, codes.Unavailable, refusal.Code())
	require.Len(t, refusal.Details(), 1)
	assert.Equal(t, retryDelay, refusal.Details()[0].(*errdetails.RetryInfo).RetryDelay.AsDuration())
}

func TestSignalsShareOneStoreUntilTheLastStops(t *testing.T) {
	c, random := newCollector(t), otlptest.New(1)
	logs, traces, metrics := startExporter(c, createLogs, ""), startExporter(c, createTraces, ""), startExporter(c, createMetrics, "")
	require.NoError(t, logs.ConsumeLogs(t.Context(), random.Logs(10)))
	require.NoError(t, logs.ConsumeLogs(t.Context(), plog.NewLogs()))
	require.NoError(t, logs.Shutdown(t.Context()))
	requireRetryable(t, logs.ConsumeLogs(t.Context(), random.Logs(1)), "shutting down")
	require.NoError(t, traces.ConsumeTraces(t.Context(), random.Traces(20)))
	require.NoError(t, metrics.ConsumeMetrics(t.Context(), random.Metrics(30)))
	assert.EqualValues(t, 60, c.counter("rows"))

	want := map[schema.Table]int{schema.Logs: 10, schema.Traces: 20, schema.Metrics: 30}
	for table, rows := range want {
		assert.Empty(t, c.table(table).Files)
		assert.Equal(t, rows, storetest.Count(c.table(table)))
	}
	require.NoError(t, traces.Shutdown(t.Context()))
	require.NoError(t, metrics.Shutdown(t.Context()))
	assert.Nil(t, store.Of(c.wal))
	assert.Equal(t, catalog.Drained, c.catalog.Catalog().Latest().WALs[0].State)
	for table, rows := range want {
		assert.Equal(t, rows, storetest.Count(c.table(table)))
	}

	require.NoError(t, startExporter(c, createLogs, "").ConsumeLogs(t.Context(), random.Logs(5)))
	assert.Equal(t, 15, storetest.Count(c.table(schema.Logs)))
}

func TestShutdownNeedsNoStart(t *testing.T) {
	c := newCollector(t)
	logs, err := NewFactory().CreateLogs(t.Context(), metadatatest.NewSettings(c.telemetry), createDefaultConfig())
	require.NoError(t, err)
	require.NoError(t, logs.Shutdown(t.Context()))
	assert.Empty(t, c.catalog.Catalog().Latest().WALs)
}

func TestRandomRequestsComeBackFromTheBucket(t *testing.T) {
	c, random := newCollector(t), otlptest.New(2)
	logs, traces, metrics := startExporter(c, createLogs, ""), startExporter(c, createTraces, ""), startExporter(c, createMetrics, "")
	var sent []string
	for round := range 6 {
		l, s, m := random.Logs(50), random.Traces(50), random.Metrics(50)
		sent = slices.Concat(sent, otlptest.Records(l), otlptest.Records(s), otlptest.Records(m))
		require.NoError(t, logs.ConsumeLogs(t.Context(), l))
		require.NoError(t, traces.ConsumeTraces(t.Context(), s))
		require.NoError(t, metrics.ConsumeMetrics(t.Context(), m))
		if round%3 == 2 {
			c.flush()
		}
	}
	otlptest.RequireSame(t, sent, slices.Concat(
		restored(c, schema.Logs, restore.Logs), restored(c, schema.Traces, restore.Traces), restored(c, schema.Metrics, restore.Metrics)))
}

func restored[T signal](c *collector, table schema.Table, toOTLP func(*column.Set) (T, error)) (records []string) {
	for _, file := range c.table(table).Files {
		data, err := toOTLP(storetest.ReadFile(c.t, c.catalog.Bucket(), file))
		require.NoError(c.t, err)
		records = append(records, otlptest.Records(data)...)
	}
	return records
}

func TestBadRecordsAreHandledWithoutAProcessor(t *testing.T) {
	c := newCollector(t)
	logs := storetest.Logs(0, 3)
	records := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
	records.At(0).Body().SetStr("caf\xe9")
	nested := records.At(1).Body().SetEmptyMap()
	for range 40 {
		nested = nested.PutEmptyMap("deeper")
	}
	require.NoError(t, startExporter(c, createLogs, "").ConsumeLogs(t.Context(), logs))
	c.flush()
	assert.Equal(t, []int{0, 2}, storetest.Read(t, c.catalog.Bucket(), c.table(schema.Logs)))
	assert.Equal(t, 1, storetest.Count(c.table(schema.Rejected)))
	assert.EqualValues(t, 1, c.counter("repaired_strings"))
	assert.EqualValues(t, 1, c.counter("rejected_records"))
}

func TestConfigAddsAndRemovesIndexes(t *testing.T) {
	bloom, text := catalog.Index{Field: schema.Service.ID, Kind: "bloom"}, catalog.Index{Field: schema.BodyText.ID, Kind: "full_text"}
	indexesWith := func(config string) []catalog.Index {
		c := newCollector(t)
		require.NoError(t, startExporter(c, createLogs, config).ConsumeLogs(t.Context(), storetest.Logs(0, 5000)))
		c.flush()
		indexes, err := c.catalog.Catalog().Indexes(t.Context(), 1)
		require.NoError(t, err)
		return indexes
	}
	automatic := indexesWith("")
	assert.Contains(t, automatic, text)
	assert.NotContains(t, automatic, bloom)
	ruled := indexesWith("indexes: {fields: [{name: service, add: [bloom]}, {name: body, remove: [full_text]}]}")
	assert.Contains(t, ruled, bloom)
	assert.NotContains(t, ruled, text)
}

func TestARetryIsStoredOncePerDataset(t *testing.T) {
	c := newCollector(t)
	ctx := dedup.WithPolicy(t.Context(), dedup.Policy{Mode: dedup.Request, Window: time.Hour})
	for _, config := range []string{"dataset: prod", "dataset: test"} {
		logs := startExporter(c, createLogs, config)
		for range 2 {
			require.NoError(t, logs.ConsumeLogs(ctx, storetest.Logs(0, 10)))
		}
	}
	batches := c.table(schema.Logs).Batches
	require.Len(t, batches, 2)
	assert.Equal(t, []string{"prod", "test"}, []string{batches[0].Dataset, batches[1].Dataset})
}

func TestSendersAreToldToRetryWhileTheBucketIsAway(t *testing.T) {
	c := newCollector(t)
	logs := startExporter(c, createLogs, "buffer: {max_size_mib: 1, max_wait: 0s}")
	send := func(number int) error {
		request := storetest.Logs(number, 1)
		request.ResourceLogs().At(0).Resource().Attributes().PutStr("padding", strings.Repeat("x", 600<<10))
		return logs.ConsumeLogs(t.Context(), request)
	}
	require.NoError(t, os.Rename(env.Bucket(), env.Bucket()+".away"))
	require.NoError(t, send(0))
	requireRetryable(t, send(1), "the buffer of unflushed rows is full")
	assert.EqualValues(t, 1, c.counter("refused_requests"))

	require.NoError(t, os.Rename(env.Bucket()+".away", env.Bucket()))
	storetest.Await(t, "room in the buffer", func() bool { return send(1) == nil })
	assert.Equal(t, []int{0, 1}, storetest.Read(t, c.catalog.Bucket(), c.table(schema.Logs)))
}

func TestAFailureEndsOnlyItsRequest(t *testing.T) {
	c := newCollector(t)
	encode := func(logs plog.Logs) ([]batch.Encoded, error) {
		switch logs.LogRecordCount() {
		case 1:
			panic("a bug")
		case 2:
			return nil, storetest.ErrInjected
		}
		return batch.EncodeLogs(logs)
	}
	e, err := newSignalExporter(metadatatest.NewSettings(c.telemetry), createDefaultConfig().(*Config), validate.Logs, encode)
	require.NoError(t, err)
	require.NoError(t, e.start(t.Context(), c))
	t.Cleanup(func() { assert.NoError(t, e.shutdown(context.Background())) })

	requireRetryable(t, e.consume(t.Context(), storetest.Logs(0, 1)), "internal error")
	assert.EqualValues(t, 1, c.counter("panics"))
	err = e.consume(t.Context(), storetest.Logs(0, 2))
	assert.True(t, consumererror.IsPermanent(err))
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	require.NoError(t, e.consume(t.Context(), storetest.Logs(0, 3)))
}

func TestExportersOfOneLogMustAgree(t *testing.T) {
	c := newCollector(t)
	startExporter(c, createLogs, "")
	for config, want := range map[string]string{
		`flush: {max_rows: 5}`:                         "differ in flush",
		`buffer: {max_wait: 1s}`:                       "differ in buffer",
		`flight: {endpoint: "127.0.0.1:0"}`:            "differ in flight",
		`indexes: {fields: [{name: a, add: [bloom]}]}`: "differ in indexes",
		`wal: openwit_wal/other`:                       "wal: openwit_wal/other is not an openwit_wal extension",
		`catalog: openwit_wal`:                         "catalog: openwit_wal is not an openwit_catalog extension",
	} {
		_, err := tryExporter(c, createTraces, config)
		require.ErrorContains(t, err, want)
	}
}

func TestExtensionsMustBeThereAndUnambiguous(t *testing.T) {
	c := newCollector(t)
	c.extensions[component.MustNewIDWithName(walType, "second")] = nil
	_, err := tryExporter(c, createLogs, "")
	require.ErrorContains(t, err, "several openwit_wal extensions")
	startExporter(c, createLogs, "wal: openwit_wal")

	clear(c.extensions)
	_, err = tryExporter(c, createLogs, "")
	require.ErrorContains(t, err, "needs an openwit_wal extension")
	require.ErrorContains(t, err, "needs an openwit_catalog extension")
}

func TestNoPortIsOpenedBesideASearchServiceUnlessAsked(t *testing.T) {
	for config, listens := range map[string]bool{"": false, `flight: {endpoint: "127.0.0.1:0"}`: true} {
		c := newCollector(t)
		c.extensions[component.MustNewID(searchType)] = nil
		startExporter(c, createLogs, config)
		assert.Equal(t, listens, store.Of(c.wal).WAL().FlightAddress != "")
	}
}
