package httpapi

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

func body(text string) func(plog.LogRecord) {
	return func(r plog.LogRecord) { r.Body().SetStr(text) }
}

func TestJSONReply(t *testing.T) {
	s := newService(t)
	s.addLogs(body("a"), body("b"))
	s.Flush()
	r := s.send(http.MethodPost, "/sql", "SELECT service, count(*) AS n FROM logs GROUP BY 1")
	assert.Equal(t, jsonType, r.header.Get("Content-Type"))
	assert.Equal(t, "nosniff", r.header.Get("X-Content-Type-Options"))
	head, tail, _ := strings.Cut(r.body, `,"stats":`)
	assert.Equal(t, `{"columns":[{"name":"service","type":"VARCHAR"},{"name":"n","type":"BIGINT"}],"rows":[["unknown_service",2]]`, head)
	var stats map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(strings.TrimSuffix(tail, "}\n")), &stats))
	assert.Contains(t, stats, "elapsed_ms")
	for name, want := range map[string]string{"files_total": "1", "files_read": "1", "rows_scanned": "2", "pushed_down": `["aggregate"]`} {
		assert.Equal(t, want, string(stats[name]), name)
	}
	assert.Contains(t, s.post("/sql?pushdown=off", "SELECT count(*) FROM logs"), `"pushed_down":[],"finished_by":"duckdb"`)
	assert.Contains(t, s.post("/sql", "SELECT count(*) FROM logs WHERE match(body, 'absent')"), `"files_pruned_by_index":1`)
	assert.Contains(t, s.post("/sql?indexes=off", "SELECT count(*) FROM logs WHERE match(body, 'absent')"), `"files_pruned_by_index":0`)
}

func TestOddValuesReadBack(t *testing.T) {
	s := newService(t)
	huge := strings.Repeat("filler ", 3<<20/7) + "needle"
	s.addLogs(
		func(r plog.LogRecord) {
			r.Body().SetStr("nul\x00 \"quoted\" \\ \x1b[0m\n€")
			r.SetTraceID(pcommon.TraceID{0: 0xAB, 15: 1})
			r.Attributes().PutInt("n", 1<<53+1)
			r.Attributes().PutDouble("x", math.NaN())
		},
		func(r plog.LogRecord) {
			r.Attributes().PutInt("n", math.MinInt64)
			r.Attributes().PutDouble("x", math.Inf(-1))
			r.Attributes().PutEmptyMap("m").PutDouble("inner", math.Inf(1))
		},
		func(r plog.LogRecord) {
			r.Body().SetStr(huge)
			r.Attributes().PutInt("n", math.MaxInt64)
			r.Attributes().PutDouble("x", 0.5)
		},
	)
	metrics := pmetric.NewMetrics()
	metric := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName("latency")
	metric.SetEmptyHistogram().DataPoints().AppendEmpty().SetCount(math.MaxUint64)
	s.AddMetrics(metrics)

	for range 2 {
		for _, path := range []string{"/sql", "/sql?pushdown=off&indexes=off"} {
			for sql, want := range map[string]string{
				"SELECT n, x FROM logs ORDER BY timestamp": `[[9007199254740993,"NaN"],[-9223372036854775808,"-Infinity"],[9223372036854775807,0.5]]`,
				"SELECT timestamp, trace_id, span_id, body FROM logs WHERE n = 9007199254740993": `[["2027-01-02T03:04:05.123456781Z",` +
					`"ab000000000000000000000000000001",null,"nul\u0000 \"quoted\" \\ \u001b[0m\n€"]]`,
				"SELECT count(*) FROM logs WHERE n = 9007199254740992": `[[0]]`,
				`SELECT "count" FROM metrics`:                          `[[18446744073709551615]]`,
			} {
				assert.Equal(t, want, rowsOf(t, s.post(path, sql)), "%s %s", path, sql)
			}
			assert.JSONEq(t, `[[{"n":-9223372036854775808,"x":"-Infinity","m":{"inner":"Infinity"}},null]]`,
				rowsOf(t, s.post(path, "SELECT attributes, body FROM logs WHERE n < 0")))
			assert.True(t, rowsOf(t, s.post(path, "SELECT body FROM logs WHERE match(body, 'needle')")) == `[["`+huge+`"]]`, "the long body is not whole")
		}
		s.post("/admin/flush", "")
	}
}

func TestNDJSON(t *testing.T) {
	s := newService(t)
	assert.Equal(t, `{"a":0,"a_2":"x\ny","a_1":{"k":[1]},"a_3":null}`+"\n"+`{"a":1,"a_2":"x\ny","a_1":{"k":[1]},"a_3":null}`+"\n",
		s.post("/sql?format=ndjson", `SELECT range AS a, 'x' || chr(10) || 'y' AS a, {'k': [1]} AS a_1, NULL AS a FROM range(2)`))
	assert.Empty(t, s.post("/sql?format=ndjson", "SELECT body FROM logs"))
}

func TestCSVKeepsTextAsTextAndNumbersAsNumbers(t *testing.T) {
	s := newService(t)
	cells := [][2]string{
		{"plain", "plain"}, {"", `""`}, {`a,"b"`, `"a,""b"""`}, {"a\r\nb", "\"a\r\nb\""}, {"a;b", `"a;b"`},
		{"=1+1", "'=1+1"}, {"+SUM(A1)", "'+SUM(A1)"}, {"-1+1", "'-1+1"}, {"@A1", "'@A1"}, {"\t=A1", "\"'\t=A1\""}, {`=A1&"x"`, `"'=A1&""x"""`},
		{"-5", "-5"}, {"+1.5e3", "+1.5e3"}, {"a=b", "a=b"}, {"\tat Main.run", "\"\tat Main.run\""},
	}
	var records []func(plog.LogRecord)
	want := "body\n"
	for _, cell := range cells {
		records, want = append(records, body(cell[0])), want+cell[1]+"\n"
	}
	s.addLogs(records...)
	assert.Equal(t, want, s.post("/sql?format=csv", "SELECT body FROM logs ORDER BY timestamp"))
	assert.Equal(t, want, s.post("/sql?format=csv&pushdown=off", "SELECT body FROM logs ORDER BY timestamp"))

	assert.Equal(t, "'=n,big,x,inf,none,list\n-1,-9223372036854775807,-0.5,-Infinity,,\"[-1,2]\"\n", s.post("/sql?format=csv",
		`SELECT -1 AS "=n", -9223372036854775807 AS big, -0.5::DOUBLE AS x, '-inf'::DOUBLE AS inf, NULL AS "none", [-1, 2] AS list`))
	assert.Equal(t, "a\n=1+1\n", s.post("/sql?format=csv&formula_guard=off", "SELECT '=1+1' AS a"))
	assert.Equal(t, "a\n\"\"\n", s.post("/sql?format=csv", "SELECT NULL AS a"), "readers skip an empty line")
	assert.Equal(t, "name\n", s.post("/sql?format=csv", "SELECT name FROM traces"))
}

func FuzzCSVCell(f *testing.F) {
	for _, seed := range []string{"", "=1", " -1", `a,"b"`, "\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		line := new(csvFormat).appendCell(nil, []byte(cell))
		record, err := csv.NewReader(strings.NewReader(string(line) + ",end\n")).Read()
		require.NoError(t, err)
		require.False(t, isFormula([]byte(record[0])))
		if isFormula([]byte(cell)) {
			cell = "'" + cell
		}
		// The standard reader drops the first of these two.
		require.Equal(t, []string{strings.ReplaceAll(cell, "\r\n", "\n"), "end"}, record)
	})
}

func readArrow(t *testing.T, stream string) (*arrow.Schema, []arrow.RecordBatch) {
	t.Helper()
	reader, err := ipc.NewReader(strings.NewReader(stream))
	require.NoError(t, err)
	defer reader.Release()
	var records []arrow.RecordBatch
	for reader.Next() {
		reader.RecordBatch().Retain()
		records = append(records, reader.RecordBatch())
	}
	require.NoError(t, reader.Err())
	return reader.Schema(), records
}

func TestArrow(t *testing.T) {
	s := newService(t)
	s.addLogs(body("a\x00b"), func(plog.LogRecord) {})
	schema, records := readArrow(t, s.post("/sql?format=arrow", "SELECT timestamp, body AS text FROM logs ORDER BY 1"))
	assert.Equal(t, "text", schema.Field(1).Name)
	require.Len(t, records, 1)
	assert.Equal(t, 123456781, records[0].Column(0).(*array.Timestamp).Value(0).ToTime(arrow.Nanosecond).Nanosecond())
	assert.Equal(t, "a\x00b", records[0].Column(1).ValueStr(0))
	assert.True(t, records[0].Column(1).IsNull(1))

	schema, records = readArrow(t, s.post("/sql?format=arrow", "SELECT * FROM metrics"))
	assert.True(t, schema.HasField("exemplars"))
	assert.Empty(t, records)

	schema, records = readArrow(t, s.post("/sql?format=arrow", "EXPLAIN SELECT 1"))
	assert.Equal(t, "plan", schema.Field(0).Name)
	assert.NotEmpty(t, records)
}
