package openwitexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/openwit/openwit/exporter/openwitexporter/internal/metadata"
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/env"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/validate"
)

// NewFactory returns the factory of the openwit exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, createDefaultConfig,
		exporter.WithLogs(createLogs, metadata.LogsStability),
		exporter.WithTraces(createTraces, metadata.TracesStability),
		exporter.WithMetrics(createMetrics, metadata.MetricsStability),
	)
}

func createDefaultConfig() component.Config {
	limits := store.DefaultLimits()
	return &Config{
		Dataset: schema.DefaultDataset,
		Flush:   FlushConfig{MaxRows: limits.FlushRows, MaxSizeMiB: limits.FlushBytes / mebibyte, MaxAge: limits.FlushAge},
		Buffer:  BufferConfig{MaxSizeMiB: limits.BufferBytes / mebibyte, MaxWait: limits.BufferWait},
		Flight:  FlightConfig{Token: configopaque.String(env.Token())},
	}
}

func createLogs(ctx context.Context, settings exporter.Settings, config component.Config) (exporter.Logs, error) {
	e, err := newSignalExporter(settings, config.(*Config), validate.Logs, batch.EncodeLogs)
	if err != nil {
		return nil, err
	}
	return exporterhelper.NewLogs(ctx, settings, config, e.consume, e.helperOptions()...)
}

func createTraces(ctx context.Context, settings exporter.Settings, config component.Config) (exporter.Traces, error) {
	e, err := newSignalExporter(settings, config.(*Config), validate.Traces, batch.EncodeTraces)
	if err != nil {
		return nil, err
	}
	return exporterhelper.NewTraces(ctx, settings, config, e.consume, e.helperOptions()...)
}

func createMetrics(ctx context.Context, settings exporter.Settings, config component.Config) (exporter.Metrics, error) {
	e, err := newSignalExporter(settings, config.(*Config), validate.Metrics, batch.EncodeMetrics)
	if err != nil {
		return nil, err
	}
	return exporterhelper.NewMetrics(ctx, settings, config, e.consume, e.helperOptions()...)
}
