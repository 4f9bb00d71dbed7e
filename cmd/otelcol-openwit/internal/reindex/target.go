package reindex

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/exporter/openwitexporter"
	"github.com/openwit/openwit/extension/catalogextension"
	"github.com/openwit/openwit/internal/index"
)

// target is a store, and how its files are to be indexed.
type target struct {
	store   catalogextension.Config
	indexes index.Options
}

// findTarget reads a collector's configuration as the collector does. With none, it gives the defaults.
func findTarget(ctx context.Context, uris []string, exporterID string) (target, error) {
	conf, err := resolve(ctx, uris)
	if err != nil {
		return target{}, fmt.Errorf("read the configuration: %w", err)
	}
	exporters, exportersErr := sections[openwitexporter.Config](conf, "exporters", openwitexporter.NewFactory())
	catalogs, catalogsErr := sections[catalogextension.Config](conf, "extensions", catalogextension.NewFactory())
	if err := errors.Join(exportersErr, catalogsErr); err != nil {
		return target{}, err
	}
	ids := slices.Sorted(maps.Keys(exporters))
	if exporterID != "" {
		if exporters[exporterID] == nil {
			return target{}, fmt.Errorf("%w: --exporter is one of %v, not %q", exit.ErrUsage, ids, exporterID)
		}
		ids = []string{exporterID}
	}
	var found target
	for i, id := range ids {
		store, err := catalogOf(exporters[id], catalogs)
		if err != nil {
			return target{}, fmt.Errorf("exporters::%s: %w", id, err)
		}
		next := target{*store, exporters[id].Indexes}
		if i > 0 && !reflect.DeepEqual(next, found) {
			return target{}, fmt.Errorf("%w: the exporters %v differ in catalog or indexes: name one with --exporter", exit.ErrUsage, ids)
		}
		found = next
	}
	return found, nil
}

func resolve(ctx context.Context, uris []string) (*confmap.Conf, error) {
	if len(uris) == 0 {
		return confmap.New(), nil
	}
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: uris, DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{fileprovider.NewFactory(), envprovider.NewFactory(), yamlprovider.NewFactory()},
	})
	if err != nil {
		return nil, err
	}
	conf, err := resolver.Resolve(ctx)
	return conf, errors.Join(err, resolver.Shutdown(ctx))
}

// sections gives the settings of each component of the factory's type by id, or else its defaults.
func sections[Config any](conf *confmap.Conf, class string, factory component.Factory) (map[string]*Config, error) {
	all, err := conf.Sub(class)
	if err != nil {
		return nil, err
	}
	componentType := factory.Type().String()
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(all.ToStringMap())), func(id string) bool {
		return id != componentType && !strings.HasPrefix(id, componentType+"/")
	})
	if len(ids) == 0 {
		ids = []string{componentType}
	}
	found := map[string]*Config{}
	for _, id := range ids {
		config := factory.CreateDefaultConfig().(*Config)
		section, err := all.Sub(id)
		if err == nil {
			err = section.Unmarshal(config)
		}
		if err == nil {
			err = confmap.Validate(config)
		}
		if err != nil {
			return nil, fmt.Errorf("%s::%s: %w", class, id, err)
		}
		found[id] = config
	}
	return found, nil
}

func catalogOf(exporter *openwitexporter.Config, catalogs map[string]*catalogextension.Config) (*catalogextension.Config, error) {
	ids := slices.Sorted(maps.Keys(catalogs))
	switch {
	case exporter.Catalog == nil && len(ids) == 1:
		return catalogs[ids[0]], nil
	case exporter.Catalog != nil && catalogs[exporter.Catalog.String()] != nil:
		return catalogs[exporter.Catalog.String()], nil
	}
	return nil, fmt.Errorf("its catalog setting must name one of %v", ids)
}
