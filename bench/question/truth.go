package question

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/openwit/openwit/bench/workload"
)

// WorkOut fills in the truths of the cases, in one pass over each spool.
func WorkOut(ctx context.Context, cases []Case, spools []*workload.Spool) error {
	for _, spool := range spools {
		r := &record{cells: map[Field]*cell{}}
		var tallies []*tally
		for i := range cases {
			c := &cases[i]
			if c.Questions[0].Signal != spool.Signal {
				continue
			}
			c.Truths = make([]Answer, len(c.Questions))
			for n := range c.Questions {
				tallies = append(tallies, newTally(r, &c.Questions[n], &c.Truths[n]))
			}
		}
		if tallies == nil {
			continue
		}
		err := spool.Each(ctx, 1, func(_ int, request []byte) error {
			rows, err := workload.Rows(spool.Signal, request)
			for _, row := range rows {
				r.load(row)
				for _, t := range tallies {
					t.add(row.Time)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, t := range tallies {
			t.finish()
		}
	}
	return nil
}

// record holds the fields that the questions use, for the row in hand.
type record struct {
	cells  map[Field]*cell
	listed []*cell
}

type cell struct {
	field        Field
	found        bool
	text, spaced string
	number       float64
}

func (r *record) cell(field Field) *cell {
	if r.cells[field] == nil {
		r.cells[field] = &cell{field: field}
		r.listed = append(r.listed, r.cells[field])
	}
	return r.cells[field]
}

func (r *record) load(row workload.Row) {
	for _, c := range r.listed {
		value, found := Lookup(row, c.field)
		if *c = (cell{field: c.field, found: found}); found {
			c.text, c.number = value.Str(), value.Double()+float64(value.Int())
		}
	}
}

func (r *record) test(condition Condition) func() bool {
	c := r.cell(condition.Field)
	switch condition.Test {
	case Equals:
		return func() bool { return c.text == condition.Text }
	case AtLeast:
		return func() bool { return c.found && c.number >= condition.Number }
	case Exists:
		return func() bool { return c.found }
	case HasWords, LacksWords:
		phrase := spaced(condition.Text)
		return func() bool {
			if c.spaced == "" {
				c.spaced = spaced(c.text)
			}
			return strings.Contains(c.spaced, phrase) == (condition.Test == HasWords)
		}
	case Contains:
		return func() bool { return strings.Contains(c.text, condition.Text) }
	default:
		pattern := regexp.MustCompile(condition.Text)
		return func() bool { return pattern.MatchString(c.text) }
	}
}

// tally works out one question's answer.
type tally struct {
	*Question
	answer   *Answer
	from, to int64
	tests    []func() bool
	by, of   []*cell
	label    *cell
	greatest *cell

	groups map[groupKey]*group
	rows   []rankedRow
}

type groupKey struct {
	bucket int64
	text   string
}

// group serves every measure of a question, which all read one field.
type group struct {
	count    float64
	numbers  []float64
	distinct map[string]bool
}

type rankedRow struct {
	rank  float64
	time  int64
	label string
}

func newTally(r *record, q *Question, answer *Answer) *tally {
	t := &tally{Question: q, answer: answer, from: q.From.UnixNano(), to: q.To.UnixNano(), groups: map[groupKey]*group{}}
	t.label, t.greatest = r.cell(q.Label()), r.cell(q.Greatest)
	for _, condition := range q.Where {
		t.tests = append(t.tests, r.test(condition))
	}
	for _, field := range q.By {
		t.by = append(t.by, r.cell(field))
	}
	for _, measure := range q.Measures {
		if measure.Function != Count && t.of == nil {
			t.of = append(t.of, r.cell(measure.Of))
		}
	}
	if len(q.Measures) > 0 && q.Bucket == 0 && len(q.By) == 0 {
		t.groups[groupKey{}] = &group{distinct: map[string]bool{}}
	}
	return t
}

func (t *tally) add(time int64) {
	if time < t.from || time >= t.to {
		return
	}
	for _, test := range t.tests {
		if !test() {
			return
		}
	}
	if len(t.Measures) == 0 {
		if t.rows = append(t.rows, rankedRow{t.greatest.number, time, t.label.text}); t.Limit > 0 && len(t.rows) > 20*t.Limit {
			t.keepBestRows()
		}
		return
	}
	var key groupKey
	if t.Bucket > 0 {
		key.bucket = time - time%int64(t.Bucket)
	}
	for i, c := range t.by {
		if i == 0 {
			key.text = c.text
		} else {
			key.text = Key(key.text, c.text)
		}
	}
	g := t.groups[key]
	if g == nil {
		g = &group{}
		t.groups[key] = g
	}
	g.count++
	for _, c := range t.of {
		if c.field.Numeric {
			g.numbers = append(g.numbers, c.number)
		} else {
			g.distinct[c.text] = true
		}
	}
}

func (t *tally) keepBestRows() {
	slices.SortFunc(t.rows, func(a, b rankedRow) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.time, a.time)) })
	t.rows = t.rows[:min(len(t.rows), t.Limit)]
}

func (t *tally) finish() {
	answer := Answer{}
	*t.answer = answer
	if t.Limit > 0 {
		t.keepBestRows()
	}
	for _, row := range t.rows {
		answer[Key(TimeKey(row.time), row.label)] = nil
	}
	for key, g := range t.groups {
		var parts []string
		if t.Bucket > 0 {
			parts = append(parts, TimeKey(key.bucket))
		}
		if len(t.by) > 0 {
			parts = append(parts, key.text)
		}
		for _, measure := range t.Measures {
			answer[Key(parts...)] = append(answer[Key(parts...)], g.measure(measure.Function))
		}
	}
	if t.Limit > 0 && len(t.groups) > t.Limit {
		keys := slices.SortedFunc(maps.Keys(answer), func(a, b string) int { return cmp.Or(cmp.Compare(answer[b][0], answer[a][0]), cmp.Compare(a, b)) })
		for _, key := range keys[t.Limit:] {
			delete(answer, key)
		}
	}
}

func (g *group) measure(function Function) float64 {
	switch function {
	case Count:
		return g.count
	case Distinct:
		return float64(len(g.distinct))
	case Average:
		var sum float64
		for _, number := range g.numbers {
			sum += number
		}
		return sum / g.count
	default:
		slices.Sort(g.numbers)
		rank, between := math.Modf(0.99 * (g.count - 1))
		low, high := g.numbers[int(rank)], g.numbers[min(int(rank)+1, len(g.numbers)-1)]
		return low + (high-low)*between
	}
}
