package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// An input is a kind of data that breaks telemetry stores, and what SQL must then say.
type input struct {
	// name is also the service of its records.
	name string
	// One of these fills a request, to which an ordinary record is added.
	logs    func(plog.LogRecordSlice)
	spans   func(ptrace.SpanSlice)
	metrics func(pmetric.MetricSlice)
	asJSON  bool
	// sent is how often the request is sent, if not once. recognised says that the copies are
	// retries; such a request is sent again before every check.
	sent       int
	recognised bool
	// In a query, $logs, $traces and $metrics stand for the input's own rows, ready for an AND.
	answers []answer
}

type answer struct{ sql, rows string }

func (in input) export() (e export, table string) {
	switch {
	case in.spans != nil:
		traces := ptrace.NewTraces()
		in.spans(addSpanService(traces, in.name))
		addSpan(addSpanService(traces, "ordinary"), in.name, 1, 1)
		return tracesExport(traces), "traces"
	case in.metrics != nil:
		metrics := pmetric.NewMetrics()
		in.metrics(addMetricService(metrics, in.name))
		addGauge(addMetricService(metrics, "ordinary"), in.name, 1)
		return metricsExport(metrics), "metrics"
	}
	logs := plog.NewLogs()
	in.logs(addLogService(logs, in.name))
	addLog(addLogService(logs, "ordinary"), in.name).Attributes().PutStr("ordinary.key", in.name)
	if in.asJSON {
		return export{"/v1/logs", jsonType, must((&plog.JSONMarshaler{}).MarshalLogs(logs))}, "logs"
	}
	return logsExport(logs), "logs"
}

func (in input) check(t *testing.T, o *openwit, table string) {
	for _, a := range in.answers {
		o.expect(t, strings.ReplaceAll(a.sql, "$"+table, fmt.Sprintf("%s WHERE service = '%s'", table, in.name)), a.rows)
	}
	neighbours, column := max(1, in.sent), "name"
	if in.recognised {
		neighbours = 1
	}
	if table == "logs" {
		column = `"ordinary.key"`
	}
	o.expect(t, fmt.Sprintf(`SELECT count(*) FROM %s WHERE service = 'ordinary' AND %s = '%s'`, table, column, in.name), fmt.Sprintf(`[[%d]]`, neighbours))
}

func TestInputsThatBreakStores(t *testing.T) {
	t.Parallel()
	inputs := slices.Concat(timeInputs(), keyInputs(), valueInputs(), sizeInputs(), repeatInputs(), metricInputs(), searchInputs())
	exports, tables := make([]export, len(inputs)), make([]string, len(inputs))
	const rareFlushes = "--set=exporters.openwit.flush.max_age=1h"
	o := newOpenwit(t)
	o.env = []string{"TZ=Pacific/Chatham"}
	o.start(rareFlushes)
	for i, in := range inputs {
		exports[i], tables[i] = in.export()
		o.send(slices.Repeat(exports[i:i+1], max(1, in.sent))...)
	}
	assert.Positive(t, o.metric("otelcol_openwit_schema_repaired"))
	assert.Equal(t, 1.0, o.metric("otelcol_openwit_schema_rejected"))

	checkAll := func(stage string) {
		for i, in := range inputs {
			if in.recognised {
				o.send(exports[i])
			}
			t.Run(stage+"/"+in.name, func(t *testing.T) { in.check(t, o, tables[i]) })
		}
	}
	checkAll("before flush")
	o.kill()
	o.start(rareFlushes)
	checkAll("after replay")
	o.flush()
	checkAll("after flush")
	o.terminate()
	o.env = []string{"TZ=UTC"}
	o.start(rareFlushes)
	checkAll("after restart")

	day := must(o.query(`SELECT count(DISTINCT body) FROM logs WHERE timestamp >= '2024-06-01' AND timestamp < '2024-06-02'`)).Stats
	assert.Less(t, day.FilesRead, day.FilesTotal, "files of other days are to be pruned")
	assert.Less(t, day.FilesTotal, 100, "400 days are not to make 400 files")
	assert.Less(t, must(o.query(`SELECT count(*) FROM metrics`)).Stats.FilesTotal, 5, "metric names are not to make files")
}

func TestInputsAcrossFiles(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	for i, value := range []any{"", 0.7, false, "0", 0} {
		logs, traces := plog.NewLogs(), ptrace.NewTraces()
		require.NoError(t, addLog(addLogService(logs, "app"), "typed").Attributes().PutEmpty("k").FromRaw(value))
		spans := addSpanService(traces, "app")
		addSpan(spans, "ordinary", uint64(100+i), 1)
		addSpan(spans, fmt.Sprint(i), 7, uint64(i+1)).SetStartTimestamp(at(noon.AddDate(0, 0, -i/2)))
		o.send(logsExport(logs), tracesExport(traces))
		// A query that worked goes on working as types arrive.
		o.expect(t, `SELECT count(*) FROM logs WHERE "k" >= 0`, fmt.Sprintf(`[[%d]]`, []int{0, 1, 1, 2, 3}[i]))
		o.flush()
	}
	check := func(t *testing.T) {
		o.expect(t, `SELECT count(*) FROM logs WHERE "k" >= 0`, `[[3]]`)
		o.expect(t, `SELECT attributes FROM logs ORDER BY timestamp`, `[[{"k": ""}], [{"k": 0.7}], [{"k": false}], [{"k": "0"}], [{"k": 0}]]`)
		o.expect(t, `SELECT name FROM traces WHERE trace_id = '00000000000000000000000000000007' ORDER BY name`, `[["0"], ["1"], ["2"], ["3"], ["4"]]`)
	}
	t.Run("after flush", check)
	o.kill()
	o.start()
	t.Run("after restart", check)
}
