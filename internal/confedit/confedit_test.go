package confedit

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func TestReading(t *testing.T) {
	conf := confmap.NewFromStringMap(map[string]any{
		"receivers": map[string]any{"otlp/b": nil, "otlp": nil, "otlp_json": nil},
		"list":      []any{"a", "b"}, "joined": "a,b", "empty": "", "zero": 0,
	})
	require.Equal(t, []string{"otlp", "otlp/b"}, IDs(conf, "receivers", "otlp"))
	require.Empty(t, IDs(conf, "exporters", "otlp"))
	require.Equal(t, []string{"a", "b"}, Strings(conf, "list"))
	require.Equal(t, []string{"a", "b"}, Strings(conf, "joined"))
	require.True(t, Unsaid(conf, "empty") && Unsaid(conf, "absent"))
	require.False(t, Unsaid(conf, "zero"))
}

func TestEditingKeepsComponents(t *testing.T) {
	conf := confmap.NewFromStringMap(map[string]any{"extensions::a::token": "", "extensions::b::size": 1, Extensions: []any{"a"}})
	Remove(conf, "extensions::a::token")
	for _, id := range []string{"a", "b", "c", "b"} {
		require.NoError(t, EnableExtension(conf, id))
	}
	require.Equal(t, []string{"a", "b", "c"}, Strings(conf, Extensions))
	require.True(t, conf.IsSet("extensions::a") && conf.IsSet("extensions::c"))
	require.False(t, conf.IsSet("extensions::a::token"))
	require.Equal(t, 1, conf.Get("extensions::b::size"))
}
