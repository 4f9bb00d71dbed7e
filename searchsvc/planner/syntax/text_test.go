package syntax

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var nestings = map[string]int{
	"":                                0,
	"f(a, [1, {'k': (2)}]) + (3)":     4,
	"CASE WHEN (a) THEN 1 END, (b)":   2,
	"showcase, lowercase":             0,
	`'((' "((" e'\'((' $q$(($q$ ($1)`: 1,
	"-- ((\n/* (( */ (":               1,
	"))) (":                           1,
	"'never closed ((":                0,
}

func TestNesting(t *testing.T) {
	for sql, want := range nestings {
		assert.Equal(t, want, Nesting(sql), sql)
	}
}

func TestBlankKeyword(t *testing.T) {
	for sql, want := range map[string]string{
		"explain SELECT 1":              "        SELECT 1",
		"-- why\n/* so */ EXPLAIN(a)":   "-- why\n/* so */        (a)",
		"EXPLAINED":                     "EXPLAINED",
		"SELECT 1 AS explain":           "SELECT 1 AS explain",
		"'EXPLAIN'":                     "'EXPLAIN'",
		"/* EXPLAIN, and never closed ": "/* EXPLAIN, and never closed ",
	} {
		got, found := BlankKeyword(sql, "EXPLAIN")
		assert.Equal(t, want, got)
		assert.Equal(t, want != sql, found, sql)
	}
}

func TestWhere(t *testing.T) {
	assert.Equal(t, " (line 2, column 3)", Where("a\né b", 5))
	assert.Empty(t, Where("a", -1))
	assert.Empty(t, Where("a", 2))
}

func FuzzText(f *testing.F) {
	for sql := range nestings {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		require.LessOrEqual(t, Nesting(sql), len(sql))
		blanked, _ := BlankKeyword(sql, "EXPLAIN")
		require.Len(t, blanked, len(sql))
		require.Equal(t, Nesting(sql), Nesting(blanked))
	})
}

func FuzzDecode(f *testing.F) {
	tree, err := os.ReadFile("../testdata/tree.json")
	require.NoError(f, err)
	f.Add(tree)
	f.Add([]byte(`{"error":true,"error_message":"syntax error","position":"3"}`))
	f.Fuzz(func(t *testing.T, tree []byte) {
		if script, err := Decode(tree); err != nil {
			require.Empty(t, script.Statements)
		}
	})
}
