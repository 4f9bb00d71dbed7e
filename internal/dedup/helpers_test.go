package dedup

import (
	"context"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/vfs/faultfs"
)

const (
	testDir     = "/wal"
	wholeSecond = 1_800_000_000 * second
	fineTime    = wholeSecond + 123_456_789
)

// fixture is a Set with a clock of its own, and a stand-in for the WAL that feeds it.
type fixture struct {
	*Set
	t     testing.TB
	fs    *faultfs.FS
	clock atomic.Int64
	// beforeWrite, if set, may block a write or fail it.
	beforeWrite func() error

	writing  sync.Mutex
	position uint64
	stored   []string
	dropped  atomic.Int64
}

func newFixture(t testing.TB, memoryBytes int64) *fixture {
	f := &fixture{t: t, fs: faultfs.New()}
	f.clock.Store(wholeSecond)
	require.NoError(t, f.fs.MkdirAll(testDir))
	f.open(memoryBytes)
	return f
}

func (f *fixture) open(memoryBytes int64) {
	var err error
	f.Set, err = Open(Options{FS: f.fs, Dir: testDir, MemoryBytes: memoryBytes, Now: func() time.Time { return time.Unix(0, f.clock.Load()) }})
	require.NoError(f.t, err)
}

func (f *fixture) restart() {
	f.fs = f.fs.Kill()
	f.open(f.options.MemoryBytes)
}

func (f *fixture) pass(d time.Duration) { f.clock.Add(int64(d)) }

func (f *fixture) under(mode Mode) context.Context {
	return WithPolicy(f.t.Context(), Policy{Mode: mode, Window: time.Hour, OnDuplicate: func(_ context.Context, records int) {
		f.dropped.Add(int64(records))
	}})
}

func (f *fixture) files() []string {
	names, err := f.fs.List(testDir)
	require.NoError(f.t, err)
	return names
}

func (f *fixture) tidy() {
	require.NoError(f.t, f.Tidy(f.t.Context(), func() int64 { return 1 << 40 }))
}

func keyOf(n int) Key { return hash(binary.AppendVarint(nil, int64(n))) }

// record stores the keys from first up to end, for an hour.
func (f *fixture) record(first, end int) {
	var identities []Identity
	for n := first; n < end; n++ {
		identities = append(identities, Identity{keyOf(n), f.clock.Load() + int64(time.Hour)})
	}
	f.position++
	f.Record(identities, f.position)
}

// known counts the stored keys from first up to end.
func (f *fixture) known(first, end int) (count int) {
	var keys []Key
	for n := first; n < end; n++ {
		keys = append(keys, keyOf(n))
	}
	held, err := f.claim(f.t.Context(), keys)
	require.NoError(f.t, err)
	defer held.release()
	for _, seen := range held.seen {
		if seen {
			count++
		}
	}
	return count
}

func payloadsOf[T Data](data T) (payloads [][]byte, err error) {
	var encoded []batch.Encoded
	switch data := any(data).(type) {
	case plog.Logs:
		encoded, err = batch.EncodeLogs(data)
	case ptrace.Traces:
		encoded, err = batch.EncodeTraces(data)
	case pmetric.Metrics:
		encoded, err = batch.EncodeMetrics(data)
	}
	for _, part := range encoded {
		payloads = append(payloads, part.Payload)
	}
	return payloads, err
}

// admit does what an exporter does, with the real encoding.
func admit[T Data](ctx context.Context, f *fixture, scope string, data T) error {
	var records []string
	encode := func(data T) ([][]byte, error) {
		records = otlptest.Records(data)
		return payloadsOf(data)
	}
	return Admit(ctx, f.Set, scope, data, encode, func(identities []Identity) error {
		if f.beforeWrite != nil {
			if err := f.beforeWrite(); err != nil {
				return err
			}
		}
		f.writing.Lock()
		defer f.writing.Unlock()
		f.stored, f.position = append(f.stored, records...), f.position+1
		f.Record(identities, f.position)
		return nil
	})
}

func send[T Data](f *fixture, mode Mode, requests ...T) {
	f.t.Helper()
	for _, data := range requests {
		require.NoError(f.t, admit(f.under(mode), f, "", data))
	}
}

// lines is a request with one line of the same text for each time.
func lines(times ...uint64) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for _, t := range times {
		record := records.AppendEmpty()
		record.SetTimestamp(pcommon.Timestamp(t))
		record.Body().SetStr("connection reset")
	}
	return logs
}

func firstLine(logs plog.Logs) plog.LogRecord {
	return logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0)
}
