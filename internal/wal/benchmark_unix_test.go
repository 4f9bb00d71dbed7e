//go:build unix

package wal

import (
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cpuNanoseconds is the user and system time of the process.
func cpuNanoseconds(b *testing.B) int64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkAppend measures requests of 1,000 records of 150 bytes on a real disk, their deletion included.
func BenchmarkAppend(b *testing.B) {
	const records = 1000
	parts := []Part{{Rows: records, Payload: noise(1, 150*records)}}
	for _, senders := range []int{1, 4, 16} {
		b.Run(fmt.Sprintf("senders=%d", senders), func(b *testing.B) {
			l := open(b, Options{Dir: b.TempDir()})
			var sent atomic.Int64
			var running sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			started := cpuNanoseconds(b)
			for range senders {
				running.Go(func() {
					for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
						assert.NoError(b, l.Append(&Frame{Dataset: "default", Parts: parts}, nil))
						if n%1000 == 0 {
							assert.NoError(b, l.Release(l.Next()))
						}
					}
				})
			}
			running.Wait()
			require.NoError(b, l.Release(l.Next()))
			b.ReportMetric(float64(cpuNanoseconds(b)-started)/float64(b.N*records), "cpu-ns/record")
			b.ReportMetric(float64(b.N)/float64(l.Stats().Syncs), "requests/sync")
		})
	}
}
