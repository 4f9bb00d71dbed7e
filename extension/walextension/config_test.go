package walextension

import (
	"path/filepath"
	"testing"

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

func TestEmptyBlockFollowsTheDataFolder(t *testing.T) {
	t.Setenv("OPENWIT_DATA", "elsewhere")
	config, err := load(nil)
	require.NoError(t, err)
	require.Equal(t, &Config{Directory: filepath.Join("elsewhere", "wal"), SegmentSizeMiB: 64, MaxSizeMiB: 8192, DedupMemoryMiB: 64}, config)
	require.NoDirExists(t, "elsewhere")
}

func TestEverySetting(t *testing.T) {
	config, err := load(map[string]any{"directory": "d", "node": "n", "segment_size_mib": 1, "max_size_mib": 2, "dedup_memory_mib": 3})
	require.NoError(t, err)
	require.Equal(t, &Config{Directory: "d", Node: "n", SegmentSizeMiB: 1, MaxSizeMiB: 2, DedupMemoryMiB: 3}, config)
}

func TestInvalidSettings(t *testing.T) {
	for want, settings := range map[string]map[string]any{
		"directory must not be empty":                  {"directory": ""},
		"segment_size_mib is 0, and must be from 1 to": {"segment_size_mib": 0},
		"dedup_memory_mib is -1":                       {"dedup_memory_mib": -1},
		"max_size_mib is 8589934592":                   {"max_size_mib": int64(8 << 30)},
		"invalid keys: path":                           {"path": "d"},
	} {
		_, err := load(settings)
		require.ErrorContains(t, err, want)
	}
}
