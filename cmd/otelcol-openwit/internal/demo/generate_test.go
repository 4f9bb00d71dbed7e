package demo

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func TestTheHourHangsTogether(t *testing.T) {
	end := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	minutes := slices.Collect(generate(1, end))
	require.Len(t, minutes, 60)
	require.Equal(t, minutes[0], slices.Collect(generate(1, end))[0])

	spans := map[pcommon.SpanID]ptrace.Span{}
	for _, minute := range minutes {
		for _, resource := range minute.traces.ResourceSpans().All() {
			for _, span := range resource.ScopeSpans().At(0).Spans().All() {
				spans[span.SpanID()] = span
			}
		}
	}
	failures := 0
	for _, span := range spans {
		require.WithinRange(t, span.EndTimestamp().AsTime(), span.StartTimestamp().AsTime(), end)
		if !span.ParentSpanID().IsEmpty() {
			parent := spans[span.ParentSpanID()]
			require.Equal(t, parent.TraceID(), span.TraceID())
			require.WithinRange(t, span.EndTimestamp().AsTime(), parent.StartTimestamp().AsTime(), parent.EndTimestamp().AsTime())
		}
		if span.Status().Code() == ptrace.StatusCodeError {
			failures++
			require.WithinRange(t, span.StartTimestamp().AsTime(), end.Add(-incidentStartsAgo-time.Second), end.Add(-incidentEndsAgo))
		}
	}
	require.Positive(t, failures)
}
