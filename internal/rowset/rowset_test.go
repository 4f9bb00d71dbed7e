package rowset

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSetAgreesWithAListOfBooleans(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		model := make([]bool, 1+r.IntN(300))
		someRange := func() (start, end int) {
			start = r.IntN(len(model))
			return start, start + r.IntN(len(model)-start+1)
		}
		set := New(len(model))
		for range r.IntN(4) {
			start, end := someRange()
			set.AddRange(uint32(start), uint32(end))
			copy(model[start:end], slices.Repeat([]bool{true}, end-start))
		}
		var want, fromRuns []uint32
		for row, has := range model {
			if has {
				want = append(want, uint32(row))
			}
		}
		for start, end := range set.Runs {
			require.False(t, start > 0 && model[start-1], "a run starts inside another")
			for row := start; row < end; row++ {
				fromRuns = append(fromRuns, row)
			}
		}
		require.Equal(t, want, slices.Collect(set.All))
		require.Equal(t, want, fromRuns)
		require.Equal(t, len(want), set.Count())
		require.Equal(t, len(want) == 0, set.Empty())
		start, end := someRange()
		require.Equal(t, slices.Contains(model[start:end], true), set.AnyInRange(uint32(start), uint32(end)))

		at, shifted := uint32(r.IntN(100)), New(len(model)+100)
		shifted.AddShifted(at, set, uint32(start), uint32(end-start))
		var moved []uint32
		for _, row := range want {
			if int(row) >= start && int(row) < end {
				moved = append(moved, row-uint32(start)+at)
			}
		}
		require.Equal(t, moved, slices.Collect(shifted.All))
		require.Equal(t, len(moved), set.CountRange(uint32(start), uint32(end)))
	}
}
