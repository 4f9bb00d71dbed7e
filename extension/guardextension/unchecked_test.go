package guardextension

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestChangesAfterTheSchemaProcessorAreWarnedOf(t *testing.T) {
	pipeline := func(exporter string, processors ...string) map[string]any {
		return map[string]any{"processors": processors, "exporters": []string{exporter}}
	}
	g, _ := startGuard(t, Config{})
	core, logged := observer.New(zap.WarnLevel)
	g.supervisor.Logger = zap.New(core)
	require.NoError(t, g.NotifyConfigSnapshot(t.Context(), extensioncapabilities.NewConfigSnapshot(confmap.NewFromStringMap(map[string]any{
		"service::pipelines": map[string]any{
			"logs/after":     pipeline("openwit", "resource", "openwit_schema", "openwit_dedup", "transform/late"),
			"logs/again":     pipeline("openwit", "openwit_schema", "transform", "openwit_schema/last"),
			"logs/without":   pipeline("openwit", "transform"),
			"logs/elsewhere": pipeline("debug", "openwit_schema", "transform"),
		},
	}), nil)))
	require.Equal(t, 1, logged.Len())
	require.Equal(t, map[string]any{"pipeline": "logs/after", "processors": []any{"transform/late"}}, logged.All()[0].ContextMap())
}
