package store

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/workload"
)

// VictoriaLogs takes logs over OTLP with the service as its stream, which gives it fewer bytes and
// quicker queries than its default of every resource attribute. It takes no other signal, so spans
// and points are sent as JSON lines, each to a tenant of its own.
type VictoriaLogs struct {
	Binary, Folder string

	url string
}

// Traits implements Store.
func (*VictoriaLogs) Traits() Traits {
	return Traits{Name: "VictoriaLogs", TakesOTLP: true, StartsQuickly: true, Tolerance: estimating}
}

// Start implements Store.
func (v *VictoriaLogs) Start(ctx context.Context) (*Process, error) {
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	v.url = "http://" + addresses[0]
	command := exec.Command(v.Binary, "-httpListenAddr="+addresses[0], "-storageDataPath=data", "-retentionPeriod=100y")
	return launch(ctx, v.Folder, command, v.url+"/health")
}

func tenant(signal workload.Signal) string { return strconv.Itoa(int(signal)) }

// Load implements Store.
func (v *VictoriaLogs) Load(ctx context.Context, spool *workload.Spool) error {
	if spool.Signal == workload.Logs {
		return sendOTLP(ctx, spool, v.url+"/insert/opentelemetry/v1/logs", "VL-Stream-Fields", "service.name")
	}
	convert := func(dst []byte, row workload.Row) []byte {
		return append(beginDocument(dst, "_time", row, row.Columns, row.Attributes, row.Resource), `,"_msg":"-"}`+"\n"...)
	}
	stream := "service.name"
	if spool.Signal == workload.Metrics {
		stream += ",name"
	}
	return sendLines(ctx, spool, 1<<20, convert, func(lines []byte) error {
		_, err := post(ctx, v.url+"/insert/jsonline", lines,
			"Content-Type", "application/stream+json", "AccountID", tenant(spool.Signal), "VL-Stream-Fields", stream)
		return err
	})
}

// Flush implements Store.
func (v *VictoriaLogs) Flush(ctx context.Context) error {
	if _, err := post(ctx, v.url+"/internal/force_flush", nil); err != nil {
		return err
	}
	return v.awaitZero(ctx, `vl_storage_rows{type="storage/inmemory"}`)
}

// Optimize implements Store.
func (v *VictoriaLogs) Optimize(ctx context.Context) error {
	if _, err := post(ctx, v.url+"/internal/force_merge", nil); err != nil {
		return err
	}
	return v.awaitZero(ctx, "vl_active_force_merges")
}

// awaitZero waits for one of the store's own metrics to be 0.
func (v *VictoriaLogs) awaitZero(ctx context.Context, metric string) error {
	for {
		// The page is cached for a second.
		time.Sleep(1200 * time.Millisecond)
		page, _, err := call(ctx, http.MethodGet, v.url+"/metrics", nil)
		switch {
		case err != nil || bytes.Contains(page, []byte(metric+" 0\n")):
			return err
		case !bytes.Contains(page, []byte(metric+" ")):
			return fmt.Errorf("VictoriaLogs has no metric %s", metric)
		}
	}
}

// Bytes implements Store.
func (v *VictoriaLogs) Bytes(context.Context) (int64, error) {
	return folderSize(filepath.Join(v.Folder, "data"))
}

// Ask implements Store.
func (v *VictoriaLogs) Ask(ctx context.Context, q *question.Question) (question.Answer, time.Duration, error) {
	form := url.Values{"query": {logsQL(q)}}.Encode()
	reply, elapsed, err := call(ctx, http.MethodPost, v.url+"/select/logsql/query", []byte(form),
		"Content-Type", "application/x-www-form-urlencoded", "AccountID", tenant(q.Signal))
	if err != nil {
		return nil, 0, err
	}
	answer, err := answerOfLines(q, reply, "_time", victoriaName(q.Label()))
	return answer, elapsed, err
}

func victoriaName(field question.Field) string {
	switch field {
	case question.Body:
		return "_msg"
	case question.Service:
		return "service.name"
	case question.Level:
		return "severity_text"
	}
	return field.Name
}

func victoriaField(field question.Field) string { return strconv.Quote(victoriaName(field)) }

func logsQL(q *question.Question) string {
	filters := []string{fmt.Sprintf("_time:[%s, %s)", q.From.Format("2006-01-02T15:04:05.000000000Z"), q.To.Add(-1).Format("2006-01-02T15:04:05.000000000Z"))}
	var pipes []string
	for _, c := range q.Where {
		filter := victoriaFilter(q, c)
		if c.Field.Place != question.BodyKey {
			filters = append(filters, filter)
			continue
		}
		// Only the bodies that have the key's text, and the value's, are unpacked.
		filters = append(filters, strconv.Quote(strings.TrimSuffix(fmt.Sprintf(`%q:"%s`, c.Field.Name, c.Text), `:"`)))
		pipes = append(pipes, "unpack_json fields ("+victoriaField(c.Field)+")", "filter "+filter)
	}
	return strings.Join(slices.Concat([]string{strings.Join(filters, " ")}, pipes, victoriaOutput(q)), " | ")
}

func victoriaFilter(q *question.Question, c question.Condition) string {
	field, text := victoriaField(c.Field), strconv.Quote(c.Text)
	switch {
	case c.Field == question.Service, c.Field == question.Name && q.Signal == workload.Metrics:
		return "{" + field + "=" + text + "}"
	case c.Field == question.Level:
		text = strings.ToUpper(text)
	}
	return [...]string{
		question.Equals:        field + ":=" + text,
		question.AtLeast:       fmt.Sprintf("%s:>=%v", field, c.Number),
		question.Exists:        field + ":*",
		question.HasWords:      field + ":" + text,
		question.LacksWords:    "-" + field + ":" + text,
		question.Contains:      field + ":*" + text + "*",
		question.MatchesRegexp: field + ":~" + text,
	}[c.Test]
}

func victoriaOutput(q *question.Question) []string {
	if len(q.Measures) == 0 {
		if q.Limit == 0 {
			return nil
		}
		by := "_time"
		if q.Greatest.Name != "" {
			by = victoriaField(q.Greatest)
		}
		return []string{fmt.Sprintf("sort by (%s) desc limit %d", by, q.Limit)}
	}
	var by, calls, pipes []string
	if q.Bucket > 0 {
		by, pipes = append(by, fmt.Sprintf("_time:%ds", q.Bucket/time.Second)), append(pipes, "rename _time as "+bucketName)
	}
	for i, field := range q.By {
		by, pipes = append(by, victoriaField(field)), append(pipes, "rename "+victoriaField(field)+" as "+keyName(i))
		if field == question.Level {
			pipes = append(pipes, fmt.Sprintf(`format "<lc:%s>" as %[1]s`, keyName(i)))
		}
	}
	for i, measure := range q.Measures {
		of := victoriaField(measure.Of)
		calls = append(calls, [...]string{
			question.Count: "count()", question.Average: "avg(" + of + ")",
			question.P99: "quantile(0.99, " + of + ")", question.Distinct: "count_uniq_hash(" + of + ")",
		}[measure.Function]+" as "+measureName(i))
	}
	if q.Limit > 0 {
		pipes = append(pipes, fmt.Sprintf("sort by (%s desc, %s) limit %d", measureName(0), keyName(0), q.Limit))
	}
	return append([]string{fmt.Sprintf("stats by (%s) %s", strings.Join(by, ", "), strings.Join(calls, ", "))}, pipes...)
}
