package workload

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Signal is logs, traces or metrics.
type Signal uint8

// The signals.
const (
	Logs Signal = iota
	Traces
	Metrics
)

// Signals lists every signal. A Signal is its own index.
var Signals = [...]Signal{Logs, Traces, Metrics}

// String is the signal's name in OTLP's paths, and its table's name in every store.
func (s Signal) String() string { return [...]string{"logs", "traces", "metrics"}[s] }

// Duration is the time that a number of logs covers.
func Duration(logs int) time.Duration { return time.Duration(logs) * logInterval }

// Requests is how many of the signal's requests cover the same time as a number of logs.
func (s Signal) Requests(logs int) int {
	interval := [...]time.Duration{logInterval, spanInterval, pointInterval}[s]
	return max(1, int(Duration(logs)/interval)/RequestRecords)
}

// Encode makes one request as OTLP protobuf.
func (g *Generator) Encode(signal Signal, request int) ([]byte, error) {
	switch signal {
	case Logs:
		return new(plog.ProtoMarshaler).MarshalLogs(g.Logs(request))
	case Traces:
		return new(ptrace.ProtoMarshaler).MarshalTraces(g.Traces(request))
	default:
		return new(pmetric.ProtoMarshaler).MarshalMetrics(g.Metrics(request))
	}
}
