package column

import (
	"math"

	"github.com/openwit/openwit/internal/schema"
)

// Bounds gives the least and the greatest of some words other than NaN, in the order of their kind.
// Both are 0 if every word is NaN.
func Bounds(words []int64, kind schema.Kind) (least, most int64, hasNaN bool) {
	if kind == schema.Double {
		return doubleBounds(words)
	}
	var flip int64 // inverting the sign bit gives the unsigned order
	if kind == schema.Uint {
		flip = math.MinInt64
	}
	least, most = math.MaxInt64, math.MinInt64
	for _, word := range words {
		least, most = min(least, word^flip), max(most, word^flip)
	}
	return least ^ flip, most ^ flip, false
}

func doubleBounds(words []int64) (least, most int64, hasNaN bool) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, word := range words {
		value := math.Float64frombits(uint64(word))
		if value < low {
			low = value
		}
		if value > high {
			high = value
		}
		hasNaN = hasNaN || math.IsNaN(value)
	}
	if low > high {
		return 0, 0, hasNaN
	}
	return int64(math.Float64bits(low)), int64(math.Float64bits(high)), hasNaN
}
