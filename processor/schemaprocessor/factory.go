package schemaprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"

	"github.com/openwit/openwit/internal/validate"
	"github.com/openwit/openwit/processor/schemaprocessor/internal/metadata"
)

// NewFactory returns the factory of the openwit_schema processor.
func NewFactory() processor.Factory {
	return processor.NewFactory(metadata.Type, createDefaultConfig,
		processor.WithLogs(createLogs, metadata.LogsStability),
		processor.WithTraces(createTraces, metadata.TracesStability),
		processor.WithMetrics(createMetrics, metadata.MetricsStability))
}

func createDefaultConfig() component.Config { return new(Config(validate.DefaultLimits())) }

func createLogs(_ context.Context, settings processor.Settings, config component.Config, next consumer.Logs) (processor.Logs, error) {
	p, err := newProcessor(settings, config.(*Config), pipeline.SignalLogs)
	return logsProcessor{p, next}, err
}

func createTraces(_ context.Context, settings processor.Settings, config component.Config, next consumer.Traces) (processor.Traces, error) {
	p, err := newProcessor(settings, config.(*Config), pipeline.SignalTraces)
	return tracesProcessor{p, next}, err
}

func createMetrics(_ context.Context, settings processor.Settings, config component.Config, next consumer.Metrics) (processor.Metrics, error) {
	p, err := newProcessor(settings, config.(*Config), pipeline.SignalMetrics)
	return metricsProcessor{p, next}, err
}
