package index

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/fulltext"
	"github.com/openwit/openwit/internal/schema"
)

const benchRows = 500_000

func mixedLine(r *rand.Rand) string {
	switch n := r.IntN(100); {
	case n == 0:
		return stackTrace(r)
	case n < 15:
		return jsonLine(r)
	}
	return plainLine(r)
}

func BenchmarkBuild(b *testing.B) {
	r := seeded(1)
	for _, test := range []struct {
		name  string
		field schema.Field
		draw  func(*rand.Rand) string
	}{
		{"logs", schema.BodyText, mixedLine},
		{"json", schema.BodyText, jsonLine},
		{"free text", schema.BodyText, freeText},
		{"span ids", schema.SpanIDField, func(r *rand.Rand) string { return randomText(r, smallLetters, 8) }},
	} {
		b.Run(test.name, func(b *testing.B) {
			set := &column.Set{Rows: benchRows, Columns: []column.Column{textColumn(test.field, services(r, benchRows, test.draw))}}
			var size int
			for b.Loop() {
				data, _, err := Build(set, Options{})
				require.NoError(b, err)
				size = len(data)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchRows, "ns/row")
			b.ReportMetric(float64(size)/benchRows, "B/row")
		})
	}
}

func BenchmarkText(b *testing.B) {
	sidecar, data := build(b, Options{}, benchRows, textColumn(schema.BodyText, services(seeded(1), benchRows, mixedLine)))
	open := func() *Text {
		text, err := sidecar.Text(b.Context(), data, schema.BodyText.ID)
		require.NoError(b, err)
		return text
	}
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			open()
		}
	})
	text := open()
	for _, query := range []string{"error", `"reset by peer"`, "7a1b2c3d4e5f6071", "10.1.73.220", "timeuot~1"} {
		q, err := fulltext.Parse(query)
		require.NoError(b, err)
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				_, _, err := text.Search(q)
				require.NoError(b, err)
			}
		})
	}
	b.Run("substring", func(b *testing.B) {
		for b.Loop() {
			text.Containing("PointerException", false)
		}
	})
}
