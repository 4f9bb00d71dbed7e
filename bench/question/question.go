// Package question states the benchmark's queries in no store's language, and works out their
// true answers with plain loops over the records.
package question

import (
	"time"

	"github.com/openwit/openwit/bench/workload"
)

// Place is where a record has a field.
type Place uint8

// The places.
const (
	Column Place = iota
	Attribute
	Resource
	// BodyKey is a key of a body that is the text of a JSON object.
	BodyKey
)

// Field is a value of a record.
type Field struct {
	Place   Place
	Name    string
	Numeric bool
}

// The fields that questions use.
var (
	Service    = Field{Name: "service"}
	Level      = Field{Name: "level"}
	Body       = Field{Name: "body"}
	TraceID    = Field{Name: "trace_id"}
	Name       = Field{Name: "name"}
	Kind       = Field{Name: "kind"}
	Status     = Field{Name: "status"}
	Duration   = Field{Name: "duration_ms", Numeric: true}
	Value      = Field{Name: "value", Numeric: true}
	User       = Field{Place: Attribute, Name: "user.id"}
	Order      = Field{Place: Attribute, Name: "order.id"}
	Route      = Field{Place: Attribute, Name: "http.route"}
	HTTPStatus = Field{Place: Attribute, Name: "http.response.status_code", Numeric: true}
	Latency    = Field{Place: Attribute, Name: "http.duration_ms", Numeric: true}
	Pod        = Field{Place: Resource, Name: "k8s.pod.name"}
	Tenant     = Field{Place: BodyKey, Name: "tenant"}
	Queue      = Field{Place: BodyKey, Name: "queue"}
)

// Tuned lists the attributes and body keys of logs that a store may prepare for.
var Tuned = []Field{User, Order, Route, HTTPStatus, Latency, Pod, Tenant, Queue}

// Test is a kind of condition.
type Test uint8

// The tests.
const (
	Equals Test = iota
	AtLeast
	Exists
	// HasWords is true of text with these words next to each other, in any case.
	HasWords
	LacksWords
	Contains
	MatchesRegexp
)

// Condition is one test of one field.
type Condition struct {
	Field  Field
	Test   Test
	Text   string
	Number float64
}

// Function is an aggregate.
type Function uint8

// The aggregates.
const (
	Count Function = iota
	Average
	P99
	Distinct
)

// Measure is an aggregate of a field.
type Measure struct {
	Function Function
	Of       Field
}

// Question is one query with its constants. With Measures it asks for groups, else for whole rows.
type Question struct {
	Signal workload.Signal
	// From is included and To is not. Both are whole seconds.
	From, To time.Time
	Where    []Condition

	// Groups are by time, if Bucket is set, and then by the fields.
	Bucket   time.Duration
	By       []Field
	Measures []Measure

	// Limit, if set, keeps the groups with the highest first measure, or the rows with the highest
	// value of Greatest, or else the newest rows.
	Limit    int
	Greatest Field
}

// Label is the text that, with its time, identifies a row in an answer.
func (q *Question) Label() Field {
	if q.Signal == workload.Logs {
		return Body
	}
	return Name
}

// Case is one kind of query, asked several times with other needles and time bounds.
type Case struct {
	Name      string
	Questions []Question
	Truths    []Answer
}
