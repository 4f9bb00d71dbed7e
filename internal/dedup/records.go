package dedup

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func (h *recordHasher) logs(logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		resourceKey := h.resource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeLogs().All() {
			scopeKey := h.scope(resourceKey, scope.Scope(), scope.SchemaUrl())
			for _, record := range scope.LogRecords().All() {
				h.begin(scopeKey)
				h.numbers(uint64(record.Timestamp()), uint64(record.ObservedTimestamp()), uint64(record.SeverityNumber()),
					uint64(record.Flags()), uint64(record.DroppedAttributesCount()))
				h.texts(record.SeverityText(), record.EventName())
				h.ids(record.TraceID(), record.SpanID())
				h.value(record.Body())
				h.attributes(record.Attributes())
				h.endRecord()
			}
		}
	}
}

func (h *recordHasher) traces(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		resourceKey := h.resource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeSpans().All() {
			scopeKey := h.scope(resourceKey, scope.Scope(), scope.SchemaUrl())
			for _, span := range scope.Spans().All() {
				h.begin(scopeKey)
				h.span(span)
				h.endRecord()
			}
		}
	}
}

func (h *recordHasher) span(span ptrace.Span) {
	h.ids(span.TraceID(), span.SpanID())
	h.ids(span.TraceID(), span.ParentSpanID())
	h.numbers(uint64(span.StartTimestamp()), uint64(span.EndTimestamp()), uint64(span.Kind()), uint64(span.Flags()),
		uint64(span.Status().Code()), uint64(span.DroppedAttributesCount()), uint64(span.DroppedEventsCount()),
		uint64(span.DroppedLinksCount()))
	h.texts(span.Name(), span.TraceState().AsRaw(), span.Status().Message())
	h.attributes(span.Attributes())
	h.length(span.Events().Len())
	for _, event := range span.Events().All() {
		h.numbers(uint64(event.Timestamp()), uint64(event.DroppedAttributesCount()))
		h.texts(event.Name())
		h.attributes(event.Attributes())
	}
	h.length(span.Links().Len())
	for _, link := range span.Links().All() {
		h.ids(link.TraceID(), link.SpanID())
		h.numbers(uint64(link.Flags()), uint64(link.DroppedAttributesCount()))
		h.texts(link.TraceState().AsRaw())
		h.attributes(link.Attributes())
	}
}

func (h *recordHasher) metrics(metrics pmetric.Metrics) {
	for _, resource := range metrics.ResourceMetrics().All() {
		resourceKey := h.resource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeMetrics().All() {
			scopeKey := h.scope(resourceKey, scope.Scope(), scope.SchemaUrl())
			for _, metric := range scope.Metrics().All() {
				h.begin(scopeKey)
				h.metric(metric)
			}
		}
	}
}

func (h *recordHasher) metric(metric pmetric.Metric) {
	h.texts(metric.Name(), metric.Description(), metric.Unit())
	h.attributes(metric.Metadata())
	h.numbers(uint64(metric.Type()))
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		hashPoints(h, metric.Gauge().DataPoints(), h.numberPoint)
	case pmetric.MetricTypeSum:
		h.numbers(uint64(metric.Sum().AggregationTemporality()))
		h.flag(metric.Sum().IsMonotonic())
		hashPoints(h, metric.Sum().DataPoints(), h.numberPoint)
	case pmetric.MetricTypeHistogram:
		h.numbers(uint64(metric.Histogram().AggregationTemporality()))
		hashPoints(h, metric.Histogram().DataPoints(), h.histogramPoint)
	case pmetric.MetricTypeExponentialHistogram:
		h.numbers(uint64(metric.ExponentialHistogram().AggregationTemporality()))
		hashPoints(h, metric.ExponentialHistogram().DataPoints(), h.exponentialPoint)
	case pmetric.MetricTypeSummary:
		hashPoints(h, metric.Summary().DataPoints(), h.summaryPoint)
	}
}

// hashPoints adds the points of the metric that was just written.
func hashPoints[P point](h *recordHasher, all points[P], values func(P)) {
	metricKey := hash(h.content)
	for i := range all.Len() {
		p := all.At(i)
		h.begin(metricKey)
		h.numbers(uint64(p.StartTimestamp()), uint64(p.Timestamp()), uint64(p.Flags()))
		h.attributes(p.Attributes())
		values(p)
		h.endRecord()
	}
}

func (h *recordHasher) numberPoint(p pmetric.NumberDataPoint) {
	h.numbers(uint64(p.ValueType()), uint64(p.IntValue()))
	h.double(p.DoubleValue())
	h.exemplars(p.Exemplars())
}

func (h *recordHasher) histogramPoint(p pmetric.HistogramDataPoint) {
	h.numbers(p.Count())
	h.optional(p.HasSum(), p.Sum())
	h.optional(p.HasMin(), p.Min())
	h.optional(p.HasMax(), p.Max())
	h.counts(p.BucketCounts())
	h.length(p.ExplicitBounds().Len())
	for _, bound := range p.ExplicitBounds().All() {
		h.double(bound)
	}
	h.exemplars(p.Exemplars())
}

func (h *recordHasher) exponentialPoint(p pmetric.ExponentialHistogramDataPoint) {
	h.numbers(p.Count(), p.ZeroCount(), uint64(p.Scale()), uint64(p.Positive().Offset()), uint64(p.Negative().Offset()))
	h.double(p.ZeroThreshold())
	h.optional(p.HasSum(), p.Sum())
	h.optional(p.HasMin(), p.Min())
	h.optional(p.HasMax(), p.Max())
	h.counts(p.Positive().BucketCounts())
	h.counts(p.Negative().BucketCounts())
	h.exemplars(p.Exemplars())
}

func (h *recordHasher) summaryPoint(p pmetric.SummaryDataPoint) {
	h.numbers(p.Count())
	h.double(p.Sum())
	h.length(p.QuantileValues().Len())
	for _, quantile := range p.QuantileValues().All() {
		h.double(quantile.Quantile())
		h.double(quantile.Value())
	}
}

func (h *recordHasher) optional(present bool, value float64) {
	h.flag(present)
	h.double(value)
}

func (h *recordHasher) counts(counts pcommon.UInt64Slice) {
	h.length(counts.Len())
	for _, count := range counts.All() {
		h.numbers(count)
	}
}

func (h *recordHasher) exemplars(exemplars pmetric.ExemplarSlice) {
	h.length(exemplars.Len())
	for _, exemplar := range exemplars.All() {
		h.numbers(uint64(exemplar.Timestamp()), uint64(exemplar.ValueType()), uint64(exemplar.IntValue()))
		h.double(exemplar.DoubleValue())
		h.ids(exemplar.TraceID(), exemplar.SpanID())
		h.attributes(exemplar.FilteredAttributes())
	}
}
