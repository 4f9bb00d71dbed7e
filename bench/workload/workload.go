// Package workload makes the benchmark's telemetry: a Kubernetes fleet's logs, spans and metric
// points. A request depends only on the seed and its number, so any of them can be made alone.
package workload

import (
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// RequestRecords is the number of records in every request.
const RequestRecords = 1000

// Start is the time of the first record.
var Start = time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)

// The mean time between records. Each record has a slot of its own, so no two share a time.
const (
	logInterval   = time.Millisecond
	spanInterval  = 5 * logInterval
	pointInterval = 10 * logInterval
)

// Generator is safe for concurrent use.
type Generator struct {
	seed  uint64
	fleet fleet
}

// New prepares a fleet. Its plain-text messages come from the Loghub folder, if one is given.
func New(seed uint64, loghub string) (*Generator, error) {
	corpora, err := readCorpora(seed, loghub)
	if err != nil {
		return nil, err
	}
	return &Generator{seed: seed, fleet: newFleet(newDice(seed, 0), corpora)}, nil
}

// dice is one request's source of chance.
type dice struct {
	*rand.Rand
	users *rand.Zipf
}

const userCount = 2_000_000

func newDice(seed, stream uint64) dice {
	source := rand.New(rand.NewPCG(seed, stream))
	return dice{source, rand.NewZipf(source, 1.05, 30, userCount-1)}
}

func (g *Generator) dice(signal Signal, request int) dice {
	return newDice(g.seed, uint64(signal+1)<<48|uint64(request))
}

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }

// skewed picks the earlier choices more often.
func skewed[T any](d dice, choices []T) T {
	return choices[int(d.Float64()*d.Float64()*float64(len(choices)))]
}

func (d dice) chance(p float64) bool { return d.Float64() < p }

func (d dice) text(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

func (d dice) hex(length int) string { return d.text("0123456789abcdef", length) }

func (d dice) uuid() string {
	return d.hex(8) + "-" + d.hex(4) + "-4" + d.hex(3) + "-a" + d.hex(3) + "-" + d.hex(12)
}

func (d dice) fill(id []byte) {
	for i := range id {
		id[i] = byte(d.Uint32())
	}
}

func (d dice) timeOf(request, record int, interval time.Duration) pcommon.Timestamp {
	slot := time.Duration(request*RequestRecords+record) * interval
	return pcommon.NewTimestampFromTime(Start.Add(slot + time.Duration(d.Int64N(int64(interval)))))
}
