package demo

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const timeoutStack = `java.net.http.HttpTimeoutException: request timed out
	at java.net.http/jdk.internal.net.http.HttpClientImpl.send(HttpClientImpl.java:950)
	at shop.payment.ProviderClient.authorize(ProviderClient.java:88)
	at shop.payment.ChargeController.create(ChargeController.java:41)`

// A visit is what all the spans of one trace share.
type visit struct {
	trace         pcommon.TraceID
	user, product string
	address       string
	provider      string
	cents         int64
}

func (g *generator) newVisit() visit {
	// Squaring makes a few users and products far busier than the rest.
	skewed := func(n float64) int { x := g.random.Float64(); return int(x * x * n) }
	user := skewed(3000)
	return visit{
		trace:    g.newTraceID(),
		user:     fmt.Sprintf("u%05d", user),
		product:  fmt.Sprintf("sku-%04d", skewed(400)),
		address:  fmt.Sprintf("203.0.113.%d", 1+user%254),
		provider: oneOf(g.random, slowProvider, "cardlane", "tillbox"),
		cents:    int64(499 + skewed(30000)),
	}
}

func (g *generator) startSpan(out *podOutput, v visit, parent pcommon.SpanID, name string, kind ptrace.SpanKind, at time.Time) ptrace.Span {
	span := out.spans.AppendEmpty()
	span.SetTraceID(v.trace)
	span.SetSpanID(g.newSpanID())
	span.SetParentSpanID(parent)
	span.SetName(name)
	span.SetKind(kind)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(at))
	return span
}

func finish(span ptrace.Span, at time.Time) measurement {
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(at))
	return measurement{span, at.Sub(span.StartTimestamp().AsTime()).Seconds()}
}

// serve emits the spans and logs of one operation, and returns when and how it ended.
func (g *generator) serve(v visit, op operation, parent pcommon.SpanID, start time.Time) (end time.Time, status int) {
	out := g.outputs[g.podOf(op.service)]
	span := g.startSpan(out, v, parent, op.method+" "+op.route, ptrace.SpanKindServer, start)
	putStrings(span.Attributes(), "http.request.method", op.method, "http.route", op.route, "user.id", v.user)
	end, status = start.Add(g.latency(op.medianMs)), http.StatusOK

	if op.database != "" {
		verb, _, _ := strings.Cut(op.statement, " ")
		query := g.startSpan(out, v, span.SpanID(), verb, ptrace.SpanKindClient, end)
		putStrings(query.Attributes(), "db.system.name", op.database, "db.query.text", op.statement)
		end = end.Add(g.latency(op.medianMs))
		out.database = append(out.database, finish(query, end))
	}
	for _, call := range op.calls {
		if end, status = g.serve(v, call, span.SpanID(), end.Add(g.latency(0.3))); status != http.StatusOK {
			break
		}
	}
	if op.service == "payment" {
		end, status = g.charge(out, v, span, end)
	}
	if op.route == "/products/{id}" && g.random.IntN(100) == 0 {
		status = http.StatusNotFound
	}

	end = end.Add(g.latency(0.2))
	span.Attributes().PutInt("http.response.status_code", int64(status))
	if status >= http.StatusInternalServerError {
		span.Status().SetCode(ptrace.StatusCodeError)
		span.Status().SetMessage(http.StatusText(status))
	}
	served := finish(span, end)
	out.served = append(out.served, served)
	logOutcome(out, v, op, served, status)
	return end, status
}

func (g *generator) charge(out *podOutput, v visit, span ptrace.Span, at time.Time) (end time.Time, status int) {
	putStrings(span.Attributes(), "payment.provider", v.provider, "payment.method", oneOf(g.random, "card", "card", "wallet", "transfer"))
	if v.provider != slowProvider || !g.duringIncident(at) {
		return at, http.StatusOK
	}
	const timeout = 3 * time.Second
	if wait := g.latency(2300); wait < timeout {
		end = at.Add(wait)
		addLog(out, span, end, plog.SeverityNumberWarn, "provider %s answered slowly, after %d ms", v.provider, wait.Milliseconds())
		return end, http.StatusOK
	}
	end = at.Add(timeout)
	exception := []string{"exception.type", "java.net.http.HttpTimeoutException", "exception.stacktrace", timeoutStack}
	event := span.Events().AppendEmpty()
	event.SetName("exception")
	event.SetTimestamp(pcommon.NewTimestampFromTime(end))
	putStrings(event.Attributes(), exception...)
	record := addLog(out, span, end, plog.SeverityNumberError, "charge for %s timed out waiting for provider %s", v.user, v.provider)
	putStrings(record.Attributes(), exception...)
	return end, http.StatusGatewayTimeout
}

// logOutcome logs a finished request in its service's own manner: an access log, JSON text or prose.
func logOutcome(out *podOutput, v visit, op operation, served measurement, status int) {
	log := func(severity plog.SeverityNumber, format string, args ...any) pcommon.Map {
		return addLog(out, served.span, served.span.EndTimestamp().AsTime(), severity, format, args...).Attributes()
	}
	switch {
	case op.service == "frontend":
		path := strings.Replace(op.route, "{id}", v.product, 1)
		attributes := log(plog.SeverityNumberInfo, `%s - %s "%s %s HTTP/2.0" %d %.3f`, v.address, v.user, op.method, path, status, served.seconds)
		putStrings(attributes, "http.route", op.route, "client.address", v.address, "user.id", v.user)
		attributes.PutInt("http.response.status_code", int64(status))
	case op.service == "cart" && op.method == http.MethodPost:
		log(plog.SeverityNumberInfo, `{"event":"item_added","user":%q,"item":{"sku":%q,"price_cents":%d}}`, v.user, v.product, v.cents)
	case op.service == "checkout" && status == http.StatusOK:
		log(plog.SeverityNumberInfo, "order placed for %s", v.user).PutDouble("order.total", float64(v.cents)/100)
	case op.service == "checkout":
		log(plog.SeverityNumberError, "order for %s failed: payment returned %d", v.user, status)
	case op.service == "catalog" && status == http.StatusNotFound:
		log(plog.SeverityNumberWarn, "product %s not found", v.product)
	case op.service == "inventory" && op.method == http.MethodPost:
		log(plog.SeverityNumberDebug, "reserved 1 of %s", v.product)
	}
}

func addLog(out *podOutput, span ptrace.Span, at time.Time, severity plog.SeverityNumber, format string, args ...any) plog.LogRecord {
	record := out.logs.AppendEmpty()
	record.SetTimestamp(pcommon.NewTimestampFromTime(at))
	record.SetObservedTimestamp(record.Timestamp())
	record.SetSeverityNumber(severity)
	record.SetSeverityText(strings.ToUpper(severity.String()))
	record.SetTraceID(span.TraceID())
	record.SetSpanID(span.SpanID())
	record.Body().SetStr(fmt.Sprintf(format, args...))
	return record
}
