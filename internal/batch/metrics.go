package batch

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/openwit/openwit/internal/schema"
)

// EncodeMetrics is EncodeLogs for data points.
func EncodeMetrics(metrics pmetric.Metrics) ([]Encoded, error) {
	e := newEncoder(schema.Metrics)
	for _, resource := range metrics.ResourceMetrics().All() {
		e.enterResource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeMetrics().All() {
			e.enterScope(scope.Scope(), scope.SchemaUrl())
			for _, metric := range scope.Metrics().All() {
				e.enterMetric(metric)
				e.points(metric)
			}
		}
	}
	return e.finish()
}

func (e *encoder) points(metric pmetric.Metric) {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		for _, point := range metric.Gauge().DataPoints().All() {
			if point.ValueType() != pmetric.NumberDataPointValueTypeEmpty || !e.reject(point.Attributes(), point.Timestamp(), 0) {
				e.numberPoint(point)
			}
		}
	case pmetric.MetricTypeSum:
		for _, point := range metric.Sum().DataPoints().All() {
			e.numberPoint(point)
		}
	case pmetric.MetricTypeHistogram:
		for _, point := range metric.Histogram().DataPoints().All() {
			e.histogramPoint(point)
		}
	case pmetric.MetricTypeExponentialHistogram:
		for _, point := range metric.ExponentialHistogram().DataPoints().All() {
			e.exponentialPoint(point)
		}
	case pmetric.MetricTypeSummary:
		for _, point := range metric.Summary().DataPoints().All() {
			e.summaryPoint(point)
		}
	}
}

// aggregation gives the temporality and the monotonicity of the types that have them.
func aggregation(metric pmetric.Metric) (temporality pmetric.AggregationTemporality, monotonic bool) {
	switch metric.Type() {
	case pmetric.MetricTypeSum:
		return metric.Sum().AggregationTemporality(), metric.Sum().IsMonotonic()
	case pmetric.MetricTypeHistogram:
		return metric.Histogram().AggregationTemporality(), false
	case pmetric.MetricTypeExponentialHistogram:
		return metric.ExponentialHistogram().AggregationTemporality(), false
	}
	return pmetric.AggregationTemporalityUnspecified, false
}

func (e *encoder) writeMetric() {
	e.beginGroup(perMetric)
	metric := e.metric
	e.text(schema.Name.ID, metric.Name())
	e.text(schema.MetricType.ID, MetricTypes[metric.Type()])
	e.optionalText(schema.Unit.ID, metric.Unit())
	e.optionalText(schema.Description.ID, metric.Description())
	temporality, monotonic := aggregation(metric)
	e.enum(schema.Temporality.ID, Temporalities, int32(temporality))
	if metric.Type() == pmetric.MetricTypeSum {
		e.word(schema.Monotonic.ID, boolWord(monotonic))
	}
	if metric.Metadata().Len() > 0 {
		b := e.beginJSON(schema.MetricMetadata.ID)
		e.json.object(metric.Metadata(), 0)
		e.endJSON(b)
	}
}

func (e *encoder) beginPoint(attributes pcommon.Map, start, t pcommon.Timestamp, flags pmetric.DataPointFlags) {
	e.beginRow()
	e.timestamp(t, 0)
	e.optionalTime(schema.StartTimestamp.ID, start)
	e.optionalWord(schema.Flags.ID, int64(flags))
	e.word(schema.SeriesID.ID, int64(e.json.hashMap(e.series[perMetric], attributes, 0)))
	e.attributes(schema.Record, attributes)
}

// measurement stores a value, unless its point says that none was recorded. Then the column is
// NULL, so that no query takes the value for real.
func (e *encoder) measurement(id schema.FieldID, word int64, flags pmetric.DataPointFlags) {
	if flags.NoRecordedValue() {
		e.exactWord(e.builtins[id], word)
	} else {
		e.word(id, word)
	}
}

func (e *encoder) numberPoint(point pmetric.NumberDataPoint) {
	e.beginPoint(point.Attributes(), point.StartTimestamp(), point.Timestamp(), point.Flags())
	switch point.ValueType() {
	case pmetric.NumberDataPointValueTypeInt:
		e.measurement(schema.ValueInt.ID, point.IntValue(), point.Flags())
	case pmetric.NumberDataPointValueTypeDouble:
		e.measurement(schema.ValueDouble.ID, doubleWord(point.DoubleValue()), point.Flags())
	}
	e.exemplars(point.Exemplars())
	e.endRow()
}

// distribution is what the points of the two kinds of histogram have in common.
type distribution interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
	Flags() pmetric.DataPointFlags
	Exemplars() pmetric.ExemplarSlice
	Count() uint64
	HasSum() bool
	Sum() float64
	HasMin() bool
	Min() float64
	HasMax() bool
	Max() float64
}

// beginDistribution is generic so that the point need not be boxed.
func beginDistribution[Point distribution](e *encoder, point Point) {
	flags := point.Flags()
	e.beginPoint(point.Attributes(), point.StartTimestamp(), point.Timestamp(), flags)
	e.measurement(schema.Count.ID, int64(point.Count()), flags)
	if point.HasSum() {
		e.measurement(schema.Sum.ID, doubleWord(point.Sum()), flags)
	}
	if point.HasMin() {
		e.measurement(schema.Min.ID, doubleWord(point.Min()), flags)
	}
	if point.HasMax() {
		e.measurement(schema.Max.ID, doubleWord(point.Max()), flags)
	}
	e.exemplars(point.Exemplars())
}

func (e *encoder) histogramPoint(point pmetric.HistogramDataPoint) {
	beginDistribution(e, point)
	e.counts(schema.BucketCounts.ID, point.BucketCounts())
	if point.ExplicitBounds().Len() > 0 {
		b := e.beginJSON(schema.ExplicitBounds.ID)
		e.json.bounds(point.ExplicitBounds())
		e.endJSON(b)
	}
	e.endRow()
}

func (e *encoder) exponentialPoint(point pmetric.ExponentialHistogramDataPoint) {
	beginDistribution(e, point)
	e.word(schema.Scale.ID, int64(point.Scale()))
	e.word(schema.ZeroCount.ID, int64(point.ZeroCount()))
	e.word(schema.ZeroThreshold.ID, doubleWord(point.ZeroThreshold()))
	e.word(schema.PositiveOffset.ID, int64(point.Positive().Offset()))
	e.counts(schema.PositiveCounts.ID, point.Positive().BucketCounts())
	e.word(schema.NegativeOffset.ID, int64(point.Negative().Offset()))
	e.counts(schema.NegativeCounts.ID, point.Negative().BucketCounts())
	e.endRow()
}

func (e *encoder) summaryPoint(point pmetric.SummaryDataPoint) {
	e.beginPoint(point.Attributes(), point.StartTimestamp(), point.Timestamp(), point.Flags())
	e.measurement(schema.Count.ID, int64(point.Count()), point.Flags())
	e.measurement(schema.Sum.ID, doubleWord(point.Sum()), point.Flags())
	if point.QuantileValues().Len() > 0 {
		b := e.beginJSON(schema.Quantiles.ID)
		e.json.quantiles(point.QuantileValues())
		e.endJSON(b)
	}
	e.endRow()
}

func (e *encoder) counts(id schema.FieldID, counts pcommon.UInt64Slice) {
	if counts.Len() > 0 {
		b := e.beginJSON(id)
		e.json.counts(counts)
		e.endJSON(b)
	}
}

func (e *encoder) exemplars(exemplars pmetric.ExemplarSlice) {
	if exemplars.Len() > 0 {
		b := e.beginJSON(schema.Exemplars.ID)
		e.json.exemplars(exemplars)
		e.endJSON(b)
	}
}
