package batch

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// spanRow stores a span twice, and both must be kept although their ids are equal.
func spanRow(t *testing.T, fill func(ptrace.Span)) row {
	t.Helper()
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	spans.AppendEmpty().SetTraceID(pcommon.TraceID{1})
	spans.At(0).SetSpanID(pcommon.SpanID{2})
	fill(spans.At(0))
	spans.At(0).CopyTo(spans.AppendEmpty())
	rows := rowsOf(openOne(t, EncodeTraces, traces))
	assert.Equal(t, []row{rows[0], rows[0]}, rows)
	return rows[0]
}

func TestSpanTimes(t *testing.T) {
	for name, test := range map[string]struct {
		start, end pcommon.Timestamp
		want       row
	}{
		"ordinary":   {sentAt, sentAt + 1_500_001, row{"timestamp": int64(sentAt), "duration_ms": 1.500001}},
		"instant":    {sentAt, sentAt, row{"duration_ms": 0.0}},
		"ends early": {sentAt, sentAt - 1, row{"timestamp": int64(sentAt), "end_timestamp": int64(sentAt - 1), "duration_ms": nil}},
		"ends at 0":  {sentAt, 0, row{"timestamp": int64(sentAt), "end_timestamp": nil, "duration_ms": nil}},
		"starts at 0": {
			0, sentAt, row{"timestamp": int64(receivedAt), "original_timestamp": uint64(0), "end_timestamp": int64(sentAt), "duration_ms": nil},
		},
		"never ends": {
			sentAt, math.MaxUint64, row{"end_timestamp": nil, "duration_ms": nil, "_exact": `{"builtin:time:end_timestamp":-1}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			requireColumns(t, test.want, spanRow(t, func(span ptrace.Span) {
				span.SetStartTimestamp(test.start)
				span.SetEndTimestamp(test.end)
			}))
		})
	}
}

func TestSpanEnumsAreWords(t *testing.T) {
	requireColumns(t, row{"kind": "unspecified", "status": "unset", "name": "", "parent_span_id": nil}, spanRow(t, func(ptrace.Span) {}))
	requireColumns(t, row{"kind": "server", "status": "error"}, spanRow(t, func(span ptrace.Span) {
		span.SetKind(ptrace.SpanKindServer)
		span.Status().SetCode(ptrace.StatusCodeError)
	}))
	requireColumns(t, row{"kind": "unknown", "_exact": `{"builtin:string:kind":9}`}, spanRow(t, func(span ptrace.Span) { span.SetKind(9) }))
}

func TestEventsAndLinksAreReadableJSON(t *testing.T) {
	requireColumns(t, row{
		"events": `[{"timestamp":"2026-09-21T14:13:20.123456789Z","name":"retry","attributes":{"n":2}},{}]`,
		"links":  `[{"span_id":"ab00000000000000","flags":1}]`,
	}, spanRow(t, func(span ptrace.Span) {
		event := span.Events().AppendEmpty()
		event.SetTimestamp(sentAt)
		event.SetName("retry")
		event.Attributes().PutInt("n", 2)
		span.Events().AppendEmpty()
		span.Links().AppendEmpty().SetSpanID(pcommon.SpanID{0xab})
		span.Links().At(0).SetFlags(1)
	}))
}
