package parquetfile

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
)

// requirePicksAgree looks up some rows of each page of a dictionary column, and holds them to Read.
func requirePicksAgree(t *testing.T, rng *rand.Rand, stored memory, chunk *Chunk) {
	for number, end := range chunk.Pages[1:] {
		start := chunk.Pages[number]
		decoded, err := chunk.Read(t.Context(), stored, number, number+1)
		require.NoError(t, err)
		all := make([]uint32, end-start)
		for row, entry := range decoded.All {
			all[row-start] = uint32(entry) + 1
		}
		var rows, want []uint32
		for row, step := start, 1<<rng.IntN(12); row < end; row += uint32(1 + rng.IntN(step)) {
			rows, want = append(rows, row), append(want, all[row-start])
		}
		page, err := chunk.ReadCodes(t.Context(), stored, number)
		require.NoError(t, err)
		got := make([]uint32, len(rows))
		require.NoError(t, page.Pick(got, rows))
		require.True(t, slices.Equal(want, got), "page %d", number)
	}
}

func FuzzPick(f *testing.F) {
	var levels levelEncoder
	f.Add(levels.appendLevels(nil, []column.Span{{Start: 1, End: 3}, {Start: 90, End: 91}}, 0, 100)[lengthBytes:], appendCodes(nil, []uint32{4, 0, 2}, packed))
	f.Fuzz(func(t *testing.T, levels, codes []byte) {
		page := CodePage{leaf: &storedLeaf{}, entries: 5, levels: slices.Grow(levels, slack), codes: slices.Grow(codes, slack)}
		got := make([]uint32, 4)
		if page.Pick(got, []uint32{0, 2, 90, 5000}) == nil {
			require.LessOrEqual(t, slices.Max(got), uint32(5))
		}
	})
}
