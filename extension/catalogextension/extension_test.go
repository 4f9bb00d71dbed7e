package catalogextension

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/openwit/openwit/extension/catalogextension/internal/metadatatest"
	"github.com/openwit/openwit/internal/catalog"
)

func defaultConfig(t *testing.T) *Config {
	t.Setenv("OPENWIT_DATA", t.TempDir())
	t.Setenv("OPENWIT_BUCKET", "")
	t.Setenv("OPENWIT_CATALOG", "")
	return createDefaultConfig().(*Config)
}

func newExtension(t *testing.T, config *Config) (*catalogExtension, *componenttest.Telemetry) {
	telemetry := componenttest.NewTelemetry()
	created, err := NewFactory().Create(t.Context(), metadatatest.NewSettings(telemetry), config)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, created.Shutdown(context.Background()))
		assert.NoError(t, telemetry.Shutdown(context.Background()))
	})
	return created.(*catalogExtension), telemetry
}

func TestAStoreOutlivesItsExtension(t *testing.T) {
	config := defaultConfig(t)
	require.NoError(t, confmap.Validate(config))
	first, _ := newExtension(t, config)
	require.NoError(t, first.Start(t.Context(), componenttest.NewNopHost()))
	assert.FileExists(t, filepath.Join(config.Bucket, "openwit-store.json"))
	wal, _, err := first.Catalog().Register(t.Context(), catalog.Registration{ID: "wal"})
	require.NoError(t, err)
	_, err = first.Catalog().Commit(t.Context(), &catalog.Commit{From: wal, Files: []catalog.NewFile{{File: catalog.File{Size: 70}}}})
	require.NoError(t, err)
	require.NoError(t, first.Shutdown(t.Context()))

	second, telemetry := newExtension(t, config)
	require.NoError(t, second.Start(t.Context(), componenttest.NewNopHost()))
	require.NotNil(t, second.Bucket())
	for name, want := range map[string]int64{"otelcol_openwit_catalog_files": 1, "otelcol_openwit_catalog_size": 70} {
		metric, err := telemetry.GetMetric(name)
		require.NoError(t, err)
		var values []int64
		for _, point := range metric.Data.(metricdata.Gauge[int64]).DataPoints {
			values = append(values, point.Value)
		}
		assert.ElementsMatch(t, []int64{want, 0, 0, 0}, values)
	}
}

func TestAnotherStoresBucketIsRefused(t *testing.T) {
	config := defaultConfig(t)
	owner, _ := newExtension(t, config)
	require.NoError(t, owner.Start(t.Context(), componenttest.NewNopHost()))
	stranger, _ := newExtension(t, &Config{URL: filepath.Join(t.TempDir(), "new.db"), Bucket: config.Bucket})
	require.ErrorContains(t, stranger.Start(t.Context(), componenttest.NewNopHost()), "belongs to store "+owner.Catalog().StoreID())
	assert.Nil(t, stranger.Catalog())
}

func TestShutdownNeedsNoStart(t *testing.T) {
	config := defaultConfig(t)
	unstarted, _ := newExtension(t, config)
	require.NoError(t, unstarted.Shutdown(t.Context()))
	assert.NoFileExists(t, config.URL)
}

func TestBadConfigs(t *testing.T) {
	for config, want := range map[Config]string{
		{URL: "", Bucket: "b"}:                 "url: the catalog's location is empty",
		{URL: "postgres://db/x", Bucket: "b"}:  "url: this build has no PostgreSQL catalog",
		{URL: "c.db", Bucket: ""}:              "bucket: the bucket's location is empty",
		{URL: "c.db", Bucket: "s3://logs"}:     "bucket: this build has no driver for s3://",
		{URL: "c.db", Bucket: "file://data/b"}: "bucket: file://data/b names no folder",
	} {
		require.ErrorContains(t, config.Validate(), want)
	}
}
