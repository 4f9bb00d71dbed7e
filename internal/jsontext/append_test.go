package jsontext

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

func requireStringReadsBack(t *testing.T, s string) {
	written, kept := strings.CutPrefix(string(AppendString([]byte("before"), s)), "before")
	var got string
	if err := json.Unmarshal([]byte(written), &got); err != nil || !kept || !utf8.ValidString(written) || got != string([]rune(s)) {
		t.Fatalf("%q is written as %q, which reads as %q: %v", s, written, got, err)
	}
}

func TestEveryByteReadsBackFromEveryPlaceInAWord(t *testing.T) {
	for c := range 256 {
		for at := range 18 {
			text := []byte("0123456789 abcdefg")
			text[at] = byte(c)
			requireStringReadsBack(t, string(text))
		}
	}
}

func TestOnlyWhatJSONDemandsIsEscaped(t *testing.T) {
	require.Equal(t, `"<a href='/x'>&é語😀 \"\\\n\r\t\u0000\u001f"`, string(AppendString(nil, "<a href='/x'>&é語😀 \"\\\n\r\t\x00\x1f")))
}

func FuzzAppendString(f *testing.F) {
	for _, s := range []string{"", "plain text of some length", "\"\\/\b\f", "\xff\xc3 \xed\xa0\x80", "\uFFFD\u2028😀"} {
		f.Add(s)
	}
	f.Fuzz(requireStringReadsBack)
}

func TestDoublesAreWrittenAsEncodingJSONDoesButNeverAsIntegers(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, 0.7, 1e-6, 1e-7, 1e-10, 1e-100, 1e20, 1e21, 1 << 53, math.MaxFloat64, math.SmallestNonzeroFloat64}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		values = append(values, math.Float64frombits(rng.Uint64()&^(1<<52)), math.Round(rng.NormFloat64()*1000)/8)
	}
	for _, f := range values {
		want, err := json.Marshal(f)
		require.NoError(t, err)
		if !strings.ContainsAny(string(want), ".e") {
			want = append(want, ".0"...)
		}
		got := string(AppendDouble([]byte("0.5,"), f)[4:])
		require.Equal(t, string(want), got)
		back, err := strconv.ParseFloat(got, 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(f), math.Float64bits(back))
	}
}

func TestEveryKindAsJSONAndAsText(t *testing.T) {
	word := func(w int64) column.Vector { return column.Vector{Words: []int64{0, w}} }
	double := func(f float64) column.Vector { return word(int64(math.Float64bits(f))) }
	text := func(s string) (v column.Vector) {
		v.Text.Append([]byte("another"))
		v.Text.Append([]byte(s))
		return v
	}
	for _, tc := range []struct {
		kind       schema.Kind
		values     column.Vector
		json, text string
	}{
		{schema.String, text(`a"b`), `"a\"b"`, `a"b`},
		{schema.String, text(""), `""`, ``},
		{schema.Int, word(1<<53 + 1), `9007199254740993`, `9007199254740993`},
		{schema.Int, word(math.MinInt64), `-9223372036854775808`, `-9223372036854775808`},
		{schema.Uint, word(-1), `18446744073709551615`, `18446744073709551615`},
		{schema.Double, double(3), `3.0`, `3.0`},
		{schema.Double, double(math.NaN()), `"NaN"`, `NaN`},
		{schema.Double, double(math.Inf(1)), `"Infinity"`, `Infinity`},
		{schema.Double, double(math.Inf(-1)), `"-Infinity"`, `-Infinity`},
		{schema.Bool, word(1), `true`, `true`},
		{schema.Bool, word(0), `false`, `false`},
		{schema.Bytes, text("\x00\xff"), `"AP8="`, `AP8=`},
		{schema.JSON, text(`{"a":[1]}`), `{"a":[1]}`, `{"a":[1]}`},
		{schema.Time, word(1_800_000_000_000_000_001), `"2027-01-15T08:00:00.000000001Z"`, `2027-01-15T08:00:00.000000001Z`},
		{schema.SpanID, text("\x00\x01\x02\x03\xab\xcd\xef\xff"), `"00010203abcdefff"`, `00010203abcdefff`},
	} {
		require.Equal(t, "["+tc.json, string(AppendValue([]byte("["), &tc.values, tc.kind, 1)))
		require.Equal(t, "["+tc.text, string(AppendText([]byte("["), &tc.values, tc.kind, 1)))
	}
}
