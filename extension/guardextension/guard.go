package guardextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/openwit/openwit/extension/guardextension/internal/metadata"
	"github.com/openwit/openwit/extension/guardextension/internal/otlpjson"
	"github.com/openwit/openwit/internal/access"
	"github.com/openwit/openwit/internal/supervise"
)

// The values of the refusal counter's reason.
const (
	reasonToken   = "token"
	reasonForeign = "foreign"
	reasonBody    = "body"
)

type guard struct {
	component.StartFunc

	id         component.ID
	config     *Config
	policy     access.Policy
	telemetry  *metadata.TelemetryBuilder
	supervisor supervise.Supervisor
	// shapes gives the request that each URL path takes. It is complete before receivers start.
	shapes map[string]*otlpjson.Shape
}

var (
	_ extensionmiddleware.HTTPServer              = (*guard)(nil)
	_ extensionmiddleware.GRPCServer              = (*guard)(nil)
	_ extensioncapabilities.ConfigSnapshotWatcher = (*guard)(nil)
)

func newGuard(settings extension.Settings, config *Config) (*guard, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &guard{
		id:        settings.ID,
		config:    config,
		policy:    config.policy(),
		telemetry: telemetry,
		supervisor: supervise.Supervisor{
			Logger:  settings.Logger,
			OnPanic: func(string) { telemetry.OpenwitGuardPanics.Add(context.Background(), 1) },
		},
		shapes: map[string]*otlpjson.Shape{
			"/v1/logs":    otlpjson.Logs(),
			"/v1/traces":  otlpjson.Traces(),
			"/v1/metrics": otlpjson.Metrics(),
		},
	}, nil
}

func (g *guard) Shutdown(context.Context) error {
	g.telemetry.Shutdown()
	return nil
}

// NotifyConfigSnapshot stops the start-up of an unsafe configuration, which matters in
// distributions without the converter, and learns the receivers' own URL paths.
func (g *guard) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	layout, err := readLayout(snapshot.Effective())
	if err != nil {
		return err
	}
	for _, server := range layout.serversGuardedBy(g.id) {
		for path, shape := range map[string]*otlpjson.Shape{
			server.LogsPath: otlpjson.Logs(), server.TracesPath: otlpjson.Traces(), server.MetricsPath: otlpjson.Metrics(),
		} {
			if path != "" {
				g.shapes[path] = shape
			}
		}
	}
	layout.warnOfUncheckedChanges(g.supervisor.Logger)
	return g.config.check(g.id, layout)
}

func (g *guard) countRefusal(ctx context.Context, reason string) {
	g.telemetry.OpenwitGuardRefusedRequests.Add(ctx, 1, metric.WithAttributes(attribute.String("reason", reason)))
}
