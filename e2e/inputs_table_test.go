package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

type attributes = map[string]any

// withAttributes makes a record for each set of attributes, with its position as its body.
func withAttributes(sets ...attributes) func(plog.LogRecordSlice) {
	return func(records plog.LogRecordSlice) {
		for i, set := range sets {
			if err := addLog(records, fmt.Sprint(i)).Attributes().FromRaw(set); err != nil {
				panic(err)
			}
		}
	}
}

func withBodies(bodies ...any) func(plog.LogRecordSlice) {
	return func(records plog.LogRecordSlice) {
		for _, body := range bodies {
			if err := addLog(records, "").Body().FromRaw(body); err != nil {
				panic(err)
			}
		}
	}
}

// column spells rows of one value each.
func column(values ...any) string {
	rows := make([][1]any, len(values))
	for i, value := range values {
		rows[i][0] = value
	}
	return string(must(json.Marshal(rows)))
}

func timeInputs() []input {
	now := time.Now().UTC().Truncate(time.Second).Add(123456789)
	old, ahead := now.AddDate(0, 0, -20), now.AddDate(1, 0, 0)
	return []input{{
		name: "time-zero",
		logs: func(records plog.LogRecordSlice) {
			addLog(records, "bare").SetTimestamp(0)
			observed := addLog(records, "observed")
			observed.SetTimestamp(0)
			observed.SetObservedTimestamp(at(noon))
		},
		answers: []answer{
			{`SELECT timestamp FROM $logs AND body = 'observed'`, column("2026-03-02T12:00:00Z")},
			{`SELECT timestamp = received_at, timestamp > now() - INTERVAL 1 HOUR FROM $logs AND body = 'bare'`, `[[true, true]]`},
		},
	}, {
		name: "far-times",
		logs: func(records plog.LogRecordSlice) {
			addLog(records, "old").SetTimestamp(at(old))
			addLog(records, "ahead").SetTimestamp(at(ahead))
			addLog(records, "largest").SetTimestamp(math.MaxUint64)
		},
		answers: []answer{
			{`SELECT timestamp FROM $logs AND body <> 'largest' ORDER BY timestamp`, column(old, ahead)},
			{`SELECT timestamp = received_at, original_timestamp FROM $logs AND body = 'largest'`, `[[true, 18446744073709551615]]`},
		},
	}, {
		name: "400-days",
		logs: func(records plog.LogRecordSlice) {
			for day := range 400 {
				addLog(records, fmt.Sprint("day ", day)).SetTimestamp(at(time.Date(2024, time.January, 1+day, 6, 0, 0, 0, time.UTC)))
			}
		},
		answers: []answer{
			{`SELECT count(DISTINCT date_trunc('day', timestamp)) FROM $logs`, `[[400]]`},
			{`SELECT body FROM logs WHERE timestamp >= '2024-02-01' AND timestamp < '2024-02-02'`, column("day 31")},
		},
	}, {
		name: "backward-spans",
		spans: func(spans ptrace.SpanSlice) {
			addSpan(spans, "backward", 2, 1).SetEndTimestamp(at(noon.Add(-time.Second)))
			addSpan(spans, "endless", 2, 2).SetEndTimestamp(0)
			addSpan(spans, "whole", 2, 3)
		},
		answers: []answer{{`SELECT timestamp, end_timestamp, duration_ms FROM $traces ORDER BY name`, `[
			["2026-03-02T12:00:00Z", "2026-03-02T11:59:59Z", null], ["2026-03-02T12:00:00Z", null, null],
			["2026-03-02T12:00:00Z", "2026-03-02T12:00:01Z", 1000]]`}},
	}, {
		name: "offsets",
		logs: func(records plog.LogRecordSlice) {
			addLog(records, "noon in Delhi").SetTimestamp(at(noon.Add(-330 * time.Minute)))
			addLog(records, "noon in UTC")
		},
		answers: []answer{
			{`SELECT body FROM $logs AND timestamp = '2026-03-02T12:00:00+05:30'`, column("noon in Delhi")},
			{`SELECT body FROM $logs AND timestamp > '2026-03-02T12:00:00+05:30'`, column("noon in UTC")},
			{`SELECT body, hour(timestamp) FROM $logs AND timestamp = '2026-03-02 12:00:00'`, `[["noon in UTC", 12]]`},
		},
	}}
}

func keyInputs() []input {
	odd := attributes{"": "empty", ".": "dot", `it's "a" \ key`: "quoted", "../../up/one": "path"}
	return []input{{
		name: "mixed-types",
		logs: withAttributes(attributes{"k": 0.7}, attributes{"k": 0}, attributes{"k": ""}, attributes{"k": "0"}, attributes{"k": false}),
		answers: []answer{
			{`SELECT body FROM $logs AND "k" >= 0 ORDER BY body`, column("0", "1", "3")},
			{`SELECT attributes FROM $logs ORDER BY body`, `[[{"k": 0.7}], [{"k": 0}], [{"k": ""}], [{"k": "0"}], [{"k": false}]]`},
			{`SELECT "k", count(*) FROM $logs GROUP BY ALL ORDER BY 2 DESC LIMIT 1`, `[["0", 2]]`},
		},
	}, {
		name: "similar-keys",
		logs: withAttributes(attributes{"a": "plain"}, attributes{"a.b": "dotted"}, attributes{"a_b": "joined"}, attributes{"a": attributes{"b": "nested"}}),
		answers: []answer{
			{`SELECT "a.b", "a_b" FROM $logs ORDER BY body`, `[[null, null], ["dotted", null], [null, "joined"], ["nested", null]]`},
			{`SELECT body FROM $logs AND "a" = 'plain'`, column("0")},
			{`SELECT attributes FROM $logs ORDER BY body`, `[[{"a": "plain"}], [{"a.b": "dotted"}], [{"a_b": "joined"}], [{"a": {"b": "nested"}}]]`},
		},
	}, {
		name:    "key-case",
		logs:    withAttributes(attributes{"userId": "one", "userid": "two", "UserID": "three"}),
		answers: []answer{{`SELECT "userId", "userid", "UserID" FROM $logs`, `[["one", "two", "three"]]`}},
	}, {
		name: "built-in-names",
		logs: withAttributes(attributes{"body": "b", "service": "s", "service.name": "n", "timestamp": "t"}),
		answers: []answer{
			{`SELECT body, service, resource('service.name'), timestamp FROM $logs`, `[["0", "built-in-names", "built-in-names", "2026-03-02T12:00:00Z"]]`},
			{`SELECT attr('body'), attr('service'), attr('service.name'), attr('timestamp') FROM $logs`, `[["b", "s", "n", "t"]]`},
		},
	}, {
		name: "odd-keys",
		logs: withAttributes(odd),
		answers: []answer{
			{`SELECT attributes FROM $logs`, column(odd)},
			{`SELECT attr(''), ".", "it's ""a"" \ key", field('../../up/one') FROM $logs`, `[["empty", "dot", "quoted", "path"]]`},
		},
	}, {
		name: "repeated-key",
		logs: func(records plog.LogRecordSlice) {
			// Only decoding can give a record one key twice.
			must((&plog.JSONUnmarshaler{}).UnmarshalLogs([]byte(`{"resourceLogs": [{"scopeLogs": [{"logRecords": [{"attributes": [
				{"key": "twice", "value": {"intValue": 1}}, {"key": "twice", "value": {"stringValue": "last"}}]}]}]}]}`))).
				ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().MoveAndAppendTo(records)
		},
		answers: []answer{
			{`SELECT "twice", attributes FROM $logs`, `[["last", {"twice": "last"}]]`},
			{`SELECT count(*) FROM $logs AND "twice" = 1`, `[[0]]`},
		},
	}}
}

func valueInputs() []input {
	nan, infinity := math.NaN(), math.Inf(1)
	return []input{{
		name:    "empty-values",
		logs:    withAttributes(attributes{"e": ""}, attributes{"e": 0}, attributes{"e": nil}, attributes{}),
		answers: []answer{{`SELECT attributes FROM $logs ORDER BY body`, `[[{"e": ""}], [{"e": 0}], [{"e": null}], [{}]]`}},
	}, {
		name: "bodies",
		logs: withBodies(nil, "", math.MaxInt64, true, []byte{0, 0xff}, []any{1, "two"}, attributes{"x": attributes{"y": attributes{"z": 3}}}),
		answers: []answer{
			{`SELECT body FROM $logs ORDER BY timestamp`, column(nil, "", "9223372036854775807", "true", `"AP8="`, `[1,"two"]`, `{"x":{"y":{"z":3}}}`)},
			{`SELECT count(*) FROM $logs AND "x.y.z" = 3`, `[[1]]`},
		},
	}, {
		name: "json-bodies",
		logs: withBodies(`{"verb": "GET", "took": 12}`, `{"verb":"GET","took":250}`, `{"verb":"PUT","took":7}`, `{"verb": "GET", and so on}`),
		answers: []answer{
			{`SELECT "verb", count(*), sum("took") FROM $logs GROUP BY ALL ORDER BY 1`, `[["GET", 2, 262], ["PUT", 1, 7], [null, 1, null]]`},
			{`SELECT body FROM $logs AND "took" BETWEEN 10 AND 20`, column(`{"verb": "GET", "took": 12}`)},
			{`SELECT body FROM $logs AND "verb" IS NULL`, column(`{"verb": "GET", and so on}`)},
		},
	}, {
		name: "invalid-text",
		logs: func(records plog.LogRecordSlice) {
			addLog(records, "bad \xff and \x00 bytes").Attributes().PutStr("key\xc3\x00", "value\x00\xfe")
		},
		answers: []answer{
			{`SELECT body, attributes FROM $logs`, `[["bad \ufffd and \u0000 bytes", {"key\ufffd\u0000": "value\u0000\ufffd"}]]`},
			{`SELECT upper(body) FROM $logs AND match(body, 'bytes')`, column("BAD \ufffd AND \x00 BYTES")},
		},
	}, {
		name: "large-integers",
		logs: withAttributes(attributes{"big": 1 << 53}, attributes{"big": 1<<53 + 1}, attributes{"big": math.MinInt64}, attributes{"big": math.MaxInt64}),
		answers: []answer{
			{`SELECT "big" FROM $logs ORDER BY "big"`, column(math.MinInt64, 1<<53, 1<<53+1, math.MaxInt64)},
			{`SELECT attributes FROM $logs AND "big" = 9007199254740993`, `[[{"big": 9007199254740993}]]`},
			{`SELECT body FROM $logs AND ("big" > 9223372036854775806 OR "big" = -9223372036854775808) ORDER BY body`, column("2", "3")},
		},
	}, {
		name: "non-finite",
		logs: withAttributes(attributes{"f": nan}, attributes{"f": infinity}, attributes{"f": -infinity}, attributes{"f": 1.5}, attributes{"m": attributes{"f": nan}}),
		answers: []answer{
			{`SELECT "f" FROM $logs ORDER BY body`, column("NaN", "Infinity", "-Infinity", 1.5, nil)},
			{`SELECT body FROM $logs AND "f" BETWEEN 1 AND 2`, column("3")},
			{`SELECT attributes FROM $logs AND body = '4'`, `[[{"m": {"f": "NaN"}}]]`},
		},
	}}
}

func sizeInputs() []input {
	return []input{{
		name:    "large-body",
		logs:    withBodies(strings.Repeat("padding ", 3<<17) + "finale"),
		answers: []answer{{`SELECT length(body), right(body, 6) FROM $logs AND match(body, 'finale')`, `[[3145734, "finale"]]`}},
	}, {
		name: "a-key-each",
		logs: func(records plog.LogRecordSlice) {
			for i := range 20_000 {
				addLog(records, fmt.Sprint(i)).Attributes().PutInt(fmt.Sprint("own.", i), int64(i))
			}
		},
		answers: []answer{{`SELECT body FROM logs WHERE "own.0" = 0 OR "own.9999" > 1 OR "own.19999" IS NOT NULL ORDER BY body`, column("0", "19999", "9999")}},
	}, {
		name: "many-keys",
		logs: func(records plog.LogRecordSlice) {
			wide := attributes{}
			for i := range 11_000 {
				wide[fmt.Sprint("wide.", i)] = i
			}
			withAttributes(wide)(records)
		},
		answers: []answer{
			{`SELECT body FROM logs WHERE "wide.0" = 0 AND "wide.5000" = 5000 AND "wide.10999" = 10999`, column("0")},
			{`SELECT len(json_keys(attributes)) FROM $logs`, `[[11000]]`},
		},
	}, {
		name: "too-deep", asJSON: true,
		logs: func(records plog.LogRecordSlice) {
			addLog(records, "before")
			level := addLog(records, "abyss").Attributes()
			for range 40 {
				level = level.PutEmptyMap("down")
			}
			addLog(records, "after")
		},
		answers: []answer{
			{`SELECT body FROM $logs ORDER BY timestamp`, column("before", "after")},
			{`SELECT signal, service, contains(reason, '32'), contains(record, 'abyss') FROM rejected`, `[["logs", "too-deep", true, true]]`},
		},
	}, {
		name: "large-trace",
		spans: func(spans ptrace.SpanSlice) {
			for id := range uint64(100_000) {
				addSpan(spans, "step", 0xbeef, id+1)
			}
		},
		answers: []answer{{`SELECT count(*), count(DISTINCT span_id) FROM traces WHERE trace_id = '0000000000000000000000000000beef'`, `[[100000, 100000]]`}},
	}}
}

func repeatInputs() []input {
	var pages []answer
	var arrivals []any
	for i := range 50 {
		arrivals = append(arrivals, fmt.Sprint("line ", i*37%50))
	}
	for offset := 0; offset < len(arrivals); offset += 7 {
		pages = append(pages, answer{fmt.Sprint(`SELECT body FROM $logs ORDER BY timestamp LIMIT 7 OFFSET `, offset), column(arrivals[offset:min(offset+7, 50)]...)})
	}
	countIs := func(table string, n int) []answer { return []answer{{`SELECT count(*) FROM $` + table, column(n)}} }
	return []input{{
		name: "identical-lines",
		logs: func(records plog.LogRecordSlice) {
			for range 1000 {
				addLog(records, "again").SetTimestamp(at(noon.Add(123456)))
			}
		},
		answers: countIs("logs", 1000),
	}, {
		name: "repeats-of-whole-seconds", sent: 10,
		logs: withBodies("tick"), answers: countIs("logs", 10),
	}, {
		name: "repeats-without-times", sent: 10,
		logs: func(records plog.LogRecordSlice) { addLog(records, "tick").SetTimestamp(0) }, answers: countIs("logs", 10),
	}, {
		name: "retried-logs", sent: 3, recognised: true,
		logs: func(records plog.LogRecordSlice) { addLog(records, "once").SetTimestamp(at(noon.Add(123456))) }, answers: countIs("logs", 1),
	}, {
		name: "retried-spans", sent: 3, recognised: true,
		spans: func(spans ptrace.SpanSlice) { addSpan(spans, "once", 3, 1) }, answers: countIs("traces", 1),
	}, {
		name: "shared-span-id",
		spans: func(spans ptrace.SpanSlice) {
			addSpan(spans, "client", 4, 1)
			addSpan(spans, "server", 4, 1)
		},
		answers: []answer{{`SELECT name FROM $traces ORDER BY name`, column("client", "server")}},
	}, {
		name: "one-timestamp",
		logs: withBodies(arrivals...),
		answers: append(pages,
			answer{`SELECT body FROM $logs ORDER BY timestamp DESC LIMIT 2`, column(arrivals[49], arrivals[48])},
			answer{`SELECT body FROM $logs AND _id > (SELECT _id FROM $logs ORDER BY _id LIMIT 1 OFFSET 46) ORDER BY _id`, column(arrivals[47:]...)}),
	}}
}

func metricInputs() []input {
	return []input{{
		name: "exponential-histograms",
		metrics: func(metrics pmetric.MetricSlice) {
			points := addMetric(metrics, "drift").SetEmptyExponentialHistogram().DataPoints()
			for i, scale := range []int32{3, -1} {
				point := points.AppendEmpty()
				point.SetTimestamp(at(noon.Add(time.Duration(i) * time.Minute)))
				point.SetScale(scale)
				point.SetCount(10)
				point.SetZeroCount(1)
				point.Positive().BucketCounts().Append(2, 0, 3)
				point.Negative().SetOffset(-2)
				point.Negative().BucketCounts().Append(4)
			}
		},
		answers: []answer{{`SELECT scale, count, zero_count, positive_bucket_counts, negative_offset, negative_bucket_counts FROM $metrics ORDER BY timestamp`,
			`[[3, 10, 1, [2, 0, 3], -2, [4]], [-1, 10, 1, [2, 0, 3], -2, [4]]]`}},
	}, {
		name: "delta-sum-with-exemplar",
		metrics: func(metrics pmetric.MetricSlice) {
			sum := addMetric(metrics, "orders").SetEmptySum()
			sum.SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
			point := sum.DataPoints().AppendEmpty()
			point.SetTimestamp(at(noon))
			point.SetIntValue(5)
			exemplar := point.Exemplars().AppendEmpty()
			exemplar.SetIntValue(2)
			exemplar.SetSpanID(pcommon.SpanID{7: 0xab})
		},
		answers: []answer{{`SELECT type, temporality, value, exemplars FROM $metrics`, `[["sum", "delta", 5, [{"value": 2, "span_id": "00000000000000ab"}]]]`}},
	}, {
		name: "summary",
		metrics: func(metrics pmetric.MetricSlice) {
			point := addMetric(metrics, "pause").SetEmptySummary().DataPoints().AppendEmpty()
			point.SetCount(4)
			point.SetSum(2.5)
			median := point.QuantileValues().AppendEmpty()
			median.SetQuantile(0.5)
			median.SetValue(0.25)
		},
		answers: []answer{{`SELECT type, count, sum, quantiles FROM $metrics`, `[["summary", 4, 2.5, [{"quantile": 0.5, "value": 0.25}]]]`}},
	}, {
		name: "largest-count",
		metrics: func(metrics pmetric.MetricSlice) {
			points := addMetric(metrics, "hits").SetEmptyHistogram().DataPoints()
			points.AppendEmpty().SetCount(math.MaxUint64 - 1)
			point := points.AppendEmpty()
			point.SetCount(math.MaxUint64)
			point.BucketCounts().Append(math.MaxUint64)
		},
		answers: []answer{{`SELECT count, bucket_counts FROM $metrics AND count = 18446744073709551615`, `[[18446744073709551615, [18446744073709551615]]]`}},
	}, {
		name: "odd-gauges",
		metrics: func(metrics pmetric.MetricSlice) {
			addGauge(metrics, "a", math.NaN())
			addGauge(metrics, "b", math.Inf(-1))
			addGauge(metrics, "c", 2.5)
			addGauge(metrics, "d", 0).SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
		},
		answers: []answer{
			{`SELECT value FROM $metrics ORDER BY name`, column("NaN", "-Infinity", 2.5, nil)},
			{`SELECT name FROM $metrics AND value BETWEEN 0 AND 3`, column("c")},
		},
	}, {
		name: "attribute-order",
		metrics: func(metrics pmetric.MetricSlice) {
			for _, keys := range [][]string{{"rack", "zone"}, {"zone", "rack"}, {"zone"}} {
				point := addGauge(metrics, "heat", 1)
				for _, key := range keys {
					point.Attributes().PutStr(key, key)
				}
			}
		},
		answers: []answer{{`SELECT count(*) AS n FROM $metrics GROUP BY series_id ORDER BY n`, column(1, 2)}},
	}, {
		name: "many-names",
		metrics: func(metrics pmetric.MetricSlice) {
			for i := range 10_000 {
				addGauge(metrics, fmt.Sprint("metric.", i), float64(i))
			}
		},
		answers: []answer{
			{`SELECT count(DISTINCT name) FROM $metrics`, `[[10000]]`},
			{`SELECT value FROM metrics WHERE name = 'metric.4321'`, `[[4321]]`},
		},
	}}
}

func searchInputs() []input {
	const (
		address, longer = "peer 10.0.0.1 left", "peer 10.0.0.11 left"
		id              = "job 4bf92f3577b34da6a3ce929d0e0e4736 done"
		chinese         = "数据库连接超时了"
		coloured        = "\x1b[31mfailure\x1b[0m here"
		percent, plain  = "disk 50% used", "disk 500 used"
		apart, together = "user 42 logged", "user logged"
		ssh             = "via ssh2"
	)
	finds := func(filter string, bodies ...any) answer {
		return answer{`SELECT body FROM $logs AND ` + filter + ` ORDER BY timestamp`, column(bodies...)}
	}
	// word spells a number in letters, so that it is a word of its own and no digit token.
	word := func(n int) string {
		return strings.Map(func(digit rune) rune { return digit - '0' + 'g' }, fmt.Sprint(n))
	}
	return []input{{
		name: "pasted-text",
		logs: withBodies(address, longer, id, chinese, "连通接口", coloured, percent, plain, apart, together, ssh),
		answers: []answer{
			finds(`match(body, '10.0.0.1')`, address),
			finds(`match(body, '4bf92f3577b3*')`, id),
			finds(`contains(body, '4bf92f3577b3')`, id),
			finds(`match(body, '连接')`, chinese),
			finds(`match(body, 'failure')`, coloured),
			finds(`match(body, '50%')`, percent),
			finds(`contains(body, '50%')`, percent),
			finds(`match(body, '"user logged"')`, together),
			finds(`match(body, 'ssh*')`, ssh),
			finds(`match(body, 'ssh')`),
		},
	}, {
		name: "free-text",
		logs: func(records plog.LogRecordSlice) {
			for i := range 70_000 {
				addLog(records, "said "+word(i)+" of x"+word(i%7))
			}
		},
		answers: []answer{
			finds(`match(body, '`+word(69_999)+`')`, "said "+word(69_999)+" of x"+word(69_999%7)),
			{`SELECT count(*) FROM $logs AND match(body, 'said -x` + word(3) + `')`, `[[60000]]`},
		},
	}}
}
