package searchextension

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/openwit/openwit/internal/machine"
)

func TestDefaultsComeFromTheEnvironmentAndTheMachine(t *testing.T) {
	t.Setenv("OPENWIT_HTTP", "0.0.0.0:1234")
	t.Setenv("OPENWIT_TOKEN", "secret")
	t.Setenv("OPENWIT_DATA", "somewhere")
	config := createDefaultConfig().(*Config)
	require.NoError(t, confmap.Validate(config))
	assert.Equal(t, "0.0.0.0:1234", config.Endpoint)
	assert.Equal(t, "secret", config.policy().Token)
	assert.Equal(t, filepath.Join("somewhere", "spill"), config.SpillDirectory)
	assert.Less(t, (config.CacheMiB+config.Limits.MemoryMiB)*mebibyte, machine.Memory())
}

func TestValidate(t *testing.T) {
	t.Setenv("OPENWIT_HTTP", "")
	t.Setenv("OPENWIT_TOKEN", "")
	for yaml, message := range map[string]string{
		"{}": "",
		"{endpoint: ':4380', allow_unauthenticated: true}":        "",
		"{endpoint: ':4380', token: secret}":                      "",
		"{spill_directory: '', limits: {spill_mib: 0, queue: 0}}": "",
		"endpoint: ':4380'":                                       "open to other machines",
		"endpoint: localhost":                                     "host:port",
		"token: ' '":                                              "only white space",
		"allowed_hosts: ['http://a']":                             "must be a host name",
		"spill_directory: ''":                                     "spill_directory is empty",
		"cache_mib: 1073741824":                                   "cache_mib must be from 1",
		"limits: {timeout: 30}":                                   "write it with a unit",
		"limits: {queue_timeout: 0s}":                             "queue_timeout must be at least",
		"limits: {concurrency: 0}":                                "concurrency must be from 1",
		"limits: {queue: -1}":                                     "queue must be from 0",
		"limits: {memory_mib: 1}":                                 "memory_mib must be from 16",
		"limits: {scan_memory_mib: 0}":                            "scan_memory_mib must be",
		"limits: {spill_mib: -1}":                                 "spill_mib must be",
		"limits: {result_mib: 0}":                                 "result_mib must be",
		"limits: {json_result_mib: 0}":                            "json_result_mib must be",
	} {
		retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
		require.NoError(t, err)
		conf, err := retrieved.AsConf()
		require.NoError(t, err)
		config := createDefaultConfig()
		require.NoError(t, conf.Unmarshal(config), yaml)
		if err := confmap.Validate(config); message == "" {
			assert.NoError(t, err, yaml)
		} else {
			assert.ErrorContains(t, err, message, yaml)
		}
	}
}
