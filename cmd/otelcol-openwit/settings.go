package main

import (
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.opentelemetry.io/collector/otelcol"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/selfmetrics"
	"github.com/openwit/openwit/extension/guardextension/guardconverter"
	"github.com/openwit/openwit/searchsvc/searchextension"
)

// settings is what ocb would write into main.go for builder-config.yaml, with the process's own
// metrics moved to the search service's port. A test holds the two together.
func settings() otelcol.CollectorSettings {
	var metrics selfmetrics.Handler
	return otelcol.CollectorSettings{
		BuildInfo: component.BuildInfo{
			Command:     "otelcol-openwit",
			Description: "Openwit, an observability database",
			Version:     "0.1.0",
		},
		Factories: func() (otelcol.Factories, error) {
			factories, err := components()
			if err != nil {
				return factories, err
			}
			search := searchextension.NewFactory(searchextension.WithMetricsHandler(&metrics))
			factories.Extensions[search.Type()] = search
			factories.Telemetry = metrics.Wrap(factories.Telemetry)
			return factories, nil
		},
		ConfigProviderSettings: otelcol.ConfigProviderSettings{
			ResolverSettings: confmap.ResolverSettings{
				ProviderFactories:  []confmap.ProviderFactory{envprovider.NewFactory(), fileprovider.NewFactory(), yamlprovider.NewFactory()},
				ConverterFactories: []confmap.ConverterFactory{guardconverter.NewFactory()},
			},
		},
		ProviderModules: map[string]string{
			"env":  "go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0",
			"file": "go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0",
			"yaml": "go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0",
		},
		ConverterModules: []string{"github.com/openwit/openwit v0.1.0"},
		// main cancels the command's context instead.
		DisableGracefulShutdown: true,
	}
}
