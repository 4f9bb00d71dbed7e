package duck

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/query"
)

func TestDatabaseIsLocked(t *testing.T) {
	file := filepath.Join(t.TempDir(), "notes.csv")
	require.NoError(t, os.WriteFile(file, []byte("a\n1\n"), 0o600))
	conn := openConn(t, Settings{}, "CREATE MACRO twice(x) AS 2 * x", "CREATE TABLE kept AS SELECT 1 AS n")
	for sql, failure := range map[string]string{
		"FROM read_text('" + file + "')":                  "disabled by configuration",
		"FROM '" + file + "'":                             "disabled by configuration",
		"COPY (SELECT 1) TO '" + file + "'":               "Permission",
		"SET memory_limit = '1TB'":                        "only queries",
		"CREATE TABLE t (n INT)":                          "only queries",
		"DROP TABLE kept; SELECT 1":                       "multiple statements",
		"WITH d AS (DELETE FROM kept RETURNING n) FROM d": "read-only",
		"SELECT 1\x00 + 1":                                "NUL character at byte 8",
		"SELECT '\xff'":                                   "not valid UTF-8",
		"FROM openwit_scan(0)":                            "there is no scan 0",
	} {
		_, err := fetch(t.Context(), conn, sql)
		assert.ErrorContains(t, err, failure, sql)
	}
	assert.Equal(t, []string{`[2,true,false,false]`}, mustFetch(t, conn, `SELECT twice(n), current_setting('lock_configuration'),
		current_setting('autoload_known_extensions'), current_setting('enable_external_access') FROM kept`))
}

func TestTimeZoneIsUTC(t *testing.T) {
	t.Setenv("TZ", "Asia/Kolkata")
	assert.Equal(t, []string{`["UTC","2027-01-02T00:00:00Z","2027-01-02T06:30:00Z"]`}, mustFetch(t, openConn(t, Settings{}),
		"SELECT current_setting('TimeZone'), date_trunc('day', TIMESTAMPTZ '2027-01-02 23:00'), TIMESTAMPTZ '2027-01-02T12:00:00+05:30'"))
}

func TestMemoryLimitHoldsForEveryFunction(t *testing.T) {
	conn := openConn(t, Settings{MemoryLimit: 32 << 20})
	for _, sql := range []string{
		"SELECT length(repeat('x', 2000000000))",
		"SELECT len(range(1000000000))",
		"SELECT len(list_resize([1], 1000000000))",
		"SELECT sum(length(lpad(range::VARCHAR, 400000000, 'x'))) FROM range(2048)",
		"SELECT length(string_agg(range::VARCHAR)) FROM range(50000000)",
	} {
		_, err := fetch(t.Context(), conn, sql)
		require.ErrorIs(t, err, query.ErrMemory, sql)
		assert.NotContains(t, err.Error(), "SET ")
		assert.Equal(t, []string{"[4000000]"}, mustFetch(t, conn, "SELECT length(repeat('xxxx', 1000000))"))
	}
}

func TestLargeSortSpills(t *testing.T) {
	const sql = "SELECT count(*), max(n) FROM (SELECT row_number() OVER (ORDER BY hash(range)) AS n FROM range(3000000))"
	settings := Settings{MemoryLimit: 32 << 20, Threads: 1}
	_, err := fetch(t.Context(), openConn(t, settings), sql)
	require.ErrorIs(t, err, query.ErrMemory)

	settings.SpillDir, settings.SpillLimit = filepath.Join(t.TempDir(), "spill"), 1<<30
	assert.Equal(t, []string{"[3000000,3000000]"}, mustFetch(t, openConn(t, settings), sql))
}

func TestErrorsLeaveOutTheSQL(t *testing.T) {
	_, err := fetch(t.Context(), openConn(t, Settings{}), "SELECT 'x'::INT AS secret")
	assert.EqualError(t, err, "Conversion Error: Could not convert string 'x' to INT32")
}

func TestSerialize(t *testing.T) {
	conn := openConn(t, Settings{})
	tree, err := conn.Serialize(t.Context(), "SELECT body FROM logs")
	require.NoError(t, err)
	assert.Contains(t, string(tree), `"table_name":"logs"`)
	tree, err = conn.Serialize(t.Context(), "SELECT FROM WHERE")
	require.NoError(t, err)
	assert.Contains(t, string(tree), `"error":true`)
}

func TestConstants(t *testing.T) {
	conn := openConn(t, Settings{})
	literals, err := conn.Constants(t.Context(), "SELECT 'a', -1, 18446744073709551615::UBIGINT, 0.5::DOUBLE, true, make_timestamp_ns(7)")
	require.NoError(t, err)
	assert.Equal(t, []query.Literal{
		{Type: query.Text, Text: "a"}, {Type: query.Int, Int: -1}, {Type: query.Uint, Int: -1},
		{Type: query.Float, Float: 0.5}, {Type: query.Bool, Int: 1}, {Type: query.Time, Int: 7},
	}, literals)
	for _, sql := range []string{"SELECT NULL::INT", "SELECT [1]", "FROM range(2)", "FROM range(0)"} {
		_, err := conn.Constants(t.Context(), sql)
		assert.Error(t, err, sql)
	}
}

func TestExplain(t *testing.T) {
	conn := openConn(t, Settings{})
	for analyze, opened := range map[bool]int64{false: 0, true: 1} {
		source := sourceOf(numbered(3, strconv.Itoa))
		lines, err := conn.Explain(t.Context(), "SELECT sum(c0) FROM openwit_scan(0)", []Scan{source.scan(query.Int)}, analyze)
		require.NoError(t, err)
		assert.Contains(t, strings.ToLower(strings.Join(lines, "\n")), "aggregate")
		assert.Equal(t, opened, source.opened.Load())
	}
}

func TestMatch(t *testing.T) {
	conn := openConn(t, Settings{})
	assert.Equal(t, []string{"[true]", "[false]", "[false]", "[true]", "[null]"}, mustFetch(t, conn, `SELECT openwit_match(t, q) FROM (VALUES
		('Disk FULL on node', 'full disk'), ('disk is fine', 'full'), (NULL, 'full'), (NULL, 'NOT full'), ('a', NULL)) v(t, q)`))
	_, err := fetch(t.Context(), conn, "SELECT openwit_match('a', '/[/')")
	assert.Error(t, err)
}

func TestClosedDatabaseRefusesConnections(t *testing.T) {
	db, err := Open(Settings{}, nil)
	require.NoError(t, err)
	db.Close()
	db.Close()
	_, err = db.Acquire(t.Context())
	require.ErrorIs(t, err, ErrClosed)
	_, err = Open(Settings{}, []string{"CREATE MACRO"})
	assert.ErrorContains(t, err, "start DuckDB")
}

func BenchmarkSerialize(b *testing.B) {
	conn := openConn(b, Settings{})
	for name, sql := range map[string]string{
		"least":  "SELECT 1",
		"lookup": "SELECT * FROM logs WHERE trace_id = '4bf92f3577b34da6a3ce929d0e0e4736' AND timestamp >= '2027-01-02T00:00:00Z' ORDER BY timestamp DESC LIMIT 100",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := conn.Serialize(b.Context(), sql)
				require.NoError(b, err)
			}
		})
	}
}
