// Package selfmetrics serves the Collector's own metrics from a handler instead of a port of
// their own.
package selfmetrics

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/otlptranslator"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configtelemetry"
	"go.opentelemetry.io/collector/service/telemetry"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
	otelconf "go.opentelemetry.io/contrib/otelconf/v0.3.0"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
)

// Handler serves the metrics of the running service in Prometheus's format. The zero Handler is
// ready to use, and follows the service through reloads.
type Handler struct {
	registry atomic.Pointer[prometheus.Registry]
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	registry := h.registry.Load()
	if registry == nil {
		http.Error(w, "metrics are off: service::telemetry::metrics::level is none", http.StatusNotFound)
		return
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP(w, r)
}

// Wrap changes the stock telemetry factory in two ways: its metrics always reach the handler, and
// it opens no port unless the configuration names a reader that does.
func (h *Handler) Wrap(stock telemetry.Factory) telemetry.Factory {
	return telemetry.NewFactory(
		func() component.Config {
			config := stock.CreateDefaultConfig().(*otelconftelemetry.Config)
			// The stock configuration insists on a reader. One with no address stands for the handler.
			config.Metrics.Readers = []otelconf.MetricReader{{
				Pull: &otelconf.PullMetricReader{Exporter: otelconf.PullMetricExporter{Prometheus: &otelconf.Prometheus{}}},
			}}
			return config
		},
		telemetry.WithCreateResource(stock.CreateResource),
		telemetry.WithCreateLogger(stock.CreateLogger),
		telemetry.WithCreateTracerProvider(stock.CreateTracerProvider),
		telemetry.WithCreateMeterProvider(func(ctx context.Context, settings telemetry.MeterSettings, config component.Config) (telemetry.MeterProvider, error) {
			metrics := config.(*otelconftelemetry.Config).Metrics
			if metrics.Level == configtelemetry.LevelNone {
				h.registry.Store(nil)
				return stock.CreateMeterProvider(ctx, settings, config)
			}
			return h.newMeterProvider(ctx, settings, metrics)
		}),
	)
}

func (h *Handler) newMeterProvider(ctx context.Context, settings telemetry.MeterSettings, metrics otelconftelemetry.MetricsConfig) (telemetry.MeterProvider, error) {
	registry := prometheus.NewRegistry()
	reader, err := otelprometheus.New(
		otelprometheus.WithRegisterer(registry),
		otelprometheus.WithoutScopeInfo(),
		otelprometheus.WithTranslationStrategy(otlptranslator.UnderscoreEscapingWithoutSuffixes),
	)
	if err != nil {
		return nil, err
	}
	provider := metrics.MeterProvider
	provider.Readers = slices.DeleteFunc(slices.Clone(provider.Readers), standsForHandler)
	if provider.Views == nil && settings.DefaultViews != nil {
		provider.Views = settings.DefaultViews(metrics.Level)
	}
	var resource otelconf.Resource
	if settings.Resource != nil {
		for name, value := range settings.Resource.Attributes().All() {
			resource.Attributes = append(resource.Attributes, otelconf.AttributeNameValue{Name: name, Value: value.AsString()})
		}
	}
	sdk, err := otelconf.NewSDK(
		otelconf.WithContext(ctx),
		otelconf.WithOpenTelemetryConfiguration(otelconf.OpenTelemetryConfiguration{Resource: &resource, MeterProvider: &provider}),
		otelconf.WithMeterProviderOptions(sdkmetric.WithReader(reader)),
	)
	if err != nil {
		return nil, err
	}
	h.registry.Store(registry)
	return sdk.MeterProvider().(telemetry.MeterProvider), nil
}

func standsForHandler(reader otelconf.MetricReader) bool {
	if reader.Pull == nil || reader.Pull.Exporter.Prometheus == nil {
		return false
	}
	return reader.Pull.Exporter.Prometheus.Host == nil && reader.Pull.Exporter.Prometheus.Port == nil
}
