package exit

import (
	"fmt"

	"github.com/spf13/cobra"
)

// MarkUsageErrors makes a wrong flag or argument, of a command or any below it, wrap ErrUsage.
func MarkUsageErrors(command *cobra.Command) {
	command.SetFlagErrorFunc(usageError)
	if check := command.Args; check != nil {
		command.Args = func(command *cobra.Command, args []string) error {
			return usageError(command, check(command, args))
		}
	}
	for _, subcommand := range command.Commands() {
		MarkUsageErrors(subcommand)
	}
}

func usageError(command *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w; see %s --help", ErrUsage, err, command.CommandPath())
}
