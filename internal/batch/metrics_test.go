package batch

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// pointRow stores a metric that has one point.
func pointRow(t *testing.T, fill func(pmetric.ResourceMetrics, pmetric.Metric)) row {
	t.Helper()
	metrics := pmetric.NewMetrics()
	resource := metrics.ResourceMetrics().AppendEmpty()
	metric := resource.ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName("requests")
	fill(resource, metric)
	return rowsOf(openOne(t, EncodeMetrics, metrics))[0]
}

func TestPoints(t *testing.T) {
	for name, test := range map[string]struct {
		fill func(pmetric.Metric)
		want row
	}{
		"a gauge of zero": {
			func(m pmetric.Metric) { m.SetEmptyGauge().DataPoints().AppendEmpty().SetDoubleValue(0) },
			row{"type": "gauge", "value_double": 0.0, "value_int": nil, "temporality": nil, "is_monotonic": nil},
		},
		"no recorded value": {
			func(m pmetric.Metric) {
				point := m.SetEmptyGauge().DataPoints().AppendEmpty()
				point.SetIntValue(0)
				point.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
			},
			row{"value_double": nil, "value_int": nil, "flags": int64(1)},
		},
		"a delta sum": {
			func(m pmetric.Metric) {
				m.SetEmptySum().SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
				point := m.Sum().DataPoints().AppendEmpty()
				point.SetIntValue(1<<53 + 1)
				point.Exemplars().AppendEmpty().SetDoubleValue(math.Inf(1))
			},
			row{"type": "sum", "temporality": "delta", "is_monotonic": false, "value_int": int64(1<<53 + 1), "exemplars": `[{"value":"Infinity"}]`},
		},
		"a histogram": {
			func(m pmetric.Metric) {
				point := m.SetEmptyHistogram().DataPoints().AppendEmpty()
				point.SetCount(math.MaxUint64)
				point.BucketCounts().Append(0, math.MaxUint64)
				point.ExplicitBounds().Append(5)
			},
			row{"count": uint64(math.MaxUint64), "sum": nil, "bucket_counts": "[0,18446744073709551615]", "explicit_bounds": "[5.0]"},
		},
		"negative buckets": {
			func(m pmetric.Metric) {
				point := m.SetEmptyExponentialHistogram().DataPoints().AppendEmpty()
				point.SetScale(-2)
				point.Negative().SetOffset(-3)
				point.Negative().BucketCounts().Append(1, 2)
			},
			row{"type": "exponential_histogram", "scale": int64(-2), "negative_offset": int64(-3), "negative_bucket_counts": "[1,2]", "positive_bucket_counts": nil},
		},
		"a summary": {
			func(m pmetric.Metric) {
				m.SetEmptySummary().DataPoints().AppendEmpty().QuantileValues().AppendEmpty().SetValue(3)
			},
			row{"type": "summary", "count": uint64(0), "sum": 0.0, "quantiles": `[{"quantile":0.0,"value":3.0}]`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			requireColumns(t, test.want, pointRow(t, func(_ pmetric.ResourceMetrics, m pmetric.Metric) { test.fill(m) }))
		})
	}
}

func TestSeriesID(t *testing.T) {
	type change func(pmetric.ResourceMetrics, pmetric.Metric)
	series := func(attributes pairs, changes ...change) any {
		return pointRow(t, func(resource pmetric.ResourceMetrics, metric pmetric.Metric) {
			attributes.fill(metric.SetEmptySum().DataPoints().AppendEmpty().Attributes())
			for _, apply := range changes {
				apply(resource, metric)
			}
		})["series_id"]
	}
	labels := pairs{"a", "x", "b", 1, "m", pairs{"p", 0.5, "q", []any{true, []byte{1}, nil}}}
	want := series(labels)
	assert.Equal(t, int64(7742179935966394735), want, "series ids are stored, so they must never change")
	assert.Equal(t, want, series(pairs{"m", pairs{"q", []any{true, []byte{1}, nil}, "p", 0.5}, "a", "old", "b", 1, "a", "x"}))
	assert.Equal(t, want, series(labels, func(_ pmetric.ResourceMetrics, m pmetric.Metric) {
		m.SetDescription("reworded")
		m.Sum().DataPoints().At(0).SetTimestamp(sentAt)
		m.Sum().DataPoints().At(0).SetIntValue(7)
	}))

	distinct := []any{want}
	for _, attributes := range []pairs{
		nil, {"a", 1}, {"a", 1.0}, {"a", "1"}, {"a", true}, {"a", []byte("1")}, {"a", nil}, {"a", ""}, {"a", []any{}}, {"a", pairs{}},
		{"a", []any{1, 2}}, {"a", []any{2, 1}}, {"a", "x", "b", "y"}, {"a", "y", "b", "x"}, {"ab", "c"}, {"a", "bc"},
	} {
		distinct = append(distinct, series(attributes))
	}
	for _, apply := range []change{
		func(r pmetric.ResourceMetrics, _ pmetric.Metric) { r.Resource().Attributes().PutInt("a", 1) },
		func(r pmetric.ResourceMetrics, _ pmetric.Metric) {
			r.ScopeMetrics().At(0).Scope().Attributes().PutInt("a", 1)
		},
		func(r pmetric.ResourceMetrics, _ pmetric.Metric) { r.ScopeMetrics().At(0).Scope().SetName("1") },
		func(r pmetric.ResourceMetrics, _ pmetric.Metric) { r.ScopeMetrics().At(0).Scope().SetVersion("1") },
		func(_ pmetric.ResourceMetrics, m pmetric.Metric) { m.SetName("other") },
		func(_ pmetric.ResourceMetrics, m pmetric.Metric) { m.SetUnit("ms") },
		func(_ pmetric.ResourceMetrics, m pmetric.Metric) { m.Sum().SetIsMonotonic(true) },
		func(_ pmetric.ResourceMetrics, m pmetric.Metric) { m.Sum().SetAggregationTemporality(1) },
		func(_ pmetric.ResourceMetrics, m pmetric.Metric) { m.SetEmptyGauge().DataPoints().AppendEmpty() },
	} {
		distinct = append(distinct, series(nil, apply))
	}
	for i, id := range distinct {
		assert.NotContains(t, distinct[:i], id, "case %d", i)
	}
}
