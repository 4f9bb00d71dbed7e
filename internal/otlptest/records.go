package otlptest

import (
	"maps"
	"slices"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

// Records gives each log record, span or data point of the requests, in order, as an OTLP JSON
// request of its own. Two records give the same text if they differ only in what OTLP gives no
// meaning: how they are grouped, the order of keys, and values that a later equal key replaces.
func Records[Request plog.Logs | ptrace.Traces | pmetric.Metrics](requests ...Request) []string {
	var records []string
	add := func(record []byte, err error) {
		if err != nil {
			panic(err) // Marshalling into memory has no way to fail.
		}
		records = append(records, string(record))
	}
	for _, request := range requests {
		switch request := any(request).(type) {
		case plog.Logs:
			eachLog(request, func(one plog.Logs) { add(new(plog.JSONMarshaler).MarshalLogs(one)) })
		case ptrace.Traces:
			eachSpan(request, func(one ptrace.Traces) { add(new(ptrace.JSONMarshaler).MarshalTraces(one)) })
		case pmetric.Metrics:
			eachPoint(request, func(one pmetric.Metrics) { add(new(pmetric.JSONMarshaler).MarshalMetrics(one)) })
		}
	}
	return records
}

// RequireSame ends the test unless two results of Records hold the same records equally often, in
// any order.
func RequireSame(t testing.TB, want, got []string) {
	t.Helper()
	if missing, extra := without(want, got), without(got, want); len(missing)+len(extra) > 0 {
		t.Fatalf("of %d records, %d are missing and %d are unexpected\nfirst missing:    %.4000s\nfirst unexpected: %.4000s",
			len(want), len(missing), len(extra), missing[:min(len(missing), 1)], extra[:min(len(extra), 1)])
	}
}

func without(records, others []string) (rest []string) {
	counts := map[string]int{}
	for _, other := range others {
		counts[other]++
	}
	for _, record := range records {
		if counts[record]--; counts[record] < 0 {
			rest = append(rest, record)
		}
	}
	return rest
}

func eachLog(logs plog.Logs, visit func(plog.Logs)) {
	one := plog.NewLogs()
	toResource := one.ResourceLogs().AppendEmpty()
	toScope := toResource.ScopeLogs().AppendEmpty()
	to := toScope.LogRecords().AppendEmpty()
	for _, resource := range logs.ResourceLogs().All() {
		resource.Resource().CopyTo(toResource.Resource())
		toResource.SetSchemaUrl(resource.SchemaUrl())
		for _, scope := range resource.ScopeLogs().All() {
			scope.Scope().CopyTo(toScope.Scope())
			toScope.SetSchemaUrl(scope.SchemaUrl())
			tidyMaps(toResource.Resource().Attributes(), toScope.Scope().Attributes())
			for _, record := range scope.LogRecords().All() {
				record.CopyTo(to)
				tidyMaps(to.Attributes())
				tidyValue(to.Body())
				visit(one)
			}
		}
	}
}

func eachSpan(traces ptrace.Traces, visit func(ptrace.Traces)) {
	one := ptrace.NewTraces()
	toResource := one.ResourceSpans().AppendEmpty()
	toScope := toResource.ScopeSpans().AppendEmpty()
	to := toScope.Spans().AppendEmpty()
	for _, resource := range traces.ResourceSpans().All() {
		resource.Resource().CopyTo(toResource.Resource())
		toResource.SetSchemaUrl(resource.SchemaUrl())
		for _, scope := range resource.ScopeSpans().All() {
			scope.Scope().CopyTo(toScope.Scope())
			toScope.SetSchemaUrl(scope.SchemaUrl())
			tidyMaps(toResource.Resource().Attributes(), toScope.Scope().Attributes())
			for _, span := range scope.Spans().All() {
				span.CopyTo(to)
				tidyMaps(to.Attributes())
				for _, event := range to.Events().All() {
					tidyMaps(event.Attributes())
				}
				for _, link := range to.Links().All() {
					tidyMaps(link.Attributes())
				}
				visit(one)
			}
		}
	}
}

func eachPoint(metrics pmetric.Metrics, visit func(pmetric.Metrics)) {
	one := pmetric.NewMetrics()
	toResource := one.ResourceMetrics().AppendEmpty()
	toScope := toResource.ScopeMetrics().AppendEmpty()
	to := toScope.Metrics().AppendEmpty()
	for _, resource := range metrics.ResourceMetrics().All() {
		resource.Resource().CopyTo(toResource.Resource())
		toResource.SetSchemaUrl(resource.SchemaUrl())
		for _, scope := range resource.ScopeMetrics().All() {
			scope.Scope().CopyTo(toScope.Scope())
			toScope.SetSchemaUrl(scope.SchemaUrl())
			tidyMaps(toResource.Resource().Attributes(), toScope.Scope().Attributes())
			for _, metric := range scope.Metrics().All() {
				metric.CopyTo(to)
				tidyMaps(to.Metadata())
				isolatePoints(to, func() { visit(one) })
			}
		}
	}
}

// isolatePoints leaves each of a metric's points alone in it for one visit.
func isolatePoints(metric pmetric.Metric, visit func()) {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		isolate(metric.Gauge().DataPoints(), pmetric.NewNumberDataPointSlice(), visit)
	case pmetric.MetricTypeSum:
		isolate(metric.Sum().DataPoints(), pmetric.NewNumberDataPointSlice(), visit)
	case pmetric.MetricTypeHistogram:
		isolate(metric.Histogram().DataPoints(), pmetric.NewHistogramDataPointSlice(), visit)
	case pmetric.MetricTypeExponentialHistogram:
		isolate(metric.ExponentialHistogram().DataPoints(), pmetric.NewExponentialHistogramDataPointSlice(), visit)
	case pmetric.MetricTypeSummary:
		isolate(metric.Summary().DataPoints(), pmetric.NewSummaryDataPointSlice(), visit)
	}
}

func isolate[Point interface {
	Attributes() pcommon.Map
	MoveTo(Point)
}, Points interface {
	Len() int
	At(int) Point
	AppendEmpty() Point
	MoveAndAppendTo(Points)
}](points, aside Points, visit func()) {
	points.MoveAndAppendTo(aside)
	to := points.AppendEmpty()
	for i := range aside.Len() {
		aside.At(i).MoveTo(to)
		tidyMaps(to.Attributes())
		if sampled, ok := any(to).(interface{ Exemplars() pmetric.ExemplarSlice }); ok {
			for _, exemplar := range sampled.Exemplars().All() {
				tidyMaps(exemplar.FilteredAttributes())
			}
		}
		visit()
	}
}

// tidyMaps sorts the keys of maps, and keeps the last value of each.
func tidyMaps(all ...pcommon.Map) {
	for _, m := range all {
		last := maps.Collect(m.All())
		var sorted xpdata.MapBuilder
		for _, key := range slices.Sorted(maps.Keys(last)) {
			tidyValue(last[key])
			last[key].MoveTo(sorted.AppendEmpty(key))
		}
		sorted.UnsafeIntoMap(m)
	}
}

func tidyValue(value pcommon.Value) {
	switch value.Type() {
	case pcommon.ValueTypeMap:
		tidyMaps(value.Map())
	case pcommon.ValueTypeSlice:
		for _, element := range value.Slice().All() {
			tidyValue(element)
		}
	}
}
