package workload

import (
	"math"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// Gauges lists the gauges that every pod reports, beside its counters.
var Gauges = []string{"cpu.utilization", "memory.utilization", "pool.utilization", "queue.utilization", "disk.utilization"}

var counters = []string{"requests.total", "errors.total", "network.sent", "network.received", "gc.cycles"}

// seriesPerMetric is the number of values of a point's one attribute.
const seriesPerMetric = 10

// Metrics makes one request of data points.
func (g *Generator) Metrics(request int) pmetric.Metrics {
	d := g.dice(Metrics, request)
	metrics := pmetric.NewMetrics()
	for n := 0; n < RequestRecords; {
		group := metrics.ResourceMetrics().AppendEmpty()
		pick(d, g.fleet).resource.CopyTo(group.Resource().Attributes())
		list := group.ScopeMetrics().AppendEmpty().Metrics()
		add := func(points pmetric.NumberDataPointSlice, set func(pmetric.NumberDataPoint)) {
			for shard := range seriesPerMetric {
				point := points.AppendEmpty()
				point.SetTimestamp(d.timeOf(request, n, pointInterval))
				point.Attributes().PutStr("shard", strconv.Itoa(shard))
				set(point)
				n++
			}
		}
		for _, name := range Gauges {
			metric := list.AppendEmpty()
			metric.SetName(name)
			add(metric.SetEmptyGauge().DataPoints(), func(point pmetric.NumberDataPoint) {
				point.SetDoubleValue(math.Round(d.Float64()*1000) / 1000)
			})
		}
		for _, name := range counters {
			metric := list.AppendEmpty()
			metric.SetName(name)
			metric.SetEmptySum().SetIsMonotonic(true)
			metric.Sum().SetAggregationTemporality(pmetric.AggregationTemporalityCumulative)
			add(metric.Sum().DataPoints(), func(point pmetric.NumberDataPoint) {
				point.SetStartTimestamp(pcommon.NewTimestampFromTime(Start))
				point.SetIntValue(int64(request*RequestRecords + n))
			})
		}
	}
	return metrics
}
