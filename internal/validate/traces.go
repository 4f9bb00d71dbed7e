package validate

import "go.opentelemetry.io/collector/pdata/ptrace"

// Traces repairs traces in place, and moves what is past the limits into rejections at their end.
func Traces(traces ptrace.Traces, limits Limits) Outcome {
	w := traceWalk{checker: checker{limits: limits}, traces: traces}
	sift(traces.ResourceSpans(), w.keepResource)
	return w.outcome
}

type traceWalk struct {
	checker
	traces     ptrace.Traces
	inResource ptrace.ResourceSpans
	inScope    ptrace.ScopeSpans
	// rejections is zero until a span of inResource is refused.
	rejections ptrace.SpanSlice
}

func (w *traceWalk) keepResource(resource ptrace.ResourceSpans) bool {
	w.inResource, w.rejections = resource, ptrace.SpanSlice{}
	w.text(resource.SchemaUrl(), resource.SetSchemaUrl)
	w.enterResource(resource.Resource())
	sift(resource.ScopeSpans(), w.keepScope)
	return !w.resource.failed()
}

func (w *traceWalk) keepScope(scope ptrace.ScopeSpans) bool {
	w.inScope = scope
	w.text(scope.SchemaUrl(), scope.SetSchemaUrl)
	w.enterScope(scope.Scope())
	sift(scope.Spans(), w.keepSpan)
	return !w.scope.failed()
}

func (w *traceWalk) keepSpan(span ptrace.Span) bool {
	w.text(span.Name(), span.SetName)
	w.text(span.TraceState().AsRaw(), span.TraceState().FromRaw)
	w.text(span.Status().Message(), span.Status().SetMessage)
	w.attributes(span.Attributes())
	for _, event := range span.Events().All() {
		w.seen.bytes += valueBytes
		w.text(event.Name(), event.SetName)
		w.attributes(event.Attributes())
	}
	for _, link := range span.Links().All() {
		w.seen.bytes += valueBytes
		w.text(link.TraceState().AsRaw(), link.TraceState().FromRaw)
		w.attributes(link.Attributes())
	}
	if w.accepts() {
		return true
	}
	w.reject(span)
	return false
}

func (w *traceWalk) reject(span ptrace.Span) {
	if w.rejections == (ptrace.SpanSlice{}) {
		resource := w.traces.ResourceSpans().AppendEmpty()
		nameService(w.inResource.Resource(), resource.Resource())
		w.rejections = resource.ScopeSpans().AppendEmpty().Spans()
	}
	rejection := w.rejections.AppendEmpty()
	rejection.SetStartTimestamp(span.StartTimestamp())

	refusal := w.refuse()
	alone := ptrace.NewTraces()
	resource := alone.ResourceSpans().AppendEmpty()
	refusal.copyResource(w.inResource.Resource(), resource.Resource(), w.inResource, resource)
	scope := resource.ScopeSpans().AppendEmpty()
	refusal.copyScope(w.inScope.Scope(), scope.Scope(), w.inScope, scope)
	span.MoveTo(scope.Spans().AppendEmpty())
	text, err := new(ptrace.JSONMarshaler).MarshalTraces(alone)
	refusal.fill(rejection.Attributes(), text, err)
}
