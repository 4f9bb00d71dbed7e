package batch

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/validate"
)

func TestLogTimes(t *testing.T) {
	const day, never = int64(24 * time.Hour), uint64(math.MaxUint64)
	for name, test := range map[string]struct {
		sent, observed uint64
		filed          int64
		original       any
	}{
		"as sent":               {sentAt, sentAt + 5, sentAt, nil},
		"unset, but observed":   {0, sentAt, sentAt, uint64(0)},
		"unset":                 {0, 0, receivedAt, uint64(0)},
		"unset, observed never": {0, never, receivedAt, uint64(0)},
		"20 days old":           {uint64(receivedAt - 20*day), 0, receivedAt - 20*day, nil},
		"a year ahead":          {uint64(receivedAt + 365*day), 0, receivedAt + 365*day, nil},
		"2^64-1":                {never, 0, receivedAt, never},
		"2^64-1, but observed":  {never, sentAt, receivedAt, never},
		"SQL's infinity":        {math.MaxInt64, 0, receivedAt, uint64(math.MaxInt64)},
	} {
		t.Run(name, func(t *testing.T) {
			requireColumns(t, row{"timestamp": test.filed, "original_timestamp": test.original}, logRow(t, func(r plog.LogRecord) {
				r.SetTimestamp(pcommon.Timestamp(test.sent))
				r.SetObservedTimestamp(pcommon.Timestamp(test.observed))
			}))
		})
	}
}

func TestTimeBoundsCoverRowsFiledAtReceipt(t *testing.T) {
	logs, records := newLogs(nil)
	records.AppendEmpty().SetTimestamp(sentAt + 1)
	records.AppendEmpty().SetTimestamp(sentAt)
	b := openOne(t, EncodeLogs, logs)
	assert.Equal(t, []int64{sentAt, sentAt + 1}, []int64{b.MinTime, b.MaxTime})
	records.AppendEmpty()
	b = openOne(t, EncodeLogs, logs)
	assert.Equal(t, []int64{sentAt, receivedAt}, []int64{b.MinTime, b.MaxTime})
}

func TestBodies(t *testing.T) {
	long := strings.Repeat("x", 3<<20) + " needle"
	for _, test := range []struct{ body, text, kind any }{
		{nil, nil, nil},
		{"", "", nil},
		{long, long, nil},
		{`{ "a" : 1 }`, `{ "a" : 1 }`, nil},
		{int64(math.MaxInt64), "9223372036854775807", "int"},
		{2.0, "2.0", "double"},
		{math.NaN(), `"NaN"`, "double"},
		{false, "false", "bool"},
		{[]byte{1, 2, 3}, `"AQID"`, "bytes"},
		{[]any{1, "two", nil}, `[1,"two",null]`, "array"},
		{pairs{"z", pairs{"b", pairs{"c", 1.5}}, "a", ""}, `{"z":{"b":{"c":1.5}},"a":""}`, "map"},
	} {
		got := logRow(t, func(r plog.LogRecord) { setValue(r.Body(), test.body) })
		requireColumns(t, row{"body": test.text, "body_type": test.kind}, got)
	}
}

func TestAttributes(t *testing.T) {
	for name, test := range map[string]struct {
		sent pairs
		want row
	}{
		"empty, zero and no value": {
			pairs{"a", "", "b", 0, "c", nil},
			row{"attr:string:a": "", "attr:int:b": int64(0), "attr:json:c": "null"},
		},
		"dots and maps": {
			pairs{"a", pairs{"b", 1}, "a.b", 2, "a_b", 3},
			row{"attr:json:a": `{"b":1}`, "attr:int:a.b": int64(2), "attr:int:a_b": int64(3)},
		},
		"case": {
			pairs{"userId", "1", "userid", "2", "UserID", "3"},
			row{"attr:string:userId": "1", "attr:string:userid": "2", "attr:string:UserID": "3"},
		},
		"names of built-in columns": {
			pairs{"body", "1", "service", "2", "service.name", "3", "timestamp", "4"},
			row{"attr:string:body": "1", "attr:string:service": "2", "attr:string:service.name": "3", "attr:string:timestamp": "4"},
		},
		"odd keys": {
			pairs{"", true, ".", true, `"\`, true, "../x", true},
			row{"attr:bool:": true, "attr:bool:.": true, `attr:bool:"\`: true, "attr:bool:../x": true},
		},
		"extreme numbers": {
			pairs{"a", 1<<53 + 1, "b", math.MinInt64, "c", math.MaxInt64, "d", math.Inf(-1)},
			row{"attr:int:a": int64(1<<53 + 1), "attr:int:b": int64(math.MinInt64), "attr:int:c": int64(math.MaxInt64), "attr:double:d": math.Inf(-1)},
		},
		"a key twice":               {pairs{"k", "first", "x", 1, "k", "last"}, row{"attr:string:k": "last", "attr:int:x": int64(1)}},
		"a key with several types":  {pairs{"k", "first", "k", pairs{"b", []byte{1}}, "k", 0.5}, row{"attr:double:k": 0.5}},
		"a key twice inside a map":  {pairs{"m", pairs{"a", 1, "b", 2, "a", "x"}}, row{"attr:json:m": `{"a":"x","b":2}`}},
		"a replaced map with bytes": {pairs{"m", pairs{"b", []byte{1}}, "m", pairs{"b", "AQ=="}}, row{"attr:json:m": `{"b":"AQ=="}`}},
	} {
		t.Run(name, func(t *testing.T) {
			got := logRow(t, func(r plog.LogRecord) { test.sent.fill(r.Attributes()) })
			assert.Equal(t, test.want, got.attributes())
			requireColumns(t, row{"service": "cart", "timestamp": int64(receivedAt), "body": nil, "_exact": nil}, got)
		})
	}
}

func TestOneKeyKeepsEachOfItsTypes(t *testing.T) {
	logs, records := newLogs(nil)
	for _, value := range []any{0.7, 0, "", "0", false, []byte("0")} {
		pairs{"k", value}.fill(records.AppendEmpty().Attributes())
	}
	var got []row
	for _, r := range rowsOf(openOne(t, EncodeLogs, logs)) {
		got = append(got, r.attributes())
	}
	assert.Equal(t, []row{
		{"attr:double:k": 0.7}, {"attr:int:k": int64(0)}, {"attr:string:k": ""}, {"attr:string:k": "0"},
		{"attr:bool:k": false}, {"attr:bytes:k": "0"},
	}, got)
}

func TestExactMarksStringsThatAreNone(t *testing.T) {
	got := logRow(t, func(r plog.LogRecord) {
		pairs{"m", []any{"NaN", math.NaN(), []byte{1}}}.fill(r.Attributes())
	})
	requireColumns(t, row{"attr:json:m": `["NaN","NaN","AQ=="]`, "_exact": `{"attr:json:m":{"bytes":[19],"doubles":[12]}}`}, got)
}

func TestTheLastOfTwoKeysWinsInALargeMap(t *testing.T) {
	var members pairs
	for i := range 100 {
		members = append(members, fmt.Sprint("k", i%50), i)
	}
	got := logRow(t, func(r plog.LogRecord) { setValue(r.Body(), members) })["body"].(string)
	assert.True(t, strings.HasPrefix(got, `{"k0":50,"k1":51,`), got)
	assert.Equal(t, 50, strings.Count(got, ":"))
}

func TestLevel(t *testing.T) {
	for _, test := range []struct {
		number     plog.SeverityNumber
		text       string
		attributes pairs
		body       any
		want       string
	}{
		{number: 1, want: "trace"},
		{number: 8, want: "debug"},
		{number: 9, text: "ERROR", want: "info"},
		{number: 16, want: "warn"},
		{number: 17, want: "error"},
		{number: 24, want: "fatal"},
		{number: 25, want: "unknown"},
		{number: -1, text: " Warning ", want: "warn"},
		{text: "INFO2", attributes: pairs{"level", "error"}, want: "info"},
		{text: "CRITICAL", want: "fatal"},
		{text: "loud", attributes: pairs{"Level", "err"}, body: `{"level":"debug"}`, want: "error"},
		{attributes: pairs{"severity", "debug", "log.level", "warn"}, want: "warn"},
		{attributes: pairs{"level", "debug", "level", "warn"}, want: "warn"},
		{attributes: pairs{"level", 3}, body: ` {"levelname":"DEBUG"}`, want: "debug"},
		{body: `{"level":50}`, want: "error"},
		{body: pairs{"lvl", "info"}, want: "info"},
		{body: `{"level":"error"`, want: "unknown"},
		{body: "an error", want: "unknown"},
	} {
		got := logRow(t, func(r plog.LogRecord) {
			r.SetSeverityNumber(test.number)
			r.SetSeverityText(test.text)
			test.attributes.fill(r.Attributes())
			setValue(r.Body(), test.body)
		})
		assert.Equal(t, test.want, got["level"], "%+v", test)
	}
}

func TestService(t *testing.T) {
	for want, resource := range map[string]pairs{
		"named":           {"k8s.deployment.name", "other", "service.name", "named"},
		"last":            {"service.name", "first", "service.name", "last"},
		"workload":        {"service.name", "", "k8s.container.name", "app", "k8s.statefulset.name", "workload"},
		"container":       {"container.name", "container"},
		"unknown_service": nil,
	} {
		logs, records := newLogs(resource)
		records.AppendEmpty().Attributes().PutStr("service.name", "of the record")
		assert.Equal(t, want, rowsOf(openOne(t, EncodeLogs, logs))[0]["service"])
	}
}

func TestIdenticalLinesAreAllKept(t *testing.T) {
	logs, records := newLogs(pairs{"service.name", "cart"})
	for range 1000 {
		records.AppendEmpty().Body().SetStr("again")
	}
	b := openOne(t, EncodeLogs, logs)
	rows := rowsOf(b)
	require.Len(t, rows, 1000)
	assert.Equal(t, rows[0], rows[999])
	assert.Equal(t, 1000*b.Columns(), b.Values)
}

func TestValuesCountsEachRowOfASharedValue(t *testing.T) {
	b, want := openOne(t, EncodeLogs, otlptest.New(1).Logs(200)), 0
	for _, r := range rowsOf(b) {
		if want += len(r); r["timestamp"] == int64(receivedAt) {
			want--
		}
	}
	assert.Equal(t, want, b.Values)
}

func TestARejectedRecordLeavesItsNeighbours(t *testing.T) {
	logs, records := newLogs(pairs{"service.name", "cart"})
	records.AppendEmpty().Body().SetStr("before")
	records.AppendEmpty().SetTimestamp(sentAt)
	setValue(records.At(1).Body(), nest(33))
	setValue(records.AppendEmpty().Body(), nest(32))
	validate.Logs(logs, validate.DefaultLimits())

	encoded, err := EncodeLogs(logs)
	require.NoError(t, err)
	require.Len(t, encoded, 2)
	assert.Equal(t, Encoded{schema.Logs, 2, encoded[0].Payload}, encoded[0])
	rejected, err := Open(encoded[1].Payload, Origin{})
	require.NoError(t, err)
	require.Equal(t, schema.Rejected, rejected.Table)
	rows := rowsOf(rejected)
	require.Len(t, rows, 1)
	requireColumns(t, row{"signal": "logs", "service": "cart", "timestamp": int64(sentAt)}, rows[0])
	assert.Contains(t, rows[0]["reason"], "max_depth")
	assert.Contains(t, rows[0]["record"], "kvlistValue")
}

func nest(depth int) pairs {
	if depth == 1 {
		return pairs{"a", 1}
	}
	return pairs{"a", nest(depth - 1)}
}

func TestNestingThatWasNotValidatedIsRefused(t *testing.T) {
	logs, records := newLogs(nil)
	setValue(records.AppendEmpty().Body(), nest(maxDepth+1))
	_, err := EncodeLogs(logs)
	require.ErrorContains(t, err, "nested more than 128 levels")
	assert.Equal(t, `{"a":1}`, logRow(t, func(r plog.LogRecord) { setValue(r.Body(), nest(1)) })["body"])
}

func TestARequestWithoutRecordsGivesNoBatch(t *testing.T) {
	logs, _ := newLogs(pairs{"service.name", "cart"})
	encoded, err := EncodeLogs(logs)
	require.NoError(t, err)
	assert.Empty(t, encoded)
}

func TestAPayloadOwesNothingToEarlierRequests(t *testing.T) {
	first := openOne(t, EncodeLogs, otlptest.New(1).Logs(50)).Payload
	for seed := range uint64(20) {
		openOne(t, EncodeLogs, otlptest.New(seed+2).Logs(50))
		require.Equal(t, first, openOne(t, EncodeLogs, otlptest.New(1).Logs(50)).Payload)
	}
}

func TestDerivedKeys(t *testing.T) {
	logs, records := newLogs(pairs{"cloud", pairs{"zone", "a"}})
	for _, body := range []any{`{"n":1,"in":{"ok":true}}`, ` {"n":"one"}`, `{"broken":1`, "plain", pairs{"mapped", 0.5}, []any{1}} {
		setValue(records.AppendEmpty().Body(), body)
	}
	pairs{"m", pairs{"a", pairs{"b", 1}}, "text", `{"hidden":1}`}.fill(records.At(0).Attributes())
	keys, more := openOne(t, EncodeLogs, logs).DerivedKeys()
	assert.False(t, more)
	assert.Equal(t, "[resource:string:cloud.zone attr:json:m.a attr:int:m.a.b "+
		"body:int:n body:json:in body:bool:in.ok body:string:n body:double:mapped]", fmt.Sprint(keys))
}

func TestAKeyListSaysWhenItIsCutShort(t *testing.T) {
	list := KeyList{Limit: 2}
	for _, name := range []string{"a", "b", "a"} {
		list.Add(schema.Key{Name: name})
	}
	assert.False(t, list.More)
	list.Add(schema.Key{Name: "c"})
	assert.True(t, list.More)
	assert.Equal(t, []schema.Key{{Name: "a"}, {Name: "b"}}, list.Keys())

	list = KeyList{Limit: 2}
	list.Add(schema.Key{Name: strings.Repeat("long", nameBytesPerKey)})
	assert.True(t, list.More)
	assert.Empty(t, list.Keys())
}
