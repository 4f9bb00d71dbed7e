package planner_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/searchsvc/duck"
	"github.com/openwit/openwit/searchsvc/planner"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan"
	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// noon is when the test data begins, and now() is an hour later.
var (
	noon = time.Date(2027, time.January, 2, 12, 0, 0, 0, time.UTC)
	now  = noon.Add(time.Hour)
)

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(want), got, "%s is out of date if this change is meant: run the test with -update", path)
}

// engine is the least that runs a plan.
type engine struct{ conn *duck.Conn }

func newEngine(t testing.TB) engine {
	t.Helper()
	db, err := duck.Open(duck.Settings{Threads: 1}, planner.Setup())
	require.NoError(t, err)
	t.Cleanup(db.Close)
	conn, err := db.Acquire(context.Background())
	require.NoError(t, err)
	t.Cleanup(conn.Release)
	return engine{conn}
}

// answer is a result, with each value as JSON.
type answer struct {
	columns []duck.Column
	rows    [][]string
}

func (a answer) String() string {
	var names []string
	for _, column := range a.columns {
		names = append(names, column.Name+" "+column.Type)
	}
	text := strings.Join(names, " | ") + "\n"
	for _, row := range a.rows {
		text += strings.Join(row, " | ") + "\n"
	}
	return text
}

func (a answer) sorted() answer {
	a.rows = slices.SortedFunc(slices.Values(a.rows), slices.Compare)
	return a
}

func (e engine) fetch(ctx context.Context, sql string, scans []duck.Scan) (answer, error) {
	result, err := e.conn.Query(ctx, sql, scans)
	if err != nil {
		return answer{}, err
	}
	defer result.Close()
	got := answer{columns: result.Columns}
	for {
		batch, err := result.Next()
		if batch == nil {
			return got, err
		}
		for row := range batch.Rows {
			values := make([]string, len(batch.Vectors))
			for i := range values {
				values[i] = string(batch.Vectors[i].AppendJSON(nil, row))
			}
			got.rows = append(got.rows, values)
		}
	}
}

// setting is one of the ways to run a statement, all of which must give the same answer.
type setting struct {
	name                  string
	data                  *scantest.Fixture
	noPushdown, noIndexes bool
	// direct does what Statement.Direct says, where that is set.
	direct bool
}

// settings loads the data twice, to have it flushed and not. The first setting is the plainest.
func settings(t testing.TB, load func(f *scantest.Fixture, flush func())) []setting {
	unflushed, flushed := scantest.New(t), scantest.New(t)
	unflushed.ReceivedAt, flushed.ReceivedAt = now, now
	load(unflushed, func() {})
	load(flushed, flushed.Flush)
	return []setting{
		{name: "unflushed, no pushdown", data: unflushed, noPushdown: true, noIndexes: true},
		{name: "unflushed, direct", data: unflushed, direct: true},
		{name: "flushed, no indexes", data: flushed, noIndexes: true},
		{name: "flushed", data: flushed},
	}
}

func (s setting) snapshot() query.Snapshot {
	return s.data.Scanner().Snapshot(scan.Settings{NoIndexes: s.noIndexes})
}

func (e engine) run(ctx context.Context, s setting, sql string, params ...query.Param) (answer, error) {
	snapshot := s.snapshot()
	statement, err := planner.Plan(ctx, e.conn, snapshot, sql, params, planner.Options{Now: now, NoPushdown: s.noPushdown})
	if err != nil {
		return answer{}, err
	}
	var scans []duck.Scan
	for _, planned := range statement.Scans {
		scans = append(scans, duck.Scan{
			Names: planned.Names, Types: planned.Types, Rows: planned.Rows,
			Open: func(ctx context.Context, outputs []int) (query.Cursor, error) {
				return snapshot.Scan(ctx, planned.Request, outputs)
			},
		})
	}
	if s.direct && statement.Direct != nil {
		return e.fetch(ctx, directSQL(statement), scans)
	}
	return e.fetch(ctx, statement.SQL, scans)
}

func directSQL(statement *planner.Statement) string {
	direct, names := statement.Direct, statement.Scans[0].Names
	var columns, keys []string
	for i, column := range direct.Columns {
		sql := "s." + names[column.Output]
		if column.JSON {
			sql += "::JSON"
		}
		columns = append(columns, sql+` AS "`+strings.ReplaceAll(statement.Names[i], `"`, `""`)+`"`)
	}
	for _, key := range direct.Order {
		sql := "s." + names[key.Output]
		if key.Descending {
			sql += " DESC"
		}
		if key.NullsFirst {
			sql += " NULLS FIRST"
		}
		keys = append(keys, sql)
	}
	sql := "SELECT " + strings.Join(columns, ", ") + " FROM openwit_scan(0) s"
	if len(keys) > 0 {
		sql += " ORDER BY " + strings.Join(keys, ", ")
	}
	if direct.Limit != planner.NoLimit {
		sql += fmt.Sprint(" LIMIT ", direct.Limit)
	}
	return sql + fmt.Sprint(" OFFSET ", direct.Offset)
}
