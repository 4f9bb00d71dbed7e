package otlptest

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

const (
	fleetServices  = 24
	podsPerService = 6
	keysPerService = 8
	podsPerRequest = 6
)

// Fleet draws the logs of a Kubernetes cluster, for benchmarks: ten attributes a resource, three to
// ten a record out of about two hundred keys, and bodies that are plain lines, JSON or stack traces.
type Fleet struct {
	rand  *rand.Rand
	users *rand.Zipf
	now   pcommon.Timestamp
	trace pcommon.TraceID
}

// NewFleet returns a fleet. Equal seeds give equal requests.
func NewFleet(seed uint64) *Fleet {
	r := rand.New(rand.NewPCG(seed, 2))
	return &Fleet{rand: r, users: rand.NewZipf(r, 1.1, 50, 1<<20), now: pcommon.NewTimestampFromTime(start())}
}

// Logs draws the next request, of so many records from a few pods.
func (f *Fleet) Logs(records int) plog.Logs {
	logs := plog.NewLogs()
	for pods := min(podsPerRequest, records); pods > 0; pods-- {
		service := f.rand.IntN(fleetServices)
		resource := logs.ResourceLogs().AppendEmpty()
		describePod(resource.Resource().Attributes(), service, f.rand.IntN(podsPerService))
		scope := resource.ScopeLogs().AppendEmpty()
		scope.Scope().SetName("app.logger")
		scope.Scope().SetVersion("1.4.0")
		for range records / pods {
			f.record(scope.LogRecords().AppendEmpty(), service)
		}
		records -= records / pods
	}
	return logs
}

func describePod(attributes pcommon.Map, service, replica int) {
	name, pod := fmt.Sprint("service-", service), uint64(service*podsPerService+replica+1)*0x9e3779b97f4a7c15
	attributes.PutStr("service.name", name)
	attributes.PutStr("service.version", fmt.Sprintf("2.%d.0", service%7))
	attributes.PutStr("deployment.environment.name", "production")
	attributes.PutStr("k8s.cluster.name", "eu-west-1-main")
	attributes.PutStr("k8s.namespace.name", fmt.Sprint("team-", service%5))
	attributes.PutStr("k8s.deployment.name", name)
	attributes.PutStr("k8s.pod.name", fmt.Sprintf("%s-7d9f8c6b5-%05x", name, pod>>44))
	attributes.PutStr("k8s.pod.uid", fmt.Sprintf("%016x%016x", pod, ^pod))
	attributes.PutStr("k8s.node.name", fmt.Sprintf("ip-10-0-%d-17.internal", pod%20))
	attributes.PutStr("k8s.container.name", "app")
}

func (f *Fleet) record(record plog.LogRecord, service int) {
	f.now += pcommon.Timestamp(f.rand.IntN(200_000))
	record.SetTimestamp(f.now)
	record.SetObservedTimestamp(f.now + pcommon.Timestamp(f.rand.IntN(5_000_000)))
	if f.rand.IntN(2) == 0 {
		if f.trace.IsEmpty() || f.rand.IntN(3) == 0 {
			fillRandom(f.rand, f.trace[:])
		}
		var span pcommon.SpanID
		binary.LittleEndian.PutUint64(span[:], f.rand.Uint64())
		record.SetTraceID(f.trace)
		record.SetSpanID(span)
	}
	route := fmt.Sprintf("/api/v1/%s/{id}", pick(f.rand, "orders", "carts", "users", "items", "reviews", "payments"))
	user := fmt.Sprint("u-", f.users.Uint64())
	f.message(record, route, user)
	f.attributes(record.Attributes(), service, route, user)
}

func (f *Fleet) message(record plog.LogRecord, route, user string) {
	severity, body := pick(f.rand, plog.SeverityNumberInfo, plog.SeverityNumberInfo, plog.SeverityNumberInfo, plog.SeverityNumberDebug), ""
	switch kind := f.rand.IntN(100); {
	case kind == 0:
		severity, body = plog.SeverityNumberError, "java.lang.IllegalStateException: connection pool exhausted"
		for frame := range 8 + f.rand.IntN(12) {
			body += fmt.Sprintf("\n\tat com.example.shop.Layer%d.handle(Layer%[1]d.java:%d)", frame, 40+7*frame)
		}
	case kind < 21:
		body = fmt.Sprintf(`{"msg":"request done","route":%q,"user":%q,"took_ms":%.2f,"cache":{"hit":%t,"keys":%d}}`,
			route, user, f.rand.ExpFloat64()*30, kind%2 == 0, kind)
	case kind < 26:
		severity, body = plog.SeverityNumberWarn, fmt.Sprintf("retrying call to 10.0.%d.%d:8080 after timeout", f.rand.IntN(20), f.rand.IntN(250))
	case kind < 60:
		body = fmt.Sprintf("Receiving block blk_%d src: /10.250.%d.%d:50010", f.rand.Int64(), f.rand.IntN(20), f.rand.IntN(250))
	default:
		body = fmt.Sprintf("user %s %s order %d", user, pick(f.rand, "placed", "viewed", "paid for", "returned"), f.rand.IntN(1e7))
	}
	record.SetSeverityNumber(severity)
	record.SetSeverityText(strings.ToUpper(severity.String()))
	record.Body().SetStr(body)
}

func (f *Fleet) attributes(attributes pcommon.Map, service int, route, user string) {
	attributes.PutStr("http.route", route)
	attributes.PutInt("http.response.status_code", pick[int64](f.rand, 200, 200, 200, 200, 201, 404, 500))
	attributes.PutStr("user.id", user)
	first := f.rand.IntN(keysPerService)
	for i := range f.rand.IntN(keysPerService) {
		which := (first + i) % keysPerService
		key := fmt.Sprintf("app.s%d.field%d", service, which)
		switch which {
		case 0:
			attributes.PutStr(key, fmt.Sprintf("%016x", f.rand.Uint64()))
		case 1:
			attributes.PutDouble(key, float64(f.rand.IntN(100_000))/100)
		case 2, 3:
			attributes.PutInt(key, f.rand.Int64N(500))
		case 4:
			attributes.PutBool(key, f.rand.IntN(2) == 0)
		default:
			attributes.PutStr(key, pick(f.rand, "primary", "replica", "eu-west-1a", "eu-west-1b", "premium"))
		}
	}
}
