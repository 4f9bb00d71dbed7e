package openwitexporter

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/openwit/openwit/exporter/openwitexporter/internal/metadata"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/supervise"
)

func newSupervisor(logger *zap.Logger, telemetry *metadata.TelemetryBuilder) supervise.Supervisor {
	return supervise.Supervisor{Logger: logger, OnPanic: func(task string) {
		telemetry.OpenwitExporterPanics.Add(context.Background(), 1, metric.WithAttributes(attribute.String("task", task)))
	}}
}

// observeStore reports a store's counters, labelled with its stream, as a collector may have several.
func observeStore(telemetry *metadata.TelemetryBuilder, s *store.Store) error {
	label := attribute.Int("stream", int(s.WAL().Stream))
	observe := func(pick func(store.Stats) int64) metric.Int64Callback {
		return func(_ context.Context, observer metric.Int64Observer) error {
			observer.Observe(pick(s.Stats()), metric.WithAttributes(label))
			return nil
		}
	}
	return errors.Join(
		telemetry.RegisterOpenwitExporterBufferSizeCallback(observe(func(s store.Stats) int64 { return s.BufferBytes })),
		telemetry.RegisterOpenwitExporterFlushesCallback(observe(func(s store.Stats) int64 { return s.Flushes })),
		telemetry.RegisterOpenwitExporterFlushFailuresCallback(observe(func(s store.Stats) int64 { return s.FlushFailures })),
		telemetry.RegisterOpenwitExporterIndexFailuresCallback(observe(func(s store.Stats) int64 { return s.IndexFailures })),
		telemetry.RegisterOpenwitExporterRefusedRequestsCallback(observe(func(s store.Stats) int64 { return s.Refusals })),
		telemetry.RegisterOpenwitExporterRowsCallback(func(_ context.Context, observer metric.Int64Observer) error {
			for table, rows := range s.Stats().Rows {
				observer.Observe(rows, metric.WithAttributes(label, attribute.String("table", schema.Table(table).String())))
			}
			return nil
		}),
	)
}
