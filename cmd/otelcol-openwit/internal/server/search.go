package server

import (
	"slices"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/featuregate"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/service/pipelines"

	"github.com/openwit/openwit/config"
	"github.com/openwit/openwit/internal/confedit"
)

// SearchCommand returns the search subcommand.
func SearchCommand(settings otelcol.CollectorSettings) *cobra.Command {
	resolver := &settings.ConfigProviderSettings.ResolverSettings
	resolver.ConverterFactories = slices.Insert(slices.Clone(resolver.ConverterFactories), 0, converter(keepSearchOnly).factory())
	command := runCommand(settings, config.Search)
	command.Use, command.Version = "search", ""
	command.Short = "Run the search service alone, beside collectors that only ingest"
	command.Long = command.Short + ".\nIt ignores the pipelines and the WAL of a --config file, so it can share one with them."
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := featuregate.GlobalRegistry().Set(pipelines.AllowNoPipelines.ID(), true); err != nil {
			return err
		}
		return run(command, args)
	}
	return command
}

// keepSearchOnly drops whatever ingests, and makes sure that a catalog and a search service run.
func keepSearchOnly(conf *confmap.Conf) error {
	for _, section := range []string{"receivers", "processors", "connectors", "exporters", "service::pipelines"} {
		conf.Delete(section)
	}
	running := slices.DeleteFunc(confedit.Strings(conf, confedit.Extensions), func(id string) bool {
		return confedit.HasType(id, "openwit_wal") || confedit.HasType(id, "openwit_guard")
	})
	if err := confedit.Set(conf, confedit.Extensions, running); err != nil {
		return err
	}
	for _, needed := range []string{"openwit_catalog", "openwit_search"} {
		if slices.ContainsFunc(running, func(id string) bool { return confedit.HasType(id, needed) }) {
			continue
		}
		// One that is defined but not listed is meant for this command.
		id := append(confedit.IDs(conf, "extensions", needed), needed)[0]
		if err := confedit.EnableExtension(conf, id); err != nil {
			return err
		}
	}
	return nil
}
