package walextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/openwit/openwit/extension/walextension/internal/metadata"
	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/env"
	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/wal"
)

// NewFactory returns the factory of the openwit_wal extension.
func NewFactory() extension.Factory {
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	return &Config{
		Directory:      env.WALDir(),
		SegmentSizeMiB: wal.DefaultSegmentBytes / mebibyte,
		MaxSizeMiB:     wal.DefaultMaxBytes / mebibyte,
		DedupMemoryMiB: dedup.DefaultMemoryBytes / mebibyte,
	}
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &walExtension{config: config.(*Config), logger: settings.Logger, telemetry: telemetry, fs: vfs.OS{}}, nil
}
