package parquetfile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// requireSoundOrRefused demands that whatever a file gives is fit to be written again.
func requireSoundOrRefused(t *testing.T, stored memory) {
	set, err := stored.readSet(t.Context())
	if err == nil {
		for i := range set.Columns {
			require.NoError(t, checkColumn(&set.Columns[i], set.Rows))
		}
	} else if !errors.Is(err, ErrTooNew) {
		require.ErrorIs(t, err, ErrDamaged)
	}
}

func FuzzFile(f *testing.F) {
	stored, _ := write(f, setOf(2, wordsColumn(schema.RowID, 1, 2), textColumn(schema.BodyText, "a")))
	f.Add([]byte(stored))
	f.Fuzz(func(t *testing.T, stored []byte) { requireSoundOrRefused(t, stored) })
}

// FuzzFooter gets past the checksum, which stops nearly all that FuzzFile tries.
func FuzzFooter(f *testing.F) {
	stored, _ := write(f, smallSet())
	f.Add(stored.footer())
	f.Fuzz(func(t *testing.T, footer []byte) { requireSoundOrRefused(t, stored.withFooter(footer)) })
}

func FuzzOffsetIndex(f *testing.F) {
	stored, _ := write(f, setOf(3*pageValues, wordsColumn(schema.RowID, make([]int64, 3*pageValues)...)))
	file := stored.open(f)
	f.Add(file.indexes)
	f.Fuzz(func(t *testing.T, index []byte) {
		l := storedLeaf{extent: file.extents[0][0]}
		if pages, err := l.parseIndex(index, file.Rows); err == nil {
			require.Len(t, l.offsets, len(pages))
			require.True(t, slices.IsSorted(pages) && slices.IsSorted(l.offsets))
			require.Equal(t, []int64{l.data, l.end()}, []int64{l.offsets[0], l.offsets[len(pages)-1]})
		}
	})
}

func FuzzPageHeader(f *testing.F) {
	stored, _ := write(f, setOf(2, wordsColumn(schema.RowID, 1, 2)))
	l := storedLeaf{leaf: leaf{Field: schema.RowID}, extent: stored.open(f).extents[0][0]}
	f.Add([]byte(stored[l.data:l.end()]), uint32(2))
	f.Fuzz(func(t *testing.T, stored []byte, rows uint32) {
		if p := (page{end: rows}); p.parse(stored, &l) == nil {
			require.True(t, 0 < p.values && p.values <= maxPageValues)
			require.LessOrEqual(t, int64(p.bodyBytes), l.decompressedBytes)
		}
	})
}

// FuzzPageBody reaches the levels and every encoding of every kind, behind checksum and zstd.
func FuzzPageBody(f *testing.F) {
	d, err := acquireDecoder()
	require.NoError(f, err)
	for _, c := range smallSet().Columns {
		var e pageEncoder
		e.begin(leaf{Field: c.Field}, &c)
		for _, l := range []layout{packed, plain} {
			if l == plain || e.hasCodes() || e.leaf.isInteger() {
				e.body = e.levels.appendLevels(nil, c.Present, 0, 4)
				encoding := e.appendValues(l, 0, c.Count())
				f.Add(e.body, uint8(c.Kind), uint8(encoding), uint16(c.Count()-1), uint32(3))
			}
		}
	}
	f.Fuzz(func(t *testing.T, body []byte, kind, encoding uint8, values uint16, rows uint32) {
		l := &storedLeaf{leaf: leaf{Field: attribute(1000, schema.Kind(kind)%(schema.SpanID+1), "k")}, extent: extent{decompressedBytes: math.MaxInt32}}
		p := page{frame: appendStored(nil, body), bodyBytes: len(body), encoding: format.Encoding(encoding), values: int(values) + 1, end: rows%math.MaxInt32 + 1}
		var dictionary *column.Vector
		if p.encoding == format.RLEDictionary {
			l.Kind, dictionary = schema.Int, &column.Vector{Words: []int64{1, 2, 3}}
		}
		v, err := d.readVector([]storedLeaf{*l}, dictionary, &column.Vector{}, func(*storedLeaf) ([]page, error) { return []page{p}, nil })
		if err == nil {
			require.NoError(t, checkColumn(&column.Column{Field: l.Field, Vector: *v}, int(p.end)))
		}
	})
}

func FuzzCodesRoundTrip(f *testing.F) {
	f.Add([]byte{1, 200, 2, 1, 3, 1, 0, 17}, uint8(0), uint8(packed))
	f.Add([]byte{255, 3, 7, 255}, uint8(24), uint8(widened))
	f.Add([]byte{255, 3, 7, 255}, uint8(9), uint8(spread))
	f.Fuzz(func(t *testing.T, runs []byte, shift, l uint8) {
		var codes []uint32
		for ; len(runs) >= 2; runs = runs[2:] {
			codes = append(codes, slices.Repeat([]uint32{uint32(runs[0]) << (shift % 25)}, int(runs[1]))...)
		}
		got := make([]uint32, len(codes))
		require.NoError(t, decodeCodes(got, slices.Grow(appendCodes(nil, codes, layout(l)%plain), slack), math.MaxUint32))
		require.True(t, slices.Equal(codes, got))
	})
}

func FuzzDeltasRoundTrip(f *testing.F) {
	f.Add(slices.Repeat([]byte("a few bytes"), 200), uint8(9), false)
	f.Fuzz(func(t *testing.T, data []byte, shift uint8, wholeBytes bool) {
		words := []int64{0}
		for ; len(data) >= 8; data = data[8:] {
			words = append(words, int64(binary.LittleEndian.Uint64(data))>>(shift%64))
		}
		deltas := slices.Grow(appendDeltas(nil, words, wholeBytes), slack)
		got := make([]int64, len(words))
		if err := decodeDeltas(got, deltas); !couldBePlain(deltas, len(words)) {
			require.NoError(t, err)
			require.Equal(t, words, got)
		}
	})
}

func FuzzLevelsRoundTrip(f *testing.F) {
	f.Add([]byte{0, 3, 1, 200, 49, 48, 64, 1, 7})
	f.Fuzz(func(t *testing.T, runs []byte) {
		var want, got column.Vector
		row, values := uint32(0), 0
		for i, run := range runs {
			if i%2 == 1 && run > 0 {
				want.MarkPresent(row, row+uint32(run))
				values += int(run)
			}
			row += uint32(run)
		}
		rest, err := decodeLevels(&got, new(levelEncoder).appendLevels(nil, want.Present, 0, row), 0, row, values)
		require.NoError(t, err)
		require.Empty(t, rest)
		require.True(t, slices.Equal(want.Present, got.Present))
	})
}
