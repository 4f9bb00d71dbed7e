package batch

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/otlptest"
)

const requestRows = 1000

// fleetRequests have been through protobuf, so that their memory is laid out as a receiver's is.
func fleetRequests(b *testing.B) (requests [8]plog.Logs, payloads [8][]byte) {
	fleet := otlptest.NewFleet(1)
	for i := range requests {
		wire, err := new(plog.ProtoMarshaler).MarshalLogs(fleet.Logs(requestRows))
		require.NoError(b, err)
		requests[i], err = new(plog.ProtoUnmarshaler).UnmarshalLogs(wire)
		require.NoError(b, err)
		encoded, err := EncodeLogs(requests[i])
		require.NoError(b, err)
		payloads[i] = encoded[0].Payload
	}
	return requests, payloads
}

func BenchmarkLogs(b *testing.B) {
	requests, payloads := fleetRequests(b)
	run := func(name string, step func(i int) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if err := step(i % len(requests)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*requestRows), "ns/row")
			b.ReportMetric(float64(len(payloads[0]))/requestRows, "B/row")
		})
	}
	run("encode", func(i int) error {
		_, err := EncodeLogs(requests[i])
		return err
	})
	run("open", func(i int) error {
		_, err := Open(payloads[i], Origin{})
		return err
	})
	run("open and derive", func(i int) error {
		opened, err := Open(payloads[i], Origin{})
		if err == nil {
			opened.DerivedKeys()
		}
		return err
	})
}
