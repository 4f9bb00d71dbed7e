package scan_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan"
	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

func tryScan(ctx context.Context, snapshot query.Snapshot, request *query.Request) (rows [][]any, err error) {
	types := request.Outputs()
	outputs := make([]int, len(types))
	for i := range outputs {
		outputs[i] = i
	}
	cursor, err := snapshot.Scan(ctx, request, outputs)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	for {
		chunk, err := cursor.Next()
		if chunk == nil {
			return rows, err
		}
		for row := range chunk.Rows {
			values := make([]any, len(types))
			for i, from := range chunk.Columns {
				switch {
				case from.Nulls != nil && from.Nulls.Has(uint32(row)):
				case types[i] == query.Text:
					values[i] = string(from.Text.At(row))
				case types[i] == query.Float:
					values[i] = math.Float64frombits(uint64(from.Words[row]))
				case types[i] == query.Huge:
					values[i] = from.Words[2*row]
				default:
					values[i] = from.Words[row]
				}
			}
			rows = append(rows, values)
		}
	}
}

func scanAll(t *testing.T, snapshot query.Snapshot, request *query.Request) [][]any {
	t.Helper()
	rows, err := tryScan(t.Context(), snapshot, request)
	require.NoError(t, err)
	return rows
}

// modelFixture has two files of several pages, a small one, and unflushed rows.
func modelFixture(t *testing.T, r *rand.Rand) (*scantest.Fixture, []modelRow) {
	fixture := scantest.New(t)
	var rows []modelRow
	for i, count := range []int{17_000, 9000, 70, 500, 300} {
		logs, drawn := drawLogs(r, len(rows), len(rows)+count)
		rows = append(rows, drawn...)
		if fixture.AddLogs(logs); i < 3 {
			fixture.Flush()
		}
	}
	return fixture, rows
}

func TestScanAgreesWithPlainLoops(t *testing.T) {
	const seed = 1
	r := rand.New(rand.NewPCG(seed, 0))
	fixture, rows := modelFixture(t, r)
	cramped := fixture.NewScanner(200 << 10)
	for round := range 150 {
		request := drawRequest(r, rows)
		want := settle(answer(rows, request), request)
		for name, snapshot := range map[string]query.Snapshot{
			"warm":       fixture.Scanner().Snapshot(scan.Settings{}),
			"cold":       fixture.NewScanner(64 << 20).Snapshot(scan.Settings{}),
			"cramped":    cramped.Snapshot(scan.Settings{}),
			"no indexes": fixture.Scanner().Snapshot(scan.Settings{NoIndexes: true}),
		} {
			got := settle(scanAll(t, snapshot, request), request)
			require.Len(t, got, len(want), "seed %d, round %d, %s: %+v", seed, round, name, request)
			for i := range want {
				if !slices.Equal(want[i], got[i]) {
					require.Equal(t, want[i], got[i], "seed %d, round %d, %s: %+v", seed, round, name, request)
				}
			}
		}
	}
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	fixture, rows := modelFixture(t, rand.New(rand.NewPCG(2, 0)))
	request := &query.Request{Grouped: true, GroupBy: []query.Expr{status}}
	fractions := []float64{0, 0.1, 0.5, 0.99, 1}
	for _, fraction := range fractions {
		request.Aggregates = append(request.Aggregates, query.Aggregate{Function: query.Percentile, Of: latency, Fraction: fraction})
	}
	groups := scanAll(t, fixture.Scanner().Snapshot(scan.Settings{}), request)
	require.Len(t, groups, 4)
	for _, group := range groups {
		var values []float64
		for _, row := range rows {
			if row[status] == group[0] && row[latency] != nil {
				values = append(values, row[latency].(float64))
			}
		}
		slices.Sort(values)
		for i, fraction := range fractions {
			rank, between := math.Modf(fraction * float64(len(values)-1))
			want := values[int(rank)]*(1-between) + values[min(int(rank)+1, len(values)-1)]*between
			assert.InDelta(t, want, group[i+1], math.Abs(want)/100, "status %v at %v", group[0], fraction)
		}
	}
}

func TestPruningShowsInStats(t *testing.T) {
	fixture, rows := modelFixture(t, rand.New(rand.NewPCG(3, 0)))
	statsOf := func(filter query.Filter) query.Stats {
		snapshot := fixture.NewScanner(64 << 20).Snapshot(scan.Settings{})
		scanAll(t, snapshot, &query.Request{Filter: filter, Columns: []query.Expr{body}})
		return snapshot.Stats()
	}
	early := statsOf(query.Compare{Column: timestamp, Operator: query.Less, Value: query.Literal{Type: query.Time, Int: modelStart + 1e9}})
	assert.Equal(t, [3]int64{3, 2, 1}, [3]int64{early.FilesTotal, early.FilesPrunedByCatalog, early.FilesRead})

	late := slices.IndexFunc(rows[20_000:], func(row modelRow) bool { return row[traceID] != nil })
	lookup := statsOf(query.Compare{Column: traceID, Value: query.Literal{Text: rows[20_000+late][traceID].(string)}})
	assert.Positive(t, lookup.FilesPrunedByIndex)
	assert.Less(t, lookup.BytesRead, statsOf(nil).BytesRead)
}

func TestLimitWithoutOrderStopsEarly(t *testing.T) {
	fixture, _ := modelFixture(t, rand.New(rand.NewPCG(4, 0)))
	request := &query.Request{Columns: []query.Expr{body}, Top: &query.Top{Limit: 5}}
	assert.Len(t, scanAll(t, fixture.Scanner().Snapshot(scan.Settings{}), request), 5)
}

func TestFailuresEndTheScanWithAnError(t *testing.T) {
	fixture, _ := modelFixture(t, rand.New(rand.NewPCG(5, 0)))
	request := &query.Request{Grouped: true, GroupBy: []query.Expr{body}, Aggregates: []query.Aggregate{{}}}

	_, err := tryScan(t.Context(), fixture.NewScanner(64<<20).Snapshot(scan.Settings{MemoryLimit: 10 << 10}), request)
	require.ErrorIs(t, err, query.ErrMemory)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = tryScan(cancelled, fixture.Scanner().Snapshot(scan.Settings{}), request)
	require.ErrorIs(t, err, context.Canceled)

	lost := scan.New(scan.Options{Source: fixture, Objects: func(string) column.RangeReader { return lostObject{} }})
	_, err = tryScan(t.Context(), lost.Snapshot(scan.Settings{}), request)
	require.ErrorIs(t, err, errLost)
}

var errLost = errors.New("lost")

type lostObject struct{}

func (lostObject) ReadRange(context.Context, []byte, int64) error { return errLost }

func TestLostSidecarsChangeNoAnswer(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 0))
	fixture, rows := modelFixture(t, r)
	scanner := scan.New(scan.Options{Source: fixture, Objects: func(path string) column.RangeReader {
		if strings.HasSuffix(path, ".index") {
			return lostObject{}
		}
		return fixture.Object(path)
	}})
	for range 10 {
		request := &query.Request{Filter: drawFilter(r, rows, 1), Grouped: true, Aggregates: []query.Aggregate{{}}}
		assert.Equal(t, answer(rows, request), scanAll(t, scanner.Snapshot(scan.Settings{}), request))
	}
}

func TestNamesResolveAlikeInEveryForm(t *testing.T) {
	logs := plog.NewLogs()
	group := logs.ResourceLogs().AppendEmpty()
	require.NoError(t, group.Resource().Attributes().FromRaw(map[string]any{"k": "resource", "r": 1}))
	scope := group.ScopeLogs().AppendEmpty()
	scope.Scope().Attributes().PutStr("s", "scope")
	for n, attributes := range []map[string]any{
		{"k": "record", "a.b": "literal", "a": map[string]any{"b": "nested", "c": 2.0}},
		{"k": nil, "a": map[string]any{"b": "nested"}, "v": []byte("hi")},
		{"s": 7, "v": math.Inf(-1)},
	} {
		record := scope.LogRecords().AppendEmpty()
		record.SetTimestamp(pcommon.Timestamp(modelStart + int64(n)))
		record.Body().SetStr([]string{`{"k":"body","j":{"x":1}}`, `{"j.x":"2"`, `{"a":{"b":true}}`}[n])
		require.NoError(t, record.Attributes().FromRaw(attributes))
	}
	cases := map[query.Column][]any{
		field("k", query.Text):                       {"record", nil, "resource"},
		field("s", query.Text):                       {"scope", "scope", "7"},
		field("s", query.Int):                        {nil, nil, int64(7)},
		field("a.b", query.Text):                     {"literal", "nested", "true"},
		field("a.c", query.Text):                     {"2.0", nil, nil},
		field("j.x", query.Float):                    {1.0, nil, nil},
		field("v", query.Text):                       {nil, "aGk=", "-Infinity"},
		field("never", query.Text):                   {nil, nil, nil},
		{Source: query.Attribute, Name: "k"}:         {"record", nil, nil},
		{Source: query.ResourceAttribute, Name: "k"}: {"resource", "resource", "resource"},
		{Name: query.ResourceColumn}:                 slices.Repeat([]any{`{"k":"resource","r":1}`}, 3),
	}
	for form, maxFields := range map[string]int{"unflushed": -1, "in columns": 100, "in overflow": 0} {
		fixture := scantest.New(t)
		fixture.MaxFields = maxFields
		if fixture.AddLogs(logs); maxFields >= 0 {
			fixture.Flush()
		}
		for wanted, values := range cases {
			request := &query.Request{Columns: []query.Expr{timestamp, wanted}}
			var got []any
			for _, row := range settle(scanAll(t, fixture.Scanner().Snapshot(scan.Settings{}), request), request) {
				got = append(got, row[1])
			}
			assert.Equal(t, values, got, "%s: %+v", form, wanted)
		}
	}
}

func TestEveryFieldIsSearchedAsItReads(t *testing.T) {
	fixture, rows := modelFixture(t, rand.New(rand.NewPCG(7, 0)))
	someID := rows[slices.IndexFunc(rows, func(row modelRow) bool { return row[traceID] != nil })][traceID].(string)
	for _, text := range []string{"404", "true", "TIMEOUT -web", "17.5", "u12*", "u1234~1", someID, someID[:6] + "*", "/50./", "absent"} {
		parsed, err := fulltext.Parse(text)
		require.NoError(t, err)
		var want int64
		for _, row := range rows {
			matcher := parsed.Matcher()
			for _, c := range []query.Column{service, body, traceID, sequence, user, status, latency, mixedText} {
				if number, ok := row[c].(float64); ok && number == math.Trunc(number) {
					matcher.Add(fmt.Appendf(nil, "%.1f", number))
				} else if row[c] != nil {
					matcher.Add(fmt.Append(nil, row[c]))
				}
			}
			if matcher.Result() {
				want++
			}
		}
		request := &query.Request{Filter: query.Match{Query: parsed}, Grouped: true, Aggregates: []query.Aggregate{{}}}
		assert.Equal(t, [][]any{{want}}, scanAll(t, fixture.Scanner().Snapshot(scan.Settings{}), request), text)
	}
}
