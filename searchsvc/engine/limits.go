package engine

import (
	"runtime"
	"time"

	"github.com/openwit/openwit/internal/machine"
)

// Limits bounds what queries may take from the process. All but Queue and SpillBytes must be positive.
type Limits struct {
	// Timeout bounds a query from its admission until its result has been read.
	Timeout time.Duration
	// Concurrency queries run at once. Up to Queue more wait, each for up to QueueTimeout.
	Concurrency  int
	Queue        int
	QueueTimeout time.Duration
	// MemoryBytes is DuckDB's memory, and SpillBytes its disk, for all queries together.
	MemoryBytes, SpillBytes int64
	// ScanMemoryBytes bounds the groups and top rows that one query holds in the scan.
	ScanMemoryBytes int64
	// ResultBytes bounds one result, as it is encoded.
	ResultBytes int64
}

// DefaultLimits fits the machine or container: DuckDB may take a quarter of its memory, and the
// scans of a full house of queries a half.
func DefaultLimits() Limits {
	memory, concurrency := machine.Memory(), max(8, runtime.GOMAXPROCS(0))
	return Limits{
		Timeout:         30 * time.Second,
		Concurrency:     concurrency,
		Queue:           256,
		QueueTimeout:    10 * time.Second,
		MemoryBytes:     max(memory/4, 64<<20),
		SpillBytes:      4 << 30,
		ScanMemoryBytes: max(memory/2/int64(concurrency), 64<<20),
		ResultBytes:     4 << 30,
	}
}
