// Package gcpolicy paces the garbage collector for ingest. Decoding OTLP makes garbage fast over
// a small live heap, where Go's default of doubling collects far too often; and over a large query
// cache, doubling wastes memory. So the heap may grow by a fixed amount, or by a share of it once
// that is more. When the process falls idle, what it no longer needs goes back to the system.
package gcpolicy

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"
)

const (
	// The headroom is counted from the most that was live in the last few collections. The live heap
	// swings with each flush, and a goal that followed it would give pages back only to fault them in
	// again.
	leastHeadroom, mostHeadroom = 96 << 20, 192 << 20
	remembered                  = 8
	leastPercent                = 25
	// The runtime scales its smallest heap goal, 4 MiB, by the percentage too.
	smallestHeap = 4 << 20
)

// Start applies the policy for the life of the process, unless GOGC is set. GOMEMLIMIT still holds.
func Start() {
	if os.Getenv("GOGC") == "" {
		new(pacer).adjust()
		go shrinkWhenIdle(time.Tick(idleInterval), allocatedBytes, shrink)
	}
}

type pacer struct {
	recentLive  [remembered]uint64
	collections int
}

// adjust sets the percentage for the heap as it is now, and runs again after the next collection.
func (p *pacer) adjust() {
	debug.SetGCPercent(p.percentFor(sum("/gc/heap/live:bytes", "/gc/scan/stack:bytes", "/gc/scan/globals:bytes")))
	// An object with a pointer is never batched with others, so the next collection frees it.
	runtime.AddCleanup(new(*byte), (*pacer).adjust, p)
}

func (p *pacer) percentFor(liveBytes uint64) int {
	p.recentLive[p.collections%remembered] = liveBytes
	p.collections++
	headroom := min(slices.Max(p.recentLive[:])-liveBytes+leastHeadroom, mostHeadroom)
	return max(leastPercent, int(100*headroom/max(liveBytes, smallestHeap)))
}

func sum(names ...string) (total uint64) {
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for _, sample := range samples {
		total += sample.Value.Uint64()
	}
	return total
}
