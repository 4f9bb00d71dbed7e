package gcpolicy

import (
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// The process is idle if it allocates less than idleBytes in an idleInterval.
	idleInterval = 5 * time.Second
	idleBytes    = 1 << 20
	// worthBytes is how much must have been allocated since the heap last shrank.
	worthBytes = 8 << 20
)

// shrinkWhenIdle makes up for the headroom, which an idle process would never use up.
func shrinkWhenIdle(ticks <-chan time.Time, allocated func() uint64, shrink func()) {
	var atTick, atShrink uint64
	for range ticks {
		now := allocated()
		if now-atTick < idleBytes && now-atShrink >= worthBytes {
			shrink()
			atShrink = now
		}
		atTick = now
	}
}

func allocatedBytes() uint64 { return sum("/gc/heap/allocs:bytes") }

func shrink() {
	runtime.GC() // What a sync.Pool holds outlives one collection.
	debug.FreeOSMemory()
}
