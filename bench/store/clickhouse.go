package store

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/workload"
)

// ClickHouse has a typed column for every attribute and body key that is asked for, skip indexes
// on ids, and a text index on the body. It is fed JSON in large batches.
type ClickHouse struct {
	// Library is the path of libchdb.so.
	Library, Folder string

	url string
}

// Traits implements Store.
func (*ClickHouse) Traits() Traits { return Traits{Name: "ClickHouse", Tolerance: estimating} }

const clickHouseTable = `CREATE TABLE IF NOT EXISTS %s (
	timestamp DateTime64(9, 'UTC') CODEC(Delta, ZSTD(1)), service LowCardinality(String), %s,
	attributes Map(LowCardinality(String), String) CODEC(ZSTD(1)),
	resource Map(LowCardinality(String), LowCardinality(String)) CODEC(ZSTD(1))
) ENGINE = MergeTree PARTITION BY toDate(timestamp) ORDER BY (%s) SETTINGS old_parts_lifetime = 1`

const clickHouseIDs = `trace_id String CODEC(ZSTD(1)), span_id String CODEC(ZSTD(1)), INDEX by_trace trace_id TYPE bloom_filter(0.001) GRANULARITY 1`

var clickHouseTables = [...]struct{ columns, order string }{
	workload.Logs: {clickHouseIDs + `, level LowCardinality(String), event_name LowCardinality(String), body String CODEC(ZSTD(1)),
		user_id String CODEC(ZSTD(1)), order_id String CODEC(ZSTD(1)), http_route LowCardinality(String),
		http_response_status_code UInt16, http_duration_ms Float64 CODEC(ZSTD(1)), k8s_pod_name LowCardinality(String),
		tenant LowCardinality(String), queue LowCardinality(String),
		INDEX by_user user_id TYPE bloom_filter(0.001) GRANULARITY 1, INDEX by_order order_id TYPE bloom_filter(0.001) GRANULARITY 1,
		INDEX by_word body TYPE text(tokenizer = 'splitByNonAlpha')`,
		"toStartOfFiveMinutes(timestamp), service, timestamp"},
	workload.Traces: {clickHouseIDs + `, parent_span_id String CODEC(ZSTD(1)), name LowCardinality(String), kind LowCardinality(String),
		status LowCardinality(String), duration_ms Float64`, "service, timestamp"},
	workload.Metrics: {"name LowCardinality(String), value Float64", "name, service, timestamp"},
}

// Start implements Store.
func (c *ClickHouse) Start(ctx context.Context) (*Process, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c.url = "http://" + addresses[0]
	return launch(ctx, c.Folder, exec.Command(self, ServeChDBCommand, c.Library, addresses[0]), c.url)
}

func (c *ClickHouse) execute(ctx context.Context, sql string) (string, error) {
	reply, err := post(ctx, c.url, []byte(sql))
	return string(reply), err
}

// Load implements Store.
func (c *ClickHouse) Load(ctx context.Context, spool *workload.Spool) error {
	table := clickHouseTables[spool.Signal]
	if _, err := c.execute(ctx, fmt.Sprintf(clickHouseTable, spool.Signal, table.columns, table.order)); err != nil {
		return err
	}
	var typed []question.Field
	if spool.Signal == workload.Logs {
		typed = question.Tuned
	}
	convert := func(dst []byte, row workload.Row) []byte { return appendClickHouseRow(dst, row, typed) }
	return sendLines(ctx, spool, 64<<20, convert, func(lines []byte) error {
		_, err := c.execute(ctx, fmt.Sprintf("INSERT INTO %s FORMAT JSONEachRow\n%s", spool.Signal, lines))
		return err
	})
}

func appendClickHouseRow(dst []byte, row workload.Row, typed []question.Field) []byte {
	dst = beginDocument(dst, "timestamp", row, row.Columns)
	for _, field := range typed {
		if value, found := question.Lookup(row, field); found {
			dst = appendMember(dst, plainName(field.Name), value)
		}
	}
	appendMap := func(name string, members pcommon.Map) {
		dst = append(dst, `,"`+name+`":{`...)
		for key, value := range members.All() {
			if !slices.ContainsFunc(typed, func(field question.Field) bool { return field.Name == key }) {
				dst = appendMember(dst, key, value)
			}
		}
		dst = append(dst, '}')
	}
	appendMap("attributes", row.Attributes)
	appendMap("resource", row.Resource)
	return append(dst, "}\n"...)
}

// Flush implements Store. An insert is in its files once it is acknowledged.
func (*ClickHouse) Flush(context.Context) error { return nil }

// Optimize implements Store.
func (c *ClickHouse) Optimize(ctx context.Context) error {
	tables, err := c.execute(ctx, "SHOW TABLES FORMAT TSV")
	for _, table := range strings.Fields(tables) {
		if err == nil {
			_, err = c.execute(ctx, "OPTIMIZE TABLE "+table+" FINAL SETTINGS optimize_skip_merged_partitions = 1")
		}
	}
	return err
}

// Bytes implements Store.
func (c *ClickHouse) Bytes(ctx context.Context) (int64, error) {
	size, err := c.execute(ctx, "SELECT sum(bytes_on_disk) FROM system.parts WHERE active FORMAT TSV")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(size), 10, 64)
}

// Ask implements Store.
func (c *ClickHouse) Ask(ctx context.Context, q *question.Question) (question.Answer, time.Duration, error) {
	reply, elapsed, err := call(ctx, http.MethodPost, c.url, []byte(clickHouseSQL.sql(q)))
	if err != nil {
		return nil, 0, err
	}
	answer, err := answerOfLines(q, reply, "timestamp", q.Label().Name)
	return answer, elapsed, err
}

var clickHouseSQL = dialect{
	field: func(field question.Field) string { return plainName(field.Name) },
	time:  func(t time.Time) string { return sqlText(t.Format(time.DateTime)) },
	bucket: func(width time.Duration) string {
		return fmt.Sprintf("toStartOfInterval(timestamp, INTERVAL %d MINUTE)", width/time.Minute)
	},
	measures: map[question.Function]string{question.Average: "avg(%s)", question.P99: "quantile(0.99)(%s)", question.Distinct: "uniq(%s)"},
	condition: func(column string, c question.Condition) string {
		words := fmt.Sprintf("hasAllTokens(%s, %s)", column, sqlText(c.Text))
		if strings.Contains(c.Text, " ") {
			words = fmt.Sprintf("hasPhrase(%s, %s)", column, sqlText(c.Text))
		}
		return [...]string{
			question.Equals:        column + " = " + sqlText(c.Text),
			question.AtLeast:       fmt.Sprintf("%s >= %v", column, c.Number),
			question.Exists:        column + " != ''",
			question.HasWords:      words,
			question.LacksWords:    "NOT " + words,
			question.Contains:      column + " LIKE " + sqlText("%"+c.Text+"%"),
			question.MatchesRegexp: fmt.Sprintf("match(%s, %s)", column, sqlText(c.Text)),
		}[c.Test]
	},
}
