// Package repairwal is the repair-wal subcommand: it makes a corrupt write-ahead log open again.
package repairwal

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/internal/env"
	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/wal"
)

// Command returns the repair-wal subcommand.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:   "repair-wal DIR",
		Short: "Save every intact frame of a corrupt write-ahead log",
		Long: `Save every intact frame of the write-ahead log in DIR, so that Openwit starts again, and list what was lost.

Stop Openwit first, and run this as the user that runs it. The repair needs free space for a second
copy of the log, and for a copy of each damaged file, which it keeps beside the log. A sound log is
left alone, and a repair that was interrupted can be run again.`,
		Example: "  otelcol-openwit repair-wal ./openwit-data/wal",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return fmt.Errorf("%w: name the WAL's folder, such as %s", exit.ErrUsage, env.WALDir())
			}
			report, err := wal.Repair(vfs.OS{}, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(command.OutOrStdout(), report)
			return err
		},
	}
}
