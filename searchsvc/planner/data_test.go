package planner_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

// values is a map of attributes as pdata takes it.
type values = map[string]any

type logLine struct {
	service    string
	at         time.Duration
	severity   plog.SeverityNumber
	body       any
	trace      byte
	attributes values
}

func logsOf(t testing.TB, lines ...logLine) plog.Logs {
	logs := plog.NewLogs()
	for _, line := range lines {
		resource := logs.ResourceLogs().AppendEmpty()
		require.NoError(t, resource.Resource().Attributes().FromRaw(values{"service.name": line.service, "region": "eu"}))
		record := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
		record.SetTimestamp(pcommon.NewTimestampFromTime(noon.Add(line.at)))
		record.SetSeverityNumber(line.severity)
		record.SetTraceID(pcommon.TraceID{15: line.trace})
		require.NoError(t, record.Body().FromRaw(line.body))
		require.NoError(t, record.Attributes().FromRaw(line.attributes))
	}
	return logs
}

type span struct {
	service, name string
	at, length    time.Duration
	trace, id     byte
	attributes    values
}

func tracesOf(t testing.TB, spans ...span) ptrace.Traces {
	traces := ptrace.NewTraces()
	for _, s := range spans {
		resource := traces.ResourceSpans().AppendEmpty()
		resource.Resource().Attributes().PutStr("service.name", s.service)
		added := resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		added.SetName(s.name)
		added.SetTraceID(pcommon.TraceID{15: s.trace})
		added.SetSpanID(pcommon.SpanID{7: s.id})
		added.SetStartTimestamp(pcommon.NewTimestampFromTime(noon.Add(s.at)))
		added.SetEndTimestamp(pcommon.NewTimestampFromTime(noon.Add(s.at + s.length)))
		require.NoError(t, added.Attributes().FromRaw(s.attributes))
	}
	return traces
}

const (
	info    = plog.SeverityNumberInfo
	warn    = plog.SeverityNumberWarn
	failure = plog.SeverityNumberError
)

// scriptSettings holds the data of testdata/scripts.
func scriptSettings(t testing.TB) []setting {
	return settings(t, func(f *scantest.Fixture, flush func()) {
		f.AddLogs(logsOf(t,
			logLine{"web", 0, info, "GET /cart from 10.0.0.1", 1, values{"http.route": "/cart", "status": 200, "ms": 1.5, "cached": true, "code": 200, "amount": 1}},
			logLine{"api", time.Minute, failure, "user 42 logged in from 10.0.0.11", 1, values{"http.route": "/login", "status": 500, "ms": 250.0, "cached": false, "code": "500", "amount": 2.5}},
			logLine{"web", time.Minute, warn, "user logged out, 50% done", 2, values{"http.route": "/cart", "status": 404, "ms": 12.0, "code": "none", "region": "us"}},
			logLine{"api", time.Minute, info, `{"user":{"name":"ann"},"time":"2027-01-02T17:30:00+05:30","n":7}`, 0, values{"code": 30, "tags": []any{"a", "b"}}},
			logLine{"db", time.Hour - 1, failure, "Connection REFUSED by ssh2", 0, values{"code": 1000, "amount": 1<<53 + 1}},
		))
		traces := tracesOf(t,
			span{"web", "GET /cart", 0, 20 * time.Millisecond, 1, 1, values{"code": "200", "peer": "api"}},
			span{"api", "login", time.Millisecond, 5 * time.Millisecond, 1, 2, values{"code": "none"}},
			span{"db", "query", time.Minute, -time.Second, 3, 3, nil},
		)
		event := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Events().AppendEmpty()
		event.SetName("retry")
		event.Attributes().PutInt("tries", 2)
		f.AddTraces(traces)
		flush()
		odd := func(body any, attributes values) logLine {
			return logLine{"odd", -24 * time.Hour, 0, body, 0, attributes}
		}
		f.AddLogs(logsOf(t,
			odd("1", values{"k": 0.7, "big": 1<<53 + 1, "f": math.NaN(), "a": 1, "userId": "x", "userid": "y", "UserID": "z"}),
			odd("2", values{"k": 0, "big": 1 << 53, "f": math.Inf(1), "a.b": 2, "": "empty", ".": "dot", `q"'\`: "quotes", "../../x": "path"}),
			odd("3", values{"k": "", "big": math.MaxInt64, "f": 1.0, "a_b": 3, "place": "İstanbul", "body": "mine", "service": "mine", "service.name": "mine", "Level": "mine"}),
			odd("4", values{"k": "0", "big": math.MinInt64, "f": math.Inf(-1), "a": values{"b": 4}, "x": values{"y": values{"z": 5}}, "nothing": nil}),
			odd("{not JSON", values{"k": false, "big": "many", "place": "Oſlo"}),
			odd(values{"in": values{"map": true}}, nil),
			odd(nil, nil),
		))
		metrics := pmetric.NewMetrics()
		scope := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty()
		gauge, histogram := scope.Metrics().AppendEmpty(), scope.Metrics().AppendEmpty()
		gauge.SetName("load")
		histogram.SetName("sizes")
		points := gauge.SetEmptyGauge().DataPoints()
		points.AppendEmpty().SetIntValue(2)
		points.AppendEmpty().SetDoubleValue(0.5)
		points.AppendEmpty().SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
		sizes := histogram.SetEmptyHistogram().DataPoints().AppendEmpty()
		sizes.SetCount(math.MaxUint64)
		sizes.ExplicitBounds().FromRaw([]float64{2, 10})
		sizes.BucketCounts().FromRaw([]uint64{1, math.MaxUint64 - 1, 0})
		summary := scope.Metrics().AppendEmpty()
		summary.SetName("pauses")
		quantiles := summary.SetEmptySummary().DataPoints().AppendEmpty().QuantileValues()
		quantiles.AppendEmpty()
		quantiles.AppendEmpty().SetQuantile(1)
		quantiles.At(1).SetValue(9.5)
		f.AddMetrics(metrics)
		flush()
	})
}
