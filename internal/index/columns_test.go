package index

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// sparseWords draws a column with stretches of NULLs, which is a dictionary half of the time.
func sparseWords(r *rand.Rand, kind schema.Kind, rows int, draw func() int64) column.Column {
	c := column.Column{Field: attribute(1, kind, "n")}
	for row := 0; row < rows; row += pick(r, 0, 1, 3, 2000) {
		end := min(row+pick(r, 1, 2, 70, 9000), rows)
		c.MarkPresent(uint32(row), uint32(end))
		for ; row < end; row++ {
			c.Words = append(c.Words, draw())
		}
	}
	if r.IntN(2) == 0 {
		return withDictionary(c)
	}
	return c
}

func TestZonesBoundTheirRows(t *testing.T) {
	double := func(word int64) float64 { return math.Float64frombits(uint64(word)) }
	orders := map[schema.Kind]func(a, b int64) int{
		schema.Int:    cmp.Compare[int64],
		schema.Uint:   func(a, b int64) int { return cmp.Compare(uint64(a), uint64(b)) },
		schema.Double: func(a, b int64) int { return cmp.Compare(double(a), double(b)) },
	}
	edges := []int64{0, math.MinInt64, math.MaxInt64, 0x7ff << 52, -1 << 52, -1} // as doubles: zeros, infinities and NaNs
	for seed := range 30 {
		r, kind := seeded(seed), []schema.Kind{schema.Int, schema.Uint, schema.Double}[seed%3]
		rows, edge, rarity := 1+r.IntN(50000), pick(r, edges...), pick(r, 1, 10000)
		c := sparseWords(r, kind, rows, func() int64 {
			if r.IntN(rarity) == 0 {
				return edge
			}
			return int64(math.Float64bits(r.NormFloat64()))
		})
		sidecar, data := build(t, adding(ZoneMap), rows, c)
		zones, err := sidecar.Zones(t.Context(), data, c.ID)
		require.NoError(t, err)

		covered := 0
		for _, zone := range zones.Blocks {
			want := Zone{Start: zone.Start, End: zone.End}
			var numbers []int64
			for row, entry := range c.All {
				if row < zone.Start || row >= zone.End {
					continue
				}
				if want.Values++; kind == schema.Double && math.IsNaN(double(c.Words[entry])) {
					want.NaN = true
				} else {
					numbers = append(numbers, c.Words[entry])
				}
			}
			if len(numbers) > 0 {
				want.Min, want.Max = slices.MinFunc(numbers, orders[kind]), slices.MaxFunc(numbers, orders[kind])
			}
			require.Equal(t, want, zone, "seed %d", seed)
			covered += int(zone.Values)
		}
		require.Equal(t, c.Count(), covered, "seed %d", seed)
	}
}

func TestBitmapsHoldEachValuesRows(t *testing.T) {
	for seed := range 30 {
		r := seeded(seed)
		rows, distinct, runs := 1+r.IntN(90000), pick(r, 1, 3, 16, 40), pick(r, 1, 3, 100, 5000)
		var value int64
		c := sparseWords(r, schema.Int, rows, func() int64 {
			if r.IntN(runs) == 0 {
				value = int64(r.IntN(1 + r.IntN(distinct)))
			}
			return value
		})
		if seed%3 == 0 { // no NULLs
			rows = c.Count()
			c.Present = []column.Span{{End: uint32(rows)}}
		}
		sidecar, data := build(t, adding(Bitmap), rows, c)
		bitmaps, err := sidecar.Bitmaps(t.Context(), data, c.ID)
		require.NoError(t, err, "seed %d", seed)

		rowsOf := fill(distinct, func(int) rowset.Set { return rowset.New(rows) })
		for row, entry := range c.All {
			rowsOf[c.Words[entry]].Add(row)
		}
		// Each entry is added to the rows of those before it, which must stay.
		got, want := rowset.New(rows), rowset.New(rows)
		for entry, value := range bitmaps.Values.Words {
			bitmaps.AddTo(entry, got)
			want.Or(rowsOf[value])
			require.True(t, slices.Equal(want, got), "seed %d", seed)
			require.Equal(t, rowsOf[value].Count(), bitmaps.Count(entry))
		}
		require.Equal(t, c.Count(), got.Count())
	}
}

func TestBitmapsOfText(t *testing.T) {
	sidecar, data := build(t, Options{}, 4, textColumn(schema.Level, []string{"info", "", "error", "info"}))
	bitmaps, err := sidecar.Bitmaps(t.Context(), data, schema.Level.ID)
	require.NoError(t, err)
	rows := rowset.New(4)
	bitmaps.AddTo(0, rows)
	assert.Equal(t, rowset.Set{0b1001}, rows)
	assert.Equal(t, "infoerror", string(bitmaps.Values.Text.Data))
}

func TestBloomFindsEveryValue(t *testing.T) {
	for seed := range 20 {
		r := seeded(seed)
		rows, distinct := 1+r.IntN(pick(r, 10, 60000)), pick[int64](r, 1, 500, 40000, math.MaxInt64)
		c := sparseWords(r, schema.Int, rows, func() int64 { return r.Int64N(distinct) })
		sidecar, data := build(t, adding(BloomFilter), rows, c)
		bloom, err := sidecar.Bloom(t.Context(), data, c.ID)
		require.NoError(t, err)
		for row, entry := range c.All {
			if row%3 == 0 && !has(bloom.Candidates(binary.LittleEndian.AppendUint64(nil, uint64(c.Words[entry]))), int(row)) {
				t.Fatalf("seed %d: row %d is missed", seed, row)
			}
		}
	}
}

func TestBloomLeavesOneBlockToRead(t *testing.T) {
	t.Run("an id", func(t *testing.T) { checkBloom(t, attribute(1000, schema.String, "id"), pageValues, plainOdds, 11) })
	t.Run("a span id", func(t *testing.T) { checkBloom(t, schema.SpanIDField, spanIDPages*pageValues, spanIDOdds, 7) })
}

func checkBloom(t *testing.T, field schema.Field, blockRows, odds, bitsPerRow int) {
	const rows, tries = 100000, 2000
	r := seeded(1)
	ids := fill(rows, func(int) string { return randomText(r, smallLetters, 8) })
	sidecar, data := build(t, Options{}, rows, textColumn(field, ids))
	bloom, err := sidecar.Bloom(t.Context(), data, field.ID)
	require.NoError(t, err)
	read, wrong := 0, 0
	for range tries {
		read += bloom.Candidates([]byte(pick(r, ids...))).Count()
		if bloom.Candidates([]byte(randomText(r, decimal, 8))) != nil {
			wrong++
		}
	}
	assert.Less(t, read, tries*blockRows*11/10)
	assert.Less(t, wrong, tries*3/2/odds)
	assert.Less(t, 8*len(data), bitsPerRow*rows)
}

func TestObjectsAreTheRowsThatOpenWithABrace(t *testing.T) {
	objectsOf := func(bodies ...string) *Objects {
		sidecar, data := build(t, Options{}, len(bodies), textColumn(schema.BodyText, bodies))
		objects, err := sidecar.Objects(t.Context(), data, schema.BodyText.ID)
		require.NoError(t, err)
		return objects
	}
	objects := objectsOf(`{"a":1}`, "", `a\b {}`, " \t\r\n{\"a\":\"\\n\"}", "  ", "{ only looks like it", "[{}]")
	clear(objects.Rows())
	assert.Equal(t, rowset.Set{0b101001}, objects.Rows())
	assert.Equal(t, rowset.Set{0b001000}, objects.Escaped())
	assert.Nil(t, objectsOf("plain").Rows())
}

func TestListsReadBack(t *testing.T) {
	for seed := range 300 {
		r := seeded(seed)
		var rising []uint32
		widest := r.IntN(30)
		for next, left := 0, pick(r, 0, 1, 2, 127, 128, 129, 1000); left > 0 && next < 1<<31; left-- {
			rising = append(rising, uint32(next))
			next += 1 + r.IntN(1<<pick(r, widest, widest/2, 0))
		}
		var list listReader
		list.open(slices.Grow(appendList(nil, rising), slack))
		var got []uint32
		for chunk := list.next(); chunk != nil; chunk = list.next() {
			got = append(got, chunk...)
		}
		require.NoError(t, list.finish())
		require.Equal(t, rising, got, "seed %d", seed)
	}
}

func kindsBuilt(t *testing.T, options Options, rows int, c column.Column) (built []Kind) {
	_, entries, err := Build(&column.Set{Rows: rows, Columns: []column.Column{c}}, options)
	require.NoError(t, err)
	for _, entry := range entries {
		assert.Equal(t, c.ID, entry.Field)
		built = append(built, entry.Kind)
	}
	return built
}

func TestIndexesAreChosenFromTheData(t *testing.T) {
	const rows = 12000
	r := seeded(1)
	texts := func(name string, draw func(int) string) column.Column {
		return textColumn(attribute(1, schema.String, name), fill(rows, draw))
	}
	words := func(name string, draw func(int) int64) column.Column {
		return wordColumn(attribute(1, schema.Int, name), fill(rows, draw))
	}
	for _, test := range []struct {
		column column.Column
		want   []Kind
	}{
		{texts("request", func(int) string { return uuid(r) }), []Kind{BloomFilter}},
		{withDictionary(texts("user", func(int) string { return fmt.Sprint("u", r.IntN(6000)) })), []Kind{BloomFilter}},
		{withDictionary(texts("pod", func(row int) string { return fmt.Sprint("pod-", row/2000) })), []Kind{Bitmap}},
		{withDictionary(texts("method", func(int) string { return pick(r, "GET", "PUT") })), nil},
		{texts("message", func(int) string { return plainLine(r) }), []Kind{FullText}},
		{words("size", func(int) int64 { return int64(math.Exp(12 + 2*r.NormFloat64())) }), []Kind{ZoneMap}},
		{words("account", func(int) int64 { return r.Int64N(1e9) }), []Kind{ZoneMap, BloomFilter}},
		{words("cart.id", func(int) int64 { return r.Int64N(1e5) }), []Kind{ZoneMap, BloomFilter}},
		{textColumn(attribute(1, schema.String, "rare"), []string{"a", "b"}), nil},
		{textColumn(schema.TraceIDField, []string{"0123456789abcdef"}), []Kind{BloomFilter}},
		{wordColumn(schema.Timestamp, []int64{1}), []Kind{ZoneMap}},
	} {
		assert.Equal(t, test.want, kindsBuilt(t, Options{}, rows, test.column), test.column.Name)
	}
}

func TestRulesOverrideTheChoice(t *testing.T) {
	const rows = maxBitmaps + 1
	ids := textColumn(attribute(1, schema.String, "order"), fill(rows, func(row int) string { return fmt.Sprint("o", row) }))
	built := func(rules ...Rule) []Kind { return kindsBuilt(t, Options{Fields: rules}, rows, ids) }
	noBlooms := Rule{Name: "*", Remove: []Kind{BloomFilter}}

	assert.Empty(t, built(noBlooms))
	assert.Equal(t, []Kind{BloomFilter}, built(noBlooms, Rule{Name: "order", Add: []Kind{BloomFilter}}))
	assert.Equal(t, []Kind{BloomFilter, FullText}, built(Rule{Name: "order", Table: "logs", Add: []Kind{FullText}}))
	assert.Equal(t, []Kind{BloomFilter}, built(Rule{Name: "order", Table: "traces", Add: []Kind{FullText}}))
	assert.Equal(t, []Kind{BloomFilter}, built(Rule{Name: "order", Add: []Kind{ZoneMap, Bitmap}}), "neither fits this column")
}

func TestBadRulesAreRefused(t *testing.T) {
	bloom := []Kind{BloomFilter}
	for message, rule := range map[string]Rule{
		`fields[0]: name must be`:                                                        {Add: bloom},
		`table "log" is not one of [logs traces metrics rejected]`:                       {Name: "a", Table: "log", Add: bloom},
		`index kind "hash" is not one of [zone_map bitmap bloom full_text json_objects]`: {Name: "a", Remove: []Kind{"hash"}},
		`needs add or remove`:                                                            {Name: "a"},
		`both adds and removes bloom`:                                                    {Name: "a", Add: bloom, Remove: bloom},
	} {
		assert.ErrorContains(t, (&Options{Fields: []Rule{rule}}).Validate(), message)
	}
	assert.NoError(t, new(adding(kinds...)).Validate())
}
