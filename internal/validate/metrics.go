package validate

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Metrics repairs metrics in place, and moves the points that are past the limits into rejections
// at their end.
func Metrics(metrics pmetric.Metrics, limits Limits) Outcome {
	w := metricWalk{checker: checker{limits: limits}, metrics: metrics}
	sift(metrics.ResourceMetrics(), w.keepResource)
	return w.outcome
}

type metricWalk struct {
	checker
	metrics    pmetric.Metrics
	inResource pmetric.ResourceMetrics
	inScope    pmetric.ScopeMetrics
	inMetric   pmetric.Metric
	// rejections is zero until a point of inResource is refused.
	rejections pmetric.NumberDataPointSlice
}

func (w *metricWalk) keepResource(resource pmetric.ResourceMetrics) bool {
	w.inResource, w.rejections = resource, pmetric.NumberDataPointSlice{}
	w.text(resource.SchemaUrl(), resource.SetSchemaUrl)
	w.enterResource(resource.Resource())
	sift(resource.ScopeMetrics(), w.keepScope)
	return !w.resource.failed()
}

func (w *metricWalk) keepScope(scope pmetric.ScopeMetrics) bool {
	w.inScope = scope
	w.text(scope.SchemaUrl(), scope.SetSchemaUrl)
	w.enterScope(scope.Scope())
	sift(scope.Metrics(), w.keepMetric)
	return !w.scope.failed()
}

func (w *metricWalk) keepMetric(metric pmetric.Metric) bool {
	w.inMetric = metric
	w.text(metric.Name(), metric.SetName)
	w.text(metric.Description(), metric.SetDescription)
	w.text(metric.Unit(), metric.SetUnit)
	w.attributes(metric.Metadata())
	w.metric = w.verdict("metric")

	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		sift(metric.Gauge().DataPoints(), w.keepNumber)
	case pmetric.MetricTypeSum:
		sift(metric.Sum().DataPoints(), w.keepNumber)
	case pmetric.MetricTypeHistogram:
		sift(metric.Histogram().DataPoints(), w.keepHistogram)
	case pmetric.MetricTypeExponentialHistogram:
		sift(metric.ExponentialHistogram().DataPoints(), w.keepExponential)
	case pmetric.MetricTypeSummary:
		sift(metric.Summary().DataPoints(), w.keepSummary)
	}
	return !w.metric.failed()
}

func (w *metricWalk) keepNumber(point pmetric.NumberDataPoint) bool {
	w.exemplars(point.Exemplars())
	return w.keepPoint(point.Attributes(), point.Timestamp(), func(to pmetric.Metric) {
		if w.inMetric.Type() == pmetric.MetricTypeGauge {
			point.MoveTo(to.SetEmptyGauge().DataPoints().AppendEmpty())
			return
		}
		sum := to.SetEmptySum()
		sum.SetAggregationTemporality(w.inMetric.Sum().AggregationTemporality())
		sum.SetIsMonotonic(w.inMetric.Sum().IsMonotonic())
		point.MoveTo(sum.DataPoints().AppendEmpty())
	})
}

func (w *metricWalk) keepHistogram(point pmetric.HistogramDataPoint) bool {
	w.seen.bytes += valueBytes * (point.BucketCounts().Len() + point.ExplicitBounds().Len())
	w.exemplars(point.Exemplars())
	return w.keepPoint(point.Attributes(), point.Timestamp(), func(to pmetric.Metric) {
		histogram := to.SetEmptyHistogram()
		histogram.SetAggregationTemporality(w.inMetric.Histogram().AggregationTemporality())
		point.MoveTo(histogram.DataPoints().AppendEmpty())
	})
}

func (w *metricWalk) keepExponential(point pmetric.ExponentialHistogramDataPoint) bool {
	w.seen.bytes += valueBytes * (point.Positive().BucketCounts().Len() + point.Negative().BucketCounts().Len())
	w.exemplars(point.Exemplars())
	return w.keepPoint(point.Attributes(), point.Timestamp(), func(to pmetric.Metric) {
		histogram := to.SetEmptyExponentialHistogram()
		histogram.SetAggregationTemporality(w.inMetric.ExponentialHistogram().AggregationTemporality())
		point.MoveTo(histogram.DataPoints().AppendEmpty())
	})
}

func (w *metricWalk) keepSummary(point pmetric.SummaryDataPoint) bool {
	w.seen.bytes += 2 * valueBytes * point.QuantileValues().Len()
	return w.keepPoint(point.Attributes(), point.Timestamp(), func(to pmetric.Metric) {
		point.MoveTo(to.SetEmptySummary().DataPoints().AppendEmpty())
	})
}

func (w *metricWalk) exemplars(exemplars pmetric.ExemplarSlice) {
	for _, exemplar := range exemplars.All() {
		w.seen.bytes += valueBytes
		w.attributes(exemplar.FilteredAttributes())
	}
}

// keepPoint finishes the walk of a point of any type. move makes it the one point of a new metric.
func (w *metricWalk) keepPoint(attributes pcommon.Map, at pcommon.Timestamp, move func(to pmetric.Metric)) bool {
	w.attributes(attributes)
	if w.accepts() {
		return true
	}
	w.reject(at, move)
	return false
}

func (w *metricWalk) reject(at pcommon.Timestamp, move func(to pmetric.Metric)) {
	if w.rejections == (pmetric.NumberDataPointSlice{}) {
		resource := w.metrics.ResourceMetrics().AppendEmpty()
		nameService(w.inResource.Resource(), resource.Resource())
		w.rejections = resource.ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptyGauge().DataPoints()
	}
	rejection := w.rejections.AppendEmpty()
	rejection.SetTimestamp(at)

	refusal := w.refuse()
	alone := pmetric.NewMetrics()
	resource := alone.ResourceMetrics().AppendEmpty()
	refusal.copyResource(w.inResource.Resource(), resource.Resource(), w.inResource, resource)
	scope := resource.ScopeMetrics().AppendEmpty()
	refusal.copyScope(w.inScope.Scope(), scope.Scope(), w.inScope, scope)
	metric := scope.Metrics().AppendEmpty()
	if refusal.carries(&w.metric, "metric") {
		metric.SetName(w.inMetric.Name())
		metric.SetDescription(w.inMetric.Description())
		metric.SetUnit(w.inMetric.Unit())
		w.inMetric.Metadata().CopyTo(metric.Metadata())
	}
	move(metric)
	text, err := new(pmetric.JSONMarshaler).MarshalMetrics(alone)
	refusal.fill(rejection.Attributes(), text, err)
}
