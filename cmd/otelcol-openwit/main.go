// Command otelcol-openwit is Openwit: an OpenTelemetry Collector that stores logs, traces and
// metrics, and answers SQL over them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/demo"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/reindex"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/repairwal"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/server"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/sqlshell"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/terminal"
)

func main() {
	// The Collector would listen for these signals only some time after it has reported ready.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	err := newCommand().ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", terminal.Lines(err.Error()))
	}
	os.Exit(exit.Code(err))
}

func newCommand() *cobra.Command {
	root := server.Command(settings())
	root.AddCommand(server.SearchCommand(settings()), sqlshell.Command(), demo.Command(), repairwal.Command(), reindex.Command())
	root.SilenceErrors = true
	root.CompletionOptions.HiddenDefaultCmd = true
	exit.MarkUsageErrors(root)
	return root
}
