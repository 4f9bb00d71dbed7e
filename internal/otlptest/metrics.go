package otlptest

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Metrics draws a request of so many data points.
func (g *Generator) Metrics(points int) pmetric.Metrics {
	metrics := pmetric.NewMetrics()
	for _, ofResource := range g.divide(points) {
		resource := metrics.ResourceMetrics().AppendEmpty()
		resource.SetSchemaUrl(g.optionalText())
		g.resource(resource.Resource())
		for _, ofScope := range g.divide(ofResource) {
			scope := resource.ScopeMetrics().AppendEmpty()
			scope.SetSchemaUrl(g.optionalText())
			g.scope(scope.Scope())
			for _, ofMetric := range g.divide(ofScope) {
				g.metric(scope.Metrics().AppendEmpty(), ofMetric)
			}
		}
	}
	return metrics
}

func (g *Generator) metric(metric pmetric.Metric, points int) {
	metric.SetName(pick(g.rand, "http.server.duration", "queue_length", "cpu.time", g.text()))
	metric.SetUnit(pick(g.rand, "", "ms", "By"))
	metric.SetDescription(g.optionalText())
	g.members(metric.Metadata(), g.few(), valueDepth)
	temporality := pmetric.AggregationTemporality(g.enum(int32(pmetric.AggregationTemporalityCumulative) + 1))
	var add func()
	switch g.rand.IntN(5) {
	case 0:
		gauge := metric.SetEmptyGauge()
		add = func() { g.numberPoint(gauge.DataPoints().AppendEmpty()) }
	case 1:
		sum := metric.SetEmptySum()
		sum.SetAggregationTemporality(temporality)
		sum.SetIsMonotonic(g.oneIn(2))
		add = func() { g.numberPoint(sum.DataPoints().AppendEmpty()) }
	case 2:
		histogram := metric.SetEmptyHistogram()
		histogram.SetAggregationTemporality(temporality)
		add = func() { g.histogramPoint(histogram.DataPoints().AppendEmpty()) }
	case 3:
		histogram := metric.SetEmptyExponentialHistogram()
		histogram.SetAggregationTemporality(temporality)
		add = func() { g.exponentialPoint(histogram.DataPoints().AppendEmpty()) }
	default:
		summary := metric.SetEmptySummary()
		add = func() { g.summaryPoint(summary.DataPoints().AppendEmpty()) }
	}
	for range points {
		add()
	}
}

// point is what the data points of all types have.
type point interface {
	Attributes() pcommon.Map
	SetStartTimestamp(pcommon.Timestamp)
	SetTimestamp(pcommon.Timestamp)
	SetFlags(pmetric.DataPointFlags)
}

func (g *Generator) point(p point) {
	if g.oneIn(2) {
		g.attributes(p.Attributes())
	}
	if g.oneIn(2) {
		p.SetStartTimestamp(g.time())
	}
	p.SetTimestamp(g.time())
	p.SetFlags(pmetric.DataPointFlags(g.smallCount()))
}

// number is a data point or an exemplar, whose value is an integer, a double or missing.
type number interface {
	SetIntValue(int64)
	SetDoubleValue(float64)
}

func (g *Generator) number(n number) {
	switch kind := g.rand.IntN(9); {
	case kind < 4:
		n.SetIntValue(g.integer())
	case kind < 8:
		n.SetDoubleValue(g.double())
	}
}

func (g *Generator) numberPoint(p pmetric.NumberDataPoint) {
	g.point(p)
	g.number(p)
	g.exemplars(p.Exemplars())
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

func (g *Generator) distribution(p distribution) {
	g.point(p)
	p.SetCount(g.count())
	for _, set := range []func(float64){p.SetSum, p.SetMin, p.SetMax} {
		if !g.oneIn(3) {
			set(g.double())
		}
	}
	g.exemplars(p.Exemplars())
}

func (g *Generator) counts(counts pcommon.UInt64Slice) {
	for range g.rand.IntN(5) {
		counts.Append(g.count())
	}
}

func (g *Generator) histogramPoint(p pmetric.HistogramDataPoint) {
	g.distribution(p)
	g.counts(p.BucketCounts())
	for range g.rand.IntN(4) {
		p.ExplicitBounds().Append(g.double())
	}
}

func (g *Generator) exponentialPoint(p pmetric.ExponentialHistogramDataPoint) {
	g.distribution(p)
	p.SetScale(g.rand.Int32N(31) - 10)
	p.SetZeroCount(g.count())
	p.SetZeroThreshold(g.double())
	for _, buckets := range []pmetric.ExponentialHistogramDataPointBuckets{p.Positive(), p.Negative()} {
		buckets.SetOffset(pick[int32](g.rand, 0, -3, 7, math.MinInt32, math.MaxInt32))
		g.counts(buckets.BucketCounts())
	}
}

func (g *Generator) summaryPoint(p pmetric.SummaryDataPoint) {
	g.point(p)
	p.SetCount(g.count())
	p.SetSum(g.double())
	for range g.rand.IntN(4) {
		quantile := p.QuantileValues().AppendEmpty()
		quantile.SetQuantile(pick(g.rand, 0, 0.5, 0.99, 1, g.double()))
		quantile.SetValue(g.double())
	}
}

func (g *Generator) exemplars(exemplars pmetric.ExemplarSlice) {
	for range g.few() {
		exemplar := exemplars.AppendEmpty()
		exemplar.SetTimestamp(g.time())
		exemplar.SetTraceID(g.traceID())
		exemplar.SetSpanID(g.spanID())
		g.number(exemplar)
		g.attributes(exemplar.FilteredAttributes())
	}
}
