package batch

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/schema"
)

// EncodeTraces is EncodeLogs for spans.
func EncodeTraces(traces ptrace.Traces) ([]Encoded, error) {
	e := newEncoder(schema.Traces)
	for _, resource := range traces.ResourceSpans().All() {
		e.enterResource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeSpans().All() {
			e.enterScope(scope.Scope(), scope.SchemaUrl())
			for _, span := range scope.Spans().All() {
				e.span(span)
			}
		}
	}
	return e.finish()
}

func (e *encoder) span(span ptrace.Span) {
	start, end := span.StartTimestamp(), span.EndTimestamp()
	if span.Name() == "" && span.SpanID().IsEmpty() && e.reject(span.Attributes(), start, 0) {
		return
	}
	e.beginRow()
	e.timestamp(start, 0)
	e.optionalTime(schema.EndTimestamp.ID, end)
	if usable(start) && usable(end) && end >= start {
		e.word(schema.DurationMs.ID, doubleWord(float64(end-start)/1e6))
	}
	e.text(schema.Name.ID, span.Name())
	e.enum(schema.SpanKind.ID, SpanKinds, int32(span.Kind()))
	e.enum(schema.Status.ID, StatusCodes, int32(span.Status().Code()))
	e.optionalText(schema.StatusMessage.ID, span.Status().Message())

	e.traceID(span.TraceID())
	e.spanID(schema.SpanIDField.ID, span.SpanID())
	e.spanID(schema.ParentSpanID.ID, span.ParentSpanID())
	e.optionalText(schema.TraceState.ID, span.TraceState().AsRaw())
	e.optionalWord(schema.Flags.ID, int64(span.Flags()))

	if span.Events().Len() > 0 {
		b := e.beginJSON(schema.Events.ID)
		e.json.events(span.Events())
		e.endJSON(b)
	}
	if span.Links().Len() > 0 {
		b := e.beginJSON(schema.Links.ID)
		e.json.links(span.Links())
		e.endJSON(b)
	}
	e.optionalWord(schema.DroppedAttributes.ID, int64(span.DroppedAttributesCount()))
	e.optionalWord(schema.DroppedEvents.ID, int64(span.DroppedEventsCount()))
	e.optionalWord(schema.DroppedLinks.ID, int64(span.DroppedLinksCount()))
	e.attributes(schema.Record, span.Attributes())
	e.endRow()
}
