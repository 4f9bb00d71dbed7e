package workload

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Traces makes one request of spans.
func (g *Generator) Traces(request int) ptrace.Traces {
	d := g.dice(Traces, request)
	traces := ptrace.NewTraces()
	pods := g.fleet.some(d)
	lists := make([]ptrace.SpanSlice, len(pods))
	for i, p := range pods {
		group := traces.ResourceSpans().AppendEmpty()
		p.resource.CopyTo(group.Resource().Attributes())
		lists[i] = group.ScopeSpans().AppendEmpty().Spans()
	}
	var trace pcommon.TraceID
	var earlier []pcommon.SpanID
	for n := range RequestRecords {
		i := d.IntN(len(pods))
		span := lists[i].AppendEmpty()
		if n == 0 || d.chance(0.08) {
			d.fill(trace[:])
			earlier = earlier[:0]
		} else {
			span.SetParentSpanID(pick(d, earlier))
		}
		var id pcommon.SpanID
		d.fill(id[:])
		earlier = append(earlier, id)
		span.SetTraceID(trace)
		span.SetSpanID(id)
		span.SetStartTimestamp(d.timeOf(request, n, spanInterval))
		span.SetEndTimestamp(span.StartTimestamp() + pcommon.Timestamp(pods[i].duration(d)*float64(time.Millisecond)))
		pods[i].describe(d, span)
	}
	return traces
}

func (s *service) describe(d dice, span ptrace.Span) {
	attributes := span.Attributes()
	if d.chance(0.5) {
		table := skewed(d, nouns)
		span.SetKind(ptrace.SpanKindClient)
		span.SetName("SELECT " + table)
		attributes.PutStr("db.system.name", "postgresql")
		attributes.PutStr("db.query.text", "SELECT * FROM "+table+" WHERE id = $1")
		s.putOwnAttribute(d, attributes)
		return
	}
	method, route, status := pick(d, methods), skewed(d, s.routes), d.httpStatus()
	span.SetKind(ptrace.SpanKindServer)
	span.SetName(method + " " + route)
	attributes.PutStr("http.request.method", method)
	attributes.PutStr("http.route", route)
	attributes.PutInt("http.response.status_code", status)
	attributes.PutStr("user.id", d.user())
	if status >= 500 {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
}
