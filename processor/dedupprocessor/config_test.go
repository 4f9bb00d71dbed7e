package dedupprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func load(settings map[string]any) (*Config, error) {
	config := createDefaultConfig().(*Config)
	if err := confmap.NewFromStringMap(settings).Unmarshal(config); err != nil {
		return nil, err
	}
	return config, config.Validate()
}

func TestValidSettings(t *testing.T) {
	for want, settings := range map[Config]map[string]any{
		{Mode: "request", Window: time.Hour}:      nil,
		{Mode: "record", Window: 5 * time.Minute}: {"mode": "record", "window": "5m"},
	} {
		config, err := load(settings)
		require.NoError(t, err)
		require.Equal(t, want, *config)
	}
}

func TestInvalidSettings(t *testing.T) {
	for want, settings := range map[string]map[string]any{
		`mode is "line", and must be "request" or "record"`:   {"mode": "line"},
		"window is 3.6µs, and must be a duration with a unit": {"window": 3600},
		"window is -1h0m0s": {"window": "-1h"},
		"invalid keys: ttl": {"ttl": "1h"},
	} {
		_, err := load(settings)
		require.ErrorContains(t, err, want)
	}
}
