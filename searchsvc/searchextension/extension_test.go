package searchextension

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/view"
	"github.com/openwit/openwit/searchsvc/searchextension/internal/metadatatest"
)

const endless = "SELECT sum(hash(range)) FROM range(1000000000000000)"

func TestOneProcessFromStartToStop(t *testing.T) {
	useNewStore(t)
	metrics := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	c := newCollector(t).withWAL().withSearch(nil, WithMetricsHandler(metrics))
	assert.Equal(t, http.StatusOK, c.status("/health"))
	assert.Equal(t, http.StatusServiceUnavailable, c.status("/ready"))
	status, _ := c.send(http.MethodPost, "/sql", "SELECT count(*) FROM logs")
	assert.Equal(t, http.StatusServiceUnavailable, status, "the log is not replayed yet")

	c.withExporter().ready()
	assert.Equal(t, http.StatusOK, c.status("/ready"))
	assert.Equal(t, http.StatusNoContent, c.status("/metrics"))
	fleet := otlptest.NewFleet(1)
	require.NoError(t, c.logs.ConsumeLogs(t.Context(), fleet.Logs(100)))
	assert.Equal(t, [2]int{100, 100}, c.countLogs())

	c.post("/admin/flush", "")
	assert.Equal(t, [2]int{100, 0}, c.countLogs())
	var storage view.Storage
	_, reply := c.send(http.MethodGet, "/admin/storage", "")
	require.NoError(t, json.Unmarshal([]byte(reply), &storage))
	assert.Positive(t, storage.LiveBytes)

	require.NoError(t, c.logs.ConsumeLogs(t.Context(), fleet.Logs(10)))
	require.NoError(t, c.search.NotReady())
	assert.Equal(t, http.StatusServiceUnavailable, c.status("/ready"))
	assert.Equal(t, [2]int{110, 10}, c.countLogs())
	require.NoError(t, c.logs.Shutdown(t.Context()))
	assert.Equal(t, [2]int{110, 0}, c.countLogs())

	c.send(http.MethodPost, "/sql", "SELEC")
	metadatatest.AssertEqualOpenwitSearchQueries(t, c.telemetry, []metricdata.DataPoint[int64]{
		{Value: 4, Attributes: attribute.NewSet(attribute.String("outcome", "ok"))},
		{Value: 1, Attributes: attribute.NewSet(attribute.String("outcome", "invalid"))},
	}, metricdatatest.IgnoreTimestamp())

	address := strings.TrimPrefix(c.url, "http://")
	c.stop()
	again := newCollector(t).withWAL().withSearch(func(config *Config) { config.Endpoint = address }).withExporter().ready()
	assert.Equal(t, [2]int{110, 0}, again.countLogs())
}

func TestTheCompanionReadsAnotherCollectorsUnflushedRows(t *testing.T) {
	useNewStore(t)
	search := newCollector(t).withSearch(nil).ready()
	assert.Equal(t, [2]int{0, 0}, search.countLogs())

	ingest, fleet := newCollector(t).withWAL().withExporter(), otlptest.NewFleet(1)
	require.NoError(t, ingest.logs.ConsumeLogs(t.Context(), fleet.Logs(100)))
	assert.Equal(t, [2]int{100, 100}, search.countLogs())
	search.post("/admin/flush", "")
	require.NoError(t, ingest.logs.ConsumeLogs(t.Context(), fleet.Logs(10)))
	assert.Equal(t, [2]int{110, 10}, search.countLogs())
	ingest.stop()
	assert.Equal(t, [2]int{110, 0}, search.countLogs())
}

func TestIngestGoesOnBesideAQueryAndShutdownCancelsIt(t *testing.T) {
	useNewStore(t)
	c := newCollector(t).withWAL().withSearch(func(config *Config) { config.Limits.Timeout = time.Hour }).withExporter().ready()
	done := make(chan string)
	go func() {
		_, reply := c.send(http.MethodPost, "/sql", endless)
		done <- reply
	}()
	require.Eventually(t, func() bool {
		_, reply := c.send(http.MethodGet, "/admin/queries", "")
		return strings.Contains(reply, `"running"`)
	}, time.Minute, time.Millisecond)
	metadatatest.AssertEqualOpenwitSearchActiveQueries(t, c.telemetry, []metricdata.DataPoint[int64]{
		{Value: 1, Attributes: attribute.NewSet(attribute.String("state", "running"))},
		{Value: 0, Attributes: attribute.NewSet(attribute.String("state", "queued"))},
	}, metricdatatest.IgnoreTimestamp())

	require.NoError(t, c.logs.ConsumeLogs(t.Context(), otlptest.NewFleet(1).Logs(10)))
	assert.Equal(t, [2]int{10, 10}, c.countLogs())

	hurried, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, c.search.Shutdown(hurried))
	assert.Contains(t, <-done, "shutting down")
}

func TestAPanicIsCounted(t *testing.T) {
	useNewStore(t)
	c := newCollector(t).withSearch(nil, WithMetricsHandler(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("a bug") })))
	assert.Equal(t, http.StatusInternalServerError, c.status("/metrics"))
	metadatatest.AssertEqualOpenwitSearchPanics(t, c.telemetry, []metricdata.DataPoint[int64]{
		{Value: 1, Attributes: attribute.NewSet(attribute.String("task", "request"))},
	}, metricdatatest.IgnoreTimestamp())
}

func TestAStartThatFailsSaysWhyAndHoldsNothing(t *testing.T) {
	useNewStore(t)
	c := newCollector(t).withSearch(nil)
	for message, adjust := range map[string]func(*Config){
		"choose another address":                    func(config *Config) { config.Endpoint = strings.TrimPrefix(c.url, "http://") },
		"other is not an openwit_catalog extension": func(config *Config) { config.Catalog = component.MustNewID("other") },
	} {
		c.createSearch(adjust)
		require.ErrorContains(t, c.search.Start(t.Context(), c), message)
		require.NoError(t, c.search.NotReady())
		require.NoError(t, c.search.Shutdown(t.Context()))
	}
	c.createSearch(nil)
	assert.Equal(t, []component.ID{component.MustNewID(catalogType)}, c.search.Dependencies())
	require.NoError(t, c.search.Shutdown(t.Context()), "it was never started")
}

func TestEachServiceSpillsToAFolderOfItsOwn(t *testing.T) {
	dir := t.TempDir()
	first, err := claimSpillFolder(dir)
	require.NoError(t, err)
	left := filepath.Join(first.path, "left-by-a-crash")
	require.NoError(t, os.MkdirAll(left, 0o700))

	second, err := claimSpillFolder(dir)
	require.NoError(t, err)
	assert.NotEqual(t, first.path, second.path)
	assert.DirExists(t, left)

	require.NoError(t, first.release())
	third, err := claimSpillFolder(dir)
	require.NoError(t, err)
	assert.NoDirExists(t, left)
	require.NoError(t, second.release())
	require.NoError(t, third.release())
}

func TestItStartsWithoutItsSpillDirectory(t *testing.T) {
	file := filepath.Join(useNewStore(t), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	c := newCollector(t).withSearch(func(config *Config) { config.SpillDirectory = file }).ready()
	assert.Equal(t, [2]int{0, 0}, c.countLogs())
}
