package restore

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/schema"
)

func TestNeighboursShareTheirResourceAndScope(t *testing.T) {
	sent := otlptest.NewFleet(1).Logs(60)
	restored, err := Logs(setOf(pivot.All(logs.open(t, sent)), always))
	require.NoError(t, err)
	require.Equal(t, sent.ResourceLogs().Len(), restored.ResourceLogs().Len())
	assert.Equal(t, 10, restored.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().Len())
}

func TestAStaleMarkerKeepsItsBits(t *testing.T) {
	const staleNaN uint64 = 0x7ff0000000000002
	sent := pmetric.NewMetrics()
	gauge := sent.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty().SetEmptyGauge()
	for _, flags := range []pmetric.DataPointFlags{0, 1} {
		point := gauge.DataPoints().AppendEmpty()
		point.SetDoubleValue(math.Float64frombits(staleNaN))
		point.SetFlags(flags)
	}
	restored, err := Metrics(throughParquet(t, setOf(pivot.All(metrics.open(t, sent)), always)))
	require.NoError(t, err)
	points := restored.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0).Gauge().DataPoints()
	require.Equal(t, 2, points.Len())
	for _, point := range points.All() {
		assert.Equal(t, staleNaN, math.Float64bits(point.DoubleValue()))
	}
}

// spanWith is a set of one span that has this text in one column.
func spanWith(field schema.Field, text string) *column.Set {
	set := &column.Set{Table: schema.Traces, Rows: 1}
	for field, text := range map[schema.Field]string{schema.SpanKind: "server", schema.Status: "ok", field: text} {
		c := column.Column{Field: field}
		c.MarkPresent(0, 1)
		c.Text.Append([]byte(text))
		set.Columns = append(set.Columns, c)
	}
	return set
}

func TestNonsenseIsAnError(t *testing.T) {
	for want, set := range map[string]*column.Set{
		"the rows are of table logs":   {Table: schema.Logs, Rows: 1},
		`"sideways" is no kind`:        spanWith(schema.SpanKind, "sideways"),
		"read the JSON of":             spanWith(schema.Events, `[{"name":`),
		"nested too deep":              spanWith(schema.Events, strings.Repeat("[", 1000)),
		"name has a value of type Int": spanWith(schema.Events, `[{"name":1}]`),
		"is not a JSON object":         spanWith(schema.Overflow, `[]`),
		"cannot be an attribute":       spanWith(schema.Overflow, `{"body:int:n":1}`),
		"which the row does not have":  spanWith(schema.Exact, `{"attr:json:m":{}}`),
	} {
		_, err := Traces(set)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzJSONColumns(f *testing.F) {
	f.Add(`[{"timestamp":"2026-01-01T00:00:00Z","span_id":"ab","attributes":{"a":[1,2.0,"NaN"]}}]`)
	f.Add(`{"attr:json:m":["AQ=="],"scope:bytes:b":"AQ==","resource:double:d":"NaN"}`)
	f.Add(`{"builtin:time:end_timestamp":-1,"builtin:json:events":{"bytes":[3],"doubles":[]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, field := range []schema.Field{schema.Events, schema.Links, schema.ResourceEntities, schema.Overflow, schema.Exact} {
			if restored, err := Traces(spanWith(field, text)); err == nil {
				require.Equal(t, 1, restored.SpanCount())
			}
		}
	})
}
