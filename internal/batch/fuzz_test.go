package batch_test

import (
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/restore"
	"github.com/openwit/openwit/internal/schema"
)

func seedPayloads(t testing.TB) (payloads [][]byte) {
	add := func(encoded []batch.Encoded, err error) {
		require.NoError(t, err)
		payloads = append(payloads, encoded[0].Payload)
	}
	for seed := range uint64(3) {
		g, records := otlptest.New(seed), 1+3*int(seed)
		add(batch.EncodeLogs(g.Logs(records)))
		add(batch.EncodeTraces(g.Traces(records)))
		add(batch.EncodeMetrics(g.Metrics(records)))
	}
	return payloads
}

// readEveryWay does all that is done with a batch, if the payload opens. Values may be nonsense,
// and a later step may refuse them, but nothing may panic.
func readEveryWay(t *testing.T, payload []byte) (opened bool) {
	b, err := batch.Open(batch.Reseal(payload), batch.Origin{ReceivedAt: 1.8e18})
	if err != nil {
		return false
	}
	batches, ids := []*batch.Batch{b}, map[schema.Key]schema.FieldID{}
	unflushed := pivot.All(batches)
	for i, use := range unflushed.Keys() {
		require.Equal(t, use.Rows, unflushed.Column(use.Key).Count())
		if i%2 == 0 {
			ids[use.Key] = schema.FirstAttributeID + schema.FieldID(i)
		}
	}
	rows := 0
	for _, selection := range pivot.Split(batches) {
		set := selection.Set(ids)
		rows += set.Rows
		_, _ = parquetfile.Write(io.Discard, set, "store", nil, nil)
		_, _ = restore.Logs(set)
		_, _ = restore.Traces(set)
		_, _ = restore.Metrics(set)
	}
	require.Equal(t, b.Rows, rows)
	return true
}

func FuzzOpen(f *testing.F) {
	for _, payload := range seedPayloads(f) {
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) { readEveryWay(t, slices.Clone(payload)) })
}

// Small changes in place get past the Arrow header far more often than a fuzzer's do.
func TestChangedPayloadsNeverPanicAReader(t *testing.T) {
	r, opened := rand.New(rand.NewPCG(1, 1)), 0
	for _, payload := range seedPayloads(t) {
		for range 200 {
			changed := slices.Clone(payload)
			for range 1 + r.IntN(3) {
				changed[r.IntN(len(changed))] += []byte{1, 255, 128, byte(r.Uint32())}[r.IntN(4)]
			}
			if readEveryWay(t, changed) {
				opened++
			}
		}
	}
	require.Greater(t, opened, 100)
}
