// Package server holds the commands that run a Collector: every role, or search alone.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/otelcol"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/banner"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/gcpolicy"
	"github.com/openwit/openwit/config"
	"github.com/openwit/openwit/internal/env"
)

const configFlag = "config"

// Command returns the root command, with the Collector's own subcommands.
func Command(settings otelcol.CollectorSettings) *cobra.Command {
	root := runCommand(settings, config.Default)
	root.Long = "Openwit stores logs, traces and metrics sent over OTLP, and answers SQL over them.\n" +
		"With no arguments it runs every role in one process, and keeps its data in ./openwit-data."
	// These come from a command of their own, so that the banner shows in none of their output.
	for _, subcommand := range otelcol.NewCommand(settings).Commands() {
		if subcommand.Flags().Lookup(configFlag) != nil {
			defaultTo(subcommand, config.Default)
		}
		root.AddCommand(subcommand)
	}
	return root
}

// runCommand is the Collector's command, with a default configuration and a banner.
func runCommand(settings otelcol.CollectorSettings, defaultYAML string) *cobra.Command {
	var command *cobra.Command
	command = otelcol.NewCommand(withBanner(settings, func() io.Writer { return command.OutOrStdout() }))
	command.ResetCommands()
	command.Args = cobra.NoArgs
	defaultTo(command, defaultYAML)
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		for _, notice := range env.Ignored(os.Environ()) {
			command.PrintErrln("Warning:", notice)
		}
		gcpolicy.Start()
		return explain(run(command, args))
	}
	return command
}

// defaultTo stands in for a missing --config. Unlike a default URI, it leaves --set something to change.
func defaultTo(command *cobra.Command, yaml string) {
	command.Flags().Lookup(configFlag).Usage = "a configuration `file`, in place of the built-in one; several are merged in order"
	command.Flags().Lookup("set").Usage = "change one `setting`, as in --set exporters.openwit.flush.max_age=10s"
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed(configFlag) {
			return nil
		}
		return command.Flags().Set(configFlag, "yaml:"+yaml)
	}
}

func withBanner(settings otelcol.CollectorSettings, out func() io.Writer) otelcol.CollectorSettings {
	others := settings.Factories
	settings.Factories = func() (otelcol.Factories, error) {
		factories, err := others()
		if err == nil {
			factory := banner.NewFactory(out())
			factories.Extensions[factory.Type()] = factory
		}
		return factories, err
	}
	resolver := &settings.ConfigProviderSettings.ResolverSettings
	resolver.ConverterFactories = append(slices.Clone(resolver.ConverterFactories), converter(banner.Enable).factory())
	return settings
}

func explain(err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w\nStop the program that has that port, or choose another with OPENWIT_OTLP_GRPC, OPENWIT_OTLP_HTTP or OPENWIT_HTTP", err)
	}
	return err
}

// converter is a function as a confmap.Converter.
type converter func(*confmap.Conf) error

func (c converter) Convert(_ context.Context, conf *confmap.Conf) error { return c(conf) }

func (c converter) factory() confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(confmap.ConverterSettings) confmap.Converter { return c })
}
