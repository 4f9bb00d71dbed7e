package planner_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
)

// A script is cases with blank lines between them. A case is SQL, which may have comments and a line
// "-- params: [JSON]", then a line of "----", then its answer, its error, or for EXPLAIN its plan.
const divider = "\n----\n"

func scriptCases(t testing.TB, path string) []string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var statements []string
	for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		sql, _, _ := strings.Cut(block+"\n", divider)
		statements = append(statements, strings.TrimSpace(sql))
	}
	return statements
}

func scriptPaths(t testing.TB) []string {
	paths, err := filepath.Glob("testdata/scripts/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestScripts(t *testing.T) {
	e, ways := newEngine(t), scriptSettings(t)
	for _, path := range scriptPaths(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var cases []string
			for _, sql := range scriptCases(t, path) {
				cases = append(cases, sql+divider+e.outcome(t, ways, sql))
			}
			golden(t, path, strings.Join(cases, "\n"))
		})
	}
}

func (e engine) outcome(t *testing.T, ways []setting, sql string) string {
	var params []query.Param
	if _, rest, found := strings.Cut(sql, "-- params: "); found {
		line, _, _ := strings.Cut(rest, "\n")
		require.NoError(t, json.Unmarshal([]byte(line), &params))
	}
	statement, err := planner.Plan(t.Context(), e.conn, ways[0].snapshot(), sql, params, planner.Options{Now: now})
	if err == nil && statement.Kind != planner.Query {
		return strings.Join(statement.Describe(), "\n") + "\n"
	}
	var first string
	for i, way := range ways {
		got, err := e.run(t.Context(), way, sql, params...)
		text := got.String()
		if err != nil {
			line, _, _ := strings.Cut(err.Error(), "\n")
			text = "error: " + line + "\n"
		}
		if i == 0 {
			first = text
		}
		assert.Equal(t, first, text, "%s: %s", way.name, sql)
	}
	return first
}
