package parquetfile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// memory is a stored file.
type memory []byte

func (m memory) ReadRange(_ context.Context, dst []byte, offset int64) error {
	if offset < 0 || offset+int64(len(dst)) > int64(len(m)) {
		return io.ErrUnexpectedEOF
	}
	copy(dst, m[offset:])
	return nil
}

func write(t testing.TB, set *column.Set) (memory, Info) {
	t.Helper()
	var out bytes.Buffer
	info, err := Write(&out, set, "store", nil, nil)
	require.NoError(t, err)
	require.EqualValues(t, out.Len(), info.Size)
	return out.Bytes(), info
}

func (m memory) open(t testing.TB) *File {
	t.Helper()
	f, err := Open(t.Context(), m, int64(len(m)))
	require.NoError(t, err)
	return f
}

func (m memory) readSet(ctx context.Context) (*column.Set, error) {
	f, err := Open(ctx, m, int64(len(m)))
	if err != nil {
		return nil, err
	}
	return f.ReadSet(ctx, m)
}

// cell is one value, in the form in which all readers are compared.
type cell struct {
	row  uint32
	word int64
	text string
}

func cellsOf(v *column.Vector) []cell {
	cells := make([]cell, 0, v.Count())
	for row, entry := range v.All {
		if len(v.Words) > 0 {
			cells = append(cells, cell{row: row, word: v.Words[entry]})
		} else {
			cells = append(cells, cell{row: row, text: v.Text.String(entry)})
		}
	}
	return cells
}

// requireCells reports only the first difference, since columns are long.
func requireCells(t testing.TB, want, got []cell, what string) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			require.Equal(t, want[i], got[i], "%s, value %d", what, i)
		}
	}
	require.Equal(t, len(want), len(got), what)
}

func attribute(id schema.FieldID, kind schema.Kind, name string) schema.Field {
	return schema.Field{ID: id, Key: schema.Key{Place: schema.Record, Kind: kind, Name: name}}
}

func dense(rows int) []column.Span { return []column.Span{{End: uint32(rows)}} }

func wordsColumn(field schema.Field, words ...int64) column.Column {
	return column.Column{Field: field, Vector: column.Vector{Present: dense(len(words)), Words: words}}
}

func textColumn(field schema.Field, values ...string) column.Column {
	c := column.Column{Field: field, Vector: column.Vector{Present: dense(len(values))}}
	for _, value := range values {
		c.Text.Append([]byte(value))
	}
	return c
}

func setOf(rows int, columns ...column.Column) *column.Set {
	return &column.Set{Dataset: schema.DefaultDataset, Rows: rows, Columns: columns}
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// randomSet has the two times of a log, and a plain and a dictionary column of every kind.
func randomSet(rng *rand.Rand, rows int) *column.Set {
	set := setOf(rows,
		column.Column{Field: schema.Timestamp, Vector: randomValues(rng, schema.Time, dense(rows), rng.IntN(4) == 0)},
		column.Column{Field: schema.ObservedTimestamp, Vector: randomValues(rng, schema.Time, randomSpans(rng, rows), rng.IntN(4) == 0)})
	for _, c := range set.Columns {
		for i := range c.Words {
			c.Words[i] &= math.MaxInt64 // OTLP has no time before 1970
		}
	}
	for kind := range schema.SpanID + 1 {
		for _, dictionary := range []bool{false, true} {
			field := attribute(schema.FirstAttributeID+schema.FieldID(len(set.Columns)), kind, "Some.Key")
			set.Columns = append(set.Columns, column.Column{Field: field, Vector: randomValues(rng, kind, randomSpans(rng, rows), dictionary)})
		}
	}
	return set
}

func randomSpans(rng *rand.Rand, rows int) []column.Span {
	var v column.Vector
	longestRun, longestGap := pick(rng, 1, 3, 70, rows, rows), pick(rng, 0, 0, 2, 70, 5000)
	for row := rng.IntN(min(longestGap+1, rows)); row < rows; row += rng.IntN(longestGap + 1) {
		run := min(1+rng.IntN(longestRun), rows-row)
		v.MarkPresent(uint32(row), uint32(row+run))
		row += run
	}
	return v.Present
}

func randomValues(rng *rand.Rand, kind schema.Kind, present []column.Span, dictionary bool) column.Vector {
	v, values := column.Vector{Present: present}, 0
	for _, span := range present {
		values += int(span.End - span.Start)
	}
	entries := values
	if dictionary {
		entries = pick(rng, 1, 2, 5, 20, 300, 5000)
		longestRepeat, skewed := pick(rng, 1, 1, 12, 3000), pick(rng, true, false)
		for len(v.Codes) < values {
			code := rng.IntN(entries)
			if skewed {
				code = int(rng.ExpFloat64()*2) % entries
			}
			for range min(1+rng.IntN(longestRepeat), values-len(v.Codes)) {
				v.Codes = append(v.Codes, uint32(code))
			}
		}
	}
	var style, bits int
	word := int64(1_800_000_000_000_000_000)
	for i := range entries {
		if i%10_000 == 0 { // the data changes along a column, as it does from service to service
			style, bits = rng.IntN(5), rng.IntN(64)
		}
		if kind.IsFixed() {
			word = randomWord(rng, kind, style, bits, word)
			v.Words = append(v.Words, word)
		} else {
			v.Text.Append(randomText(rng, kind, style))
		}
	}
	return v
}

func randomWord(rng *rand.Rand, kind schema.Kind, style, bits int, word int64) int64 {
	switch style {
	case 0:
		word = int64(rng.Uint64() >> bits)
	case 1:
		word += rng.Int64N(3) * 1_000_000
	case 2:
		word += rng.Int64N(100_000) - 1000
	case 3:
		word = pick[int64](rng, 0, 1, -1, 1<<53+1, math.MinInt64, math.MaxInt64, int64(math.Float64bits(math.Inf(1))))
	}
	if kind == schema.Bool {
		return word & 1
	}
	return word
}

func randomText(rng *rand.Rand, kind schema.Kind, style int) []byte {
	size := leaf{Field: schema.Field{Key: schema.Key{Kind: kind}}}.width()
	switch {
	case size == 0 && kind != schema.Bytes && style == 0:
		return []byte(strings.Repeat(pick(rng, "é", "語", "a", "\U0010FFFF"), rng.IntN(40)))
	case size == 0 && kind != schema.Bytes:
		return fmt.Appendf(nil, "%s %d", pick(rng, "", "GET /cart", "user logged in"), rng.IntN(1<<(4*style)))
	case size == 0:
		size = rng.IntN(style*20 + 1)
	}
	value := make([]byte, size)
	for i := range value {
		value[i] = byte(rng.Uint32()) | pick[byte](rng, 0, 0xff)
	}
	return value
}

func equalVectors(a, b *column.Vector) bool { return slices.Equal(cellsOf(a), cellsOf(b)) }
