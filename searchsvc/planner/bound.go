package planner

import (
	"math"
	"time"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/query"
)

// epochUnits gives the nanoseconds in one of each function's results.
var epochUnits = map[string]float64{"epoch": 1e9, "epoch_ms": 1e6, "epoch_us": 1e3, "epoch_ns": 1}

// bound gives a filter that holds wherever a comparison does which the scan cannot compute, such as
// epoch(timestamp) > 1e9, so that files are still pruned. It gives nil if it knows of none.
func (p *planner) bound(operator query.Operator, a, b *term) (*table, query.Filter) {
	if operator == query.NotEqual || !b.constant() {
		return nil, nil
	}
	if a.op == opResized {
		if column, ok := a.args[0].column(); ok && b.value != nil && b.class == signature.Int && b.value.Type == query.Int {
			return a.args[0].table, query.Compare{Column: column, Operator: operator, Value: b.value.Literal}
		}
		return nil, nil
	}
	at, known := nanosOf(b)
	if unit := epochUnits[a.op]; unit != 0 && b.class.IsNumber() && len(a.args) == 1 && a.args[0].class.IsInstant() {
		if b = p.fold(b); b.value != nil {
			a, at, known = a.args[0], b.value.float()*unit, true
		}
	}
	rises := true
	for known && a.expr == nil {
		var by float64
		switch {
		case a.op == opRetimed:
			a = a.args[0]
		case a.op != "+" && a.op != "-" || len(a.args) != 2:
			known = false
		case a.op == "-" && a.args[0].constant():
			by, known = nanosOf(a.args[0])
			a, at, rises = a.args[1], by-at, !rises
		default:
			if by, known = nanosOf(a.args[1]); a.op == "-" {
				by = -by
			}
			a, at = a.args[0], at-by
		}
	}
	column, ok := a.column()
	if !known || !ok || column.As != query.Time || !(math.Abs(at) < 1<<62) {
		return nil, nil
	}
	// The slack covers every rounding on the way.
	const slack = int64(2 * time.Second)
	after := query.Compare{Column: column, Operator: query.GreaterOrEqual, Value: query.Literal{Type: query.Time, Int: int64(at) - slack}}
	before := query.Compare{Column: column, Operator: query.LessOrEqual, Value: query.Literal{Type: query.Time, Int: int64(at) + slack}}
	switch {
	case operator == query.Equal:
		return a.table, query.And{after, before}
	case rises == (operator == query.Greater || operator == query.GreaterOrEqual):
		return a.table, after
	}
	return a.table, before
}

// nanosOf gives a known time since 1970, or a known length of time.
func nanosOf(t *term) (float64, bool) {
	if at, ok := t.moment(); ok {
		return float64(at.Unix())*1e9 + float64(at.Nanosecond()), true
	}
	length, ok := t.duration()
	return float64(length), ok
}
