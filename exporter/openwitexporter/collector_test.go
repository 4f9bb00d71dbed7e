package openwitexporter

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/openwit/openwit/exporter/openwitexporter/internal/metadatatest"
	"github.com/openwit/openwit/extension/catalogextension"
	"github.com/openwit/openwit/extension/walextension"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/view"
)

// collector is a host with the two extensions, on their defaults in a data folder of its own.
type collector struct {
	t          testing.TB
	extensions map[component.ID]component.Component
	telemetry  *componenttest.Telemetry
	wal        walExtension
	catalog    catalogExtension
}

func newCollector(t testing.TB) *collector {
	t.Setenv("OPENWIT_DATA", t.TempDir())
	for _, name := range []string{"OPENWIT_BUCKET", "OPENWIT_CATALOG", "OPENWIT_TOKEN"} {
		t.Setenv(name, "")
	}
	c := &collector{t: t, extensions: map[component.ID]component.Component{}, telemetry: componenttest.NewTelemetry()}
	t.Cleanup(func() { assert.NoError(t, c.telemetry.Shutdown(context.Background())) })
	c.wal = c.addExtension(walextension.NewFactory()).(walExtension)
	c.catalog = c.addExtension(catalogextension.NewFactory()).(catalogExtension)
	return c
}

func (c *collector) GetExtensions() map[component.ID]component.Component { return c.extensions }

func (c *collector) addExtension(factory extension.Factory) component.Component {
	created, err := factory.Create(c.t.Context(), extensiontest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig())
	require.NoError(c.t, err)
	require.NoError(c.t, c.start(created))
	c.extensions[component.NewID(factory.Type())] = created
	return created
}

// start starts a component until the test ends. Start's context ends at once, as it may in a collector.
func (c *collector) start(part component.Component) error {
	c.t.Cleanup(func() { assert.NoError(c.t, part.Shutdown(context.Background())) })
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	return part.Start(ctx, c)
}

func parseConfig(text string) (*Config, error) {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
	if err != nil {
		return nil, err
	}
	settings, err := retrieved.AsConf()
	if err != nil {
		return nil, err
	}
	config := createDefaultConfig().(*Config)
	if err := settings.Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

func tryExporter[E component.Component](c *collector, create func(context.Context, exporter.Settings, component.Config) (E, error), text string) (E, error) {
	config, err := parseConfig(text)
	require.NoError(c.t, err)
	created, err := create(c.t.Context(), metadatatest.NewSettings(c.telemetry), config)
	require.NoError(c.t, err)
	return created, c.start(created)
}

func startExporter[E component.Component](c *collector, create func(context.Context, exporter.Settings, component.Config) (E, error), text string) E {
	started, err := tryExporter(c, create, text)
	require.NoError(c.t, err)
	return started
}

// table reads a table as a search service in another process does.
func (c *collector) table(table schema.Table) *view.Table {
	reader := view.New(view.Options{Catalog: c.catalog.Catalog()})
	defer reader.Close()
	current, err := reader.Table(c.t.Context(), table)
	require.NoError(c.t, err)
	return current
}

func (c *collector) flush() { require.NoError(c.t, store.Of(c.wal).Flush(c.t.Context())) }

func (c *collector) counter(name string) (total int64) {
	metric, err := c.telemetry.GetMetric("otelcol_openwit_exporter_" + name)
	require.NoError(c.t, err)
	for _, point := range metric.Data.(metricdata.Sum[int64]).DataPoints {
		total += point.Value
	}
	return total
}
