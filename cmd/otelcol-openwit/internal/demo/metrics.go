package demo

import (
	"cmp"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// measure reports one pod's minute with a metric of every type, from the spans that it emitted.
func (g *generator) measure(p *pod, metrics pmetric.MetricSlice, start time.Time) {
	out := g.outputs[p]
	boot := pcommon.NewTimestampFromTime(g.end.Add(-history))
	from, now := pcommon.NewTimestampFromTime(start), pcommon.NewTimestampFromTime(start.Add(time.Minute))
	add := func(name, unit, description string) pmetric.Metric {
		metric := metrics.AppendEmpty()
		metric.SetName(name)
		metric.SetUnit(unit)
		metric.SetDescription(description)
		return metric
	}

	p.memoryBytes *= 1 + 0.01*g.random.NormFloat64()
	memory := add("container.memory.usage", "By", "Memory in use.").SetEmptyGauge().DataPoints().AppendEmpty()
	memory.SetTimestamp(now)
	memory.SetIntValue(int64(p.memoryBytes))

	p.requests += int64(len(out.served))
	counter := add("http.server.requests", "{request}", "Requests served since the pod started.").SetEmptySum()
	counter.SetIsMonotonic(true)
	counter.SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
	requests := counter.DataPoints().AppendEmpty()
	requests.SetStartTimestamp(boot)
	requests.SetTimestamp(now)
	requests.SetIntValue(p.requests)

	if len(out.served) > 0 {
		histogram := add("http.server.request.duration", "s", "Time taken to serve a request.").SetEmptyHistogram()
		histogram.SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
		point := histogram.DataPoints().AppendEmpty()
		point.SetStartTimestamp(from)
		point.SetTimestamp(now)
		fillHistogram(point, out.served)
	}
	if len(out.database) > 0 {
		histogram := add("db.client.operation.duration", "s", "Time taken by a database call.").SetEmptyExponentialHistogram()
		histogram.SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
		point := histogram.DataPoints().AppendEmpty()
		point.SetStartTimestamp(from)
		point.SetTimestamp(now)
		fillExponentialHistogram(point, out.database)
	}

	pauses := add("runtime.gc.pause", "s", "Garbage collection pauses.").SetEmptySummary().DataPoints().AppendEmpty()
	pauses.SetStartTimestamp(boot)
	pauses.SetTimestamp(now)
	g.fillPauses(pauses, p)
}

func fillHistogram(point pmetric.HistogramDataPoint, measurements []measurement) {
	bounds := []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5}
	counts := make([]uint64, len(bounds)+1)
	for _, m := range measurements {
		bucket, _ := slices.BinarySearch(bounds, m.seconds)
		counts[bucket]++
		point.SetSum(point.Sum() + m.seconds)
	}
	point.SetCount(uint64(len(measurements)))
	point.ExplicitBounds().FromRaw(bounds)
	point.BucketCounts().FromRaw(counts)

	slowest := slices.MaxFunc(measurements, func(a, b measurement) int { return cmp.Compare(a.seconds, b.seconds) })
	point.SetMax(slowest.seconds)
	exemplar := point.Exemplars().AppendEmpty()
	exemplar.SetTimestamp(slowest.span.EndTimestamp())
	exemplar.SetDoubleValue(slowest.seconds)
	exemplar.SetTraceID(slowest.span.TraceID())
	exemplar.SetSpanID(slowest.span.SpanID())
}

func fillExponentialHistogram(point pmetric.ExponentialHistogramDataPoint, measurements []measurement) {
	const scale = 2
	buckets := make([]int, len(measurements))
	for i, m := range measurements {
		buckets[i] = int(math.Ceil(math.Log2(m.seconds)*(1<<scale))) - 1
		point.SetSum(point.Sum() + m.seconds)
	}
	lowest := slices.Min(buckets)
	counts := make([]uint64, slices.Max(buckets)-lowest+1)
	for _, bucket := range buckets {
		counts[bucket-lowest]++
	}
	point.SetScale(scale)
	point.SetCount(uint64(len(measurements)))
	point.Positive().SetOffset(int32(lowest))
	point.Positive().BucketCounts().FromRaw(counts)
}

func (g *generator) fillPauses(point pmetric.SummaryDataPoint, p *pod) {
	pauses := make([]float64, 5+g.random.IntN(10))
	for i := range pauses {
		pauses[i] = g.latency(0.8).Seconds()
		p.gcSeconds += pauses[i]
	}
	p.gcPauses += int64(len(pauses))
	point.SetCount(uint64(p.gcPauses))
	point.SetSum(p.gcSeconds)
	slices.Sort(pauses)
	for _, quantile := range []float64{0, 0.5, 1} {
		value := point.QuantileValues().AppendEmpty()
		value.SetQuantile(quantile)
		value.SetValue(pauses[int(quantile*float64(len(pauses)-1))])
	}
}
