package scan_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/searchsvc/query"
)

// The model is a table held as plain values: nil, string, int64 or float64, by column.
type modelRow map[query.Column]any

func builtin(name string, as query.Type) query.Column { return query.Column{Name: name, As: as} }

func field(name string, as query.Type) query.Column {
	return query.Column{Source: query.Field, Name: name, As: as}
}

var (
	timestamp = builtin("timestamp", query.Time)
	service   = builtin("service", query.Text)
	body      = builtin("body", query.Text)
	traceID   = builtin("trace_id", query.Text)
	sequence  = field("n", query.Int)
	user      = field("user", query.Text)
	status    = field("status", query.Int)
	latency   = field("latency", query.Float)
	queue     = field("queue", query.Text)
	mixedText = field("mixed", query.Text)
	mixedSize = field("mixed", query.Float)

	modelColumns = []query.Column{timestamp, service, body, traceID, sequence, user, status, latency, queue, mixedText, mixedSize}
	modelWords   = strings.Fields("disk full user logged in Timeout timeout retry ssh2 10.0.0.1 10.0.0.11 naïve 数据库")
)

const modelStart = int64(1_800_000_000e9)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// drawLogs makes the rows from first up to end, both as a request and for the model.
func drawLogs(r *rand.Rand, first, end int) (plog.Logs, []modelRow) {
	logs := plog.NewLogs()
	lists := map[string]plog.LogRecordSlice{}
	for _, name := range []string{"api", "db", "web"} {
		group := logs.ResourceLogs().AppendEmpty()
		group.Resource().Attributes().PutStr("service.name", name)
		lists[name] = group.ScopeLogs().AppendEmpty().LogRecords()
	}
	var rows []modelRow
	for n := first; n < end; n++ {
		name := pick(r, "api", "api", "api", "db", "web")
		row := modelRow{service: name, sequence: int64(n), timestamp: modelStart + int64(n/3+r.IntN(40))*1e7}
		record := lists[name].AppendEmpty()
		record.SetTimestamp(pcommon.Timestamp(row[timestamp].(int64)))
		attributes := record.Attributes()
		attributes.PutInt("n", int64(n))
		drawBody(r, row, record)
		if name != "db" {
			id := pcommon.TraceID{1, byte(n >> 11), byte(n >> 3)}
			record.SetTraceID(id)
			row[traceID], row[user], row[status] = id.String(), "u"+strconv.Itoa(r.IntN(1+r.IntN(9000))), pick[int64](r, 200, 200, 200, 404, 500)
			attributes.PutStr("user", row[user].(string))
			attributes.PutInt("status", row[status].(int64))
		}
		if r.IntN(4) > 0 {
			row[latency] = math.Round(r.NormFloat64()*4000) / 8
			attributes.PutDouble("latency", row[latency].(float64))
		}
		switch whole := r.IntN(20); r.IntN(6) {
		case 0:
			attributes.PutInt("mixed", int64(whole))
			row[mixedText], row[mixedSize] = strconv.Itoa(whole), float64(whole)
		case 1:
			attributes.PutStr("mixed", strconv.Itoa(whole)+".5")
			row[mixedText], row[mixedSize] = strconv.Itoa(whole)+".5", float64(whole)+0.5
		case 2:
			attributes.PutBool("mixed", true)
			row[mixedText] = "true"
		}
		rows = append(rows, row)
	}
	return logs, rows
}

func drawBody(r *rand.Rand, row modelRow, record plog.LogRecord) {
	switch name := pick(r, "mail", "print", "sync"); {
	case r.IntN(30) == 0:
		return
	case row[service] == "db" && r.IntN(10) == 0:
		row[queue], row[body] = name, fmt.Sprintf(` {"\u0071ueue":"\u%04x%s"}`, name[0], name[1:])
	case row[service] == "db":
		row[queue], row[body] = name, fmt.Sprintf(`{"queue":%q,"job":%d}`, name, r.IntN(5000))
	default:
		row[body] = fmt.Sprintf("%s %s %d %s", pick(r, modelWords...), pick(r, modelWords...), r.IntN(3000), pick(r, modelWords...))
	}
	record.Body().SetStr(row[body].(string))
}

func compareValues(a, b any) int {
	switch a := a.(type) {
	case string:
		return cmp.Compare(a, b.(string))
	case int64:
		return cmp.Compare(a, b.(int64))
	default:
		return cmp.Compare(a.(float64), b.(float64))
	}
}

func valueOfLiteral(l query.Literal) any {
	switch l.Type {
	case query.Text:
		return l.Text
	case query.Float:
		return l.Float
	default:
		return l.Int
	}
}

// truth is three-valued, ordered so that AND is the least and OR the greatest.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func truthOf(value any, test func() bool) truth {
	switch {
	case value == nil:
		return unknown
	case test():
		return yes
	}
	return no
}

func (row modelRow) passes(filter query.Filter) truth {
	switch f := filter.(type) {
	case query.And:
		result := yes
		for _, member := range f {
			result = min(result, row.passes(member))
		}
		return result
	case query.Or:
		result := no
		for _, member := range f {
			result = max(result, row.passes(member))
		}
		return result
	case query.Not:
		return yes - row.passes(f.Of)
	case query.IsNull:
		return truthOf(true, func() bool { return row[f.Column] == nil })
	case query.Compare:
		return truthOf(row[f.Column], func() bool {
			sign := compareValues(row[f.Column], valueOfLiteral(f.Value))
			return []bool{sign == 0, sign != 0, sign < 0, sign <= 0, sign > 0, sign >= 0}[f.Operator]
		})
	case query.In:
		return truthOf(row[f.Column], func() bool {
			return slices.ContainsFunc(f.Values, func(l query.Literal) bool { return valueOfLiteral(l) == row[f.Column] })
		})
	case query.Pattern:
		return truthOf(row[f.Column], func() bool { return f.Regexp.MatchString(row[f.Column].(string)) })
	case query.Match:
		text, _ := row[*f.Column].(string)
		return truthOf(true, func() bool { return f.Query.Matcher().Matches([]byte(text)) })
	}
	return yes
}

func (row modelRow) value(expr query.Expr) any {
	if bucket, ok := expr.(query.TimeBucket); ok {
		return row[bucket.Of].(int64) - (row[bucket.Of].(int64)-bucket.Origin)%bucket.Width
	}
	return row[expr.(query.Column)]
}

// answer gives every output row of a request, whatever its Top.
func answer(rows []modelRow, request *query.Request) (out [][]any) {
	groups := map[[2]any][]modelRow{}
	if request.Grouped && len(request.GroupBy) == 0 {
		groups[[2]any{}] = nil
	}
	for _, row := range rows {
		if row.passes(request.Filter) != yes {
			continue
		}
		var key [2]any
		for i, expr := range request.GroupBy {
			key[i] = row.value(expr)
		}
		if request.Grouped {
			groups[key] = append(groups[key], row)
			continue
		}
		values := make([]any, len(request.Columns))
		for i, expr := range request.Columns {
			values[i] = row.value(expr)
		}
		out = append(out, values)
	}
	for key, members := range groups {
		values := slices.Clone(key[:len(request.GroupBy)])
		for _, a := range request.Aggregates {
			values = append(values, aggregateOf(a, members))
		}
		out = append(out, values)
	}
	return out
}

func aggregateOf(a query.Aggregate, rows []modelRow) any {
	var values []any
	for _, row := range rows {
		switch {
		case row.passes(a.Where) != yes:
		case a.Function == query.CountRows:
			values = append(values, "")
		case row.value(a.Of) != nil:
			values = append(values, row.value(a.Of))
		}
	}
	slices.SortFunc(values, compareValues)
	var sum float64
	for _, value := range values {
		whole, _ := value.(int64)
		fraction, _ := value.(float64)
		sum += float64(whole) + fraction
	}
	switch {
	case a.Function == query.CountRows || a.Function == query.Count:
		return int64(len(values))
	case a.Function == query.CountDistinct:
		return int64(len(slices.Compact(values)))
	case len(values) == 0:
		return nil
	case a.Function == query.Min:
		return values[0]
	case a.Function == query.Max:
		return values[len(values)-1]
	case a.Function == query.Avg:
		return sum / float64(len(values))
	case a.Type() == query.Huge:
		return int64(sum)
	}
	return sum
}

func drawLiteral(r *rand.Rand, rows []modelRow, column query.Column) query.Literal {
	for {
		switch value := pick(r, rows...)[column].(type) {
		case string:
			return query.Literal{Type: query.Text, Text: value + pick(r, "", "", "", "0")}
		case int64:
			return query.Literal{Type: column.As, Int: value + pick[int64](r, 0, 0, 1)}
		case float64:
			return query.Literal{Type: query.Float, Float: value}
		}
	}
}

func drawFilter(r *rand.Rand, rows []modelRow, depth int) query.Filter {
	column := pick(r, modelColumns...)
	switch kind := r.IntN(7 + 5*min(depth, 1)); kind {
	case 0:
		return query.IsNull{Column: column}
	case 1:
		return query.In{Column: column, Values: []query.Literal{drawLiteral(r, rows, column), drawLiteral(r, rows, column)}}
	case 2:
		return query.Pattern{Column: pick(r, body, body, user, traceID, queue), Regexp: regexp.MustCompile(pick(r,
			`(?s)^.*imeout.*$`, `(?is)^.*TIMEOUT r.*$`, `(?s)^user.*in$`, `0\.0\.1 `, `ssh2 [0-9]*7 `, `full|数据`, `(?s)^u12.*$`, `^0100`, `ail`, `(?i)NAÏVE`))}
	case 3:
		parsed, err := fulltext.Parse(pick(r, "timeout", `"user logged"`, "10.0.0.1", "ssh* -disk", "-retry", "数据 OR 1234", "mail 17", "-mail", "u12*"))
		if err != nil {
			panic(err)
		}
		return query.Match{Column: pick(r, &body, &body, &queue, &user, &traceID), Query: parsed}
	case 4:
		return query.Compare{Column: column, Value: drawLiteral(r, rows, column)}
	case 5, 6:
		return query.Compare{Column: column, Operator: query.Operator(r.IntN(6)), Value: drawLiteral(r, rows, column)}
	case 7:
		return query.Not{Of: drawFilter(r, rows, depth-1)}
	case 8:
		return query.Or{drawFilter(r, rows, depth-1), drawFilter(r, rows, depth-1)}
	default:
		return query.And{drawFilter(r, rows, depth-1), drawFilter(r, rows, depth-1)}
	}
}

func drawRequest(r *rand.Rand, rows []modelRow) *query.Request {
	request := &query.Request{Grouped: r.IntN(2) == 0}
	if r.IntN(6) > 0 {
		request.Filter = drawFilter(r, rows, 2)
	}
	if !request.Grouped {
		request.Columns = []query.Expr{pick(r, append(modelColumns, timestamp, timestamp, timestamp)...), sequence, pick(r, modelColumns...)}
	}
	for request.Grouped && len(request.GroupBy) < 2 && r.IntN(3) > 0 {
		bucket := query.TimeBucket{Of: timestamp, Width: pick[int64](r, 1e6, 1e9, 7e9, 3600e9), Origin: pick[int64](r, 0, 5e8)}
		request.GroupBy = append(request.GroupBy, pick[query.Expr](r, bucket, bucket, service, service, user, status, queue, traceID, mixedText))
	}
	for request.Grouped && (len(request.Aggregates) == 0 || r.IntN(3) == 0) {
		a := pick(r, query.Aggregate{}, query.Aggregate{}, query.Aggregate{}, query.Aggregate{},
			query.Aggregate{Function: pick(r, query.Sum, query.Avg), Of: pick(r, status, latency, mixedSize)},
			query.Aggregate{Function: pick(r, query.Count, query.CountDistinct), Of: pick(r, modelColumns...)},
			query.Aggregate{Function: pick(r, query.Min, query.Max), Of: pick(r, modelColumns...)})
		if r.IntN(5) == 0 {
			a.Where = drawFilter(r, rows, 0)
		}
		request.Aggregates = append(request.Aggregates, a)
	}
	if r.IntN(3) > 0 {
		// The order is total: it ends with the sequence, or with all the group's keys.
		request.Top = &query.Top{Limit: pick(r, 1, 10, 300)}
		outputs := []int{0, 1}
		if request.Grouped {
			outputs = append([]int{len(request.GroupBy)}, outputs[:len(request.GroupBy)]...)
		}
		for _, output := range outputs {
			request.Top.Order = append(request.Top.Order, query.Order{Output: output, Descending: r.IntN(3) > 0, NullsFirst: r.IntN(5) == 0})
		}
	}
	return request
}

// settle puts output rows in the request's order, or else in any fixed one, and applies its limit.
func settle(out [][]any, request *query.Request) [][]any {
	var orders []query.Order
	if request.Top != nil {
		orders = slices.Clone(request.Top.Order)
	}
	for output := range request.Outputs() {
		orders = append(orders, query.Order{Output: output})
	}
	slices.SortFunc(out, func(a, b []any) int {
		for _, order := range orders {
			x, y := a[order.Output], b[order.Output]
			switch {
			case x == y:
			case x == nil || y == nil:
				if (x == nil) == order.NullsFirst {
					return -1
				}
				return 1
			case order.Descending:
				return compareValues(y, x)
			default:
				return compareValues(x, y)
			}
		}
		return 0
	})
	if request.Top != nil {
		out = out[:min(len(out), request.Top.Limit)]
	}
	return out
}
