package searchextension

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/openwit/openwit/exporter/openwitexporter"
	"github.com/openwit/openwit/extension/catalogextension"
	"github.com/openwit/openwit/extension/walextension"
	"github.com/openwit/openwit/searchsvc/searchextension/internal/metadata"
)

// collector starts and stops real components in the order in which the Collector's service does.
type collector struct {
	t          testing.TB
	extensions map[component.ID]component.Component
	started    []component.Component
	telemetry  *componenttest.Telemetry

	search *searchExtension
	logs   exporter.Logs
	url    string
	client *http.Client
}

// useNewStore points the default configurations at an empty folder and a free loopback port.
func useNewStore(t testing.TB) string {
	dir := t.TempDir()
	t.Setenv("OPENWIT_DATA", dir)
	t.Setenv("OPENWIT_HTTP", "127.0.0.1:0")
	for _, name := range []string{"OPENWIT_BUCKET", "OPENWIT_CATALOG", "OPENWIT_TOKEN"} {
		t.Setenv(name, "")
	}
	return dir
}

func newCollector(t testing.TB) *collector {
	c := &collector{
		t: t, extensions: map[component.ID]component.Component{},
		telemetry: componenttest.NewTelemetry(), client: &http.Client{Transport: &http.Transport{}},
	}
	t.Cleanup(func() {
		c.stop()
		require.NoError(t, c.telemetry.Shutdown(context.Background()))
	})
	return c.withExtension(catalogextension.NewFactory())
}

func (c *collector) GetExtensions() map[component.ID]component.Component { return c.extensions }

func (c *collector) start(part component.Component) {
	c.started = append(c.started, part)
	require.NoError(c.t, part.Start(c.t.Context(), c))
}

func (c *collector) stop() {
	c.client.CloseIdleConnections()
	for _, part := range slices.Backward(c.started) {
		require.NoError(c.t, part.Shutdown(context.Background()))
	}
	c.started = nil
}

func (c *collector) withExtension(factory extension.Factory) *collector {
	part, err := factory.Create(c.t.Context(), extensiontest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig())
	require.NoError(c.t, err)
	c.extensions[component.NewID(factory.Type())] = part
	c.start(part)
	return c
}

func (c *collector) withWAL() *collector { return c.withExtension(walextension.NewFactory()) }

// createSearch makes the extension, and gives what it logs.
func (c *collector) createSearch(adjust func(*Config), options ...Option) *observer.ObservedLogs {
	factory, settings := NewFactory(options...), extensiontest.NewNopSettings(metadata.Type)
	core, logged := observer.New(zap.InfoLevel)
	settings.TelemetrySettings = c.telemetry.NewTelemetrySettings()
	settings.Logger = zap.New(core)
	config := factory.CreateDefaultConfig().(*Config)
	if adjust != nil {
		adjust(config)
	}
	part, err := factory.Create(c.t.Context(), settings, config)
	require.NoError(c.t, err)
	c.search, c.extensions[component.NewID(metadata.Type)] = part.(*searchExtension), part
	return logged
}

func (c *collector) withSearch(adjust func(*Config), options ...Option) *collector {
	logged := c.createSearch(adjust, options...)
	c.start(c.search)
	c.url = "http://" + logged.FilterFieldKey("address").All()[0].ContextMap()["address"].(string)
	return c
}

func (c *collector) withExporter() *collector {
	factory := openwitexporter.NewFactory()
	var err error
	c.logs, err = factory.CreateLogs(c.t.Context(), exportertest.NewNopSettings(factory.Type()), factory.CreateDefaultConfig())
	require.NoError(c.t, err)
	c.start(c.logs)
	return c
}

func (c *collector) ready() *collector {
	require.NoError(c.t, c.search.Ready())
	return c
}

// send gives the status 0, and the error as the reply, if no whole reply came.
func (c *collector) send(method, path, body string) (status int, reply string) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	response, err := c.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

func (c *collector) status(path string) int {
	status, _ := c.send(http.MethodGet, path, "")
	return status
}

func (c *collector) post(path, body string) string {
	c.t.Helper()
	status, reply := c.send(http.MethodPost, path, body)
	require.Equal(c.t, http.StatusOK, status, reply)
	return reply
}

// countLogs gives the number of logs, and how many of them are in no file.
func (c *collector) countLogs() [2]int {
	c.t.Helper()
	var reply struct {
		Rows  [][]int
		Stats struct {
			Unflushed int `json:"rows_unflushed"`
		}
	}
	require.NoError(c.t, json.Unmarshal([]byte(c.post("/sql", "SELECT count(*) FROM logs")), &reply))
	return [2]int{reply.Rows[0][0], reply.Stats.Unflushed}
}
