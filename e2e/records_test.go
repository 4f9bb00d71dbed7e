package e2e

import (
	"encoding/binary"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// noon is the time of the records whose time does not matter. As a whole second, it shows no
// request to be a retry.
var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func at(moment time.Time) pcommon.Timestamp { return pcommon.NewTimestampFromTime(moment) }

func addLogService(logs plog.Logs, service string) plog.LogRecordSlice {
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", service)
	return resource.ScopeLogs().AppendEmpty().LogRecords()
}

func addSpanService(traces ptrace.Traces, service string) ptrace.SpanSlice {
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", service)
	return resource.ScopeSpans().AppendEmpty().Spans()
}

func addMetricService(metrics pmetric.Metrics, service string) pmetric.MetricSlice {
	resource := metrics.ResourceMetrics().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", service)
	return resource.ScopeMetrics().AppendEmpty().Metrics()
}

func addLog(records plog.LogRecordSlice, body string) plog.LogRecord {
	record := records.AppendEmpty()
	record.SetTimestamp(at(noon))
	record.Body().SetStr(body)
	return record
}

func addSpan(spans ptrace.SpanSlice, name string, trace, id uint64) ptrace.Span {
	var traceID pcommon.TraceID
	var spanID pcommon.SpanID
	binary.BigEndian.PutUint64(traceID[8:], trace)
	binary.BigEndian.PutUint64(spanID[:], id)
	span := spans.AppendEmpty()
	span.SetName(name)
	span.SetTraceID(traceID)
	span.SetSpanID(spanID)
	span.SetStartTimestamp(at(noon))
	span.SetEndTimestamp(at(noon.Add(time.Second)))
	return span
}

func addMetric(metrics pmetric.MetricSlice, name string) pmetric.Metric {
	metric := metrics.AppendEmpty()
	metric.SetName(name)
	return metric
}

func addGauge(metrics pmetric.MetricSlice, name string, value float64) pmetric.NumberDataPoint {
	point := addMetric(metrics, name).SetEmptyGauge().DataPoints().AppendEmpty()
	point.SetTimestamp(at(noon))
	point.SetDoubleValue(value)
	return point
}

// lines is a request with a log record for each body.
func lines(bodies ...string) plog.Logs {
	logs := plog.NewLogs()
	records := addLogService(logs, "app")
	for _, body := range bodies {
		addLog(records, body)
	}
	return logs
}
