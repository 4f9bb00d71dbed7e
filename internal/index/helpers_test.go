package index

import (
	"context"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
)

// object is a sidecar in memory.
type object []byte

func (o object) ReadRange(_ context.Context, dst []byte, offset int64) error {
	if offset+int64(len(dst)) > int64(len(o)) {
		return io.ErrUnexpectedEOF
	}
	copy(dst, o[offset:])
	return nil
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomText(r *rand.Rand, letters string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

const (
	decimal      = "0123456789"
	hexadecimal  = "0123456789abcdef"
	smallLetters = "abcdefghijklmnopqrstuvwxyz"
)

func attribute(id schema.FieldID, kind schema.Kind, name string) schema.Field {
	return schema.Field{ID: schema.FirstAttributeID + id, Key: schema.Key{Place: schema.Record, Kind: kind, Name: name}}
}

// textColumn takes empty text for NULL.
func textColumn(field schema.Field, texts []string) column.Column {
	c := column.Column{Field: field}
	for row, text := range texts {
		if text != "" {
			c.MarkPresent(uint32(row), uint32(row+1))
			c.Text.Append([]byte(text))
		}
	}
	return c
}

func wordColumn(field schema.Field, words []int64) column.Column {
	return column.Column{Field: field, Vector: column.Vector{Present: []column.Span{{End: uint32(len(words))}}, Words: words}}
}

func withDictionary(c column.Column) column.Column {
	type value struct {
		word int64
		text string
	}
	coded := column.Column{Field: c.Field, Vector: column.Vector{Present: c.Present}}
	codes := map[value]uint32{}
	for i := range c.Count() {
		var v value
		if c.Kind.IsFixed() {
			v.word = c.Words[i]
		} else {
			v.text = c.Text.String(i)
		}
		if _, known := codes[v]; !known {
			if codes[v] = uint32(len(codes)); c.Kind.IsFixed() {
				coded.Words = append(coded.Words, v.word)
			} else {
				coded.Text.Append(c.Text.At(i))
			}
		}
		coded.Codes = append(coded.Codes, codes[v])
	}
	return coded
}

func fill[T any](n int, draw func(row int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = draw(i)
	}
	return values
}

func adding(kinds ...Kind) Options { return Options{Fields: []Rule{{Name: everyColumn, Add: kinds}}} }

func build(t testing.TB, options Options, rows int, columns ...column.Column) (*Sidecar, object) {
	t.Helper()
	data, _, err := Build(&column.Set{Rows: rows, Columns: columns}, options)
	require.NoError(t, err)
	sidecar, err := Open(t.Context(), object(data), int64(len(data)))
	require.NoError(t, err)
	return sidecar, data
}

func buildText(t testing.TB, bodies []string) (text *Text, bytes int) {
	t.Helper()
	sidecar, data := build(t, Options{}, len(bodies), textColumn(schema.BodyText, bodies))
	text, err := sidecar.Text(t.Context(), data, schema.BodyText.ID)
	require.NoError(t, err)
	require.NotNil(t, text)
	return text, len(data)
}

func has(set rowset.Set, row int) bool { return set != nil && set.Has(uint32(row)) }
