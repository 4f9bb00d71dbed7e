package dedup

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// A request is recognisable when its content shows that an equal request must be a retry, and not
// the same thing happening again. One such record is enough, since all the rest must be equal too.

const (
	recordUIDKey = "log.record.uid"
	millisecond  = 1_000_000
	second       = 1000 * millisecond
)

// clock gathers the evidence in one time field over the records of a request.
type clock struct {
	first                 uint64
	distinct, millisecond bool
}

// proves adds a time, and reports whether the times so far are too fine to recur by chance: one
// has sub-millisecond digits, or they differ and count milliseconds.
func (c *clock) proves(timestamp pcommon.Timestamp) bool {
	t := uint64(timestamp)
	if t == 0 || t > math.MaxInt64 {
		return false
	}
	nearest := (t + millisecond/2) / millisecond * millisecond
	if t != nearest && !isRounding(t, nearest) {
		return true
	}
	if c.first == 0 {
		c.first = nearest
	}
	c.distinct = c.distinct || nearest != c.first
	c.millisecond = c.millisecond || nearest%second != 0
	return c.distinct && c.millisecond
}

// isRounding reports whether t is what a sender gets for a whole millisecond when it scales
// milliseconds or seconds in floating point: low digits that no clock gave it.
func isRounding(t, exact uint64) bool {
	seconds := float64(exact/millisecond) / 1000
	return t == uint64(float64(exact)) || t == uint64(seconds*second)
}

func recognisableLogs(logs plog.Logs) bool {
	var happened, observed clock
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				if happened.proves(record.Timestamp()) || observed.proves(record.ObservedTimestamp()) {
					return true
				}
				if uid, ok := record.Attributes().Get(recordUIDKey); ok && uid.AsString() != "" {
					return true
				}
			}
		}
	}
	return false
}

func recognisableTraces(traces ptrace.Traces) bool {
	var started, ended clock
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if !span.SpanID().IsEmpty() || started.proves(span.StartTimestamp()) || ended.proves(span.EndTimestamp()) {
					return true
				}
			}
		}
	}
	return false
}

func recognisableMetrics(metrics pmetric.Metrics) bool {
	var measured clock
	for _, resource := range metrics.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				if measured.provesMetric(metric) {
					return true
				}
			}
		}
	}
	return false
}

func (c *clock) provesMetric(metric pmetric.Metric) bool {
	const cumulative = pmetric.AggregationTemporalityCumulative
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return provesPoints(c, metric.Gauge().DataPoints(), false)
	case pmetric.MetricTypeSum:
		sum := metric.Sum()
		return provesPoints(c, sum.DataPoints(), sum.AggregationTemporality() == cumulative)
	case pmetric.MetricTypeHistogram:
		histogram := metric.Histogram()
		return provesPoints(c, histogram.DataPoints(), histogram.AggregationTemporality() == cumulative)
	case pmetric.MetricTypeExponentialHistogram:
		histogram := metric.ExponentialHistogram()
		return provesPoints(c, histogram.DataPoints(), histogram.AggregationTemporality() == cumulative)
	case pmetric.MetricTypeSummary:
		return provesPoints(c, metric.Summary().DataPoints(), true)
	default:
		return false
	}
}

// point is what the data points of all metric types have in common.
type point interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
	Flags() pmetric.DataPointFlags
}

type points[P point] interface {
	Len() int
	At(int) P
}

// provesPoints takes a cumulative point as proof, because a second total for the same instant adds
// nothing. One without a time is a new sample each time it arrives.
func provesPoints[P point](c *clock, all points[P], cumulative bool) bool {
	for i := range all.Len() {
		t := all.At(i).Timestamp()
		if cumulative && t != 0 && t <= math.MaxInt64 || c.proves(t) {
			return true
		}
	}
	return false
}
