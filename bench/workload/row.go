package workload

import (
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Row is one record, flat. Columns goes by the names that Openwit's SQL has for them.
type Row struct {
	Time                          int64
	Columns, Attributes, Resource pcommon.Map
}

// Rows decodes a request.
func Rows(signal Signal, request []byte) ([]Row, error) {
	switch signal {
	case Logs:
		logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(request)
		if err != nil {
			return nil, err
		}
		return logRows(logs), nil
	case Traces:
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request)
		if err != nil {
			return nil, err
		}
		return spanRows(traces), nil
	default:
		metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(request)
		if err != nil {
			return nil, err
		}
		return pointRows(metrics), nil
	}
}

// newRow takes its text columns as names and values in turn, and leaves out the empty ones.
func newRow(at pcommon.Timestamp, resource pcommon.Resource, attributes pcommon.Map, columns ...string) Row {
	row := Row{Time: int64(at), Columns: pcommon.NewMap(), Attributes: attributes, Resource: resource.Attributes()}
	row.Columns.EnsureCapacity(len(columns)/2 + 2)
	service, _ := row.Resource.Get("service.name")
	row.Columns.PutStr("service", service.Str())
	for i := 0; i < len(columns); i += 2 {
		if columns[i+1] != "" {
			row.Columns.PutStr(columns[i], columns[i+1])
		}
	}
	return row
}

func logRows(logs plog.Logs) (rows []Row) {
	for _, group := range logs.ResourceLogs().All() {
		for _, r := range group.ScopeLogs().At(0).LogRecords().All() {
			rows = append(rows, newRow(r.Timestamp(), group.Resource(), r.Attributes(),
				"level", strings.ToLower(r.SeverityText()), "body", r.Body().Str(), "event_name", r.EventName(),
				"trace_id", r.TraceID().String(), "span_id", r.SpanID().String()))
		}
	}
	return rows
}

func spanRows(traces ptrace.Traces) (rows []Row) {
	for _, group := range traces.ResourceSpans().All() {
		for _, s := range group.ScopeSpans().At(0).Spans().All() {
			row := newRow(s.StartTimestamp(), group.Resource(), s.Attributes(),
				"name", s.Name(), "kind", strings.ToLower(s.Kind().String()), "status", strings.ToLower(s.Status().Code().String()),
				"trace_id", s.TraceID().String(), "span_id", s.SpanID().String(), "parent_span_id", s.ParentSpanID().String())
			row.Columns.PutDouble("duration_ms", float64(s.EndTimestamp()-s.StartTimestamp())/float64(time.Millisecond))
			rows = append(rows, row)
		}
	}
	return rows
}

func pointRows(metrics pmetric.Metrics) (rows []Row) {
	for _, group := range metrics.ResourceMetrics().All() {
		for _, metric := range group.ScopeMetrics().At(0).Metrics().All() {
			var points pmetric.NumberDataPointSlice
			if metric.Type() == pmetric.MetricTypeGauge {
				points = metric.Gauge().DataPoints()
			} else {
				points = metric.Sum().DataPoints()
			}
			for _, point := range points.All() {
				row := newRow(point.Timestamp(), group.Resource(), point.Attributes(), "name", metric.Name())
				row.Columns.PutDouble("value", point.DoubleValue()+float64(point.IntValue()))
				rows = append(rows, row)
			}
		}
	}
	return rows
}
