package dedupprocessor

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/processor/processortest"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/vfs/faultfs"
	"github.com/openwit/openwit/internal/wal"
	"github.com/openwit/openwit/processor/dedupprocessor/internal/metadata"
	"github.com/openwit/openwit/processor/dedupprocessor/internal/metadatatest"
)

func TestEverySignalCarriesThePolicyAndCountsItsOwnDuplicates(t *testing.T) {
	telemetry := componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.Background())) })
	ctx, settings, config := t.Context(), metadatatest.NewSettings(telemetry), &Config{Mode: "record", Window: time.Minute}
	var logsSink consumertest.LogsSink
	var tracesSink consumertest.TracesSink
	var metricsSink consumertest.MetricsSink
	logs, err := NewFactory().CreateLogs(ctx, settings, config, &logsSink)
	require.NoError(t, err)
	traces, err := NewFactory().CreateTraces(ctx, settings, config, &tracesSink)
	require.NoError(t, err)
	metrics, err := NewFactory().CreateMetrics(ctx, settings, config, &metricsSink)
	require.NoError(t, err)
	g := otlptest.New(1)
	require.NoError(t, logs.ConsumeLogs(ctx, g.Logs(1)))
	require.NoError(t, traces.ConsumeTraces(ctx, g.Traces(1)))
	require.NoError(t, metrics.ConsumeMetrics(ctx, g.Metrics(1)))

	var requests, records []metricdata.DataPoint[int64]
	for signal, passed := range map[string][]context.Context{
		"logs": logsSink.Contexts(), "traces": tracesSink.Contexts(), "metrics": metricsSink.Contexts(),
	} {
		policy, ok := dedup.PolicyFrom(passed[0])
		require.True(t, ok)
		require.Equal(t, dedup.Record, policy.Mode)
		require.Equal(t, time.Minute, policy.Window)
		policy.OnDuplicate(ctx, len(signal))
		bySignal := attribute.NewSet(attribute.String("signal", signal))
		requests = append(requests, metricdata.DataPoint[int64]{Attributes: bySignal, Value: 1})
		records = append(records, metricdata.DataPoint[int64]{Attributes: bySignal, Value: int64(len(signal))})
	}
	metadatatest.AssertEqualOpenwitDedupDuplicateRequests(t, telemetry, requests, metricdatatest.IgnoreTimestamp())
	metadatatest.AssertEqualOpenwitDedupDroppedRecords(t, telemetry, records, metricdatatest.IgnoreTimestamp())
}

func TestRetryIsStoredOnceAcrossFailureRestartAndRelease(t *testing.T) {
	for _, mode := range []string{"request", "record"} {
		t.Run(mode, func(t *testing.T) {
			fs, now, rows := faultfs.New(), time.Now(), 0
			var log *wal.Log
			restart := func() {
				var err error
				fs = fs.Kill()
				log, err = wal.Open(wal.Options{FS: fs, Dir: "/wal", Now: func() time.Time { return now }})
				require.NoError(t, err)
			}
			exporter, err := consumer.NewLogs(func(ctx context.Context, logs plog.Logs) error {
				var part wal.Part
				encode := func(logs plog.Logs) (_ [][]byte, err error) {
					part.Rows = uint32(logs.LogRecordCount())
					part.Payload, err = new(plog.ProtoMarshaler).MarshalLogs(logs)
					return [][]byte{part.Payload}, err
				}
				return dedup.Admit(ctx, log.Identities(), "", logs, encode, func(identities []dedup.Identity) error {
					return log.Append(&wal.Frame{Identities: identities, Parts: []wal.Part{part}}, func(*wal.Frame) { rows += int(part.Rows) })
				})
			})
			require.NoError(t, err)
			p, err := NewFactory().CreateLogs(t.Context(), processortest.NewNopSettings(metadata.Type), &Config{Mode: mode, Window: time.Hour}, exporter)
			require.NoError(t, err)
			request := otlptest.NewFleet(1).Logs(100)

			restart()
			fs.SetLimit(1000)
			require.ErrorIs(t, p.ConsumeLogs(t.Context(), request), syscall.ENOSPC)
			fs.SetLimit(-1)
			release := func() { require.NoError(t, log.Release(log.Next())) }
			for step, event := range []func(){func() {}, func() {}, restart, release, restart} {
				event()
				require.NoError(t, p.ConsumeLogs(t.Context(), request))
				require.Equal(t, 100, rows, "step %d", step)
			}
			now = now.Add(time.Hour)
			require.NoError(t, p.ConsumeLogs(t.Context(), request))
			require.Equal(t, 200, rows, "the window has passed")
		})
	}
}
