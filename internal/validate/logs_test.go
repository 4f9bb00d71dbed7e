package validate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// tight are the lowest limits that a configuration may set.
var tight = Limits{MaxDepth: 1, MaxRecordBytes: 4096, MaxAttributes: 2, MaxKeyBytes: 32}

// amongNeighbours makes a request whose second record is the odd one.
func amongNeighbours(odd func(plog.LogRecord)) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.SetSchemaUrl("resource schema")
	resource.Resource().Attributes().PutStr("service.name", "cart")
	scope := resource.ScopeLogs().AppendEmpty()
	scope.SetSchemaUrl("scope schema")
	scope.Scope().SetName("library")
	for i, body := range []string{"before", "odd", "after"} {
		record := scope.LogRecords().AppendEmpty()
		record.Body().SetStr(body)
		record.SetTimestamp(pcommon.Timestamp(100 + i))
	}
	odd(scope.LogRecords().At(1))
	return logs
}

func recordsOf(logs plog.Logs, resource int) plog.LogRecordSlice {
	return logs.ResourceLogs().At(resource).ScopeLogs().At(0).LogRecords()
}

func logsJSON(t testing.TB, logs plog.Logs) string {
	text, err := new(plog.JSONMarshaler).MarshalLogs(logs)
	require.NoError(t, err)
	return string(text)
}

func nest(v pcommon.Value, depth int) {
	for range depth {
		v = v.SetEmptyMap().PutEmpty("in")
	}
	v.SetStr("innermost")
}

func manyKeys(m pcommon.Map, count int) {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprint("key", i)
	}
	putAll(m, keys...)
}

func rejectedFor(cause Cause, records int) (outcome Outcome) {
	outcome.Rejected[cause] = records
	return outcome
}

func TestOddButValidRecordsAreLeftAlone(t *testing.T) {
	limits := DefaultLimits()
	for name, odd := range map[string]func(plog.LogRecord){
		"time 0":                  func(r plog.LogRecord) { r.SetTimestamp(0) },
		"time 2^64-1":             func(r plog.LogRecord) { r.SetTimestamp(math.MaxUint64) },
		"keys that differ little": func(r plog.LogRecord) { putAll(r.Attributes(), "a", "a.b", "a_b", "userId", "userid", "UserID") },
		"built-in names":          func(r plog.LogRecord) { putAll(r.Attributes(), "body", "service", "service.name", "timestamp") },
		"hostile keys":            func(r plog.LogRecord) { putAll(r.Attributes(), "", ".", `'"\`, "../../etc/passwd") },
		"a key twice":             func(r plog.LogRecord) { putAll(r.Attributes(), "k", "k") },
		"no body":                 func(r plog.LogRecord) { pcommon.NewValueEmpty().CopyTo(r.Body()) },
		"bytes that are not text": func(r plog.LogRecord) { r.Body().SetEmptyBytes().FromRaw([]byte("\x00\xff")) },
		"colours and U+FFFD":      func(r plog.LogRecord) { r.Body().SetStr("\x1b[31m錯誤\x1b[0m \uFFFD") },
		"deep JSON text":          func(r plog.LogRecord) { r.Body().SetStr(strings.Repeat(`{"a":`, 100)) },
		"a 3 MiB body":            func(r plog.LogRecord) { r.Body().SetStr(strings.Repeat("x", 3<<20)) },
		"11,000 keys":             func(r plog.LogRecord) { manyKeys(r.Attributes(), 11_000) },
		"the deepest body":        func(r plog.LogRecord) { nest(r.Body(), limits.MaxDepth) },
		"the deepest attribute":   func(r plog.LogRecord) { nest(r.Attributes().PutEmpty("k"), limits.MaxDepth) },
		"the largest body":        func(r plog.LogRecord) { r.Body().SetStr(strings.Repeat("x", limits.MaxRecordBytes-valueBytes)) },
		"the most attributes":     func(r plog.LogRecord) { manyKeys(r.Attributes(), limits.MaxAttributes) },
		"the longest key":         func(r plog.LogRecord) { putAll(r.Attributes(), strings.Repeat("k", limits.MaxKeyBytes)) },
		"a long key in a value":   func(r plog.LogRecord) { putAll(r.Body().SetEmptyMap(), strings.Repeat("k", 5000)) },
		"odd values": func(r plog.LogRecord) {
			values := []any{0.7, 0, "", "0", false, nil, math.NaN(), math.Inf(-1), math.MinInt64, map[string]any{"k": math.NaN()}}
			require.NoError(t, r.Attributes().PutEmptySlice("k").FromRaw(values))
		},
	} {
		t.Run(name, func(t *testing.T) {
			logs := amongNeighbours(odd)
			logs.MarkReadOnly() // so that any change panics
			require.Zero(t, Logs(logs, limits))
		})
	}
}

func TestARecordPastALimitIsRejectedWholeAndAlone(t *testing.T) {
	limits := DefaultLimits()
	for _, tc := range []struct {
		cause  Cause
		reason string
		odd    func(plog.LogRecord)
	}{
		{TooDeep, "the record nests 33 levels deep (max_depth is 32)", func(r plog.LogRecord) { nest(r.Body(), 33) }},
		{TooDeep, "the record nests 200 levels deep (max_depth is 32)", func(r plog.LogRecord) {
			nest(r.Attributes().PutEmptySlice("k").AppendEmpty(), 199)
		}},
		{TooLarge, "the record holds 16777217 bytes (max_record_bytes is 16777216)", func(r plog.LogRecord) {
			r.Body().SetStr(strings.Repeat("x", limits.MaxRecordBytes-valueBytes+1))
		}},
		{TooManyAttributes, "the record has 65537 attributes (max_attributes is 65536)", func(r plog.LogRecord) { manyKeys(r.Attributes(), 65537) }},
		{KeyTooLong, "the record has a key of 1025 bytes (max_key_bytes is 1024)", func(r plog.LogRecord) {
			r.Attributes().PutDouble(strings.Repeat("k", 1025), math.NaN())
		}},
	} {
		t.Run(tc.cause.String(), func(t *testing.T) {
			logs, alone := amongNeighbours(tc.odd), amongNeighbours(tc.odd)
			recordsOf(alone, 0).RemoveIf(func(r plog.LogRecord) bool { return r.Timestamp() != 101 })
			require.Equal(t, rejectedFor(tc.cause, 1), Logs(logs, limits))

			kept := recordsOf(logs, 0)
			require.Equal(t, 3, logs.LogRecordCount())
			require.Equal(t, []string{"before", "after"}, []string{kept.At(0).Body().Str(), kept.At(1).Body().Str()})
			rejection := recordsOf(logs, 1).At(0)
			reason, record, ok := Rejection(rejection.Attributes())
			require.True(t, ok)
			require.Equal(t, tc.reason, reason)
			require.True(t, logsJSON(t, alone) == record, "the record is not as it was sent")
			require.EqualValues(t, 101, rejection.Timestamp())
			require.Equal(t, "cart", Service(logs.ResourceLogs().At(1).Resource()))

			logs.MarkReadOnly()
			require.Zero(t, Logs(logs, tight), "a rejection passes any limits")
		})
	}
}

func TestEndlessNestingSentAsJSONIsCut(t *testing.T) {
	const depth = 2000
	body := strings.Repeat(`{"kvlistValue":{"values":[{"key":"in","value":`, depth) + `{"intValue":"1"}` + strings.Repeat(`}]}}`, depth)
	logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs([]byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":` + body + `},{}]}]}]}`))
	require.NoError(t, err)
	require.Equal(t, rejectedFor(TooDeep, 1), Logs(logs, DefaultLimits()))
	reason, record, _ := Rejection(recordsOf(logs, 1).At(0).Attributes())
	require.Contains(t, reason, "more than 200 levels deep, and is cut there")
	require.Equal(t, keptDepth, strings.Count(record, "kvlistValue"))
	require.Contains(t, record, cutMark)

	// Protobuf, which refuses deep nesting, can now carry the request.
	wire, err := new(plog.ProtoMarshaler).MarshalLogs(logs)
	require.NoError(t, err)
	back, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(wire)
	require.NoError(t, err)
	require.Equal(t, 2, back.LogRecordCount())
}

func TestABadResourceOrScopeTakesOnlyItsOwnRecords(t *testing.T) {
	logs := amongNeighbours(func(r plog.LogRecord) { nest(r.Body(), 40) })
	logs.ResourceLogs().At(0).Resource().Attributes().PutStr(strings.Repeat("k", 2000), "")
	amongNeighbours(func(plog.LogRecord) {}).ResourceLogs().MoveAndAppendTo(logs.ResourceLogs())
	badScope := logs.ResourceLogs().At(1).ScopeLogs().AppendEmpty()
	nest(badScope.Scope().Attributes().PutEmpty("k"), 33)
	badScope.LogRecords().AppendEmpty().SetObservedTimestamp(7)

	require.Equal(t, Outcome{Rejected: [causes]int{TooDeep: 2, KeyTooLong: 2}}, Logs(logs, DefaultLimits()))
	require.Equal(t, 7, logs.LogRecordCount())
	require.Equal(t, 1, logs.ResourceLogs().At(0).ScopeLogs().Len())
	require.Equal(t, 3, recordsOf(logs, 0).Len())
	reason, _, _ := Rejection(recordsOf(logs, 1).At(1).Attributes())
	require.Equal(t, "the record nests 40 levels deep (max_depth is 32); the resource has a key of 2000 bytes (max_key_bytes is 1024)", reason)
	reason, _, _ = Rejection(recordsOf(logs, 2).At(0).Attributes())
	require.Equal(t, "the scope nests 33 levels deep (max_depth is 32)", reason)
	require.EqualValues(t, 7, recordsOf(logs, 2).At(0).Timestamp())
}

func TestALargeResourceIsNotCopiedForEveryRecord(t *testing.T) {
	const records = 2000
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", strings.Repeat("語", 1<<20))
	scope := resource.ScopeLogs().AppendEmpty()
	for range records {
		scope.LogRecords().AppendEmpty()
	}
	require.Equal(t, rejectedFor(TooLarge, records), Logs(logs, tight))
	require.Less(t, new(plog.ProtoMarshaler).LogsSize(logs), maxRepeatedBytes+4<<20)
	_, first, _ := Rejection(recordsOf(logs, 0).At(0).Attributes())
	require.Greater(t, len(first), 3<<20)
	reason, _, _ := Rejection(recordsOf(logs, 0).At(records - 1).Attributes())
	require.Contains(t, reason, "see an earlier rejected record for its resource")
	require.Equal(t, strings.Repeat("語", maxServiceBytes/3), Service(logs.ResourceLogs().At(0).Resource()))
}

func TestLimitsAreHeldAgainstRepairedText(t *testing.T) {
	logs := amongNeighbours(func(r plog.LogRecord) { putAll(r.Attributes(), strings.Repeat("\xff", 11)) })
	require.Equal(t, Outcome{Repaired: 1, Rejected: [causes]int{KeyTooLong: 1}}, Logs(logs, tight))
}

func BenchmarkLogs(b *testing.B) {
	const records = 1000
	logs := plog.NewLogs()
	for range records / 50 {
		resource := logs.ResourceLogs().AppendEmpty()
		for _, key := range []string{"service.name", "service.version", "host.name", "k8s.namespace.name", "k8s.pod.name", "cloud.region"} {
			resource.Resource().Attributes().PutStr(key, "checkout-7d9f8b6c5")
		}
		scope := resource.ScopeLogs().AppendEmpty()
		for i := range 50 {
			record := scope.LogRecords().AppendEmpty()
			record.SetSeverityText("INFO")
			record.Body().SetStr(strings.Repeat("a line of some length ", 1+i%7))
			record.Attributes().PutStr("http.route", "/api/v1/cart/items")
			if i%2 == 0 {
				record.Attributes().PutStr("http.request.method", "GET")
				record.Attributes().PutInt("http.response.status_code", 200)
				record.Attributes().PutDouble("duration_ms", 12.5)
				record.Attributes().PutStr("user.id", fmt.Sprint("user-", i*7919))
				record.Attributes().PutInt("app.items", 3)
				record.Attributes().PutStr("app.tier", "gold")
			}
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		Logs(logs, DefaultLimits())
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
}
