package restore

import (
	"errors"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// Metrics is Logs for data points.
func Metrics(set *column.Set) (pmetric.Metrics, error) {
	var (
		metrics  = pmetric.NewMetrics()
		resource pmetric.ResourceMetrics
		scope    pmetric.ScopeMetrics
		metric   pmetric.Metric
	)
	return metrics, eachRow(set, schema.Metrics, func(r *reader) {
		if r.beginsResource() {
			resource = metrics.ResourceMetrics().AppendEmpty()
			r.fillResource(resource)
		}
		if r.beginsScope() {
			scope = resource.ScopeMetrics().AppendEmpty()
			r.fillScope(scope)
		}
		if r.beginsMetric() {
			metric = scope.Metrics().AppendEmpty()
			r.fillMetric(metric)
		}
		r.addPoint(metric)
	})
}

func (r *reader) fillMetric(metric pmetric.Metric) {
	metric.SetName(r.text(schema.Name))
	metric.SetUnit(r.text(schema.Unit))
	metric.SetDescription(r.text(schema.Description))
	if metadata, ok := r.parsed(schema.MetricMetadata, pcommon.ValueTypeMap); ok {
		metadata.Map().MoveTo(metric.Metadata())
	}
	temporality := pmetric.AggregationTemporality(r.enum(schema.Temporality, batch.Temporalities))
	switch pmetric.MetricType(r.enum(schema.MetricType, batch.MetricTypes)) {
	case pmetric.MetricTypeGauge:
		metric.SetEmptyGauge()
	case pmetric.MetricTypeSum:
		metric.SetEmptySum().SetAggregationTemporality(temporality)
		metric.Sum().SetIsMonotonic(r.word(schema.Monotonic) != 0)
	case pmetric.MetricTypeHistogram:
		metric.SetEmptyHistogram().SetAggregationTemporality(temporality)
	case pmetric.MetricTypeExponentialHistogram:
		metric.SetEmptyExponentialHistogram().SetAggregationTemporality(temporality)
	case pmetric.MetricTypeSummary:
		metric.SetEmptySummary()
	default:
		r.fail(errors.New("its metric has no type"))
	}
}

func (r *reader) addPoint(metric pmetric.Metric) {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		r.fillNumberPoint(metric.Gauge().DataPoints().AppendEmpty())
	case pmetric.MetricTypeSum:
		r.fillNumberPoint(metric.Sum().DataPoints().AppendEmpty())
	case pmetric.MetricTypeHistogram:
		r.fillHistogramPoint(metric.Histogram().DataPoints().AppendEmpty())
	case pmetric.MetricTypeExponentialHistogram:
		r.fillExponentialPoint(metric.ExponentialHistogram().DataPoints().AppendEmpty())
	case pmetric.MetricTypeSummary:
		r.fillSummaryPoint(metric.Summary().DataPoints().AppendEmpty())
	}
}

// point is what the data points of all types have.
type point interface {
	Attributes() pcommon.Map
	SetStartTimestamp(pcommon.Timestamp)
	SetTimestamp(pcommon.Timestamp)
	SetFlags(pmetric.DataPointFlags)
}

func (r *reader) fillPoint(p point) {
	p.SetTimestamp(r.sentTime())
	p.SetStartTimestamp(r.time(schema.StartTimestamp))
	p.SetFlags(pmetric.DataPointFlags(r.count(schema.Flags)))
	r.fillAttributes(schema.Record, p.Attributes())
}

func (r *reader) fillNumberPoint(p pmetric.NumberDataPoint) {
	r.fillPoint(p)
	switch {
	case r.has(schema.ValueInt):
		p.SetIntValue(r.word(schema.ValueInt))
	case r.has(schema.ValueDouble):
		p.SetDoubleValue(r.double(schema.ValueDouble))
	}
	r.fillExemplars(p.Exemplars())
}

// distribution is what the points of the two kinds of histogram have in common.
type distribution interface {
	point
	Exemplars() pmetric.ExemplarSlice
	SetCount(uint64)
	SetSum(float64)
	SetMin(float64)
	SetMax(float64)
}

func (r *reader) fillDistribution(p distribution) {
	r.fillPoint(p)
	p.SetCount(uint64(r.word(schema.Count)))
	if r.has(schema.Sum) {
		p.SetSum(r.double(schema.Sum))
	}
	if r.has(schema.Min) {
		p.SetMin(r.double(schema.Min))
	}
	if r.has(schema.Max) {
		p.SetMax(r.double(schema.Max))
	}
	r.fillExemplars(p.Exemplars())
}

func (r *reader) fillHistogramPoint(p pmetric.HistogramDataPoint) {
	r.fillDistribution(p)
	r.counts(schema.BucketCounts, p.BucketCounts())
	if bounds, ok := r.parsed(schema.ExplicitBounds, pcommon.ValueTypeSlice); ok {
		for _, bound := range bounds.Slice().All() {
			p.ExplicitBounds().Append(r.doubleOf(bound))
		}
	}
}

func (r *reader) fillExponentialPoint(p pmetric.ExponentialHistogramDataPoint) {
	r.fillDistribution(p)
	p.SetScale(int32(r.word(schema.Scale)))
	p.SetZeroCount(uint64(r.word(schema.ZeroCount)))
	p.SetZeroThreshold(r.double(schema.ZeroThreshold))
	p.Positive().SetOffset(int32(r.word(schema.PositiveOffset)))
	r.counts(schema.PositiveCounts, p.Positive().BucketCounts())
	p.Negative().SetOffset(int32(r.word(schema.NegativeOffset)))
	r.counts(schema.NegativeCounts, p.Negative().BucketCounts())
}

func (r *reader) fillSummaryPoint(p pmetric.SummaryDataPoint) {
	r.fillPoint(p)
	p.SetCount(uint64(r.word(schema.Count)))
	p.SetSum(r.double(schema.Sum))
	r.eachObject(schema.Quantiles, func(o object) {
		quantile := p.QuantileValues().AppendEmpty()
		quantile.SetQuantile(o.double("quantile"))
		quantile.SetValue(o.double("value"))
	})
}

func (r *reader) fillExemplars(exemplars pmetric.ExemplarSlice) {
	r.eachObject(schema.Exemplars, func(o object) {
		exemplar := exemplars.AppendEmpty()
		exemplar.SetTimestamp(o.time())
		if value, ok := o.members.Get("value"); ok && value.Type() == pcommon.ValueTypeInt {
			exemplar.SetIntValue(value.Int())
		} else if ok {
			exemplar.SetDoubleValue(r.doubleOf(value))
		}
		traceID, spanID := o.ids()
		exemplar.SetTraceID(traceID)
		exemplar.SetSpanID(spanID)
		o.fillMap("filtered_attributes", exemplar.FilteredAttributes())
	})
}
