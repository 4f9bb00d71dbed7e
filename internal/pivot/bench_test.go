package pivot

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/schema"
)

const requestRows = 1000

func fleetBatches(t testing.TB, requests int) []*batch.Batch {
	fleet, batches := otlptest.NewFleet(1), make([]*batch.Batch, requests)
	for i := range batches {
		encoded, err := batch.EncodeLogs(fleet.Logs(requestRows))
		require.NoError(t, err)
		batches[i], err = batch.Open(encoded[0].Payload, batch.Origin{FirstID: int64(i * requestRows), ReceivedAt: int64(i)})
		require.NoError(t, err)
		batches[i].DerivedKeys() // Package batch measures this.
	}
	return batches
}

func idsFor(s *Selection) map[schema.Key]schema.FieldID {
	ids := map[schema.Key]schema.FieldID{}
	for i, use := range s.Keys() {
		ids[use.Key] = schema.FirstAttributeID + schema.FieldID(i)
	}
	return ids
}

func reportPerRow(b *testing.B, rows int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

func BenchmarkFlush(b *testing.B) {
	batches := fleetBatches(b, 500)
	b.ReportAllocs()
	for b.Loop() {
		for _, selection := range Split(batches) {
			selection.Set(idsFor(selection))
		}
	}
	reportPerRow(b, len(batches)*requestRows)
}

func BenchmarkUnflushed(b *testing.B) {
	batches := fleetBatches(b, 32)
	b.Run("keys", func(b *testing.B) {
		for b.Loop() {
			All(batches).Keys()
		}
		reportPerRow(b, len(batches)*requestRows)
	})
	for _, key := range []schema.Key{
		schema.Timestamp.Key, schema.Service.Key, schema.Level.Key, schema.BodyText.Key, schema.TraceIDField.Key,
		{Place: schema.Record, Kind: schema.String, Name: "user.id"},
	} {
		b.Run(key.Name, func(b *testing.B) {
			for b.Loop() {
				All(batches).Column(key)
			}
			reportPerRow(b, len(batches)*requestRows)
		})
	}
}
