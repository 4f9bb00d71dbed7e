package otlptest

import "go.opentelemetry.io/collector/pdata/ptrace"

// Traces draws a request of so many spans.
func (g *Generator) Traces(spans int) ptrace.Traces {
	traces := ptrace.NewTraces()
	for _, ofResource := range g.divide(spans) {
		resource := traces.ResourceSpans().AppendEmpty()
		resource.SetSchemaUrl(g.optionalText())
		g.resource(resource.Resource())
		for _, ofScope := range g.divide(ofResource) {
			scope := resource.ScopeSpans().AppendEmpty()
			scope.SetSchemaUrl(g.optionalText())
			g.scope(scope.Scope())
			for range ofScope {
				g.span(scope.Spans().AppendEmpty())
			}
		}
	}
	return traces
}

func (g *Generator) span(span ptrace.Span) {
	span.SetStartTimestamp(g.time())
	span.SetEndTimestamp(g.time())
	span.SetName(g.text())
	span.SetKind(ptrace.SpanKind(g.enum(int32(ptrace.SpanKindConsumer) + 1)))
	span.Status().SetCode(ptrace.StatusCode(g.enum(int32(ptrace.StatusCodeError) + 1)))
	span.Status().SetMessage(g.optionalText())
	span.SetTraceID(g.traceID())
	span.SetSpanID(g.spanID())
	span.SetParentSpanID(g.spanID())
	span.TraceState().FromRaw(g.optionalText())
	span.SetFlags(g.smallCount())
	span.SetDroppedAttributesCount(g.smallCount())
	span.SetDroppedEventsCount(g.smallCount())
	span.SetDroppedLinksCount(g.smallCount())
	g.attributes(span.Attributes())
	for range g.few() {
		event := span.Events().AppendEmpty()
		event.SetTimestamp(g.time())
		event.SetName(g.optionalText())
		event.SetDroppedAttributesCount(g.smallCount())
		g.attributes(event.Attributes())
	}
	for range g.few() {
		link := span.Links().AppendEmpty()
		link.SetTraceID(g.traceID())
		link.SetSpanID(g.spanID())
		link.TraceState().FromRaw(g.optionalText())
		link.SetFlags(g.smallCount())
		link.SetDroppedAttributesCount(g.smallCount())
		g.attributes(link.Attributes())
	}
}
