// Package sqlshell is the sql subcommand: one query from the shell.
package sqlshell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/client"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/exit"
	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/terminal"
	"github.com/openwit/openwit/internal/env"
)

// Command returns the sql subcommand.
func Command() *cobra.Command {
	var server client.Client
	var format string
	var formulaGuard bool
	command := &cobra.Command{
		Use:   "sql [QUERY]",
		Short: "Run a query against a running Openwit",
		Long:  "Run a query against a running Openwit. With no QUERY, or with -, it is read from standard input.",
		Example: `  otelcol-openwit sql "SELECT service, count(*) FROM logs GROUP BY ALL"
  otelcol-openwit sql --format csv < report.sql > report.csv`,
		RunE: func(command *cobra.Command, args []string) error {
			query, err := readQuery(args, command.InOrStdin())
			if err != nil {
				return err
			}
			return run(command.Context(), &server, query, format, formulaGuard, command.OutOrStdout())
		},
	}
	server.AddFlags(command.Flags(), env.HTTP(), "OPENWIT_HTTP")
	command.Flags().StringVarP(&format, "format", "f", "table", "table, csv, json or ndjson")
	command.Flags().BoolVar(&formulaGuard, "formula-guard", true, "in CSV, put ' before text that a spreadsheet would run")
	return command
}

func readQuery(args []string, stdin io.Reader) (string, error) {
	var query string
	switch {
	case len(args) > 1:
		return "", fmt.Errorf("%w: put the whole query in one pair of quotes", exit.ErrUsage)
	case len(args) == 1 && args[0] != "-":
		query = args[0]
	case len(args) == 1 || !isTerminal(stdin):
		text, err := io.ReadAll(stdin)
		if err != nil {
			return "", fmt.Errorf("read the query: %w", err)
		}
		query = strings.TrimPrefix(string(text), "\uFEFF")
	}
	if strings.TrimSpace(query) == "" {
		return "", fmt.Errorf(`%w: give a query, as in: otelcol-openwit sql "SHOW TABLES"`, exit.ErrUsage)
	}
	return query, nil
}

func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func run(ctx context.Context, server *client.Client, query, format string, formulaGuard bool, stdout io.Writer) error {
	path, render := "/sql", copyEscaped
	switch format {
	case "table":
		render = writeTable
	case "json":
	case "ndjson":
		path += "?format=ndjson"
	case "csv":
		path += "?format=csv"
		if !formulaGuard {
			path += "&formula_guard=off"
		}
		// CSV has no escapes of its own, so a file or a pipe gets the reply as it is.
		if !isTerminal(stdout) {
			render = copyExact
		}
	default:
		return fmt.Errorf("%w: --format is table, csv, json or ndjson, not %q", exit.ErrUsage, format)
	}
	reply, err := server.Post(ctx, path, "text/plain; charset=utf-8", []byte(query))
	if err != nil {
		return err
	}
	defer reply.Close()
	out := bufio.NewWriter(stdout)
	if err := errors.Join(render(out, reply), out.Flush()); err != nil {
		return fmt.Errorf("the result is incomplete: %w", err)
	}
	return nil
}

func copyExact(out *bufio.Writer, reply io.Reader) error {
	_, err := io.Copy(out, reply)
	return err
}

// copyEscaped keeps line ends and escapes every other unsafe character. JSON has those only
// inside strings, where the escape means the same.
func copyEscaped(out *bufio.Writer, reply io.Reader) error {
	in := bufio.NewReader(reply)
	for last := '\n'; ; {
		r, _, err := in.ReadRune()
		if errors.Is(err, io.EOF) {
			if last != '\n' {
				return out.WriteByte('\n')
			}
			return nil
		}
		if err != nil {
			return err
		}
		if r == '\n' || r == '\r' && nextIs(in, '\n') || !terminal.Unsafe(r) {
			_, err = out.WriteRune(r)
		} else {
			_, err = out.WriteString(terminal.Escape(r))
		}
		if err != nil {
			return err
		}
		last = r
	}
}

func nextIs(in *bufio.Reader, c byte) bool {
	next, _ := in.Peek(1)
	return len(next) == 1 && next[0] == c
}
