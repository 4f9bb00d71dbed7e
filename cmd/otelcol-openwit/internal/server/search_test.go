package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/openwit/openwit/config"
	"github.com/openwit/openwit/internal/confedit"
)

func TestKeepSearchOnly(t *testing.T) {
	for yaml, running := range map[string][]string{
		config.Default: {"openwit_catalog", "openwit_search"},
		config.Search:  {"openwit_catalog", "openwit_search"},
		"{}":           {"openwit_catalog", "openwit_search"},
		"{extensions: {openwit_search/own: {token: x}}, service: {extensions: [openwit_guard, openwit_wal/a, pprof]}}": {
			"pprof", "openwit_catalog", "openwit_search/own",
		},
	} {
		retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
		require.NoError(t, err)
		conf, err := retrieved.AsConf()
		require.NoError(t, err)
		require.NoError(t, keepSearchOnly(conf))
		assert.Equal(t, running, confedit.Strings(conf, confedit.Extensions))
		assert.False(t, conf.IsSet("receivers") || conf.IsSet("exporters") || conf.IsSet("service::pipelines"))
	}
}
