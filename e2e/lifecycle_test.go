package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFirstStart(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	for _, words := range []string{o.grpc, "http://" + o.otlp, "http://" + o.queries + "/sql", "openwit-data"} {
		require.Contains(t, o.output.String(), words)
	}
	require.Equal(t, http.StatusOK, o.get("/health").status)
	require.Equal(t, http.StatusOK, o.get("/ready").status)
	for _, table := range []string{"logs", "traces", "metrics", "rejected"} {
		o.expect(t, "SELECT count(*) FROM "+table, `[[0]]`)
	}

	o.send(logsExport(lines("hello")))
	require.Equal(t, 1.0, o.metric("otelcol_receiver_accepted_log_records"))
	o.flush()
	var storage struct {
		LiveBytes int64 `json:"live_bytes"`
	}
	require.NoError(t, json.Unmarshal([]byte(o.get("/admin/storage").body), &storage))
	require.Positive(t, storage.LiveBytes)
	o.terminate()
	require.NotRegexp(t, `\t(warn|error)\t`, o.output.String())
}

// metric sums the series of the server's own metrics whose names start so.
func (o *openwit) metric(prefix string) (sum float64) {
	for line := range strings.Lines(o.get("/metrics").body) {
		if strings.HasPrefix(line, prefix) {
			var value float64
			must(fmt.Sscan(line[strings.LastIndexByte(line, ' '):], &value))
			sum += value
		}
	}
	return sum
}

func TestSIGTERMFailsReadyDrainsAndFlushes(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	o.send(logsExport(lines("before")))

	// "100 Continue" shows that the server is in the middle of this request.
	body := logsExport(lines("in flight")).body
	conn := must(net.Dial("tcp", o.otlp))
	defer conn.Close()
	replies := bufio.NewReader(conn)
	nextStatus := func() int {
		response, err := http.ReadResponse(replies, nil)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	fmt.Fprintf(conn, "POST /v1/logs HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", protobufType, len(body))
	require.Equal(t, http.StatusContinue, nextStatus())

	require.NoError(t, o.server.Process.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool {
		r, err := o.try(http.MethodGet, o.queries, "/ready", nil)
		return err == nil && r.status == http.StatusServiceUnavailable
	}, patience, 5*time.Millisecond)
	require.Equal(t, http.StatusOK, o.get("/health").status)
	must(conn.Write(body))
	require.Equal(t, http.StatusOK, nextStatus())
	o.awaitCleanExit()

	// A search service alone has only the files to go by.
	require.NoError(t, os.RemoveAll(filepath.Join(o.dataDir(), "wal")))
	o.start("search").expect(t, `SELECT body FROM logs ORDER BY timestamp`, `[["before"], ["in flight"]]`)
}

func TestSIGHUPReloadsTheConfiguration(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t)
	shipped, file := must(os.ReadFile(released(t, "config/default.yaml"))), filepath.Join(o.folder, "openwit.yaml")
	require.NoError(t, os.WriteFile(file, shipped, 0o600))
	o.start("--config", file).send(logsExport(lines("before")))
	o.expect(t, `SELECT count(*) FROM logs`, `[[1]]`)

	require.NoError(t, os.WriteFile(file, bytes.Replace(shipped, []byte("  openwit:\n"), []byte("  openwit: {dataset: staging}\n"), 1), 0o600))
	require.NoError(t, o.server.Process.Signal(syscall.SIGHUP))
	o.awaitBanner()
	o.send(logsExport(lines("after")))
	o.expect(t, `SELECT body, dataset FROM logs ORDER BY timestamp`, `[["before", "default"], ["after", "staging"]]`)
	require.Equal(t, 1.0, o.metric("otelcol_receiver_accepted_log_records"))
}

func TestVariablesMoveTheData(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t)
	data, bucket := filepath.Join(t.TempDir(), "a folder", "données #1"), t.TempDir()
	o.env = []string{"OPENWIT_DATA=" + data, "OPENWIT_BUCKET=file://" + bucket}
	o.start().send(logsExport(lines("hello")))
	o.terminate()
	require.DirExists(t, filepath.Join(data, "wal"))
	require.NoDirExists(t, filepath.Join(data, "bucket"))
	require.NotEmpty(t, must(os.ReadDir(bucket)))
	require.Empty(t, must(os.ReadDir(o.folder)))
	o.start().expect(t, `SELECT body FROM logs`, `[["hello"]]`)
}

func TestSecondProcessOnAFolderIsRefused(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	o.send(logsExport(lines("before")))
	o.beside().run().requireFailure(t, 1, "another process", filepath.Join("openwit-data", "wal"))
	o.run("repair-wal", filepath.Join(o.dataDir(), "wal")).requireFailure(t, 1, "another process")
	o.send(logsExport(lines("after")))
	o.expect(t, `SELECT body FROM logs ORDER BY timestamp`, `[["before"], ["after"]]`)
}

func TestPortInUse(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t)
	for _, address := range []string{o.grpc, o.otlp, o.queries} {
		taken := must(net.Listen("tcp", address))
		refused := o.run()
		require.NoError(t, taken.Close())
		refused.requireFailure(t, 1, address, "address already in use", "OPENWIT_HTTP")
		require.Empty(t, refused.stdout)
	}
	o.start()
}

func TestCorruptWALStopsStartUpUntilRepaired(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	o.send(logsExport(lines("first")), logsExport(lines("to be damaged")), logsExport(lines("third")), logsExport(lines("fourth")))
	o.kill()

	var segment string
	for _, path := range must(filepath.Glob(filepath.Join(o.dataDir(), "wal", "*"))) {
		if data, err := os.ReadFile(path); err == nil && bytes.Contains(data, []byte("to be damaged")) {
			segment = filepath.Base(path)
			require.NoError(t, os.WriteFile(path, bytes.Replace(data, []byte("to be damaged"), []byte("was corrupted"), 1), 0o600))
		}
	}
	require.NotEmpty(t, segment)

	refused := o.run()
	refused.requireFailure(t, 1, "corrupt", segment, "at offset")
	advice := regexp.MustCompile("`otelcol-openwit (repair-wal [^`]+)`").FindStringSubmatch(refused.stderr)
	require.NotNil(t, advice, refused.stderr)
	require.Contains(t, o.run(strings.Fields(advice[1])...).requireSuccess(t), segment)
	o.start().send(logsExport(lines("fifth")))
	o.flush()
	o.expect(t, `SELECT body FROM logs ORDER BY timestamp`, `[["first"], ["third"], ["fourth"], ["fifth"]]`)
}
