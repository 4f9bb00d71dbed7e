package validate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
)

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
	putAll(m, "k\xff", "plain", "k\xfe", "k\uFFFD", "k\uFFFD#2", "k\xff", "other\x80")
	require.Equal(t, 4, repairKeys(m))
	var keys []string
	for key, value := range m.All() {
		require.EqualValues(t, len(keys), value.Int())
		keys = append(keys, key)
	}
	require.Equal(t, []string{"k\uFFFD#4", "plain", "k\uFFFD#3", "k\uFFFD", "k\uFFFD#2", "k\uFFFD#4", "other\uFFFD"}, keys)
}

func TestEveryByteOfTextIsChecked(t *testing.T) {
	for length := range 100 {
		ascii := strings.Repeat("a", length)
		require.True(t, isUTF8(ascii))
		for at := range length {
			require.False(t, isUTF8(ascii[:at]+"\xff"+ascii[at+1:]), "byte %d of %d", at, length)
			require.True(t, isUTF8(ascii[:at]+"é"+ascii[at+1:]), "byte %d of %d", at, length)
		}
	}
}
