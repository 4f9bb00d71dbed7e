package filter

import (
	"math"

	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// keyRange is the words whose dense.Key is from low to high, both included.
type keyRange struct{ low, high int64 }

var (
	everyKey = keyRange{math.MinInt64, math.MaxInt64}
	noKey    = keyRange{math.MaxInt64, math.MinInt64}
)

// rangeOf gives the keys, in a column of the given type, that stand in a relation other than
// NotEqual to a literal. An integer and a double are compared by their exact values.
func rangeOf(columnType query.Type, operator query.Operator, literal query.Literal) keyRange {
	// floor is the highest key not above the literal, and ceiling the lowest not below it.
	var floor, ceiling int64
	below := operator == query.Less || operator == query.LessOrEqual
	switch {
	case columnType == query.Int && literal.Type == query.Float:
		tooHigh, tooLow := !(literal.Float < 1<<63), literal.Float < -(1<<63)
		if tooHigh || tooLow {
			if operator != query.Equal && below == tooHigh {
				return everyKey
			}
			return noKey
		}
		floor, ceiling = int64(math.Floor(literal.Float)), int64(math.Ceil(literal.Float))
	case columnType == query.Float && literal.Type == query.Int:
		nearest := float64(literal.Int)
		floor = dense.Key(query.Float, dense.Word(nearest))
		ceiling = floor
		if nearest == 1<<63 || int64(nearest) > literal.Int {
			floor--
		} else if int64(nearest) < literal.Int {
			ceiling++
		}
	case columnType == query.Float:
		floor = dense.Key(query.Float, dense.Word(literal.Float))
		ceiling = floor
	default:
		floor = dense.Key(columnType, literal.Int)
		ceiling = floor
	}

	switch {
	case operator == query.Equal:
		return keyRange{ceiling, floor}
	case operator == query.LessOrEqual:
		return keyRange{math.MinInt64, floor}
	case operator == query.GreaterOrEqual:
		return keyRange{ceiling, math.MaxInt64}
	case operator == query.Less && ceiling > math.MinInt64:
		return keyRange{math.MinInt64, ceiling - 1}
	case operator == query.Greater && floor < math.MaxInt64:
		return keyRange{floor + 1, math.MaxInt64}
	}
	return noKey
}

// judge tells how many of some keys from low to high are in the range.
func (r keyRange) judge(low, high int64) Verdict {
	switch {
	case high < r.low || low > r.high || r.low > r.high:
		return None
	case low >= r.low && high <= r.high:
		return All
	}
	return Unknown
}

func (r keyRange) askZones(c *segment.Column, rows int) (answer, bool) {
	zones := c.Zones()
	if zones == nil {
		return answer{}, false
	}
	known := answer{sure: rowset.New(rows), maybe: rowset.New(rows)}
	for _, zone := range zones.Blocks {
		verdict := r.judge(dense.Key(c.Type, zone.Min), dense.Key(c.Type, zone.Max))
		switch {
		case zone.Values == 0, verdict == None && !zone.NaN:
		case verdict == All && !zone.NaN && zone.Values == zone.End-zone.Start:
			known.sure.AddRange(zone.Start, zone.End)
		default:
			known.maybe.AddRange(zone.Start, zone.End)
		}
	}
	return known, true
}
