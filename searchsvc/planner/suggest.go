package planner

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
)

// suggest words the known names that a wrong one may be a slip for, as the end of an error's message.
func suggest(wrong string, known []string) string {
	return nearest(wrong, known, "; did you mean %s?", len(wrong)/4+1)
}

// suggestColumn names the nearest columns, however far off they are.
func suggestColumn(wrong string, known []string) string {
	return cmp.Or(suggest(wrong, known), nearest(wrong, known, "; the nearest is %s", math.MaxInt))
}

func nearest(wrong string, known []string, wording string, farthest int) string {
	const suggestions, longestName = 3, 128
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	wanted := strings.ToLower(wrong)
	for _, name := range known {
		if name == "" || len(name) > longestName || len(wanted) > longestName {
			continue
		}
		lower := strings.ToLower(name)
		distance := editDistance(wanted, lower)
		if len(wanted) > 2 && strings.Contains(lower, wanted) {
			// A part of a name, such as "route" for "http.route", is as near as a slip of the fingers.
			distance = min(distance, 2)
		}
		if distance <= farthest {
			near = append(near, candidate{name, distance})
		}
	}
	if len(near) == 0 {
		return ""
	}
	slices.SortFunc(near, func(a, b candidate) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	near = slices.DeleteFunc(slices.Compact(near), func(c candidate) bool { return c.distance > near[0].distance+1 })
	names := mapped(near[:min(len(near), suggestions)], func(c candidate) string { return syntax.Quote(c.name) })
	return fmt.Sprintf(wording, strings.Join(names, " or "))
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
