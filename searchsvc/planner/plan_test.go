package planner_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

// The planner ignores the members that it does not know, so a new DuckDB must be checked for them.
func TestTreeHasTheShapeThatThePlannerReads(t *testing.T) {
	e := newEngine(t)
	members := map[string]bool{}
	var walk func(within string, node any)
	walk = func(within string, node any) {
		switch node := node.(type) {
		case []any:
			for _, element := range node {
				walk(within, element)
			}
		case map[string]any:
			if class, ok := node["class"].(string); ok {
				within = class
			} else if kind, ok := node["type"].(string); ok && node["null_order"] == nil {
				within = kind
			}
			for name, member := range node {
				members[within+"."+name] = true
				walk(within+"."+name, member)
			}
		}
	}
	for _, sql := range append(dialectQueries(t), "SELECT ? FROM main.logs", "SHOW TABLES", "SELECT FROM") {
		tree, err := e.conn.Serialize(t.Context(), sql)
		require.NoError(t, err)
		var document any
		require.NoError(t, json.Unmarshal(tree, &document))
		walk("script", document)
	}
	golden(t, "testdata/tree-members.txt", strings.Join(slices.Sorted(maps.Keys(members)), "\n")+"\n")

	tree, err := e.conn.Serialize(t.Context(), `SELECT service, count(*) AS n FROM logs l WHERE l."a.b" >= $1 GROUP BY 1 ORDER BY n DESC LIMIT 5`)
	require.NoError(t, err)
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, tree, "", " "))
	golden(t, "testdata/tree.json", indented.String()+"\n")
}

func TestLimitsAreRefusedClearly(t *testing.T) {
	chain := func(first, step string, steps int) string {
		for i := range steps {
			first += strings.NewReplacer("$this", "x"+strconv.Itoa(i+1), "$last", "x"+strconv.Itoa(i)).Replace(step)
		}
		return first
	}
	e, empty := newEngine(t), setting{data: scantest.New(t)}
	for name, c := range map[string]struct{ sql, message string }{
		"length":           {"SELECT '" + strings.Repeat("x", planner.MaxSQLBytes) + "'", "the limit is 262144"},
		"brackets":         {"SELECT " + strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000), "nests more than 64"},
		"CASE":             {"SELECT " + strings.Repeat("CASE WHEN true THEN ", 100) + "1" + strings.Repeat(" END", 100), "nests more than 64"},
		"operators":        {"SELECT 1" + strings.Repeat(" + 1", 300), "nests more than 256"},
		"many operators":   {"SELECT 1" + strings.Repeat(" + 1", 20_000), "(?i)nests more than|expression depth"},
		"prefix operators": {"SELECT " + strings.Repeat("NOT ", 20_000) + "true", "(?i)nests more than|expression depth"},
		"joins":            {"SELECT 1 FROM logs" + strings.Repeat(", logs", 300), "nests more than 256"},
		"many joins":       {"SELECT 1 FROM a" + strings.Repeat(",a", 20_000), "nests more than"},
		"DESCRIBE":         {strings.Repeat("DESCRIBE ", 5_000) + "logs", "nests more than"},
		"columns":          {"SELECT *" + strings.Repeat(", *", 100) + " FROM logs", "more than 2000 columns"},
		"doubling aliases": {chain("SELECT random() AS x0", ", $last + $last AS $this", 60), "too large"},
		"chained aliases":  {chain("SELECT random() AS x0", ", $last + 1 AS $this", 500), "too large"},
		"doubling CTEs":    {chain("WITH x0 AS (FROM logs)", ", $this AS (FROM $last WHERE EXISTS (FROM $last))", 60) + " FROM x60", "too large|nests more than"},
		"scans":            {"SELECT 1 FROM logs" + strings.Repeat(" UNION ALL SELECT 1 FROM logs", 150), "reads tables more than 100 times"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := e.run(t.Context(), empty, c.sql)
			require.ErrorAs(t, err, new(*planner.Error))
			assert.Regexp(t, c.message, err.Error())
		})
	}
	_, err := e.run(t.Context(), empty, "SELECT ?", query.Param(`"`+strings.Repeat("x", planner.MaxSQLBytes)+`"`))
	require.ErrorContains(t, err, "the parameters are")
	_, err = e.run(t.Context(), empty, "SELECT ?", query.Param(`1); SELECT (2`))
	require.ErrorContains(t, err, "not valid JSON")
}

func TestLargeStatementsWithinTheLimitsRun(t *testing.T) {
	e, way := newEngine(t), scriptSettings(t)[3]
	numbers := make([]string, 5000)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i)
	}
	for _, sql := range []string{
		"SELECT count(*) FROM logs WHERE status IN (" + strings.Join(numbers, ", ") + ")",
		"SELECT count(*) FROM logs WHERE status = " + strings.Join(numbers[:1000], " OR status = "),
		"SELECT count(status" + strings.Repeat(" + 1", 200) + ") FROM logs",
		"SELECT count(" + strings.Repeat("abs(", 60) + "status" + strings.Repeat(")", 60) + ") FROM logs WHERE body != '" + strings.Repeat("(", 100) + "'",
		"SELECT count(status) FROM " + strings.Repeat("(SELECT * FROM ", 30) + "logs" + strings.Repeat(" LIMIT 99)", 30),
	} {
		got, err := e.run(t.Context(), way, sql)
		require.NoError(t, err, "%.80s", sql)
		assert.Equal(t, [][]string{{"3"}}, got.rows, "%.80s", sql)
	}
}

// countingParser counts the round trips to DuckDB beyond the one that parses.
type countingParser struct {
	*duck.Conn
	constants int
}

func (c *countingParser) Constants(ctx context.Context, sql string) ([]query.Literal, error) {
	c.constants++
	return c.Conn.Constants(ctx, sql)
}

var commonQueries = map[string]string{
	"count":     `SELECT count(*) FROM logs`,
	"id":        `SELECT * FROM logs WHERE trace_id = '00000000000000000000000000000001' ORDER BY timestamp`,
	"newest":    `SELECT timestamp, service, body FROM logs WHERE timestamp > now() - INTERVAL 5 MINUTE AND match(body, 'refused') ORDER BY timestamp DESC LIMIT 100`,
	"histogram": `SELECT time_bucket(INTERVAL '1 minute', timestamp) t, level, count(*) FROM logs WHERE timestamp >= '2027-01-02T00:00:00Z' AND timestamp < TIMESTAMP '2027-01-03' GROUP BY ALL ORDER BY t`,
	"routes":    `SELECT "http.route", avg(ms), p99(ms) FROM logs WHERE status >= 400 AND body LIKE '%user%' GROUP BY 1 ORDER BY 3 DESC LIMIT 10`,
}

func TestCommonQueriesNeedDuckDBOnlyToParse(t *testing.T) {
	parser, way := &countingParser{Conn: newEngine(t).conn}, scriptSettings(t)[3]
	for name, sql := range commonQueries {
		statement, err := planner.Plan(t.Context(), parser, way.snapshot(), sql, nil, planner.Options{})
		require.NoError(t, err, name)
		assert.NotNil(t, statement.Direct, name)
		assert.Zero(t, parser.constants, name)
	}
}

// parsedOnce leaves DuckDB's share out of a benchmark.
type parsedOnce struct {
	*duck.Conn
	tree []byte
}

func (p parsedOnce) Serialize(context.Context, string) ([]byte, error) { return p.tree, nil }

func BenchmarkPlan(b *testing.B) {
	e, snapshot := newEngine(b), scriptSettings(b)[3].snapshot()
	for name, sql := range commonQueries {
		tree, err := e.conn.Serialize(b.Context(), sql)
		require.NoError(b, err)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := planner.Plan(b.Context(), parsedOnce{e.conn, tree}, snapshot, sql, nil, planner.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestRowsOfOneTimeArePagedInArrivalOrder(t *testing.T) {
	const lines, page = 50, 7
	e := newEngine(t)
	for _, way := range settings(t, func(f *scantest.Fixture, flush func()) {
		for i := range lines {
			f.AddLogs(logsOf(t, logLine{service: []string{"web", "api"}[i%2], body: strconv.Itoa(i)}))
			if i%20 == 19 {
				flush()
			}
		}
	}) {
		for direction, line := range map[string]func(int) int{"ASC": func(i int) int { return i }, "DESC": func(i int) int { return lines - 1 - i }} {
			var got, want [][]string
			for offset := 0; offset < lines; offset += page {
				rows, err := e.run(t.Context(), way, fmt.Sprintf("SELECT body FROM logs ORDER BY timestamp %s LIMIT %d OFFSET %d", direction, page, offset))
				require.NoError(t, err)
				got = append(got, rows.rows...)
			}
			for i := range lines {
				want = append(want, []string{strconv.Quote(strconv.Itoa(line(i)))})
			}
			assert.Equal(t, want, got, "%s, %s", way.name, direction)
		}
	}
}

func TestValueOfASubqueryBecomesAFilter(t *testing.T) {
	statement, err := planner.Plan(t.Context(), newEngine(t).conn, scriptSettings(t)[0].snapshot(),
		"SELECT body FROM logs WHERE (SELECT service FROM traces ORDER BY duration_ms DESC LIMIT 1) = service", nil, planner.Options{})
	require.NoError(t, err)
	assert.Equal(t, query.In{
		Column: query.Column{Name: "service"}, Values: []query.Literal{{Text: "web"}},
	}, statement.Scans[1].Request.Filter)
}

func TestEveryOneOfManyKeysCanBeFiltered(t *testing.T) {
	e, many := newEngine(t), values{}
	for i := range 11_000 {
		many["key"+strconv.Itoa(i)] = i
	}
	for _, way := range settings(t, func(f *scantest.Fixture, flush func()) {
		f.AddLogs(logsOf(t, logLine{service: "web", attributes: many}, logLine{service: "web"}))
		flush()
	}) {
		got, err := e.run(t.Context(), way, `SELECT key0, KEY7, (SELECT count(*) FROM (DESCRIBE logs) WHERE column_name LIKE 'key%') FROM logs WHERE key10999 = 10999`)
		require.NoError(t, err, way.name)
		assert.Equal(t, [][]string{{"0", "7", "11000"}}, got.rows, way.name)
	}
}

// unlisted is a snapshot whose catalog has had to leave every key out, or cannot be read.
type unlisted struct {
	query.Snapshot
	err error
}

func (u unlisted) Keys(context.Context, schema.Table) (query.Keys, error) { return u, u.err }
func (unlisted) Kinds(query.Source, string) schema.KindSet                { return 0 }
func (unlisted) Names() []string                                          { return nil }
func (unlisted) Complete() bool                                           { return false }

func TestKeyThatTheCatalogLeftOutIsStillAColumn(t *testing.T) {
	statement, err := planner.Plan(t.Context(), newEngine(t).conn, unlisted{}, "SELECT count(*) FROM logs WHERE rare > 1", nil, planner.Options{})
	require.NoError(t, err)
	assert.Contains(t, statement.Describe(), `  filter: "rare"::NUMBER > 1`)
}

func TestFaultOfTheCatalogIsNotTheUsers(t *testing.T) {
	down := errors.New("the catalog is down")
	_, err := planner.Plan(t.Context(), newEngine(t).conn, unlisted{err: down}, "SELECT status FROM logs", nil, planner.Options{})
	require.ErrorIs(t, err, down)
	assert.NotErrorAs(t, err, new(*planner.Error))
}

func TestKeysNeverReachTheSQL(t *testing.T) {
	statement, err := planner.Plan(t.Context(), newEngine(t).conn, scriptSettings(t)[0].snapshot(),
		`SELECT upper("q""'\") AS a, length(field('../../x')) AS b FROM logs ORDER BY "http.route"`, nil, planner.Options{NoPushdown: true})
	require.NoError(t, err)
	assert.Equal(t, `SELECT "upper"(t1.c0) AS "a", "length"(t1.c1) AS "b" FROM openwit_scan(0) t1 ORDER BY t1.c2`, statement.SQL)
}

// FuzzPlan demands that whatever is planned is again one statement, with no call that was refused.
func FuzzPlan(f *testing.F) {
	for _, sql := range dialectQueries(f) {
		f.Add(sql, `"text"`)
	}
	for _, path := range scriptPaths(f) {
		for _, sql := range scriptCases(f, path) {
			f.Add(sql, "[1.5, null]")
		}
	}
	e, way := newEngine(f), scriptSettings(f)[3]
	calls := regexp.MustCompile(`"type":"TABLE_FUNCTION".*?"function_name":"(\w+)"`)
	f.Fuzz(func(t *testing.T, sql, param string) {
		var params []query.Param
		if strings.Count(sql, "?") == 1 {
			params = []query.Param{query.Param(param)}
		}
		statement, err := planner.Plan(t.Context(), e.conn, way.snapshot(), sql, params, planner.Options{})
		if err != nil {
			require.True(t, errors.As(err, new(*planner.Error)) || errors.As(err, new(*duck.Error)), "%v", err)
			return
		}
		require.NotEmpty(t, statement.Describe())
		tree, err := e.conn.Serialize(t.Context(), statement.SQL)
		require.NoError(t, err)
		var script struct {
			Message    string `json:"error_message"`
			Statements []json.RawMessage
		}
		require.NoError(t, json.Unmarshal(tree, &script))
		require.Len(t, script.Statements, 1, "%s: %s", statement.SQL, script.Message)
		for _, call := range calls.FindAllStringSubmatch(string(tree), -1) {
			require.Contains(t, []string{"openwit_scan", "unnest", "range", "generate_series", "json_each", "json_tree"}, call[1])
		}
	})
}
