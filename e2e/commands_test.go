package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSQLCommand(t *testing.T) {
	t.Parallel()
	const sql = `SELECT body, count(*) AS n FROM logs GROUP BY body ORDER BY n`
	o := newOpenwit(t)
	o.start().send(logsExport(lines("a, b", "\x1b[31mred", "\x1b[31mred")))

	require.Contains(t, o.run("sql", sql).requireSuccess(t), "body          | n\n--------------+--\na, b          | 1\n\\u001b[31mred | 2\n(2 rows")
	require.Equal(t, "body,n\n\"a, b\",1\n\x1b[31mred,2\n", strings.ReplaceAll(o.runWithInput(sql, "sql", "-f", "csv").requireSuccess(t), "\r", ""))
	require.Contains(t, canonical(t, o.run("sql", "--format", "json", sql).requireSuccess(t)), `"rows":[["a, b",1],["\u001b[31mred",2]]`)
	require.JSONEq(t, `{"body": "a, b", "n": 1}`, o.run("sql", "--format", "ndjson", sql+" LIMIT 1").requireSuccess(t))
	require.Contains(t, o.run("sql", "-f", "csv", "SELECT '=1' AS f").requireSuccess(t), "'=1")
	require.Contains(t, o.run("sql", "-f", "csv", "--formula-guard=false", "SELECT '=1' AS f").requireSuccess(t), "\n=1")
	require.Contains(t, o.run("sql", "SHOW TABLES").requireSuccess(t), "rejected")

	o.run("sql", "SELECT bodyy FROM logs").requireFailure(t, 1, "bodyy", `body"`)
	o.run("sql", "DELETE FROM logs").requireFailure(t, 1)
	o.run("sql").requireFailure(t, 2, "give a query")
	o.run("sql", "--formt", "csv").requireFailure(t, 2, "--formt", "sql --help")
	o.run("sqll").requireFailure(t, 2, "sqll")
	o.kill()
	o.run("sql", sql).requireFailure(t, 3, o.queries)
}

func TestDemoAndItsTour(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	printed := o.run("demo").requireSuccess(t)
	var logs, spans, points int
	must(fmt.Sscanf(printed, "Sent %d logs, %d spans and %d metric points", &logs, &spans, &points))
	o.expect(t, `SELECT (SELECT count(*) FROM logs), (SELECT count(*) FROM traces), (SELECT count(*) FROM metrics), (SELECT count(*) FROM rejected)`,
		fmt.Sprintf(`[[%d, %d, %d, 0]]`, logs, spans, points))

	var tour []string
	for line := range strings.Lines(printed) {
		if quoted, ok := strings.CutPrefix(line, `otelcol-openwit sql "`); ok {
			tour = append(tour, strings.ReplaceAll(strings.TrimSuffix(quoted, "\"\n"), `\"`, `"`))
		}
	}
	require.NotEmpty(t, tour)
	for _, sql := range tour {
		require.NotContains(t, o.run("sql", sql).requireSuccess(t), "(0 rows", sql)
	}
	o.expect(t, `SELECT "payment.provider" FROM traces WHERE service = 'payment' GROUP BY ALL ORDER BY p95(duration_ms) DESC LIMIT 1`, `[["northpay"]]`)
}

func TestReindexKeepsAnswers(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	o.send(logsExport(lines("a needle", "hay")))
	o.terminate()
	require.Contains(t, o.run("reindex").requireSuccess(t), "1 of 1 file")
	o.start().expect(t, `SELECT body FROM logs WHERE match(body, 'needle')`, `[["a needle"]]`)
}
