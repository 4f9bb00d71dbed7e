// Package reindex is the reindex subcommand: it builds a store's index sidecars anew.
package reindex

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/internal/schema"
)

// Command returns the reindex subcommand.
func Command() *cobra.Command {
	var (
		configs         []string
		exporter, table string
		damagedOnly     bool
	)
	command := &cobra.Command{
		Use:   "reindex",
		Short: "Rebuild the indexes of a running or stopped store",
		Long: "Rebuild the indexes of a running or stopped store from its Parquet files, one file at a time.\n" +
			"The store is the one that the OPENWIT_ variables name, or with --config the one that its openwit\n" +
			"exporter writes to, whose indexes settings then apply. Ingest and queries go on meanwhile.",
		Example: `  otelcol-openwit reindex --damaged
  otelcol-openwit reindex --config openwit.yaml --table logs`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%w: reindex takes no arguments; name the store with OPENWIT_DATA or --config", exit.ErrUsage)
			}
			tables := schema.Tables[:]
			if table != "" {
				only, known := schema.ParseTable(table)
				if !known {
					return fmt.Errorf("%w: --table is one of %v, not %q", exit.ErrUsage, tables, table)
				}
				tables = []schema.Table{only}
			}
			target, err := findTarget(command.Context(), configs, exporter)
			if err != nil {
				return err
			}
			return target.reindex(command.Context(), tables, damagedOnly, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&configs, "config", nil, "the collector's configuration file; may be repeated")
	flags.StringVar(&exporter, "exporter", "", "the openwit exporter to follow, if the configuration has several that differ")
	flags.StringVar(&table, "table", "", "rebuild only this table's indexes")
	flags.BoolVar(&damagedOnly, "damaged", false, "check every index, and rebuild only the missing and damaged ones")
	return command
}
