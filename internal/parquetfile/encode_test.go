package parquetfile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// bytesPerRow holds three readers to a set, and gives what its last column takes.
func bytesPerRow(t *testing.T, rng *rand.Rand, set *column.Set) float64 {
	requireThreeReadersAgree(t, rng, set)
	_, info := write(t, set)
	return float64(info.Columns[len(info.Columns)-1].Bytes) / float64(set.Rows)
}

func TestObservedTimesAreCheapFromSDKsAndFromAgents(t *testing.T) {
	const rows, stretch, batch = 40_000, 5000, 200
	rng := rand.New(rand.NewPCG(1, 0))
	times, observed := make([]int64, rows), make([]int64, rows)
	now := int64(1_800_000_000_000_000_000)
	for row := range times {
		now += rng.Int64N(20_000_000)
		if times[row], observed[row] = now, now; row/stretch%2 == 1 && row%batch > 0 {
			observed[row] = observed[row-1]
		}
	}
	set := setOf(rows, wordsColumn(schema.Timestamp, times...), wordsColumn(schema.ObservedTimestamp, observed...))
	require.Less(t, bytesPerRow(t, rng, set), 0.1)
}

func TestObservedTimesComeBackOnBothSidesOfTheLeastTime(t *testing.T) {
	edges := []int64{0, 1, leastTime - 1, leastTime, leastTime + 1, 2 * leastTime, math.MaxInt64}
	var times, observed []int64
	for _, time := range edges {
		for _, other := range edges {
			times, observed = append(times, time), append(observed, other)
		}
	}
	set := setOf(len(times), wordsColumn(schema.Timestamp, times...), wordsColumn(schema.ObservedTimestamp, observed...))
	requireThreeReadersAgree(t, rand.New(rand.NewPCG(1, 0)), set)
}

func TestCodesThatComeInPairsTakeLessThanTheirWidth(t *testing.T) {
	const rows, entries = 40_000, 1 << 15
	rng := rand.New(rand.NewPCG(1, 0))
	c := wordsColumn(attribute(1000, schema.Int, "n"), make([]int64, entries)...)
	for c.Present = dense(rows); len(c.Codes) < rows; {
		code := rng.Uint32N(entries)
		c.Codes = append(c.Codes, code, code)
	}
	require.Less(t, bytesPerRow(t, rng, setOf(rows, c)), 1.6)
}

func TestAPageOfTextEndsWithItsServiceUnlessItIsSmall(t *testing.T) {
	const rows = 3000
	services, bodies := textColumn(schema.Service, "a", "b", "c"), make([]string, rows-100)
	services.Present, services.Codes = dense(rows), make([]uint32, rows)
	fill(services.Codes[200:], 1)
	fill(services.Codes[1000:], 2)
	for i := range bodies {
		bodies[i] = fmt.Sprintf("%060d", i)
	}
	body := textColumn(schema.BodyText, bodies...)
	body.Present = []column.Span{{End: 950}, {Start: 1050, End: rows}}
	stored, _ := write(t, setOf(rows, services, body))
	chunk, err := stored.open(t).Chunk(t.Context(), stored, schema.BodyText.ID)
	require.NoError(t, err)
	require.Equal(t, []uint32{0, 1050, rows}, chunk.Pages)
}
