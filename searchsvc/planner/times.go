package planner

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/timetext"
	"github.com/openwit/openwit/searchsvc/query"
)

const day = 24 * time.Hour

// bucketOrigin is the Monday from which DuckDB's time_bucket counts.
var bucketOrigin = time.Date(2000, time.January, 3, 0, 0, 0, 0, time.UTC)

// instant makes a constant date or timestamp. It keeps its nanoseconds, whatever its class, for
// when it meets a column that has them.
func (p *planner) instant(at time.Time, class signature.Class) *term {
	t := term{shape: of(class), value: &value{instant: at.UTC()}, name: strconv.Itoa(at.Nanosecond())}
	switch class {
	case signature.Nanos:
		nanos, _ := timetext.Nanos(at)
		t.value.Literal = query.Literal{Type: query.Time, Int: nanos}
		t.form = "make_timestamp_ns(" + strconv.FormatInt(nanos, 10) + ")"
	case signature.Date:
		t.form = "CAST('" + t.value.instant.Format(time.DateOnly) + "' AS DATE)"
	case signature.Zoned:
		t.form = "make_timestamptz(" + strconv.FormatInt(at.UnixMicro(), 10) + ")"
	default:
		t.form = "make_timestamp(" + strconv.FormatInt(at.UnixMicro(), 10) + ")"
	}
	return p.add(t)
}

func isTime(class signature.Class) bool { return class.IsInstant() || class == signature.Date }

// moment gives the time that a term is known to be or to spell.
func (t *term) moment() (time.Time, bool) {
	if text, ok := t.text(); ok {
		return timetext.Instant(text)
	}
	if t.value == nil || !isTime(t.class) {
		return time.Time{}, false
	}
	return t.value.instant, true
}

// duration gives the length of time that a term is known to be or to spell.
func (t *term) duration() (time.Duration, bool) {
	if text, ok := t.text(); ok {
		return timetext.Interval(text)
	}
	if t.value == nil || t.class != signature.Interval {
		return 0, false
	}
	return time.Duration(t.value.Int), true
}

// asNanos gives a time or a text as TIMESTAMP_NS. DuckDB's own casts would drop a text's offset, and
// fail for a bound such as the year 9999.
func (p *planner) asNanos(t *term) *term {
	if at, ok := t.moment(); ok {
		return p.instant(at, signature.Nanos)
	}
	switch nanos := of(signature.Nanos); {
	case t.op == opDate:
		return t.args[0]
	case t.textual():
		return p.sql(nanos, "CAST(CAST("+hole+" AS TIMESTAMPTZ_NS) AS TIMESTAMP_NS)", t)
	case t.class == signature.Any:
		return p.sql(nanos, "CAST("+hole+" AS TIMESTAMP_NS)", t)
	case isTime(t.class) && t.class != signature.Nanos:
		return p.sql(nanos, "openwit_nanos(CAST("+hole+" AS TIMESTAMP))", t)
	}
	return t
}

// asMicros gives a time or a text as TIMESTAMP.
func (p *planner) asMicros(t *term) *term {
	if at, ok := t.moment(); ok {
		return p.instant(at, signature.Timestamp)
	}
	switch micros := of(signature.Timestamp); {
	case t.class == signature.Nanos:
		return p.add(term{op: opRetimed, form: "openwit_micros(" + hole + ")", args: []*term{t}, shape: micros})
	case t.textual():
		return p.sql(micros, "CAST(CAST("+hole+" AS TIMESTAMPTZ) AS TIMESTAMP)", t)
	case t.class == signature.Zoned:
		return p.add(term{op: opRetimed, form: "CAST(" + hole + " AS TIMESTAMP)", args: []*term{t}, shape: micros})
	}
	return t
}

// unifyTimes converts terms that are compared or stand for one another, where some are times.
func (p *planner) unifyTimes(terms []*term) {
	some := func(class signature.Class) bool {
		return slices.ContainsFunc(terms, func(t *term) bool { return t.class == class })
	}
	var convert func(*term) *term
	switch {
	case some(signature.Nanos):
		convert = p.asNanos
	// A term of unknown type may have nanoseconds, and DuckDB compares those with no zoned time.
	case some(signature.Timestamp), some(signature.Zoned) && some(signature.Any):
		convert = p.asMicros
	default:
		return
	}
	for i, t := range terms {
		terms[i] = convert(t)
	}
}

// timeCall gives the calls on times that the planner works out or the scan can compute, or nil.
func (p *planner) timeCall(name string, args []*term) *term {
	switch {
	case len(args) == 0:
		return p.clock(name)
	case name == "ago" && len(args) == 1:
		return p.call("-", p.clock("now"), args[0])
	case (name == "+" || name == "-") && len(args) == 2:
		return p.shifted(args[0], args[1], name == "-")
	case (name == "date_trunc" || name == "datetrunc") && len(args) == 2:
		return p.truncated(args[0], args[1])
	case name == "time_bucket" && len(args) >= 2:
		return p.timeBucket(args)
	case strings.HasPrefix(name, "to_") && strings.HasSuffix(name, "s") && len(args) == 1:
		count, whole := args[0].whole()
		unit, fixed := timetext.Unit(name[len("to_"):])
		if !whole || !fixed {
			return nil
		}
		if length, fits := timetext.Times(count, unit); fits {
			return p.known(signature.Interval, name+"("+strconv.FormatInt(count, 10)+")", query.Literal{Type: query.Int, Int: int64(length)})
		}
	}
	return nil
}

// clock gives the statement's time in the form that a name asks for, or nil.
func (p *planner) clock(name string) *term {
	switch name {
	case "now", "current_timestamp", "get_current_timestamp", "transaction_timestamp":
		return p.instant(p.now, signature.Zoned)
	case "localtimestamp", "current_localtimestamp":
		return p.instant(p.now, signature.Timestamp)
	case "today", "current_date":
		return p.instant(p.now.Truncate(day), signature.Date)
	case "current_time":
		return p.call("get_current_time")
	case "localtime":
		return p.call("current_localtime")
	}
	return nil
}

func (p *planner) shifted(from, by *term, back bool) *term {
	at, known := from.moment()
	length, fixed := by.duration()
	if !known || !fixed || !isTime(from.class) {
		return nil
	}
	if back {
		length = -length
	}
	if from.class == signature.Date {
		return p.instant(at.Add(length), signature.Timestamp)
	}
	return p.instant(at.Add(length), from.class)
}

func (p *planner) truncated(unit, t *term) *term {
	name, known := unit.text()
	if !known {
		return nil
	}
	width, fixed := timetext.Unit(name)
	switch {
	case t.class == signature.Nanos && fixed:
		return p.bucket(t, width, bucketOrigin)
	case t.class == signature.Nanos && slices.Contains([]string{"month", "quarter", "year"}, strings.ToLower(name)):
		// By way of days, which the scan can group by.
		return p.sql(of(signature.Nanos), "CAST(date_trunc("+hole+", "+hole+") AS TIMESTAMP_NS)", unit, p.bucket(t, day, bucketOrigin))
	case t.value != nil && t.class.IsInstant() && fixed:
		// Go counts from a Monday too.
		return p.instant(t.value.instant.Truncate(width), t.class)
	}
	return nil
}

func (p *planner) timeBucket(args []*term) *term {
	width, fixed := args[0].duration()
	if !fixed || width <= 0 || args[1].class != signature.Nanos || len(args) > 3 {
		return nil
	}
	origin := bucketOrigin
	if len(args) == 3 {
		if offset, ok := args[2].duration(); ok {
			origin = origin.Add(offset)
		} else if origin, ok = args[2].moment(); !ok {
			return nil
		}
	}
	if _, fits := timetext.Nanos(origin); !fits || width > 100*365*day {
		return nil
	}
	return p.bucket(args[1], width, origin)
}

func (p *planner) bucket(t *term, width time.Duration, origin time.Time) *term {
	bucket := query.TimeBucket{Width: int64(width), Origin: remainder(origin.UnixNano(), int64(width))}
	made := term{
		form:  "openwit_bucket(" + hole + ", " + strconv.FormatInt(bucket.Width, 10) + ", " + strconv.FormatInt(bucket.Origin, 10) + ")",
		args:  []*term{t},
		shape: of(signature.Nanos),
	}
	if column, ok := t.column(); ok {
		bucket.Of = column
		made.table, made.expr = t.table, bucket
	}
	return p.add(made)
}

func remainder(n, divisor int64) int64 { return (n%divisor + divisor) % divisor }

// compareBucket restates a comparison of a bucket with a time as bounds on the bucket's column. It
// gives nil near the ends of the range of times.
func compareBucket(bucket query.TimeBucket, operator query.Operator, at int64) query.Filter {
	const safe = 1 << 62
	if at > safe || at < -safe {
		return nil
	}
	floor := at - remainder(at-bucket.Origin, bucket.Width)
	next, ceiling := floor+bucket.Width, floor
	if floor != at {
		ceiling = next
	}
	bound := func(operator query.Operator, at int64) query.Filter {
		return query.Compare{Column: bucket.Of, Operator: operator, Value: query.Literal{Type: query.Time, Int: at}}
	}
	switch operator {
	case query.Less:
		return bound(query.Less, ceiling)
	case query.LessOrEqual:
		return bound(query.Less, next)
	case query.Greater:
		return bound(query.GreaterOrEqual, next)
	case query.GreaterOrEqual:
		return bound(query.GreaterOrEqual, ceiling)
	case query.Equal:
		return query.And{bound(query.GreaterOrEqual, ceiling), bound(query.Less, next)}
	default:
		return query.Or{bound(query.Less, ceiling), bound(query.GreaterOrEqual, next)}
	}
}
