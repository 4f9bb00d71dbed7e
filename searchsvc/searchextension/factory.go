package searchextension

import (
	"context"
	"net/http"
	"path/filepath"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/extension"

	"github.com/openwit/openwit/internal/env"
	"github.com/openwit/openwit/internal/machine"
	"github.com/openwit/openwit/searchsvc/engine"
	"github.com/openwit/openwit/searchsvc/searchextension/internal/metadata"
)

// Option is something that a distribution adds to the extension.
type Option func(*searchExtension)

// WithMetricsHandler has /metrics served by handler.
func WithMetricsHandler(handler http.Handler) Option {
	return func(e *searchExtension) { e.metrics = handler }
}

// NewFactory returns the factory of the openwit_search extension.
func NewFactory(options ...Option) extension.Factory {
	create := func(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
		e := &searchExtension{config: config.(*Config), settings: settings}
		for _, option := range options {
			option(e)
		}
		return e, nil
	}
	return extension.NewFactory(metadata.Type, createDefaultConfig, create, metadata.ExtensionStability)
}

func createDefaultConfig() component.Config {
	limits, quarterMiB := engine.DefaultLimits(), machine.Memory()/4/mebibyte
	return &Config{
		Endpoint:       env.HTTP(),
		Token:          configopaque.String(env.Token()),
		Catalog:        component.MustNewID(catalogType),
		CacheMiB:       max(quarterMiB, 1),
		SpillDirectory: filepath.Join(env.DataDir(), "spill"),
		Limits: LimitsConfig{
			Timeout:       limits.Timeout,
			Concurrency:   limits.Concurrency,
			Queue:         limits.Queue,
			QueueTimeout:  limits.QueueTimeout,
			MemoryMiB:     limits.MemoryBytes / mebibyte,
			ScanMemoryMiB: limits.ScanMemoryBytes / mebibyte,
			SpillMiB:      limits.SpillBytes / mebibyte,
			ResultMiB:     limits.ResultBytes / mebibyte,
			JSONResultMiB: min(max(quarterMiB/int64(limits.Concurrency), 32), 256),
		},
	}
}
