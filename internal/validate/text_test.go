package validate

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

func requireRepairIsRight(t *testing.T, s string) {
	want := strings.ReplaceAll(string([]rune(s)), "\x00", "\uFFFD")
	if got := repair(s); got != want || !utf8.ValidString(got) || isClean(s) != (s == want) {
		t.Fatalf("%q is repaired as %q, and isClean says %v", s, got, isClean(s))
	}
}

func TestABadByteIsFoundAnywhereInTextOfAnyLength(t *testing.T) {
	for length := range 50 {
		requireRepairIsRight(t, strings.Repeat("\x01", length))
		for at := range length {
			for _, odd := range []string{"\x00", "\x7f", "\x80", "\xff", "é", "\uFFFD", "\xe8\xaa"} {
				requireRepairIsRight(t, strings.Repeat("a", at)+odd+strings.Repeat("z", length-at-1))
			}
		}
	}
}

func FuzzRepair(f *testing.F) {
	f.Add("an ordinary line, 語 \xed\xa0\x80 \x00")
	f.Fuzz(requireRepairIsRight)
}

// putAll keeps equal keys, as a decoded request does. Each value is its key's position.
func putAll(m pcommon.Map, keys ...string) {
	var builder xpdata.MapBuilder
	for i, key := range keys {
		builder.AppendEmpty(key).SetInt(int64(i))
	}
	builder.UnsafeIntoMap(m)
}

func TestRepairedKeysStayApart(t *testing.T) {
	m := pcommon.NewMap()
	putAll(m, "k\xff", "plain", "k\xfe", "k\uFFFD", "k\uFFFD#2", "k\xff", "other\x00")
	require.Equal(t, 4, repairKeys(m))
	var keys []string
	for key, value := range m.All() {
		require.EqualValues(t, len(keys), value.Int())
		keys = append(keys, key)
	}
	require.Equal(t, []string{"k\uFFFD#4", "plain", "k\uFFFD#3", "k\uFFFD", "k\uFFFD#2", "k\uFFFD#4", "other\uFFFD"}, keys)
}
