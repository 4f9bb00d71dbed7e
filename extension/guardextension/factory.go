package guardextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/extension"

	"github.com/openwit/openwit/extension/guardextension/internal/metadata"
	"github.com/openwit/openwit/internal/env"
)

// NewFactory returns the factory of the openwit_guard extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	return &Config{Token: configopaque.String(env.Token())}
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	return newGuard(settings, config.(*Config))
}
