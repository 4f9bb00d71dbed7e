// Package demo is the demo subcommand: an hour in the life of a small web shop, sent over OTLP.
package demo

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/client"
	"github.com/openwit/openwit/internal/env"
)

// Command returns the demo subcommand.
func Command() *cobra.Command {
	var server client.Client
	var seed uint64
	command := &cobra.Command{
		Use:   "demo",
		Short: "Send an hour of a made-up shop's logs, traces and metrics to a running Openwit",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return run(command.Context(), &server, seed, command.OutOrStdout())
		},
	}
	server.AddFlags(command.Flags(), env.OTLPHTTP(), "OPENWIT_OTLP_HTTP")
	command.Flags().Uint64Var(&seed, "seed", 1, "the seed of the made-up traffic")
	return command
}

func run(ctx context.Context, server *client.Client, seed uint64, out io.Writer) error {
	var logs, spans, points int
	for minute := range generate(seed, time.Now()) {
		for path, request := range map[string]interface{ MarshalProto() ([]byte, error) }{
			"/v1/logs":    plogotlp.NewExportRequestFromLogs(minute.logs),
			"/v1/traces":  ptraceotlp.NewExportRequestFromTraces(minute.traces),
			"/v1/metrics": pmetricotlp.NewExportRequestFromMetrics(minute.metrics),
		} {
			body, err := request.MarshalProto()
			if err != nil {
				return err
			}
			reply, err := server.Post(ctx, path, client.Protobuf, body)
			if err != nil {
				return err
			}
			_, _ = io.Copy(io.Discard, reply)
			_ = reply.Close()
		}
		logs += minute.logs.LogRecordCount()
		spans += minute.traces.SpanCount()
		points += minute.metrics.DataPointCount()
	}
	fmt.Fprintf(out, "Sent %d logs, %d spans and %d metric points: the last hour of a web shop.\n", logs, spans, points)
	fmt.Fprintln(out, "Checkout was slow about twenty minutes ago. Find out why:")
	for _, step := range tour() {
		fmt.Fprintf(out, "\n# %s\n%s\n", step.question, step.commandLine())
	}
	return nil
}

type step struct{ question, sql string }

// commandLine quotes the query for a POSIX shell. The queries hold no $, ! or backslash.
func (s step) commandLine() string {
	return `otelcol-openwit sql "` + strings.ReplaceAll(s.sql, `"`, `\"`) + `"`
}

func tour() []step {
	return []step{
		{"Who is logging what?",
			`SELECT service, level, count(*) AS lines FROM logs GROUP BY ALL ORDER BY lines DESC`},
		{"When was checkout slow?",
			`SELECT time_bucket(INTERVAL 5 MINUTE, timestamp) AS period, round(p95(duration_ms)) AS p95_ms FROM traces WHERE name = 'POST /checkout' GROUP BY period ORDER BY period`},
		{"Which attribute explains it?",
			`SELECT "payment.provider", count(*) AS charges, round(p95(duration_ms)) AS p95_ms FROM traces WHERE service = 'payment' GROUP BY ALL ORDER BY p95_ms DESC`},
		{"What did the logs say?",
			`SELECT timestamp, service, body FROM logs WHERE match(body, 'timed out') ORDER BY timestamp DESC LIMIT 5`},
		{"Where did the slowest request spend its time?",
			`SELECT service, name, duration_ms, status FROM traces WHERE trace_id = (SELECT trace_id FROM traces ORDER BY duration_ms DESC LIMIT 1) ORDER BY timestamp`},
		{"Which products go into carts? These keys come from JSON in the log body.",
			`SELECT "item.sku", count(*) AS added FROM logs WHERE service = 'cart' GROUP BY ALL ORDER BY added DESC LIMIT 5`},
		{"Which metrics are there?",
			`SELECT name, type, unit, count(*) AS points FROM metrics GROUP BY ALL ORDER BY name`},
	}
}
