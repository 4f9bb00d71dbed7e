package planner_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

// dialectQueries lists queries that read none of the tables, so that DuckDB can run them as they are.
func dialectQueries(t testing.TB) []string {
	text, err := os.ReadFile("testdata/dialect.sql")
	require.NoError(t, err)
	const with = "WITH t(a, b, s) AS (VALUES (1, 10, 'x'), (2, 20, 'y'), (2, NULL, 'Y'), (NULL, 40, NULL)), u(a, c) AS (VALUES (1, 0.5), (3, 1.5)) "
	var queries []string
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "--") || strings.TrimSpace(line) == "" {
			continue
		}
		if !strings.HasPrefix(line, "WITH") && !strings.HasPrefix(line, "DESCRIBE") && !strings.HasPrefix(line, "SUMMARIZE") {
			line = with + line
		}
		queries = append(queries, line)
	}
	return queries
}

func TestWrittenSQLMeansWhatTheUsersDid(t *testing.T) {
	e, empty := newEngine(t), setting{data: scantest.New(t)}
	for _, sql := range dialectQueries(t) {
		want, err := e.fetch(t.Context(), sql, nil)
		if !assert.NoError(t, err, "DuckDB itself refuses %s", sql) {
			continue
		}
		got, err := e.run(t.Context(), empty, sql)
		if !assert.NoError(t, err, sql) {
			continue
		}
		for i := range want.columns {
			// DuckDB names some columns by the long form in which it parsed them.
			if i < len(got.columns) && strings.Contains(sql, "/* any names */") {
				got.columns[i].Name = want.columns[i].Name
			}
		}
		assert.Equal(t, want.sorted().String(), got.sorted().String(), sql)
	}
}
