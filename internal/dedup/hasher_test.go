package dedup

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/otlptest"
)

func recordKeys[T Data](data T) []Key {
	h := newRecordHasher(Key{}, 0)
	signalOf(data).hashRecords(h, data)
	return h.keys
}

// requireEveryFieldCounts changes each byte of a request on the wire. Whenever that gives another
// record it must give another key, or record mode would drop real data.
func requireEveryFieldCounts[T Data](t *testing.T, data T, marshal func(T) ([]byte, error), unmarshal func([]byte) (T, error)) {
	wire, err := marshal(data)
	require.NoError(t, err)
	records, keys := otlptest.Records(data), recordKeys(data)
	for i := range wire {
		changed := slices.Clone(wire)
		changed[i] ^= 1
		if other, err := unmarshal(changed); err == nil && slices.Equal(keys, recordKeys(other)) {
			require.Equal(t, records, otlptest.Records(other), "the change is not in the key")
		}
	}
}

func TestEveryFieldIsInARecordsKey(t *testing.T) {
	for seed := range uint64(60) {
		g := otlptest.New(seed)
		requireEveryFieldCounts(t, g.Logs(1), new(plog.ProtoMarshaler).MarshalLogs, new(plog.ProtoUnmarshaler).UnmarshalLogs)
		requireEveryFieldCounts(t, g.Traces(1), new(ptrace.ProtoMarshaler).MarshalTraces, new(ptrace.ProtoUnmarshaler).UnmarshalTraces)
		requireEveryFieldCounts(t, g.Metrics(1), new(pmetric.ProtoMarshaler).MarshalMetrics, new(pmetric.ProtoUnmarshaler).UnmarshalMetrics)
	}
}

func TestValuesThatPrintAlikeHaveDifferentKeys(t *testing.T) {
	var keys []Key
	for _, attributes := range []map[string]any{
		{}, {"": nil}, {"k": nil}, {"k": ""}, {"k": 0}, {"k": 0.0}, {"k": "0"}, {"k": false}, {"k": []byte("0")}, {"k0": ""},
		{"k": []any{}}, {"k": map[string]any{}}, {"k": []any{"a", "b"}}, {"k": []any{"ab"}}, {"k": []any{[]any{"a"}, "b"}},
		{"k": map[string]any{"l": 1}}, {"k": map[string]any{}, "l": 1}, {"k.l": 1},
	} {
		logs := lines(0)
		require.NoError(t, firstLine(logs).Attributes().FromRaw(attributes))
		key := recordKeys(logs)[0]
		require.NotContains(t, keys, key, "%v", attributes)
		keys = append(keys, key)
	}
}

// Keys outlive an upgrade, so a change to them doubles the retries that span one.
func TestRecordKeysAreAStoredFormat(t *testing.T) {
	require.Equal(t, "[{34f545abb14e4920 64c16242095d098b} {46a1dab4e448d3fe b45d809d71fc92c9} {52d5b49e509420fe 21a1acc2288e4d3a}]",
		fmt.Sprintf("%x", slices.Concat(recordKeys(lines(fineTime, fineTime)), recordKeys(spans([8]byte{1}, fineTime, "a")))))
}
