package workload

import (
	"fmt"
	"math"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// Logs makes one request of logs.
func (g *Generator) Logs(request int) plog.Logs {
	d := g.dice(Logs, request)
	logs := plog.NewLogs()
	pods := g.fleet.some(d)
	lists := make([]plog.LogRecordSlice, len(pods))
	for i, p := range pods {
		group := logs.ResourceLogs().AppendEmpty()
		p.resource.CopyTo(group.Resource().Attributes())
		scope := group.ScopeLogs().AppendEmpty()
		scope.Scope().SetName("com.example." + p.name)
		lists[i] = scope.LogRecords()
	}
	readAt := d.timeOf(request, RequestRecords, logInterval)
	var trace pcommon.TraceID
	var user string
	for n := range RequestRecords {
		if n == 0 || d.chance(0.1) {
			d.fill(trace[:])
			user = d.user()
		}
		i := d.IntN(len(pods))
		record := lists[i].AppendEmpty()
		record.SetTimestamp(d.timeOf(request, n, logInterval))
		// Plain text is read from files by an agent; the rest comes from an SDK, inside a span.
		if pods[i].style == plainText {
			record.SetObservedTimestamp(readAt)
		} else {
			var span pcommon.SpanID
			d.fill(span[:])
			record.SetObservedTimestamp(record.Timestamp())
			record.SetTraceID(trace)
			record.SetSpanID(span)
		}
		pods[i].write(d, record, user)
	}
	return logs
}

func (s *service) write(d dice, record plog.LogRecord, user string) {
	severity := plog.SeverityNumberInfo
	switch {
	case d.chance(0.01):
		severity = plog.SeverityNumberError
		record.Body().SetStr(s.stackTrace(d))
		record.Attributes().PutStr("exception.type", record.Body().Str()[:strings.IndexAny(record.Body().Str(), ": ")])
	case s.style == plainText:
		severity = s.writeText(d, record)
	case s.style == accessLog:
		severity = s.writeAccess(d, record, user)
	case s.style == businessEvent:
		writeEvent(d, record, user)
	default:
		writeJSON(d, record)
	}
	if d.chance(0.5) {
		s.putOwnAttribute(d, record.Attributes())
	}
	record.SetSeverityNumber(severity)
	record.SetSeverityText(strings.ToUpper(severity.String()))
}

func (s *service) writeText(d dice, record plog.LogRecord) plog.SeverityNumber {
	line := d.IntN(len(s.messages))
	record.Body().SetStr(withNewNumbers(d, s.messages[line]))
	record.Attributes().PutStr("log.iostream", "stdout")
	record.Attributes().PutStr("thread.name", fmt.Sprintf("worker-%d", d.IntN(16)))
	switch line % 25 {
	case 0:
		return plog.SeverityNumberError
	case 1, 2:
		return plog.SeverityNumberWarn
	case 3, 4, 5, 6:
		return plog.SeverityNumberDebug
	}
	return plog.SeverityNumberInfo
}

var agents = []string{
	"Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/140.0", "ShopApp/8.4.1 (iOS 19.2)", "ShopApp/8.3.0 (Android 16)",
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/141.0 Safari/537.36", "okhttp/5.1.0", "curl/8.14.1",
}

func (s *service) writeAccess(d dice, record plog.LogRecord, user string) plog.SeverityNumber {
	method, route, status := pick(d, methods), skewed(d, s.routes), d.httpStatus()
	path := strings.Replace(route, "{id}", fmt.Sprint(d.IntN(100_000)), 1)
	record.Body().SetStr(fmt.Sprintf("%s %s %d", method, path, status))
	attributes := record.Attributes()
	attributes.PutStr("http.request.method", method)
	attributes.PutStr("http.route", route)
	attributes.PutInt("http.response.status_code", status)
	attributes.PutInt("http.response.body.size", int64(d.ExpFloat64()*3000))
	attributes.PutDouble("http.duration_ms", math.Round(s.duration(d)*100)/100)
	attributes.PutStr("user_agent.original", skewed(d, agents))
	attributes.PutStr("user.id", user)
	switch {
	case status >= 500:
		return plog.SeverityNumberError
	case status >= 400:
		return plog.SeverityNumberWarn
	}
	return plog.SeverityNumberInfo
}

func writeEvent(d dice, record plog.LogRecord, user string) {
	step, order := skewed(d, []string{"created", "paid", "packed", "shipped", "cancelled", "refunded"}), "ord"+d.hex(10)
	record.SetEventName("order." + step)
	record.Body().SetStr("Order " + order + " was " + step)
	attributes := record.Attributes()
	attributes.PutStr("order.id", order)
	attributes.PutDouble("order.total", math.Round(d.ExpFloat64()*6000)/100)
	attributes.PutStr("order.currency", skewed(d, []string{"EUR", "GBP", "SEK", "PLN", "CHF"}))
	attributes.PutStr("user.id", user)
}

func writeJSON(d dice, record plog.LogRecord) {
	record.Body().SetStr(fmt.Sprintf(`{"ts":%q,"msg":"%s %s","tenant":"tenant-%d","queue":%q,"attempt":%d,"job":{"id":%q,"waited_ms":%d}}`,
		record.Timestamp().AsTime().Format(time.RFC3339), skewed(d, nouns), skewed(d, verbs), int(d.ExpFloat64()*40),
		skewed(d, nouns), 1+int(d.ExpFloat64()/2), d.hex(12), int(d.ExpFloat64()*250)))
	record.Attributes().PutStr("log.iostream", "stdout")
}
