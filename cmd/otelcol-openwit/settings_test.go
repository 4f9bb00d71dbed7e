package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
)

type modules []struct {
	GoMod string `mapstructure:"gomod"`
}

func (m modules) names() (names []string) {
	for _, module := range m {
		names = append(names, module.GoMod)
	}
	return names
}

// `make check-ocb` compares components.go; this covers what ocb would put in main.go.
func TestSettingsAgreeWithTheManifest(t *testing.T) {
	var manifest struct {
		Dist struct {
			Name        string `mapstructure:"name"`
			Description string `mapstructure:"description"`
			Version     string `mapstructure:"version"`
		} `mapstructure:"dist"`
		Providers  modules `mapstructure:"providers"`
		Converters modules `mapstructure:"converters"`
	}
	conf, err := confmaptest.LoadConf("../../builder-config.yaml")
	require.NoError(t, err)
	require.NoError(t, conf.Unmarshal(&manifest, confmap.WithIgnoreUnused()))

	s := settings()
	assert.Equal(t, component.BuildInfo{Command: manifest.Dist.Name, Description: manifest.Dist.Description, Version: manifest.Dist.Version}, s.BuildInfo)
	assert.ElementsMatch(t, manifest.Providers.names(), slices.Collect(maps.Values(s.ProviderModules)))
	assert.Equal(t, manifest.Converters.names(), s.ConverterModules)
	resolver := s.ConfigProviderSettings.ResolverSettings
	assert.Len(t, resolver.ConverterFactories, len(manifest.Converters))
	var schemes []string
	for _, factory := range resolver.ProviderFactories {
		schemes = append(schemes, factory.Create(confmap.ProviderSettings{}).Scheme())
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(s.ProviderModules)), schemes)
}
