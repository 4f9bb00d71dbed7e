package guardextension

import (
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"

	"github.com/openwit/openwit/internal/access"
)

// layout is the part of a Collector configuration that the guard judges.
type layout struct {
	servers    []otlpServer
	pipelines  map[string]pipelineLayout
	connectors map[string]connectorLayout
}

type otlpServer struct {
	key         string
	Endpoint    string `mapstructure:"endpoint"`
	Transport   string `mapstructure:"transport"`
	LogsPath    string `mapstructure:"logs_url_path"`
	TracesPath  string `mapstructure:"traces_url_path"`
	MetricsPath string `mapstructure:"metrics_url_path"`
	Middlewares []struct {
		ID string `mapstructure:"id"`
	} `mapstructure:"middlewares"`
}

type pipelineLayout struct {
	Receivers  []string `mapstructure:"receivers"`
	Processors []string `mapstructure:"processors"`
	Exporters  []string `mapstructure:"exporters"`
}

type connectorLayout struct {
	SendingQueue *struct {
		Enabled *bool `mapstructure:"enabled"`
	} `mapstructure:"sending_queue"`
}

func readLayout(conf *confmap.Conf) (*layout, error) {
	var top struct {
		Receivers  map[string]any             `mapstructure:"receivers"`
		Connectors map[string]connectorLayout `mapstructure:"connectors"`
		Service    struct {
			Pipelines map[string]pipelineLayout `mapstructure:"pipelines"`
		} `mapstructure:"service"`
	}
	if err := conf.Unmarshal(&top, confmap.WithIgnoreUnused()); err != nil {
		return nil, err
	}
	l := &layout{pipelines: top.Service.Pipelines, connectors: top.Connectors}
	for receiver := range top.Receivers {
		if typeOf(receiver) != "otlp" || !l.receivesFrom(receiver) {
			continue
		}
		for _, protocol := range []string{"grpc", "http"} {
			server := otlpServer{key: "receivers::" + receiver + "::protocols::" + protocol}
			settings, err := conf.Sub(server.key)
			if err == nil {
				err = settings.Unmarshal(&server, confmap.WithIgnoreUnused())
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", server.key, err)
			}
			l.servers = append(l.servers, server)
		}
	}
	slices.SortFunc(l.servers, func(a, b otlpServer) int { return strings.Compare(a.key, b.key) })
	return l, nil
}

func (l *layout) receivesFrom(receiver string) bool {
	for _, pipeline := range l.pipelines {
		if slices.Contains(pipeline.Receivers, receiver) {
			return true
		}
	}
	return false
}

func (l *layout) serversGuardedBy(id component.ID) []otlpServer {
	var guarded []otlpServer
	for _, server := range l.servers {
		for _, middleware := range server.Middlewares {
			if middleware.ID == id.String() {
				guarded = append(guarded, server)
			}
		}
	}
	return guarded
}

// typeOf returns the type in a component's id, such as "batch" in "batch/large".
func typeOf(id string) string {
	componentType, _, _ := strings.Cut(id, "/")
	return strings.TrimSpace(componentType)
}

// Check judges a whole Collector configuration on behalf of the guard with this id: the endpoints
// that name it as middleware, and every pipeline that leads to an openwit exporter.
func (c *Config) Check(id component.ID, conf *confmap.Conf) error {
	l, err := readLayout(conf)
	if err != nil {
		return err
	}
	return c.check(id, l)
}

func (c *Config) check(id component.ID, l *layout) error {
	for _, server := range l.serversGuardedBy(id) {
		if strings.HasPrefix(server.Transport, "unix") {
			continue
		}
		if err := access.CheckListener(server.Endpoint, c.Token != "", c.AllowUnauthenticated); err != nil {
			return fmt.Errorf("%s, guarded by extensions::%s: %w", server.key, id, err)
		}
	}
	if c.AllowBuffering {
		return nil
	}
	if err := l.checkDurability(); err != nil {
		return fmt.Errorf("%w; remove it, or accept that with allow_buffering: true under extensions::%s", err, id)
	}
	return nil
}
