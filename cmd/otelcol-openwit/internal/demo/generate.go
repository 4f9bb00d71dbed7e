package demo

import (
	"encoding/binary"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

const (
	history           = time.Hour
	requestsPerMinute = 100
	scopeName         = "shop.instrumentation"

	// The incident: for ten minutes, one payment provider is slow and some of its charges time out.
	incidentStartsAgo = 25 * time.Minute
	incidentEndsAgo   = 15 * time.Minute
	slowProvider      = "northpay"
)

// telemetry is what the fleet emitted in one minute.
type telemetry struct {
	logs    plog.Logs
	traces  ptrace.Traces
	metrics pmetric.Metrics
}

// podOutput is where one pod's telemetry of the current minute goes.
type podOutput struct {
	logs             plog.LogRecordSlice
	spans            ptrace.SpanSlice
	served, database []measurement
}

// A measurement is a span as metrics see it.
type measurement struct {
	span    ptrace.Span
	seconds float64
}

type generator struct {
	random *rand.Rand
	// ids also depends on the time, so that running the demo again does not reuse trace ids.
	ids     *rand.Rand
	end     time.Time
	pods    []*pod
	outputs map[*pod]*podOutput
}

// generate yields the hour before end, a minute at a time. Equal arguments give equal telemetry.
func generate(seed uint64, end time.Time) iter.Seq[telemetry] {
	return func(yield func(telemetry) bool) {
		g := &generator{
			random: rand.New(rand.NewPCG(seed, 0)),
			ids:    rand.New(rand.NewPCG(seed, uint64(end.UnixNano()))),
			end:    end,
		}
		g.pods = newPods(g.random)
		for start := end.Add(-history); start.Before(end); start = start.Add(time.Minute) {
			if !yield(g.minute(start)) {
				return
			}
		}
	}
}

func (g *generator) minute(start time.Time) telemetry {
	t := telemetry{plog.NewLogs(), ptrace.NewTraces(), pmetric.NewMetrics()}
	g.outputs = map[*pod]*podOutput{}
	for _, p := range g.pods {
		logs, spans := t.logs.ResourceLogs().AppendEmpty(), t.traces.ResourceSpans().AppendEmpty()
		p.resource.CopyTo(logs.Resource())
		p.resource.CopyTo(spans.Resource())
		scopeLogs, scopeSpans := logs.ScopeLogs().AppendEmpty(), spans.ScopeSpans().AppendEmpty()
		scopeLogs.Scope().SetName(scopeName)
		scopeSpans.Scope().SetName(scopeName)
		g.outputs[p] = &podOutput{logs: scopeLogs.LogRecords(), spans: scopeSpans.Spans()}
	}

	all := journeys()
	requests := int(requestsPerMinute * (0.85 + 0.3*g.random.Float64()))
	// The last second of the hour is left for the last requests to finish in.
	window := min(time.Minute, g.end.Sub(start)-time.Second)
	for i := range requests {
		at := start.Add(time.Duration((float64(i) + g.random.Float64()) / float64(requests) * float64(window)))
		g.serve(g.newVisit(), g.pick(all), pcommon.SpanID{}, at)
	}

	for _, p := range g.pods {
		metrics := t.metrics.ResourceMetrics().AppendEmpty()
		p.resource.CopyTo(metrics.Resource())
		scope := metrics.ScopeMetrics().AppendEmpty()
		scope.Scope().SetName(scopeName)
		g.measure(p, scope.Metrics(), start)
	}
	return t
}

func (g *generator) pick(all []journey) operation {
	share := g.random.IntN(100)
	for _, j := range all[1:] {
		if share -= j.percent; share < 0 {
			return j.operation
		}
	}
	return all[0].operation
}

func (g *generator) podOf(service string) *pod {
	var replicas []*pod
	for _, p := range g.pods {
		if p.service == service {
			replicas = append(replicas, p)
		}
	}
	return oneOf(g.random, replicas...)
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// latency draws from a log-normal distribution, which has the long tail of real latencies.
func (g *generator) latency(medianMs float64) time.Duration {
	return time.Duration(medianMs * math.Exp(0.35*g.random.NormFloat64()) * float64(time.Millisecond))
}

func (g *generator) duringIncident(at time.Time) bool {
	ago := g.end.Sub(at)
	return ago <= incidentStartsAgo && ago > incidentEndsAgo
}

func (g *generator) newSpanID() (id pcommon.SpanID) {
	binary.BigEndian.PutUint64(id[:], g.ids.Uint64())
	return id
}

func (g *generator) newTraceID() (id pcommon.TraceID) {
	binary.BigEndian.PutUint64(id[:], g.ids.Uint64())
	binary.BigEndian.PutUint64(id[8:], g.ids.Uint64())
	return id
}
