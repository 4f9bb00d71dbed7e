package dedup

import (
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// These work on a copy. A receiver may send the same pdata again after a failure, and its equal
// records must then be numbered as they were the first time.

func logsWithout(logs plog.Logs, drop func() bool) plog.Logs {
	kept := plog.NewLogs()
	logs.CopyTo(kept)
	kept.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		resource.ScopeLogs().RemoveIf(func(scope plog.ScopeLogs) bool { return emptied(scope.LogRecords(), drop) })
		return resource.ScopeLogs().Len() == 0
	})
	return kept
}

func tracesWithout(traces ptrace.Traces, drop func() bool) ptrace.Traces {
	kept := ptrace.NewTraces()
	traces.CopyTo(kept)
	kept.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool { return emptied(scope.Spans(), drop) })
		return resource.ScopeSpans().Len() == 0
	})
	return kept
}

func metricsWithout(metrics pmetric.Metrics, drop func() bool) pmetric.Metrics {
	kept := pmetric.NewMetrics()
	metrics.CopyTo(kept)
	kept.ResourceMetrics().RemoveIf(func(resource pmetric.ResourceMetrics) bool {
		resource.ScopeMetrics().RemoveIf(func(scope pmetric.ScopeMetrics) bool {
			scope.Metrics().RemoveIf(func(metric pmetric.Metric) bool { return metricEmptied(metric, drop) })
			return scope.Metrics().Len() == 0
		})
		return resource.ScopeMetrics().Len() == 0
	})
	return kept
}

func metricEmptied(metric pmetric.Metric, drop func() bool) bool {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return emptied(metric.Gauge().DataPoints(), drop)
	case pmetric.MetricTypeSum:
		return emptied(metric.Sum().DataPoints(), drop)
	case pmetric.MetricTypeHistogram:
		return emptied(metric.Histogram().DataPoints(), drop)
	case pmetric.MetricTypeExponentialHistogram:
		return emptied(metric.ExponentialHistogram().DataPoints(), drop)
	case pmetric.MetricTypeSummary:
		return emptied(metric.Summary().DataPoints(), drop)
	default:
		return true
	}
}

type removable[R any] interface {
	RemoveIf(func(R) bool)
	Len() int
}

// emptied removes the records that drop chooses, and reports whether none is left.
func emptied[R any](records removable[R], drop func() bool) bool {
	records.RemoveIf(func(R) bool { return drop() })
	return records.Len() == 0
}
