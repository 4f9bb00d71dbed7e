package gcpolicy

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHeadroomIsFixedUntilAShareIsMore(t *testing.T) {
	assert.Equal(t, 100*headroomBytes/smallestHeap, percentFor(0))
	assert.Equal(t, 100, percentFor(headroomBytes))
	assert.Equal(t, leastPercent, percentFor(100*headroomBytes))
}

func TestPolicyFollowsTheHeap(t *testing.T) {
	percent := func() uint64 {
		runtime.GC()
		samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(samples)
		return samples[0].Value.Uint64()
	}
	t.Setenv("GOGC", "")
	Start()
	cache := make([]byte, 2*headroomBytes)
	require.Eventually(t, func() bool { return percent() <= 50 }, time.Minute, time.Millisecond)
	runtime.KeepAlive(cache)
	require.Eventually(t, func() bool { return percent() > 100 }, time.Minute, time.Millisecond)
}
