package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
)

type reply struct {
	status int
	header http.Header
	body   string
}

// try makes one request with the installation's token. Headers come as names and values in turn.
func (o *openwit) try(method, address, path string, body []byte, headers ...string) (reply, error) {
	request, err := http.NewRequest(method, "http://"+address+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	if o.token != "" {
		request.Header.Set("Authorization", "Bearer "+o.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := o.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}, err
}

func (o *openwit) call(method, address, path string, body []byte, headers ...string) reply {
	o.t.Helper()
	r, err := o.try(method, address, path, body, headers...)
	require.NoError(o.t, err)
	return r
}

func (o *openwit) get(path string) reply { return o.call(http.MethodGet, o.queries, path, nil) }

func (o *openwit) flush() {
	o.t.Helper()
	r := o.call(http.MethodPost, o.queries, "/admin/flush", nil)
	require.Less(o.t, r.status, http.StatusMultipleChoices, r.body)
}

// export is an OTLP/HTTP request.
type export struct {
	path, contentType string
	body              []byte
}

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func logsExport(logs plog.Logs) export {
	return export{"/v1/logs", protobufType, must((&plog.ProtoMarshaler{}).MarshalLogs(logs))}
}

func tracesExport(traces ptrace.Traces) export {
	return export{"/v1/traces", protobufType, must((&ptrace.ProtoMarshaler{}).MarshalTraces(traces))}
}

func metricsExport(metrics pmetric.Metrics) export {
	return export{"/v1/metrics", protobufType, must((&pmetric.ProtoMarshaler{}).MarshalMetrics(metrics))}
}

func (o *openwit) trySend(e export, headers ...string) (reply, error) {
	return o.try(http.MethodPost, o.otlp, e.path, e.body, append([]string{"Content-Type", e.contentType}, headers...)...)
}

func (o *openwit) send(exports ...export) {
	o.t.Helper()
	for _, e := range exports {
		r, err := o.trySend(e)
		require.NoError(o.t, err)
		require.Equal(o.t, http.StatusOK, r.status, r.body)
	}
}

func (o *openwit) dial(options ...grpc.DialOption) *grpc.ClientConn {
	o.t.Helper()
	const pause = 10 * time.Millisecond
	conn, err := grpc.NewClient("passthrough:///"+o.grpc, append(options,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: pause, Multiplier: 1, MaxDelay: pause}, MinConnectTimeout: patience,
		}))...)
	require.NoError(o.t, err)
	o.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

type result struct {
	Rows  json.RawMessage
	Stats struct {
		FilesTotal int `json:"files_total"`
		FilesRead  int `json:"files_read"`
	}
}

func (o *openwit) query(sql string) (result, error) {
	var answer result
	r, err := o.try(http.MethodPost, o.queries, "/sql", []byte(sql))
	if err != nil {
		return answer, err
	}
	if r.status != http.StatusOK {
		return answer, fmt.Errorf("status %d: %s", r.status, r.body)
	}
	return answer, json.Unmarshal([]byte(r.body), &answer)
}

// count runs a query whose answer is one integer.
func (o *openwit) count(sql string) (int64, error) {
	answer, err := o.query(sql)
	if err != nil {
		return 0, err
	}
	var rows [1][1]int64
	err = json.Unmarshal(answer.Rows, &rows)
	return rows[0][0], err
}

// expect checks a query's rows against their JSON, digit for digit.
func (o *openwit) expect(t *testing.T, sql, rows string) {
	t.Helper()
	if answer, err := o.query(sql); assert.NoError(t, err, sql) {
		assert.Equal(t, canonical(t, rows), canonical(t, string(answer.Rows)), sql)
	}
}

var wholeDouble = regexp.MustCompile(`(\d)\.0([,\]}])`)

// canonical spells equal JSON alike. Unlike assert.JSONEq, it rounds no integer.
func canonical(t *testing.T, text string) string {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	require.NoError(t, decoder.Decode(&value), text)
	return wholeDouble.ReplaceAllString(string(must(json.Marshal(value))), "$1$2")
}
