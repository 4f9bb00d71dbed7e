//go:build unix

package dedup

import (
	"encoding/binary"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/vfs"
)

// cpuNanoseconds is the user and system time of the process.
func cpuNanoseconds(b *testing.B) int64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkAdmit measures new requests of 1,000 logs, encoded in 150 bytes each, with the saving and
// merging of their identities.
func BenchmarkAdmit(b *testing.B) {
	const records = 1000
	timeless := otlptest.NewFleet(1).Logs(records)
	for _, resource := range timeless.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				record.SetTimestamp(0)
				record.SetObservedTimestamp(0)
			}
		}
	}
	for _, c := range []struct {
		name string
		mode Mode
		logs plog.Logs
	}{
		{"request", Request, otlptest.NewFleet(1).Logs(records)},
		{"request without evidence", Request, timeless},
		{"record", Record, otlptest.NewFleet(1).Logs(records)},
	} {
		b.Run(c.name, func(b *testing.B) {
			set, err := Open(Options{FS: vfs.OS{}, Dir: b.TempDir()})
			require.NoError(b, err)
			defer set.Close()
			ctx, payloads := WithPolicy(b.Context(), Policy{Mode: c.mode, Window: time.Hour}), [][]byte{make([]byte, 150*records)}
			var position uint64
			encode := func(plog.Logs) ([][]byte, error) { return payloads, nil }
			write := func(identities []Identity) error {
				set.Record(identities, position)
				return nil
			}
			b.ReportAllocs()
			started := cpuNanoseconds(b)
			for b.Loop() {
				position++
				// A scope of its own makes each request new.
				require.NoError(b, Admit(ctx, set, string(binary.AppendUvarint(nil, position)), c.logs, encode, write))
				if position%1000 == 0 {
					require.NoError(b, set.Save())
					require.NoError(b, set.Tidy(ctx, func() int64 { return 1 << 40 }))
				}
			}
			b.ReportMetric(float64(cpuNanoseconds(b)-started)/float64(b.N*records), "cpu-ns/record")
		})
	}
}
