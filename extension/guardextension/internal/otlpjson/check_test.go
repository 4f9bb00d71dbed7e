package otlpjson

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/otlptest"
)

func inRequest(records string) string {
	return `{"resourceLogs": [{"scopeLogs": [{"logRecords": [` + records + `]}]}]}`
}

// verdicts maps bodies for /v1/logs to a part of their error, or to "" if they are good.
func verdicts() map[string]string {
	return map[string]string{
		`{}`:                    "",
		`{"resourceLogs": []} `: "",
		`{"resource_logs": [{"scope_logs": [{"log_records": [{"body": {"string_value": "a\\"}}]}]}]}`: "",
		`{"resource\u004cogs": [], "future": {"spans": 1}}`:                                           "",
		inRequest(`{"body": {"doubleValue": -1.5E+3}, "future": null}`):                               "",
		``:                              "is empty",
		"\x1f\x8b\x08":                  "Content-Encoding: gzip",
		"\xff\xfe{\x00}\x00":            "UTF-16",
		`[{"resourceLogs": []}]`:        "one JSON object",
		`{"message": "hello"}`:          `found "message" where OTLP expects "resourceLogs"`,
		`{"resourceSpans": []}`:         `found "resourceSpans"`,
		`{"": 1, "resourceLogs": []}`:   "empty name",
		`{"resourceLogs": [`:            "unfinished",
		"{}\n{}":                        "NDJSON",
		inRequest(`{"msg": "hello"}`):   `found "msg"`,
		inRequest(`{"body": {"a": 1}}`): "stringValue",
		`{"resourceLogs": [{"scopeLogs": [], "logRecords": [{}]}]}`: `found "logRecords"`,
	}
}

func TestCheck(t *testing.T) {
	for body, fault := range verdicts() {
		if err := Logs().Check([]byte(body)); fault == "" {
			assert.NoError(t, err, body)
		} else {
			assert.ErrorContains(t, err, fault, body)
		}
	}
	assert.ErrorContains(t, Logs().Check([]byte(`{"a":`+strings.Repeat("[", MaxDepth))), "nested")
}

func TestWhatPdataWritesPasses(t *testing.T) {
	for seed := range uint64(20) {
		random := otlptest.New(seed)
		logs, _ := (&plog.JSONMarshaler{}).MarshalLogs(random.Logs(20))
		traces, _ := (&ptrace.JSONMarshaler{}).MarshalTraces(random.Traces(20))
		metrics, _ := (&pmetric.JSONMarshaler{}).MarshalMetrics(random.Metrics(20))
		require.NoError(t, Logs().Check(logs), "seed %d", seed)
		require.NoError(t, Traces().Check(traces), "seed %d", seed)
		require.NoError(t, Metrics().Check(metrics), "seed %d", seed)
		require.Error(t, Metrics().Check(traces), "seed %d", seed)
	}
}

func FuzzCheck(f *testing.F) {
	for body := range verdicts() {
		f.Add(body)
	}
	shape := Logs()
	f.Fuzz(func(t *testing.T, body string) {
		if shape.Check([]byte(body)) == nil {
			require.Error(t, shape.Check([]byte(body+body)), "the receiver would drop the second object")
			require.Error(t, shape.Check([]byte(body[:strings.LastIndexByte(body, '}')])))
		}
	})
}
