package catalogextension

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/openwit/openwit/extension/catalogextension/internal/metadata"
	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/supervise"
)

type catalogExtension struct {
	config   *Config
	settings extension.Settings

	catalog   *catalog.Catalog
	bucket    *bucket.Bucket
	telemetry *metadata.TelemetryBuilder
}

// Catalog is the open catalog, from Start until Shutdown.
func (e *catalogExtension) Catalog() *catalog.Catalog { return e.catalog }

// Bucket is the catalog's bucket, from Start until Shutdown.
func (e *catalogExtension) Bucket() *bucket.Bucket { return e.bucket }

func (e *catalogExtension) Start(ctx context.Context, _ component.Host) error {
	err := supervise.Supervisor{Logger: e.settings.Logger}.Do("open the catalog", func() error { return e.open(ctx) })
	if err != nil {
		return errors.Join(err, e.Shutdown(ctx))
	}
	return nil
}

func (e *catalogExtension) open(ctx context.Context) (err error) {
	if e.bucket, err = bucket.Open(ctx, e.config.Bucket); err != nil {
		return err
	}
	if e.catalog, err = catalog.Open(ctx, e.config.URL); err != nil {
		return err
	}
	if err := e.bucket.Pair(ctx, e.catalog.StoreID(), e.catalog.Latest().HasCommits()); err != nil {
		return err
	}
	if e.telemetry, err = metadata.NewTelemetryBuilder(e.settings.TelemetrySettings); err != nil {
		return err
	}
	return errors.Join(
		e.telemetry.RegisterOpenwitCatalogFilesCallback(sumOverFiles(e.catalog, func(*catalog.File) int64 { return 1 })),
		e.telemetry.RegisterOpenwitCatalogSizeCallback(sumOverFiles(e.catalog, func(f *catalog.File) int64 { return f.Size + f.IndexSize })),
	)
}

func sumOverFiles(c *catalog.Catalog, measure func(*catalog.File) int64) metric.Int64Callback {
	return func(_ context.Context, observer metric.Int64Observer) error {
		for _, table := range schema.Tables {
			var sum int64
			for _, file := range c.Latest().Files(table) {
				sum += measure(file)
			}
			observer.Observe(sum, metric.WithAttributes(attribute.String("table", table.String())))
		}
		return nil
	}
}

func (e *catalogExtension) Shutdown(context.Context) (err error) {
	if e.telemetry != nil {
		e.telemetry.Shutdown()
	}
	if e.catalog != nil {
		err = e.catalog.Close()
	}
	if e.bucket != nil {
		err = errors.Join(err, e.bucket.Close())
	}
	e.catalog, e.bucket, e.telemetry = nil, nil, nil
	return err
}
