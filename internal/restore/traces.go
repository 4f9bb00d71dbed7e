package restore

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// Traces is Logs for spans.
func Traces(set *column.Set) (ptrace.Traces, error) {
	var (
		traces   = ptrace.NewTraces()
		resource ptrace.ResourceSpans
		scope    ptrace.ScopeSpans
	)
	return traces, eachRow(set, schema.Traces, func(r *reader) {
		if r.beginsResource() {
			resource = traces.ResourceSpans().AppendEmpty()
			r.fillResource(resource)
		}
		if r.beginsScope() {
			scope = resource.ScopeSpans().AppendEmpty()
			r.fillScope(scope)
		}
		r.fillSpan(scope.Spans().AppendEmpty())
	})
}

func (r *reader) fillSpan(span ptrace.Span) {
	span.SetStartTimestamp(r.sentTime())
	span.SetEndTimestamp(r.time(schema.EndTimestamp))
	span.SetName(r.text(schema.Name))
	span.SetKind(ptrace.SpanKind(r.enum(schema.SpanKind, batch.SpanKinds)))
	span.Status().SetCode(ptrace.StatusCode(r.enum(schema.Status, batch.StatusCodes)))
	span.Status().SetMessage(r.text(schema.StatusMessage))
	span.SetTraceID(r.traceID())
	span.SetSpanID(r.spanID(schema.SpanIDField))
	span.SetParentSpanID(r.spanID(schema.ParentSpanID))
	span.TraceState().FromRaw(r.text(schema.TraceState))
	span.SetFlags(r.count(schema.Flags))
	span.SetDroppedAttributesCount(r.count(schema.DroppedAttributes))
	span.SetDroppedEventsCount(r.count(schema.DroppedEvents))
	span.SetDroppedLinksCount(r.count(schema.DroppedLinks))
	r.fillAttributes(schema.Record, span.Attributes())

	r.eachObject(schema.Events, func(o object) {
		event := span.Events().AppendEmpty()
		event.SetTimestamp(o.time())
		event.SetName(o.text("name"))
		event.SetDroppedAttributesCount(o.count("dropped_attributes_count"))
		o.fillMap("attributes", event.Attributes())
	})
	r.eachObject(schema.Links, func(o object) {
		link := span.Links().AppendEmpty()
		traceID, spanID := o.ids()
		link.SetTraceID(traceID)
		link.SetSpanID(spanID)
		link.TraceState().FromRaw(o.text("trace_state"))
		link.SetFlags(o.count("flags"))
		link.SetDroppedAttributesCount(o.count("dropped_attributes_count"))
		o.fillMap("attributes", link.Attributes())
	})
}
