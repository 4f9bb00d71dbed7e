package dedupprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/processor/dedupprocessor/internal/metadata"
)

// dedupProcessor passes every request on, with its policy in the context. The dropping is done by
// each exporter, which alone knows whether it stored the first delivery.
type dedupProcessor struct {
	component.StartFunc
	component.ShutdownFunc
	policy dedup.Policy
}

func newProcessor(settings processor.Settings, config *Config, signal pipeline.Signal) (dedupProcessor, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return dedupProcessor{}, err
	}
	bySignal := metric.WithAttributes(attribute.String("signal", signal.String()))
	return dedupProcessor{policy: dedup.Policy{
		Mode:   dedup.Mode(config.Mode),
		Window: config.Window,
		OnDuplicate: func(ctx context.Context, records int) {
			telemetry.OpenwitDedupDuplicateRequests.Add(ctx, 1, bySignal)
			telemetry.OpenwitDedupDroppedRecords.Add(ctx, int64(records), bySignal)
		},
	}}, nil
}

func (dedupProcessor) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

type logsProcessor struct {
	dedupProcessor
	next consumer.Logs
}

func (p logsProcessor) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	return p.next.ConsumeLogs(dedup.WithPolicy(ctx, p.policy), logs)
}

type tracesProcessor struct {
	dedupProcessor
	next consumer.Traces
}

func (p tracesProcessor) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	return p.next.ConsumeTraces(dedup.WithPolicy(ctx, p.policy), traces)
}

type metricsProcessor struct {
	dedupProcessor
	next consumer.Metrics
}

func (p metricsProcessor) ConsumeMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	return p.next.ConsumeMetrics(dedup.WithPolicy(ctx, p.policy), metrics)
}
