package openwitexporter

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/otlptest"
)

// BenchmarkIngest takes requests from pdata to indexed files, on the real disk.
func BenchmarkIngest(b *testing.B) {
	const records = 1000
	c, fleet := newCollector(b), otlptest.NewFleet(1)
	logs := startExporter(c, createLogs, "buffer: {max_wait: 1m}")
	for range b.N {
		b.StopTimer()
		request := fleet.Logs(records)
		b.StartTimer()
		require.NoError(b, logs.ConsumeLogs(b.Context(), request))
	}
	c.flush()
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
}
