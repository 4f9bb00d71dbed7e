package parquetfile

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

func double(word int64) float64 { return math.Float64frombits(uint64(word)) }

func doubles(values ...float64) (words []int64) {
	for _, value := range values {
		words = append(words, int64(math.Float64bits(value)))
	}
	return words
}

func wordOf(bound []byte) int64 { return int64(binary.LittleEndian.Uint64(bound)) }

func TestBoundsHoldEveryValue(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 1))
		set := randomSet(rng, pick(rng, 1, 5, 400))
		_, info := write(t, set)
		for i := range set.Columns {
			c, described := &set.Columns[i], info.Columns[i]
			require.Equal(t, c.ID, described.ID)
			require.EqualValues(t, c.Count(), described.Values)
			if c.Kind.IsFixed() {
				requireExactBounds(t, c, described)
				continue
			}
			for _, value := range cellsOf(&c.Vector) {
				if value.text < string(described.Min) || described.Max != nil && value.text > string(described.Max) {
					t.Fatalf("seed %d: %q is not from %q to %q", seed, value.text, described.Min, described.Max)
				}
			}
		}
	}
}

func requireExactBounds(t *testing.T, c *column.Column, info ColumnInfo) {
	compare := func(a, b int64) int {
		switch c.Kind {
		case schema.Double:
			return cmp.Compare(double(a), double(b))
		case schema.Uint:
			return cmp.Compare(uint64(a), uint64(b))
		}
		return cmp.Compare(a, b)
	}
	var words []int64
	for _, value := range cellsOf(&c.Vector) {
		if c.Kind != schema.Double || !math.IsNaN(double(value.word)) {
			words = append(words, value.word)
		}
	}
	require.EqualValues(t, c.Count()-len(words), info.NaNs)
	if len(words) == 0 {
		require.Nil(t, info.Min)
		require.Nil(t, info.Max)
		return
	}
	require.Zero(t, compare(slices.MinFunc(words, compare), wordOf(info.Min)), c.Key)
	require.Zero(t, compare(slices.MaxFunc(words, compare), wordOf(info.Max)), c.Key)
}

func TestLongTextHasShortBounds(t *testing.T) {
	a63 := strings.Repeat("a", 63)
	for name, tc := range map[string]struct {
		kind            schema.Kind
		value, min, max string
	}{
		"whole":               {schema.String, a63 + "m", a63 + "m", a63 + "m"},
		"cut":                 {schema.String, a63 + "mm", a63 + "m", a63 + "n"},
		"inside a character":  {schema.String, a63 + "語", a63, a63[1:] + "b"},
		"before a surrogate":  {schema.String, a63[2:] + "\ud7ffx", a63[2:] + "\ud7ff", a63[3:] + "b"},
		"the last character":  {schema.String, strings.Repeat("\U0010FFFF", 17), strings.Repeat("\U0010FFFF", 16), ""},
		"bytes that carry":    {schema.Bytes, a63 + "\xff\xff", a63 + "\xff", a63[1:] + "b"},
		"nothing but the top": {schema.Bytes, strings.Repeat("\xff", 65), strings.Repeat("\xff", 64), ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, info := write(t, setOf(1, textColumn(attribute(1000, tc.kind, "k"), tc.value)))
			got := info.Columns[0]
			require.Equal(t, tc.min, string(got.Min))
			require.Equal(t, tc.max, string(got.Max))
			require.Equal(t, tc.max == "", got.Max == nil)
			require.True(t, tc.kind == schema.Bytes || utf8.Valid(got.Max))
		})
	}
}

func TestFooterStatisticsNeverHideARow(t *testing.T) {
	sparse := wordsColumn(attribute(1002, schema.Int, "sparse"), -7)
	sparse.Present = []column.Span{{Start: 1, End: 2}}
	stored, info := write(t, setOf(3,
		wordsColumn(schema.Timestamp, 1_999, 5_001, 3_000),
		wordsColumn(schema.ObservedTimestamp, 1_999, 5_000, 3_500),
		wordsColumn(schema.Count, 1, -1, 5),
		wordsColumn(attribute(1000, schema.Double, "odd"), doubles(math.NaN(), 2.5, math.Inf(-1))...),
		wordsColumn(attribute(1001, schema.Double, "zero"), doubles(0, 0, 0)...),
		sparse))
	plain := func(word int64) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(word)) }
	want := []struct {
		min, max []byte
		nulls    int64
	}{
		{min: plain(1), max: plain(5)}, // microseconds
		{},                             // their nanoseconds
		{min: plain(-1), max: plain(500)},
		{min: []byte("\x00\x00\x00\x00\x00\x00\x00\x00\x01"), max: []byte("\x00\xff\xff\xff\xff\xff\xff\xff\xff")},
		{},
		{min: plain(math.MinInt64), max: plain(0)}, // -0 to +0
		{min: plain(-7), max: plain(-7), nulls: 2},
	}
	for i, chunk := range footerOf(t, stored).RowGroups[0].Columns {
		stats, name := chunk.MetaData.Statistics, chunk.MetaData.PathInSchema[0]
		require.Equal(t, string(want[i].min), string(stats.MinValue), name)
		require.Equal(t, string(want[i].max), string(stats.MaxValue), name)
		require.Equal(t, want[i].nulls, stats.NullCount, name)
	}

	// The catalog's bounds still find the numbers beside a NaN.
	odd := info.Columns[3]
	require.EqualValues(t, 1, odd.NaNs)
	require.Equal(t, doubles(math.Inf(-1), 2.5), []int64{wordOf(odd.Min), wordOf(odd.Max)})
}
