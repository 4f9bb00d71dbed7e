package question

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Answer maps the key of each group to its measures, or the key of each row to nothing.
type Answer map[string][]float64

// Key joins the parts that identify a group or row. A time is given as TimeKey gives it.
func Key(parts ...string) string { return strings.Join(parts, " | ") }

// TimeKey is a time as a part of a key.
func TimeKey(unixNanos int64) string { return strconv.FormatInt(unixNanos, 10) }

// Tolerance is the relative error allowed to a store's estimates.
type Tolerance struct{ Percentile, Distinct float64 }

// Check tells how an answer differs from the truth.
func (q *Question) Check(got, truth Answer, tolerance Tolerance) error {
	if len(got) != len(truth) {
		return fmt.Errorf("%d rows, not %d", len(got), len(truth))
	}
	const rounding = 1e-6
	allowed := [...]float64{Count: 0, Average: rounding, P99: tolerance.Percentile, Distinct: tolerance.Distinct}
	for key, want := range truth {
		values, found := got[key]
		if !found || len(values) != len(want) {
			return fmt.Errorf("no row for %.120q", key)
		}
		for i, value := range values {
			if !(math.Abs(value-want[i]) <= allowed[q.Measures[i].Function]*math.Abs(want[i])) {
				return fmt.Errorf("%v for %q, not %v", values, key, want)
			}
		}
	}
	return nil
}
