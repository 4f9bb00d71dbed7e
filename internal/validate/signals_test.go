package validate

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// These requests have the word TEXT in every string that OTLP has.
const (
	everyAttribute = `[{"key":"TEXT","value":{"arrayValue":{"values":[{"stringValue":"TEXT"}]}}},` +
		`{"key":"map","value":{"kvlistValue":{"values":[{"key":"TEXT","value":{"stringValue":"TEXT"}}]}}}]`
	everyResource = `"schemaUrl":"TEXT","resource":{"attributes":` + everyAttribute +
		`,"entityRefs":[{"schemaUrl":"TEXT","type":"TEXT","idKeys":["TEXT"],"descriptionKeys":["TEXT"]}]}`
	everyScope = `"schemaUrl":"TEXT","scope":{"name":"TEXT","version":"TEXT","attributes":` + everyAttribute + `}`

	everyLog = `{"resourceLogs":[{` + everyResource + `,"scopeLogs":[{` + everyScope + `,"logRecords":[` +
		`{"timeUnixNano":"9","severityText":"TEXT","eventName":"TEXT","body":{"stringValue":"TEXT"},"attributes":` + everyAttribute + `}]}]}]}`
	everySpan = `{"resourceSpans":[{` + everyResource + `,"scopeSpans":[{` + everyScope + `,"spans":[` +
		`{"name":"TEXT","traceState":"TEXT","status":{"message":"TEXT"},"startTimeUnixNano":"9","attributes":` + everyAttribute +
		`,"events":[{"name":"TEXT","attributes":` + everyAttribute + `}],"links":[{"traceState":"TEXT","attributes":` + everyAttribute + `}]}]}]}]}`

	everyPoint     = `"timeUnixNano":"9","attributes":` + everyAttribute
	everyExemplars = `,"exemplars":[{"asInt":"1","filteredAttributes":` + everyAttribute + `}]`
)

func everyMetric(data string) string {
	return `{"resourceMetrics":[{` + everyResource + `,"scopeMetrics":[{` + everyScope + `,"metrics":[` +
		`{"name":"TEXT","description":"TEXT","unit":"TEXT","metadata":` + everyAttribute + `,` + data + `}]}]}]}`
}

// signal lets one test serve logs, traces and metrics. Its requests are protobuf, which passes any
// bytes as text.
type signal struct {
	fromJSON func(t testing.TB, text string) []byte
	// check returns an error only for what does not decode.
	check func(wire []byte, limits Limits) (checked []byte, records int, outcome Outcome, err error)
	// rejection gives the time and attributes of the last resource's first record.
	rejection func(t testing.TB, wire []byte) (pcommon.Timestamp, pcommon.Map)
}

func newSignal[T any](fromJSON, decode func([]byte) (T, error), encode func(T) ([]byte, error),
	check func(T, Limits) Outcome, count func(T) int, last func(T) (pcommon.Timestamp, pcommon.Map),
) signal {
	return signal{
		fromJSON: func(t testing.TB, text string) []byte {
			data, err := fromJSON([]byte(text))
			require.NoError(t, err)
			wire, err := encode(data)
			require.NoError(t, err)
			return wire
		},
		check: func(wire []byte, limits Limits) ([]byte, int, Outcome, error) {
			data, err := decode(wire)
			if err != nil {
				return nil, 0, Outcome{}, err
			}
			records, outcome := count(data), check(data, limits)
			wire, err = encode(data)
			return wire, records, outcome, err
		},
		rejection: func(t testing.TB, wire []byte) (pcommon.Timestamp, pcommon.Map) {
			data, err := decode(wire)
			require.NoError(t, err)
			return last(data)
		},
	}
}

var (
	logSignal = newSignal(new(plog.JSONUnmarshaler).UnmarshalLogs, new(plog.ProtoUnmarshaler).UnmarshalLogs,
		new(plog.ProtoMarshaler).MarshalLogs, Logs, plog.Logs.LogRecordCount,
		func(logs plog.Logs) (pcommon.Timestamp, pcommon.Map) {
			record := recordsOf(logs, logs.ResourceLogs().Len()-1).At(0)
			return record.Timestamp(), record.Attributes()
		})
	traceSignal = newSignal(new(ptrace.JSONUnmarshaler).UnmarshalTraces, new(ptrace.ProtoUnmarshaler).UnmarshalTraces,
		new(ptrace.ProtoMarshaler).MarshalTraces, Traces, ptrace.Traces.SpanCount,
		func(traces ptrace.Traces) (pcommon.Timestamp, pcommon.Map) {
			span := traces.ResourceSpans().At(traces.ResourceSpans().Len() - 1).ScopeSpans().At(0).Spans().At(0)
			return span.StartTimestamp(), span.Attributes()
		})
	metricSignal = newSignal(new(pmetric.JSONUnmarshaler).UnmarshalMetrics, new(pmetric.ProtoUnmarshaler).UnmarshalMetrics,
		new(pmetric.ProtoMarshaler).MarshalMetrics, Metrics, pmetric.Metrics.DataPointCount,
		func(metrics pmetric.Metrics) (pcommon.Timestamp, pcommon.Map) {
			resource := metrics.ResourceMetrics().At(metrics.ResourceMetrics().Len() - 1)
			point := resource.ScopeMetrics().At(0).Metrics().At(0).Gauge().DataPoints().At(0)
			return point.Timestamp(), point.Attributes()
		})
)

var everyRecord = []struct {
	name string
	signal
	request string
}{
	{"log", logSignal, everyLog},
	{"span", traceSignal, everySpan},
	{"gauge", metricSignal, everyMetric(`"gauge":{"dataPoints":[{"asDouble":"NaN",` + everyPoint + everyExemplars + `}]}`)},
	{"sum", metricSignal, everyMetric(`"sum":{"aggregationTemporality":1,"isMonotonic":true,"dataPoints":[{` + everyPoint + everyExemplars + `}]}`)},
	{"histogram", metricSignal, everyMetric(`"histogram":{"aggregationTemporality":2,"dataPoints":[{"count":"18446744073709551615",` +
		`"bucketCounts":["1","2"],"explicitBounds":[0.5],` + everyPoint + everyExemplars + `}]}`)},
	{"exponential histogram", metricSignal, everyMetric(`"exponentialHistogram":{"aggregationTemporality":1,"dataPoints":[{"scale":-2,` +
		`"negative":{"offset":-3,"bucketCounts":["4"]},` + everyPoint + everyExemplars + `}]}`)},
	{"summary", metricSignal, everyMetric(`"summary":{"dataPoints":[{"quantileValues":[{"quantile":0.5,"value":2}],` + everyPoint + `}]}`)},
}

func TestEveryStringOfEverySignalIsRepairedAndCounted(t *testing.T) {
	for _, tc := range everyRecord {
		t.Run(tc.name, func(t *testing.T) {
			valid := tc.fromJSON(t, tc.request)
			got, _, outcome, err := tc.check(valid, DefaultLimits())
			require.NoError(t, err)
			require.Zero(t, outcome)
			require.Equal(t, valid, got)

			got, _, outcome, err = tc.check(bytes.ReplaceAll(valid, []byte("TEXT"), []byte("a\xff\x00z")), DefaultLimits())
			require.NoError(t, err)
			require.Equal(t, Outcome{Repaired: strings.Count(tc.request, "TEXT")}, outcome)
			require.Equal(t, tc.fromJSON(t, strings.ReplaceAll(tc.request, "TEXT", `a\uFFFD\u0000z`)), got)
		})
	}
}

func TestAnyOneStringPastTheLimitRejectsItsRecordWhole(t *testing.T) {
	long := strings.Repeat("x", tight.MaxRecordBytes)
	for _, tc := range everyRecord {
		t.Run(tc.name, func(t *testing.T) {
			pieces := strings.Split(tc.request, "TEXT")
			for i := 1; i < len(pieces); i++ {
				sent := tc.fromJSON(t, strings.Join(pieces[:i], "TEXT")+long+strings.Join(pieces[i:], "TEXT"))
				got, _, outcome, err := tc.check(sent, tight)
				require.NoError(t, err)
				require.Equal(t, rejectedFor(TooLarge, 1), outcome, "after %s", pieces[i-1])

				at, attributes := tc.rejection(t, got)
				reason, record, _ := Rejection(attributes)
				require.EqualValues(t, 9, at)
				require.Contains(t, reason, "(max_record_bytes is 4096)")
				require.Equal(t, sent, tc.fromJSON(t, record))
			}
		})
	}
}

func TestBucketsCountTowardAPointsSize(t *testing.T) {
	counts := `"bucketCounts":[` + strings.Repeat(`"1",`, 600) + `"1"]`
	for _, data := range []string{
		`"histogram":{"dataPoints":[{},{` + counts + `}]}`,
		`"exponentialHistogram":{"dataPoints":[{},{"negative":{` + counts + `}}]}`,
		`"summary":{"dataPoints":[{},{"quantileValues":[` + strings.Repeat(`{},`, 300) + `{}]}]}`,
	} {
		_, _, outcome, err := metricSignal.check(metricSignal.fromJSON(t, everyMetric(data)), tight)
		require.NoError(t, err)
		require.Equal(t, rejectedFor(TooLarge, 1), outcome)
	}
}

func fuzzSignal(f *testing.F, s signal, requests ...string) {
	for _, request := range requests {
		f.Add(s.fromJSON(f, request))
		f.Add(bytes.ReplaceAll(s.fromJSON(f, strings.ReplaceAll(request, `"map"`, `"TEXTTEXTTEXT"`)), []byte("TEXT"), []byte("\xff\xfe\x00\x80")))
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		once, sent, outcome, err := s.check(wire, tight)
		if err != nil {
			t.Skip("not a request")
		}
		again, _, _, _ := s.check(wire, tight)
		require.Equal(t, once, again, "a retry gives the same bytes")

		_, kept, second, err := s.check(once, tight)
		require.NoError(t, err)
		require.Zero(t, second, "a second pass finds nothing")
		require.Equal(t, sent, kept, "every record is kept or rejected")
		if outcome.Rejected != [causes]int{} {
			_, attributes := s.rejection(t, once)
			_, record, ok := Rejection(attributes)
			require.True(t, ok && json.Valid([]byte(record)) && utf8.ValidString(record), "%q", record)
		}
	})
}

func FuzzLogs(f *testing.F)   { fuzzSignal(f, logSignal, everyLog) }
func FuzzTraces(f *testing.F) { fuzzSignal(f, traceSignal, everySpan) }

func FuzzMetrics(f *testing.F) {
	var requests []string
	for _, tc := range everyRecord[2:] {
		requests = append(requests, tc.request)
	}
	fuzzSignal(f, metricSignal, requests...)
}
