package catalogextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/openwit/openwit/extension/catalogextension/internal/metadata"
	"github.com/openwit/openwit/internal/env"
)

// NewFactory returns the factory of the openwit_catalog extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	return &Config{URL: env.Catalog(), Bucket: env.Bucket()}
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	return &catalogExtension{config: config.(*Config), settings: settings}, nil
}
