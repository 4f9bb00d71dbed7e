package question

import (
	"math/rand/v2"
	"time"

	"github.com/openwit/openwit/bench/workload"
)

var counted = []Measure{{Function: Count}}

func equals(field Field, text string) Condition {
	return Condition{Field: field, Test: Equals, Text: text}
}

func inBody(test Test, text string) Condition { return Condition{Field: Body, Test: test, Text: text} }

func where(conditions ...Condition) []Condition { return conditions }

type template struct {
	name string
	ask  func(n *needles) Question
}

var templates = []template{
	{"Logs of one trace id", func(n *needles) Question { return Question{Where: where(n.like(workload.Logs, TraceID))} }},
	{"Logs of one order id", func(n *needles) Question { return Question{Where: where(n.like(workload.Logs, Order))} }},
	{"Newest 100 of one user", func(n *needles) Question { return Question{Where: where(n.like(workload.Logs, User)), Limit: 100} }},
	{"Logs with an id in the body", func(n *needles) Question {
		return Question{Where: where(inBody(HasWords, n.like(workload.Logs, Order).Text))}
	}},
	{"Newest 100", func(*needles) Question { return Question{Limit: 100} }},
	{"Newest 100 errors of a service", func(n *needles) Question {
		return Question{Where: where(n.like(workload.Logs, Service), equals(Level, "error")), Limit: 100}
	}},
	{"Newest 100 with a rare word", func(n *needles) Question { return Question{Where: where(inBody(HasWords, n.rareWord())), Limit: 100} }},
	{"Count of a common word", func(n *needles) Question {
		return Question{Where: where(inBody(HasWords, n.commonWord())), Measures: counted}
	}},
	{"Count of a rare word", func(n *needles) Question {
		return Question{Where: where(inBody(HasWords, n.rareWord())), Measures: counted}
	}},
	{"Count of one word without another", func(n *needles) Question {
		return Question{Where: where(inBody(HasWords, n.commonWord()), inBody(LacksWords, n.commonWord())), Measures: counted}
	}},
	{"Count of a phrase", func(n *needles) Question {
		return Question{Where: where(inBody(HasWords, n.phrase())), Measures: counted}
	}},
	{"Count of a substring", func(n *needles) Question {
		return Question{Where: where(inBody(Contains, n.substring())), Measures: counted}
	}},
	{"Count of part of an id", func(n *needles) Question {
		return Question{Where: where(inBody(Contains, n.like(workload.Logs, Order).Text[4:])), Measures: counted}
	}},
	{"Count of a regexp", func(n *needles) Question {
		return Question{Where: where(inBody(MatchesRegexp, n.regexp())), Measures: counted}
	}},
	{"Count by service", func(*needles) Question { return Question{By: []Field{Service}, Measures: counted} }},
	{"Histogram by level", func(*needles) Question { return Question{Bucket: time.Minute, By: []Field{Level}, Measures: counted} }},
	{"Histogram of a word", func(n *needles) Question {
		return Question{Where: where(inBody(HasWords, n.commonWord())), Bucket: time.Minute, Measures: counted}
	}},
	{"Errors by pod", func(*needles) Question {
		return Question{Where: where(equals(Level, "error")), By: []Field{Pod}, Measures: counted}
	}},
	{"5xx by route", func(*needles) Question {
		return Question{Where: where(Condition{Field: HTTPStatus, Test: AtLeast, Number: 500}), By: []Field{Route}, Measures: counted}
	}},
	{"Mean and p99 by route", func(*needles) Question {
		return Question{Where: where(Condition{Field: Route, Test: Exists}), By: []Field{Route}, Measures: []Measure{{Average, Latency}, {P99, Latency}}}
	}},
	{"Top 10 users", func(*needles) Question {
		return Question{Where: where(Condition{Field: User, Test: Exists}), By: []Field{User}, Measures: counted, Limit: 10}
	}},
	{"Distinct users", func(*needles) Question {
		return Question{Where: where(Condition{Field: User, Test: Exists}), Measures: []Measure{{Distinct, User}}}
	}},
	{"Count by a JSON body's key", func(*needles) Question {
		return Question{Where: where(Condition{Field: Queue, Test: Exists}), By: []Field{Queue}, Measures: counted}
	}},
	{"Newest 100 with a JSON body's value", func(n *needles) Question { return Question{Where: where(n.like(workload.Logs, Tenant)), Limit: 100} }},
	{"Spans of one trace id", func(n *needles) Question {
		return Question{Signal: workload.Traces, Where: where(n.like(workload.Traces, TraceID))}
	}},
	{"Slowest 20 spans of a service", func(n *needles) Question {
		return Question{Signal: workload.Traces, Where: where(n.like(workload.Traces, Service)), Limit: 20, Greatest: Duration}
	}},
	{"Span count and p99 by service", func(*needles) Question {
		return Question{Signal: workload.Traces, Where: where(equals(Kind, "server")), By: []Field{Service}, Measures: []Measure{{Function: Count}, {P99, Duration}}}
	}},
	{"Failed spans by name", func(*needles) Question {
		return Question{Signal: workload.Traces, Where: where(equals(Status, "error")), By: []Field{Name}, Measures: counted}
	}},
	{"Mean of a gauge over time", func(n *needles) Question {
		gauge := equals(Name, pick(n.chance, workload.Gauges))
		return Question{Signal: workload.Metrics, Where: where(gauge), Bucket: 5 * time.Minute, Measures: []Measure{{Average, Value}}}
	}},
}

// Suite draws each case's questions from the data. Their truths are still to be worked out.
func Suite(seed uint64, spools []*workload.Spool, repetitions int) ([]Case, error) {
	chance := rand.New(rand.NewPCG(seed, 0))
	n, err := sampleNeedles(chance, spools)
	if err != nil {
		return nil, err
	}
	whole := workload.Duration(spools[workload.Logs].Records())
	cut := func() time.Duration { return time.Duration(chance.Float64() * edge * float64(whole)) }
	cases := make([]Case, len(templates))
	for i, t := range templates {
		cases[i].Name = t.name
		for range repetitions {
			q := t.ask(n)
			q.From, q.To = workload.Start.Add(cut()).Truncate(time.Second), workload.Start.Add(whole-cut()).Truncate(time.Second)
			cases[i].Questions = append(cases[i].Questions, q)
		}
	}
	return cases, nil
}
