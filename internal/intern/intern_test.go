package intern

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStringsAgreeWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var table Strings
	for _, values := range []int{30_000, 500} {
		codes := map[string]uint32{}
		for range values {
			// Values differ in a byte or two, or only in how many zeros end them.
			text := make([]byte, 2*shortBytes)
			for range r.IntN(3) {
				text[r.IntN(len(text))] = byte(r.IntN(4))
			}
			length := r.IntN(shortBytes + 8)
			value := string(text[:length])
			want, seen := codes[value]
			if !seen {
				want = uint32(len(codes))
				codes[value] = want
			}
			if r.IntN(2) == 0 {
				require.Equal(t, want, table.AddString(value))
			} else {
				require.Equal(t, want, table.AddPrefix(text, length))
			}
			require.Equal(t, value, table.Values.String(int(want)))
		}
		require.Equal(t, len(codes), table.Values.Len())
		table.Reset()
	}
}

func TestAKnownStringAllocatesNothing(t *testing.T) {
	var table Strings
	for _, value := range []string{"", "short", strings.Repeat("long", shortBytes)} {
		require.Zero(t, testing.AllocsPerRun(10, func() { table.AddString(value) }))
	}
}

func TestWordsAgreeWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var table Words
	for _, values := range []int{30_000, 500} {
		codes := map[int64]uint32{}
		for range values {
			value := (r.Int64N(1000) - 500) << r.IntN(64)
			want, seen := codes[value]
			if !seen {
				want = uint32(len(codes))
				codes[value] = want
			}
			require.Equal(t, want, table.Add(value))
			require.Equal(t, value, table.Values[want])
		}
		require.Len(t, table.Values, len(codes))
		table.Reset()
	}
}
