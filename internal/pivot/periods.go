package pivot

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/openwit/openwit/internal/intern"
	"github.com/openwit/openwit/internal/schema"
)

const (
	// maxPeriods is the most files into which one dataset's rows are cut by time.
	maxPeriods = 8
	// minGain is how much one more file must narrow the time range of the average row's file. The
	// gains of all cuts together are at most the whole range, so a day's rows are cut at most once.
	minGain = 12 * time.Hour
)

// hour is the rows of one hour. Cuts fall between hours.
type hour struct {
	code        uint32
	rows        int
	first, last int64
}

// periods cuts the rows of an All by time. It gives the period of each row, which is nil if there is
// only one, and the number of rows in each period.
func (s *Selection) periods() (periodOf []uint32, sizes []int) {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range s.sources {
		first, last = min(first, s.sources[i].MinTime), max(last, s.sources[i].MaxTime)
	}
	if uint64(last-first) <= uint64(minGain) {
		return nil, []int{s.rows}
	}

	var codes intern.Words
	var hours []hour
	periodOf = make([]uint32, s.rows)
	for row, t := range s.Column(schema.Timestamp.Key).Words {
		code := codes.Add(t / int64(time.Hour))
		if int(code) == len(hours) {
			hours = append(hours, hour{code: code, first: t, last: t})
		}
		h := &hours[code]
		h.rows, h.first, h.last = h.rows+1, min(h.first, t), max(h.last, t)
		periodOf[row] = code
	}
	slices.SortFunc(hours, func(a, b hour) int { return cmp.Compare(a.first, b.first) })

	periods := cut(hours, float64(s.rows)*float64(minGain))
	periodOfHour, sizes := make([]uint32, len(hours)), make([]int, len(periods))
	for i, period := range periods {
		for _, h := range period {
			periodOfHour[h.code] = uint32(i)
			sizes[i] += h.rows
		}
	}
	for row, code := range periodOf {
		periodOf[row] = periodOfHour[code]
	}
	return periodOf, sizes
}

// cut makes the best cut again and again. A query reads every file that its time range touches, so
// a file costs its rows times its own range: cuts go first around the bulk of the rows, and evenly
// spread rows are cut into equal parts.
func cut(hours []hour, worthwhile float64) [][]hour {
	periods := [][]hour{hours}
	for len(periods) < maxPeriods {
		best, bestAt, bestGain := -1, 0, worthwhile
		for i, period := range periods {
			if at, gain := bestCut(period); gain > bestGain {
				best, bestAt, bestGain = i, at, gain
			}
		}
		if best < 0 {
			break
		}
		periods = slices.Replace(periods, best, best+1, periods[best][:bestAt], periods[best][bestAt:])
	}
	return periods
}

// bestCut finds the hour before which a cut saves most, and says how much.
func bestCut(hours []hour) (at int, gain float64) {
	first, last := hours[0].first, hours[len(hours)-1].last
	before, after := 0, 0
	for _, h := range hours {
		after += h.rows
	}
	for i := 1; i < len(hours); i++ {
		before, after = before+hours[i-1].rows, after-hours[i-1].rows
		saved := float64(before)*float64(last-hours[i-1].last) + float64(after)*float64(hours[i].first-first)
		if saved > gain {
			at, gain = i, saved
		}
	}
	return at, gain
}
