package schemaprocessor

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"

	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/validate"
	"github.com/openwit/openwit/processor/schemaprocessor/internal/metadatatest"
)

func configOf(t *testing.T, settings map[string]any) *Config {
	config := createDefaultConfig().(*Config)
	require.NoError(t, confmap.NewFromStringMap(settings).Unmarshal(config))
	return config
}

func observed(t *testing.T) (*componenttest.Telemetry, processor.Settings) {
	telemetry := componenttest.NewTelemetry()
	t.Cleanup(func() { require.NoError(t, telemetry.Shutdown(context.Background())) })
	return telemetry, metadatatest.NewSettings(telemetry)
}

func TestConfig(t *testing.T) {
	defaults := configOf(t, nil)
	require.Equal(t, &Config{MaxDepth: 32, MaxRecordBytes: 16 << 20, MaxAttributes: 65536, MaxKeyBytes: 1024}, defaults)
	require.NoError(t, defaults.Validate())

	require.EqualError(t,
		configOf(t, map[string]any{"max_depth": 101, "max_record_bytes": 0, "max_attributes": -1, "max_key_bytes": 31}).Validate(),
		"max_depth is 101, but must be from 1 to 100\n"+
			"max_record_bytes is 0, but must be from 4096 to 268435456\n"+
			"max_attributes is -1, but must be from 2 to 1048576\n"+
			"max_key_bytes is 31, but must be from 32 to 65536")
}

func TestEachSignalIsCheckedCountedAndMarked(t *testing.T) {
	// fill makes a record to repair and one to reject.
	fill := func(add func() pcommon.Map) {
		add().PutStr("k", "bad \xff")
		add().PutStr(strings.Repeat("k", 41), "")
	}
	config := configOf(t, map[string]any{"max_key_bytes": 40})
	for signal, send := range map[string]func(*testing.T, processor.Settings) ([]context.Context, pcommon.Map){
		"logs": func(t *testing.T, settings processor.Settings) ([]context.Context, pcommon.Map) {
			logs, sink := plog.NewLogs(), new(consumertest.LogsSink)
			records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
			fill(func() pcommon.Map { return records.AppendEmpty().Attributes() })
			p, err := createLogs(t.Context(), settings, config, sink)
			require.NoError(t, err)
			require.NoError(t, p.ConsumeLogs(t.Context(), logs))
			return sink.Contexts(), sink.AllLogs()[0].ResourceLogs().At(1).ScopeLogs().At(0).LogRecords().At(0).Attributes()
		},
		"traces": func(t *testing.T, settings processor.Settings) ([]context.Context, pcommon.Map) {
			traces, sink := ptrace.NewTraces(), new(consumertest.TracesSink)
			spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
			fill(func() pcommon.Map { return spans.AppendEmpty().Attributes() })
			p, err := createTraces(t.Context(), settings, config, sink)
			require.NoError(t, err)
			require.NoError(t, p.ConsumeTraces(t.Context(), traces))
			return sink.Contexts(), sink.AllTraces()[0].ResourceSpans().At(1).ScopeSpans().At(0).Spans().At(0).Attributes()
		},
		"metrics": func(t *testing.T, settings processor.Settings) ([]context.Context, pcommon.Map) {
			metrics, sink := pmetric.NewMetrics(), new(consumertest.MetricsSink)
			points := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptySum().DataPoints()
			fill(func() pcommon.Map { return points.AppendEmpty().Attributes() })
			p, err := createMetrics(t.Context(), settings, config, sink)
			require.NoError(t, err)
			require.NoError(t, p.ConsumeMetrics(t.Context(), metrics))
			rejections := sink.AllMetrics()[0].ResourceMetrics().At(1).ScopeMetrics().At(0).Metrics().At(0)
			return sink.Contexts(), rejections.Gauge().DataPoints().At(0).Attributes()
		},
	} {
		t.Run(signal, func(t *testing.T) {
			telemetry, settings := observed(t)
			contexts, rejection := send(t, settings)
			require.True(t, validate.Checked(contexts[0]))
			require.False(t, validate.Checked(t.Context()))
			reason, _, _ := validate.Rejection(rejection)
			require.Equal(t, "the record has a key of 41 bytes (max_key_bytes is 40)", reason)

			bySignal := attribute.String("signal", signal)
			metadatatest.AssertEqualOpenwitSchemaRepairedStrings(t, telemetry,
				[]metricdata.DataPoint[int64]{{Value: 1, Attributes: attribute.NewSet(bySignal)}}, metricdatatest.IgnoreTimestamp())
			metadatatest.AssertEqualOpenwitSchemaRejectedRecords(t, telemetry,
				[]metricdata.DataPoint[int64]{{Value: 1, Attributes: attribute.NewSet(bySignal, attribute.String("limit", "max_key_bytes"))}},
				metricdatatest.IgnoreTimestamp())
		})
	}
}

func TestTheSenderHearsTheNextConsumersError(t *testing.T) {
	full := errors.New("the disk is full")
	_, settings := observed(t)
	p, err := createLogs(t.Context(), settings, createDefaultConfig(), consumertest.NewErr(full))
	require.NoError(t, err)
	require.ErrorIs(t, p.ConsumeLogs(t.Context(), plog.NewLogs()), full)
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	telemetry, settings := observed(t)
	sink := new(consumertest.LogsSink)
	p, err := createLogs(t.Context(), settings, createDefaultConfig(), sink)
	require.NoError(t, err)

	frozen := plog.NewLogs()
	frozen.ResourceLogs().AppendEmpty().SetSchemaUrl("\xff")
	frozen.MarkReadOnly() // so that its repair panics
	require.ErrorIs(t, p.ConsumeLogs(t.Context(), frozen), supervise.ErrPanic)
	require.NoError(t, p.ConsumeLogs(t.Context(), plog.NewLogs()))
	require.Len(t, sink.AllLogs(), 1)
	metadatatest.AssertEqualOpenwitSchemaPanics(t, telemetry, []metricdata.DataPoint[int64]{{Value: 1}}, metricdatatest.IgnoreTimestamp())
}
