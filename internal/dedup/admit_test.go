package dedup

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/otlptest"
)

func inBothModes(t *testing.T, test func(t *testing.T, mode Mode)) {
	for _, mode := range []Mode{Request, Record} {
		t.Run(string(mode), func(t *testing.T) { test(t, mode) })
	}
}

// copies sends a request ten times, and returns how many of them were stored.
func copies[T Data](t *testing.T, data T) int {
	f := newFixture(t, 0)
	send(f, Request, slices.Repeat([]T{data}, 10)...)
	records := len(otlptest.Records(data))
	require.EqualValues(t, 10*records-len(f.stored), f.dropped.Load())
	return len(f.stored) / records
}

func TestLogsAreDroppedOnlyOnEvidence(t *testing.T) {
	with := func(change func(plog.LogRecord)) plog.Logs {
		logs := lines(wholeSecond, wholeSecond)
		change(firstLine(logs))
		return logs
	}
	const milli = wholeSecond + 123*millisecond
	for name, c := range map[string]struct {
		logs plog.Logs
		want int
	}{
		"no times":                  {lines(0, 0), 10},
		"one whole second":          {lines(wholeSecond, wholeSecond), 10},
		"several whole seconds":     {lines(wholeSecond, wholeSecond+second), 10},
		"one millisecond":           {lines(milli, milli), 10},
		"one millisecond, and none": {lines(milli, 0), 10},
		"a time past int64":         {lines(math.MaxUint64), 10},
		"a span id":                 {with(func(r plog.LogRecord) { r.SetSpanID([8]byte{1}); r.SetTraceID([16]byte{1}) }), 10},
		"an empty uid":              {with(func(r plog.LogRecord) { r.Attributes().PutStr(recordUIDKey, "") }), 10},
		"observed a moment later":   {with(func(r plog.LogRecord) { r.SetObservedTimestamp(milli) }), 10},
		"nanoseconds":               {lines(fineTime), 1},
		"one nanosecond":            {lines(wholeSecond + 1), 1},
		"microseconds":              {lines(wholeSecond + 1000), 1},
		"several milliseconds":      {lines(wholeSecond, milli), 1},
		"evidence in the last line": {lines(0, wholeSecond, fineTime), 1},
		"a fine observed time":      {with(func(r plog.LogRecord) { r.SetObservedTimestamp(fineTime) }), 1},
		"a uid":                     {with(func(r plog.LogRecord) { r.Attributes().PutStr(recordUIDKey, "01ARZ3") }), 1},
	} {
		assert.Equal(t, c.want, copies(t, c.logs), name)
	}
}

func TestFloatingPointRoundingIsNoEvidence(t *testing.T) {
	for ms := uint64(wholeSecond / millisecond); ms < wholeSecond/millisecond+2000; ms++ {
		seconds := float64(ms) / 1e3
		require.False(t, recognisableLogs(lines(uint64(float64(ms)*1e6), uint64(seconds*1e9))), "millisecond %d", ms)
	}
}

func spans(id pcommon.SpanID, start uint64, names ...string) ptrace.Traces {
	traces := ptrace.NewTraces()
	all := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, name := range names {
		span := all.AppendEmpty()
		span.SetTraceID([16]byte{1})
		span.SetSpanID(id)
		span.SetName(name)
		span.SetStartTimestamp(pcommon.Timestamp(start))
	}
	return traces
}

func TestSpansAreDroppedOnlyOnEvidence(t *testing.T) {
	require.Equal(t, 1, copies(t, spans([8]byte{1}, wholeSecond, "a")))
	require.Equal(t, 1, copies(t, spans([8]byte{}, fineTime, "a")))
	require.Equal(t, 10, copies(t, spans([8]byte{}, wholeSecond, "a")))
}

func TestDifferentSpansWithOneIDAreBothKept(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		f, id := newFixture(t, 0), pcommon.SpanID{1}
		send(f, mode, spans(id, fineTime, "client"), spans(id, fineTime, "server"), spans(id, fineTime, "x", "y"))
		require.Len(t, f.stored, 4)
	})
}

func TestPointsAreDroppedOnlyOnEvidence(t *testing.T) {
	const delta, cumulative = pmetric.AggregationTemporalityDelta, pmetric.AggregationTemporalityCumulative
	type timed interface{ SetTimestamp(pcommon.Timestamp) }
	type temporality = pmetric.AggregationTemporality
	gauge := func(m pmetric.Metric, _ temporality) timed { return m.SetEmptyGauge().DataPoints().AppendEmpty() }
	summary := func(m pmetric.Metric, _ temporality) timed { return m.SetEmptySummary().DataPoints().AppendEmpty() }
	sum := func(m pmetric.Metric, kind temporality) timed {
		m.SetEmptySum().SetAggregationTemporality(kind)
		return m.Sum().DataPoints().AppendEmpty()
	}
	histogram := func(m pmetric.Metric, kind temporality) timed {
		m.SetEmptyHistogram().SetAggregationTemporality(kind)
		return m.Histogram().DataPoints().AppendEmpty()
	}
	exponential := func(m pmetric.Metric, kind temporality) timed {
		m.SetEmptyExponentialHistogram().SetAggregationTemporality(kind)
		return m.ExponentialHistogram().DataPoints().AppendEmpty()
	}
	for name, c := range map[string]struct {
		add           func(pmetric.Metric, temporality) timed
		kind          temporality
		atWholeSecond int
	}{
		"gauge":                            {gauge, 0, 10},
		"summary":                          {summary, 0, 1},
		"delta sum":                        {sum, delta, 10},
		"sum of no temporality":            {sum, 0, 10},
		"cumulative sum":                   {sum, cumulative, 1},
		"delta histogram":                  {histogram, delta, 10},
		"cumulative histogram":             {histogram, cumulative, 1},
		"delta exponential histogram":      {exponential, delta, 10},
		"cumulative exponential histogram": {exponential, cumulative, 1},
	} {
		for at, want := range map[pcommon.Timestamp]int{0: 10, wholeSecond: c.atWholeSecond, fineTime: 1} {
			metrics := pmetric.NewMetrics()
			c.add(metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty(), c.kind).SetTimestamp(at)
			assert.Equal(t, want, copies(t, metrics), "%s at %d", name, at)
		}
	}
}

func TestThousandIdenticalLinesInOneRequestAreAllKept(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		f, logs := newFixture(t, 0), lines(slices.Repeat([]uint64{fineTime}, 1000)...)
		send(f, mode, logs, logs)
		require.Len(t, f.stored, 1000)
	})
}

// deliverTwice decodes a request anew for each delivery, as a receiver does, and returns its records.
func deliverTwice[T Data](f *fixture, mode Mode, data T, marshal func(T) ([]byte, error), unmarshal func([]byte) (T, error)) []string {
	wire, err := marshal(data)
	require.NoError(f.t, err)
	for range 2 {
		data, err = unmarshal(wire)
		require.NoError(f.t, err)
		send(f, mode, data)
	}
	return otlptest.Records(data)
}

func TestRandomRequestsAndTheirRetriesAreStoredOnce(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		f, g := newFixture(t, 8<<10), otlptest.New(1)
		var want []string
		for range 10 {
			want = slices.Concat(want,
				deliverTwice(f, mode, g.Logs(20), new(plog.ProtoMarshaler).MarshalLogs, new(plog.ProtoUnmarshaler).UnmarshalLogs),
				deliverTwice(f, mode, g.Traces(20), new(ptrace.ProtoMarshaler).MarshalTraces, new(ptrace.ProtoUnmarshaler).UnmarshalTraces),
				deliverTwice(f, mode, g.Metrics(20), new(pmetric.ProtoMarshaler).MarshalMetrics, new(pmetric.ProtoUnmarshaler).UnmarshalMetrics))
		}
		otlptest.RequireSame(t, want, f.stored)
	})
}

func TestWithoutAPolicyEverythingIsKept(t *testing.T) {
	f := newFixture(t, 0)
	for range 2 {
		require.NoError(t, admit(t.Context(), f, "", lines(fineTime)))
	}
	require.Len(t, f.stored, 2)
	require.Zero(t, f.Usage())
}

func TestScopesDoNotShareIdentities(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		f := newFixture(t, 0)
		for _, scope := range []string{"a", "b", "a", "b"} {
			require.NoError(t, admit(f.under(mode), f, scope, lines(fineTime)))
		}
		require.Len(t, f.stored, 2)
	})
}

func TestWindowEndsOnTimeAndIsNotExtendedByCopies(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		for _, saved := range []bool{false, true} {
			f := newFixture(t, 0)
			send(f, mode, lines(fineTime))
			if saved {
				require.NoError(t, f.Save())
				f.restart()
			}
			f.pass(time.Hour - 1)
			send(f, mode, lines(fineTime))
			require.Len(t, f.stored, 1)
			f.pass(1)
			send(f, mode, lines(fineTime), lines(fineTime))
			require.Len(t, f.stored, 2)
		}
	})
}

func TestLongestWindowDoesNotWrap(t *testing.T) {
	f := newFixture(t, 0)
	for range 2 {
		require.NoError(t, admit(WithPolicy(t.Context(), Policy{Mode: Request, Window: math.MaxInt64}), f, "", lines(fineTime)))
	}
	require.Len(t, f.stored, 1)
}

func TestRetryOfAFailedWriteIsStored(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		f := newFixture(t, 0)
		f.beforeWrite = func() error { return syscall.EIO }
		require.ErrorIs(t, admit(f.under(mode), f, "", lines(fineTime)), syscall.EIO)
		f.beforeWrite = func() error { panic("in the write") }
		require.Panics(t, func() { _ = admit(f.under(mode), f, "", lines(fineTime)) })
		f.beforeWrite = nil
		send(f, mode, lines(fineTime), lines(fineTime))
		require.Len(t, f.stored, 1)
		require.EqualValues(t, 1, f.dropped.Load())
	})
}

func TestFailedEncodingWritesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		f := newFixture(t, 0)
		err := Admit(f.under(mode), f.Set, "", lines(fineTime),
			func(plog.Logs) ([][]byte, error) { return nil, io.ErrShortWrite },
			func([]Identity) error { return io.ErrNoProgress })
		require.ErrorIs(t, err, io.ErrShortWrite)
		require.Empty(t, f.inFlight)
	})
}

func TestDuplicateInFlightWaitsForTheOutcome(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode Mode) {
		for _, outcome := range []error{nil, syscall.EIO} {
			synctest.Test(t, func(t *testing.T) {
				f, writes := newFixture(t, 0), make(chan error)
				f.beforeWrite = func() error { return <-writes }
				start := func(ctx context.Context) <-chan error {
					answer := make(chan error, 1)
					go func() { answer <- admit(ctx, f, "", lines(fineTime)) }()
					synctest.Wait()
					return answer
				}
				impatient, giveUp := context.WithCancel(f.under(mode))
				original, retry, abandoned := start(f.under(mode)), start(f.under(mode)), start(impatient)
				require.Empty(t, retry, "the copy was acknowledged before the original was durable")
				giveUp()
				require.ErrorIs(t, <-abandoned, context.Canceled)

				writes <- outcome
				require.Equal(t, outcome, <-original)
				if outcome != nil {
					writes <- nil
				}
				require.NoError(t, <-retry)
				require.Len(t, f.stored, 1)
			})
		}
	})
}

func TestRecordModeStoresOverlappingRequestsOnceInAnyOrder(t *testing.T) {
	f := newFixture(t, 4<<10)
	var senders sync.WaitGroup
	for sender := range uint64(8) {
		senders.Go(func() {
			for first := uint64(1); first <= 200; first += 1 + sender {
				var times []uint64
				for n := first; n <= min(first+10, 200); n++ {
					times = append(times, n*second)
				}
				if sender%2 == 1 {
					slices.Reverse(times)
				}
				assert.NoError(t, admit(f.under(Record), f, "", lines(times...)))
				assert.NoError(t, f.Tidy(t.Context(), func() int64 { return 1 << 40 }))
			}
		})
	}
	senders.Wait()
	require.Len(t, f.stored, 200)
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(f.stored))), 200)
}

func TestRecordModeCountsEqualRecords(t *testing.T) {
	f := newFixture(t, 0)
	send(f, Record, lines(0, 0, 0), lines(0, 0, 0, 0, 0), lines(0), plog.NewLogs())
	require.Len(t, f.stored, 5)
	require.EqualValues(t, 4, f.dropped.Load())
}

func TestRecordModeIgnoresTheOrderOfAttributes(t *testing.T) {
	f := newFixture(t, 0)
	for _, keys := range [][]string{{"a", "b"}, {"b", "a"}} {
		logs := lines(0)
		body := firstLine(logs).Body().SetEmptyMap()
		for _, key := range keys {
			logs.ResourceLogs().At(0).Resource().Attributes().PutStr(key, key)
			firstLine(logs).Attributes().PutStr(key, key)
			body.PutStr(key, key)
		}
		send(f, Record, logs)
	}
	require.Len(t, f.stored, 1)
}

// rebatch sends every third record of a request, and then all of it.
func rebatch[T Data](t *testing.T, data T) {
	f, want, n := newFixture(t, 0), otlptest.Records(data), 0
	part := signalOf(data).without(data, func() bool { n++; return n%3 != 0 })
	require.Len(t, otlptest.Records(part), len(want)/3)
	send(f, Record, part, data)
	otlptest.RequireSame(t, want, f.stored)
	require.Equal(t, want, otlptest.Records(data), "the sender's data was changed")
}

func TestRecordModeKeepsTheRestOfARegroupedRequest(t *testing.T) {
	for seed := range uint64(10) {
		g := otlptest.New(seed)
		rebatch(t, g.Logs(30))
		rebatch(t, g.Traces(30))
		rebatch(t, g.Metrics(30))
	}
}
