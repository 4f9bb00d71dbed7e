package planner_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/searchsvc/scan/scantest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the property tests")
	seeds     = flag.Uint64("seeds", 3, "how many seeds the property tests try")
)

// generator draws data and SQL from small sets of awkward values, so that they often meet.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// one calls one of the choices.
func (g generator) one(choices ...func() string) string { return pick(g, choices...)() }

func (g generator) sometimes(text string) string { return pick(g, "", text) }

func (g generator) several(most int, draw func() string) []string {
	parts := make([]string, 1+g.IntN(most))
	for i := range parts {
		parts[i] = draw()
	}
	return parts
}

var (
	// Sums of these are exact in any order.
	someInts    = []any{0, 1, 2, -3, 200, 500}
	someDoubles = []any{0.5, 1.0, -2.25, 200.0, 1024.125}
	oddNumbers  = []any{math.NaN(), math.Inf(1), math.Inf(-1), 1<<53 + 1, 1 << 53, float64(1 << 53), math.MaxInt64, math.MinInt64}
	someTexts   = []any{"", "0", "1", "200", "0.5", "1e2", "true", "a", "A", "ab", "Straße", "İ", "I", "ſ", "Sς", "a%b", "x y"}
	someBodies  = []any{
		"", "user 42 logged in", "User logged out", "GET /a/b 200", "connection refused\nat 10.0.0.1", "数据库连接失败", "50% of a_b", 7, nil,
		`{"j":1,"s":"a"}`, `{"j":"200","nested":{"i":2}}`, `{"j":0.5`, values{"j": 2},
	}
)

func (g generator) attributes() values {
	attributes := values{}
	for _, key := range []struct {
		name string
		from []any
	}{
		{"i", someInts}, {"f", someDoubles}, {"s", someTexts}, {"b", []any{true, false}},
		{"num", pick(g, someInts, someDoubles)}, {"code", pick(g, someInts, someTexts)},
		{"odd", pick(g, oddNumbers, oddNumbers, someDoubles, someTexts, []any{true, nil, []any{1}})},
		{"wild", []any{math.NaN(), math.Inf(-1), 0.5, -2.25}},
	} {
		if g.IntN(4) > 0 {
			attributes[key.name] = pick(g, key.from...)
		}
	}
	return attributes
}

func (g generator) offset() time.Duration {
	return pick(g, 0, 1, time.Second, time.Minute-1, time.Minute, 7*time.Minute, time.Hour, -13*time.Hour, 40*24*time.Hour)
}

func loadRandom(t testing.TB, seed uint64) func(*scantest.Fixture, func()) {
	return func(f *scantest.Fixture, flush func()) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		f.MaxFields = pick(g, 6, f.MaxFields)
		for batch := range 4 {
			lines, spans := make([]logLine, 20+g.IntN(60)), make([]span, 4)
			for i := range lines {
				severity := pick(g, info, info, warn, failure, plog.SeverityNumberUnspecified)
				lines[i] = logLine{pick(g, "web", "api", "db"), g.offset(), severity, pick(g, someBodies...), byte(g.IntN(12)), g.attributes()}
			}
			for i := range spans {
				length := pick(g, -1, 0, time.Millisecond, 250*time.Millisecond)
				spans[i] = span{pick(g, "web", "api", "queue"), pick(g, "a", "b"), g.offset(), length, byte(g.IntN(16)), byte(g.IntN(9)), g.attributes()}
			}
			f.AddLogs(logsOf(t, lines...))
			f.AddTraces(tracesOf(t, spans...))
			if batch < 3 {
				flush()
			}
		}
	}
}

func (g generator) attribute() string {
	return pick(g, "l.i", "l.f", "l.s", "l.b", "l.num", "l.code", "l.odd", "l.wild", "l.j", `l."nested.i"`, "l.field('never')", "l.attr('code')")
}

func (g generator) textColumn() string {
	return g.one(g.attribute, func() string {
		return pick(g, "l.service", "l.level", "l.body", "l.body", "l.trace_id", "l.event_name")
	})
}

func (g generator) number() string {
	return pick(g, "0", "1", "-3", "200", "0.5", "1.0", "2e2", "1 + 1", "9007199254740993", "9007199254740992e0", "9223372036854775808", "'nan'::DOUBLE", "NULL")
}

func (g generator) text() string {
	return "'" + pick(g, "", "0", "200", "a", "A", "web", "error", "true", "0.5", "NaN", "straße", "00000000000000000000000000000003") + "'"
}

func (g generator) time() string {
	return pick(g, "now()", "now() - INTERVAL 59 MINUTE", "'2027-01-02T17:31:00+05:30'", "'2027-01-02 12:00:00.000000001'", "DATE '2027-01-02'",
		"TIMESTAMP '2027-01-02 12:00'", "now() + INTERVAL 1 MONTH", "'9999-01-01'")
}

func (g generator) bucket() string {
	return pick(g, "date_trunc('minute', l.timestamp)", "time_bucket(INTERVAL 7 MINUTE, l.timestamp)", "date_trunc('week', l.timestamp)",
		"l.timestamp::DATE", "date_trunc('month', l.timestamp)", "time_bucket(INTERVAL 1 HOUR, l.timestamp, INTERVAL 1 SECOND)")
}

func (g generator) condition(depth int) string {
	if depth > 0 && g.IntN(2) == 0 {
		return g.sometimes("NOT ") + "(" + strings.Join(g.several(3, func() string { return g.condition(depth - 1) }), pick(g, " AND ", " OR ")) + ")"
	}
	is := pick(g, " = ", " = ", " != ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM ", " IS NOT DISTINCT FROM ")
	not := g.sometimes(" NOT")
	return "(" + g.one(
		func() string { return g.attribute() + is + g.number() },
		func() string { return g.number() + is + pick(g, g.attribute(), "l.severity_number") },
		func() string { return g.textColumn() + is + g.text() },
		func() string { return g.attribute() + is + pick(g, "true", "false", g.attribute()) },
		func() string {
			return pick(g, "l.timestamp", "l.timestamp", "l.observed_timestamp", g.bucket()) + is + g.time()
		},
		func() string {
			return pick(g, "l.timestamp::TIMESTAMP", "l.timestamp::TIMESTAMPTZ", "l.timestamp + INTERVAL 1 HOUR", "l.timestamp - INTERVAL 1 MINUTE") + is + g.time()
		},
		func() string {
			return pick(g, "now() - l.timestamp"+is+"INTERVAL 59 MINUTE", "epoch(l.timestamp)"+is+"1798891260", "l.i::INT"+is+g.number())
		},
		func() string {
			return "(l.attributes ->> '" + pick(g, "i", "$.s", "b", "code", "num", "wild", "nested", "nested.i", "$.nested.i", "j") + "')" + is + g.one(g.text, g.number)
		},
		func() string {
			return pick(g, "l.attributes['code']", "l.attributes.nested.i", "l.resource.service.name") + is + g.one(g.text, g.number)
		},
		func() string { return g.textColumn() + " IS" + not + " NULL" },
		func() string { return g.attribute() + not + " BETWEEN " + g.number() + " AND " + g.number() },
		func() string { return g.textColumn() + not + " IN (" + strings.Join(g.several(3, g.text), ", ") + ")" },
		func() string {
			return g.attribute() + not + " IN (" + strings.Join(g.several(3, pick(g, g.number, func() string { return g.one(g.number, g.text) })), ", ") + ")"
		},
		func() string {
			like := pick(g, "'%'", "''", "'_'", "'a%'", "'%user%'", "'%LOGGED __'", "'%a%b%'", "'%0'", "'i'", "'İ'", "'s%'", "'%Σ'", "'%ß%'", "'%连接%'", "'%!%%' ESCAPE '!'", "'%refused_at%'")
			return pick(g, g.textColumn(), "lower("+g.textColumn()+")") + not + pick(g, " LIKE ", " ILIKE ") + like
		},
		func() string {
			return pick(g, "contains(", "starts_with(", "ends_with(") + g.textColumn() + ", " + pick(g, g.text(), "'logged'", "'0.0'") + ")"
		},
		func() string {
			return "regexp_matches(" + g.textColumn() + ", " + pick(g, `'\d+'`, "'^user', 'i'", "'in$|out$'", "'refused.at'", "'refused.at', 's'", "''") + ")"
		},
		func() string {
			return "match(" + g.textColumn() + ", '" + pick(g, "user", "user -42", `"user logged"`, "10.0.0.1", "log* OR 200", "NOT a", "连接", "refuse~1") + "')"
		},
		func() string {
			return pick(g, "l.b", "l.odd", "true", "length(l.service) = 3", "l.i % 2 = 0", "lower(l.s) = 'a'", "l.match('web -user')")
		},
	) + ")"
}

func (g generator) key() string {
	return g.one(g.textColumn, g.textColumn, g.bucket, func() string { return g.condition(0) }, func() string {
		return pick(g, "l.severity_number", "l.timestamp", "upper(l.service)", "l.code // 100", "coalesce(l.s, 'none')", "l.f::DOUBLE", "l.i::VARCHAR")
	})
}

func (g generator) aggregate() string {
	summable := func() string {
		return pick(g, "l.i", "l.f", "l.s", "l.num", "l.code", "l.wild", "l.j", "l.severity_number")
	}
	call := g.one(
		func() string { return "count(*)" },
		func() string { return "count(" + g.sometimes("DISTINCT ") + g.key() + ")" },
		func() string { return pick(g, "min(", "max(") + g.key() + ")" },
		func() string { return pick(g, "sum(", "avg(") + summable() + ")" },
		func() string {
			return pick(g, "p50(", "p99(", "median(") + pick(g, "l.i", "l.f", "l.num", "l.code") + ")"
		},
		func() string {
			return pick(g, "sum", "avg", "count") + "(CASE WHEN " + g.condition(0) + " THEN 1" + g.sometimes(" ELSE 0") + " END)"
		},
		func() string { return "count_if(" + g.condition(0) + ")" },
	)
	if g.IntN(4) == 0 {
		call += " FILTER (WHERE " + g.condition(1) + ")"
	}
	return call
}

func (g generator) direction() string { return g.sometimes(" DESC") + pick(g, "", "", " NULLS FIRST") }

func (g generator) limit() string {
	return " LIMIT " + pick(g, "0", "1", "3", "10", "1000") + g.sometimes(" OFFSET 2")
}

func (g generator) where() string {
	return pick(g, "", " WHERE "+g.condition(0), " WHERE "+g.condition(2))
}

func (g generator) from() string {
	spans := pick(g, "t.name = 'a'", "t.duration_ms > 0", "t.service != 'web'", "t.i IS NULL", "t.code = 200", "true")
	on := pick(g, "l.trace_id = t.trace_id", "l.trace_id = t.trace_id", "l.code = t.code", "t.i = l.i", "l.service = t.service")
	return " FROM " + g.one(
		func() string { return "logs l" + g.where() },
		func() string { return "logs l" + g.where() },
		func() string { return "logs l" + g.where() },
		func() string { return "(SELECT * FROM logs l" + g.where() + ") l" + g.where() },
		func() string {
			other := pick(g, "SELECT * FROM logs l"+g.where(), "(SELECT * FROM logs ORDER BY _id LIMIT 9)")
			both := "SELECT * FROM logs l" + g.where() + " UNION ALL " + other
			return pick(g, "("+both+") l", "(WITH u AS ("+both+") SELECT * FROM u l"+g.where()+") l") + g.where()
		},
		func() string {
			return "(SELECT * FROM logs l" + g.where() + " ORDER BY timestamp" + g.direction() + g.limit() + ") l" + g.where()
		},
		func() string {
			return pick(g, "logs l", "(SELECT * FROM logs l"+g.where()+") l") + pick(g, " ", " LEFT ", " RIGHT ", " FULL ") + "JOIN traces t ON " + on +
				g.sometimes(" AND "+spans) + g.sometimes(" AND "+g.condition(0)) + " WHERE " + pick(g, g.condition(1), spans, g.condition(0)+" AND "+spans, g.condition(0)+" OR "+spans)
		},
		func() string {
			return "logs l " + pick(g, "SEMI", "ANTI") + " JOIN traces t ON " + on + " AND " + spans + g.where()
		},
		func() string {
			key := pick(g, "trace_id", "i", "s")
			top := pick(g, "", " ORDER BY timestamp DESC LIMIT 3", " GROUP BY 1 ORDER BY count(*) DESC, 1 NULLS FIRST LIMIT 2")
			return "logs l WHERE l." + key + pick(g, "", "", " NOT") + " IN (SELECT t." + key + " FROM traces t WHERE " + spans + top + ")"
		},
	)
}

// query draws a statement, and says whether it fixes the order of its rows.
func (g generator) query() (sql string, ordered bool) {
	from := g.from()
	// ORDER BY every column fixes the order, save among rows that are alike.
	byAll := func(columns int) string {
		keys := make([]string, columns)
		for i, position := range g.Perm(columns) {
			keys[i] = strconv.Itoa(position+1) + g.direction()
		}
		return " ORDER BY " + strings.Join(keys, ", ") + g.sometimes(g.limit())
	}
	keys, calls := g.several(2, g.key), g.several(3, g.aggregate)
	list := strings.Join(keys, ", ")
	switch g.IntN(7) {
	case 0:
		return "SELECT " + list + from, false
	case 1:
		if !strings.Contains(from, "JOIN") {
			return "SELECT " + list + from + " ORDER BY " + g.sometimes(g.key()+g.direction()+", ") + "l.timestamp" + g.direction() + g.limit(), true
		}
		fallthrough
	case 2:
		return "SELECT " + g.sometimes("DISTINCT ") + list + from + byAll(len(keys)), true
	case 3:
		return "SELECT " + strings.Join(calls, ", ") + from, true
	}
	groups := pick(g, "ALL", "ALL", list, "ROLLUP ("+list+")")
	return "SELECT " + list + ", " + strings.Join(calls, ", ") + from + " GROUP BY " + groups + pick(g, "", "", " HAVING count(*) > 2") + byAll(len(keys)+len(calls)), true
}

// rounded hides the last digits of doubles, in which two ways to interpolate or divide may differ.
func (a answer) rounded() answer {
	for i, column := range a.columns {
		for _, row := range a.rows {
			if f, err := strconv.ParseFloat(row[i], 64); err == nil && column.Type == "DOUBLE" {
				row[i] = strconv.FormatFloat(f+0, 'g', 12, 64)
			}
		}
	}
	return a
}

func TestPushdownIndexesAndFlushChangeNoAnswer(t *testing.T) {
	e := newEngine(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g, ways := generator{rand.New(rand.NewPCG(seed, 1))}, settings(t, loadRandom(t, seed))
			for range 80 {
				sql, ordered := g.query()
				var want answer
				for i, way := range ways {
					got, err := e.run(t.Context(), way, sql)
					require.NoError(t, err, "%s: %s", way.name, sql)
					if got = got.rounded(); !ordered {
						got = got.sorted()
					}
					if i == 0 {
						want = got
					}
					require.Equal(t, want.String(), got.String(), "%s: %s", way.name, sql)
				}
			}
		})
	}
}

func TestNoQueryFailsBecauseAnotherTypeArrived(t *testing.T) {
	uses := []string{
		"k", "k + 1", "-k", "k * 1.5", "k & 1", "(k + 1) << 1", "k % 7", "round(k, 1)", "abs(k)", "sqrt(k)", "upper(k)", "length(k)", "k || 'x'",
		"concat(k, 1)", "substr('abc', k)", "k LIKE '1%'", "k = 1", "k = 'a'", "k = true", "NOT k", "k IS TRUE", "k IN (1, 'a')", "k IN [1, 2]",
		"k BETWEEN 1 AND 2", "k = severity_number", "k = body", "k < timestamp", "k = other", "k < other", "k::INT", "k::DOUBLE", "k::BOOLEAN",
		"k::TIMESTAMP", "k::JSON", "k ->> 'a'", "k[1]", "coalesce(k, 0)", "coalesce(k, 'a')", "coalesce(k, other) + 1", "nullif(k, '') + 1",
		"CASE WHEN k THEN 1 END", "CASE WHEN true THEN k ELSE 0 END", "CASE k WHEN 1 THEN 1 END", "greatest(k, 1)", "[k, 1]", "[k][1] + 1",
		"list_transform([k], lambda x: x + 1)", "list_contains([1, severity_number], k)", "to_seconds(k)", "INTERVAL (k) MINUTE", "to_timestamp(k)",
		"epoch_ms(k)", "date_trunc('day', k)", "timestamp + k * INTERVAL 1 SECOND", "to_json(k)", "format('{}', k)", "match(k, 'a')",
		"sum(k) & 1", "avg(k)", "stddev(k)", "p99(k)", "median(k)", "quantile_cont(k, 0.5)", "approx_quantile(k, 0.5)", "max(k) + 1", "upper(max(k))",
		"max(k) = 'a'", "any_value(k) + 1", "arg_max(k, timestamp) + 1", "arg_max(body, k)", "bool_or(k)", "count_if(k)", "string_agg(k, ',')",
		"list(k)[1] + 1", "list_sum(list(k))", "list_avg([k])", "histogram(k)", "corr(k, other)", "count(*) FILTER (k)", "lag(k) OVER () + 1",
		"count(*) OVER (ORDER BY k RANGE 1 PRECEDING)", "k IN (SELECT 1)", "1 IN (SELECT k FROM logs)", "(SELECT max(k) FROM logs) + 1",
		"k = ANY ([1, 2])", "k > ALL (SELECT unnest([1]))", "(k, other) = (1, 1)", "printf('%d%% %s', k, k)", "format('{:.1f}', avg(k))",
		"k // 100", "(k // 2) & 1", "{'a': k}.a + 1", "len(k)", "list_max([k])", "json_object('a', k)", "json_valid(k)", "k IN ([1, 2])",
	}
	e := newEngine(t)
	with := func(kinds ...any) setting {
		f := scantest.New(t)
		for _, k := range kinds {
			f.AddLogs(logsOf(t, logLine{service: "web", body: "x", attributes: values{"k": k, "other": 1}}))
		}
		return setting{data: f}
	}
	stages := []setting{with(1), with(2.5), with("a"), with(true), with(1, "a"), with(1, 2.5, "a", true, values{"a": 1})}
	for _, use := range uses {
		for _, from := range []string{"logs", "(SELECT k, other, body, timestamp, severity_number FROM logs LIMIT 9)"} {
			for i, stage := range stages {
				if _, err := e.run(t.Context(), stage, "SELECT "+use+" FROM "+from); err != nil {
					t.Errorf("%s from %s, at stage %d: %.200v", use, from, i, err)
					break
				}
			}
		}
	}
}
