// Package gcpolicy paces the garbage collector for ingest. Decoding OTLP makes garbage fast over
// a small live heap, where Go's default of doubling collects far too often; and over a large query
// cache, doubling wastes memory. So the heap may grow by a fixed amount, or by a share of it once
// that is more.
package gcpolicy

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	headroomBytes = 160 << 20
	leastPercent  = 25
	// The runtime scales its smallest heap goal, 4 MiB, by the percentage too.
	smallestHeap = 4 << 20
)

// Start applies the policy for the life of the process, unless GOGC is set. GOMEMLIMIT still holds.
func Start() {
	if os.Getenv("GOGC") == "" {
		adjust(struct{}{})
	}
}

// adjust sets the percentage for the heap as it is now, and runs again after the next collection.
func adjust(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	var live uint64
	for _, sample := range samples {
		live += sample.Value.Uint64()
	}
	debug.SetGCPercent(percentFor(live))
	// An object with a pointer is never batched with others, so the next collection frees it.
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

func percentFor(liveBytes uint64) int {
	return max(leastPercent, int(100*headroomBytes/max(liveBytes, smallestHeap)))
}
