package store

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/workload"
	"github.com/openwit/openwit/config"
)

// Openwit runs the binary with its default settings.
type Openwit struct {
	Binary, Folder string
	// CacheMiB, if set, replaces the default size of the column cache at the next start.
	CacheMiB int64
	// URL is where it answers queries, once started.
	URL string

	otlpURL string
}

// Traits implements Store.
func (*Openwit) Traits() Traits {
	return Traits{Name: "Openwit", TakesOTLP: true, StartsQuickly: true, Tolerance: question.Tolerance{Percentile: 0.01}}
}

// Start implements Store.
func (o *Openwit) Start(ctx context.Context) (*Process, error) {
	addresses, err := freeAddresses(3)
	if err != nil {
		return nil, err
	}
	o.otlpURL, o.URL = "http://"+addresses[0], "http://"+addresses[1]
	command := exec.Command(o.Binary)
	if o.CacheMiB > 0 {
		command.Args = append(command.Args, "--config=yaml:"+config.Default, fmt.Sprintf("--set=extensions::openwit_search::cache_mib=%d", o.CacheMiB))
	}
	command.Env = append(os.Environ(), "OPENWIT_DATA="+filepath.Join(o.Folder, "data"),
		"OPENWIT_OTLP_HTTP="+addresses[0], "OPENWIT_HTTP="+addresses[1], "OPENWIT_OTLP_GRPC="+addresses[2],
		"OPENWIT_BUCKET=", "OPENWIT_CATALOG=", "OPENWIT_TOKEN=", "OPENWIT_RETENTION=")
	return launch(ctx, o.Folder, command, o.URL+"/ready")
}

// Load implements Store.
func (o *Openwit) Load(ctx context.Context, spool *workload.Spool) error {
	return sendOTLP(ctx, spool, o.otlpURL+"/v1/"+spool.Signal.String())
}

// Send sends one request of logs.
func (o *Openwit) Send(ctx context.Context, request []byte) error {
	_, err := post(ctx, o.otlpURL+"/v1/logs", request, "Content-Type", "application/x-protobuf")
	return err
}

// Flush implements Store.
func (o *Openwit) Flush(ctx context.Context) error {
	_, err := post(ctx, o.URL+"/admin/flush", nil)
	return err
}

// Optimize implements Store. Openwit is measured on its files as they were first written.
func (*Openwit) Optimize(context.Context) error { return nil }

// Bytes implements Store. It counts the whole folder, with the WAL and the catalog.
func (o *Openwit) Bytes(context.Context) (int64, error) {
	return folderSize(filepath.Join(o.Folder, "data"))
}

// Ask implements Store.
func (o *Openwit) Ask(ctx context.Context, q *question.Question) (question.Answer, time.Duration, error) {
	reply, elapsed, err := call(ctx, http.MethodPost, o.URL+"/sql", []byte(openwitSQL.sql(q)), "Content-Type", "text/plain")
	if err != nil {
		return nil, 0, err
	}
	var result struct {
		Columns []struct{ Name string }
		Rows    [][]json.RawMessage
	}
	if err := json.Unmarshal(reply, &result); err != nil {
		return nil, 0, err
	}
	rows := make([]replyRow, len(result.Rows))
	for i, values := range result.Rows {
		rows[i] = replyRow{}
		for n, column := range result.Columns {
			rows[i][column.Name] = values[n]
		}
	}
	answer, err := answerOf(q, rows, "timestamp", q.Label().Name)
	return answer, elapsed, err
}

var openwitSQL = dialect{
	field: func(field question.Field) string { return `"` + field.Name + `"` },
	time:  func(t time.Time) string { return sqlText(t.Format(time.RFC3339)) },
	bucket: func(width time.Duration) string {
		return fmt.Sprintf("time_bucket(INTERVAL %d SECOND, timestamp)", width/time.Second)
	},
	measures: map[question.Function]string{question.Average: "avg(%s)", question.P99: "p99(%s)", question.Distinct: "count(DISTINCT %s)"},
	condition: func(column string, c question.Condition) string {
		phrase := fmt.Sprintf("match(%s, %s)", column, sqlText(`"`+c.Text+`"`))
		return [...]string{
			question.Equals:        column + " = " + sqlText(c.Text),
			question.AtLeast:       fmt.Sprintf("%s >= %v", column, c.Number),
			question.Exists:        column + " IS NOT NULL",
			question.HasWords:      phrase,
			question.LacksWords:    "NOT " + phrase,
			question.Contains:      column + " LIKE " + sqlText("%"+c.Text+"%"),
			question.MatchesRegexp: fmt.Sprintf("regexp_matches(%s, %s)", column, sqlText(c.Text)),
		}[c.Test]
	},
}
