package schemaprocessor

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

	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/validate"
	"github.com/openwit/openwit/processor/schemaprocessor/internal/metadata"
)

// schemaProcessor wraps the next consumer itself, because processorhelper cannot hand on a context,
// and the context is what spares the exporter a second pass.
type schemaProcessor struct {
	component.StartFunc
	component.ShutdownFunc
	limits     validate.Limits
	signal     attribute.KeyValue
	telemetry  *metadata.TelemetryBuilder
	supervisor supervise.Supervisor
}

func newProcessor(settings processor.Settings, config *Config, signal pipeline.Signal) (*schemaProcessor, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &schemaProcessor{
		limits:    validate.Limits(*config),
		signal:    attribute.String("signal", signal.String()),
		telemetry: telemetry,
		supervisor: supervise.Supervisor{
			Logger:  settings.Logger,
			OnPanic: func(string) { telemetry.OpenwitSchemaPanics.Add(context.Background(), 1) },
		},
	}, nil
}

func (*schemaProcessor) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: true}
}

// process checks data in place, and passes it to next.
func process[T plog.Logs | ptrace.Traces | pmetric.Metrics](ctx context.Context, p *schemaProcessor, data T,
	check func(T, validate.Limits) validate.Outcome, next func(context.Context, T) error,
) error {
	err := p.supervisor.Do("validate", func() error {
		p.count(ctx, check(data, p.limits))
		return nil
	})
	if err != nil {
		return err
	}
	return next(validate.MarkChecked(ctx), data)
}

func (p *schemaProcessor) count(ctx context.Context, outcome validate.Outcome) {
	if outcome.Repaired > 0 {
		p.telemetry.OpenwitSchemaRepairedStrings.Add(ctx, int64(outcome.Repaired), metric.WithAttributes(p.signal))
	}
	for cause, records := range outcome.Rejected {
		if records > 0 {
			limit := attribute.Stringer("limit", validate.Cause(cause))
			p.telemetry.OpenwitSchemaRejectedRecords.Add(ctx, int64(records), metric.WithAttributes(p.signal, limit))
		}
	}
}

type logsProcessor struct {
	*schemaProcessor
	next consumer.Logs
}

func (p logsProcessor) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	return process(ctx, p.schemaProcessor, logs, validate.Logs, p.next.ConsumeLogs)
}

type tracesProcessor struct {
	*schemaProcessor
	next consumer.Traces
}

func (p tracesProcessor) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	return process(ctx, p.schemaProcessor, traces, validate.Traces, p.next.ConsumeTraces)
}

type metricsProcessor struct {
	*schemaProcessor
	next consumer.Metrics
}

func (p metricsProcessor) ConsumeMetrics(ctx context.Context, metrics pmetric.Metrics) error {
	return process(ctx, p.schemaProcessor, metrics, validate.Metrics, p.next.ConsumeMetrics)
}
