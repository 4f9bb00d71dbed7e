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
	assert.Equal(t, 100*leastHeadroom/smallestHeap, new(pacer).percentFor(0))
	assert.Equal(t, 100, new(pacer).percentFor(leastHeadroom))
	assert.Equal(t, leastPercent, new(pacer).percentFor(100*leastHeadroom))
}

func TestTheGoalHoldsForAWhileAfterTheHeapShrinks(t *testing.T) {
	var p pacer
	p.percentFor(leastHeadroom * 3 / 2)
	for range remembered - 1 {
		assert.Equal(t, 150, p.percentFor(leastHeadroom))
	}
	assert.Equal(t, 100, p.percentFor(leastHeadroom))

	p.percentFor(100 * mostHeadroom)
	assert.Equal(t, 100, p.percentFor(mostHeadroom))
}

func TestTheHeapShrinksOnceAfterEachSpellOfWork(t *testing.T) {
	const work, trickle = 2 * worthBytes, idleBytes / 2
	steps := []uint64{trickle, work, work, trickle, trickle, 0, work, 0, 0}
	ticks := make(chan time.Time, len(steps))
	for range steps {
		ticks <- time.Time{}
	}
	close(ticks)
	var total uint64
	var shrankAt []int
	tick := -1
	shrinkWhenIdle(ticks, func() uint64 {
		tick++
		total += steps[tick]
		return total
	}, func() { shrankAt = append(shrankAt, tick) })
	assert.Equal(t, []int{3, 7}, shrankAt)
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
	cache := make([]byte, 2*mostHeadroom)
	require.Eventually(t, func() bool { return percent() <= 50 }, time.Minute, time.Millisecond)
	runtime.KeepAlive(cache)
	require.Eventually(t, func() bool { return percent() > 100 }, time.Minute, time.Millisecond)
}
