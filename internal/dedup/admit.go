package dedup

import (
	"context"
	"math"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Data is a request of any signal.
type Data interface {
	plog.Logs | ptrace.Traces | pmetric.Metrics
}

// signal is what Admit needs to know about one kind of Data.
type signal[T Data] struct {
	name         string
	count        func(T) int
	recognisable func(T) bool
	// hashRecords gives the hasher every record, in order.
	hashRecords func(*recordHasher, T)
	// without returns a copy that lacks the records for which drop, called in that order, says so.
	without func(data T, drop func() bool) T
}

func signalOf[T Data](data T) signal[T] {
	var found any
	switch any(data).(type) {
	case plog.Logs:
		found = signal[plog.Logs]{"logs", plog.Logs.LogRecordCount, recognisableLogs, (*recordHasher).logs, logsWithout}
	case ptrace.Traces:
		found = signal[ptrace.Traces]{"traces", ptrace.Traces.SpanCount, recognisableTraces, (*recordHasher).traces, tracesWithout}
	case pmetric.Metrics:
		found = signal[pmetric.Metrics]{"metrics", pmetric.Metrics.DataPointCount, recognisableMetrics, (*recordHasher).metrics, metricsWithout}
	}
	return found.(signal[T])
}

// Admit stores what is new in data, by the Policy in ctx; with none, it stores everything.
//
// encode must be deterministic. It is called at most once, with data or with a copy that lacks the
// duplicates; data itself is never changed. write, called at most once and after encode, must
// append the encoded data to the WAL in one frame with the identities. Nothing is a duplicate of
// something in another scope. While equal data is being written, Admit waits for the outcome.
func Admit[T Data](ctx context.Context, set *Set, scope string, data T,
	encode func(T) ([][]byte, error), write func([]Identity) error,
) error {
	policy, ok := PolicyFrom(ctx)
	kind := signalOf(data)
	a := admission[T]{set, policy, kind, scope, encode, write}
	switch {
	case ok && policy.Mode == Record && kind.count(data) > 0:
		return a.records(ctx, data)
	// The data is judged here, as it is stored: a processor on the way may have removed the evidence.
	case ok && policy.Mode == Request && kind.recognisable(data):
		return a.request(ctx, data)
	default:
		return a.store(data, nil)
	}
}

type admission[T Data] struct {
	set    *Set
	policy Policy
	signal signal[T]
	scope  string
	encode func(T) ([][]byte, error)
	write  func([]Identity) error
}

func (a admission[T]) store(data T, identities []Identity) error {
	if _, err := a.encode(data); err != nil {
		return err
	}
	return a.write(identities)
}

func (a admission[T]) request(ctx context.Context, data T) error {
	payloads, err := a.encode(data)
	if err != nil {
		return err
	}
	content := a.namespace().appendTo(make([]byte, 0, 64))
	for _, payload := range payloads {
		content = hash(payload).appendTo(content)
	}
	held, err := a.set.claim(ctx, []Key{hash(content)})
	if err != nil {
		return err
	}
	defer held.release()
	if held.seen[0] {
		a.policy.dropped(ctx, a.signal.count(data))
		return nil
	}
	return a.write(a.unseen(held))
}

func (a admission[T]) records(ctx context.Context, data T) error {
	hasher := newRecordHasher(a.namespace(), a.signal.count(data))
	a.signal.hashRecords(hasher, data)
	held, err := a.set.claim(ctx, hasher.keys)
	if err != nil {
		return err
	}
	defer held.release()
	identities := a.unseen(held)
	duplicates := len(held.keys) - len(identities)
	if len(identities) > 0 {
		if duplicates > 0 {
			record := -1
			data = a.signal.without(data, func() bool { record++; return held.seen[record] })
		}
		if err := a.store(data, identities); err != nil {
			return err
		}
	}
	a.policy.dropped(ctx, duplicates)
	return nil
}

// namespace keeps the keys of different modes, signals and scopes apart.
func (a admission[T]) namespace() Key {
	return hash([]byte(string(a.policy.Mode) + " " + a.signal.name + " " + a.scope))
}

func (a admission[T]) unseen(held *claim) []Identity {
	now := a.set.now()
	expires := now + min(int64(a.policy.Window), math.MaxInt64-now)
	identities := make([]Identity, 0, len(held.keys))
	for i, key := range held.keys {
		if !held.seen[i] {
			identities = append(identities, Identity{key, expires})
		}
	}
	return identities
}
