package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestNoOtherPortIsOpened(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	require.ElementsMatch(t, []string{o.grpc, o.otlp, o.queries}, o.listeners())
	search := o.beside().start("search")
	require.Equal(t, []string{search.queries}, search.listeners())
}

// listeners lists the addresses on which the server listens for TCP, or has a UDP socket.
func (o *openwit) listeners() (addresses []string) {
	process := fmt.Sprintf("/proc/%d", o.server.Process.Pid)
	sockets := map[string]bool{}
	for _, descriptor := range must(filepath.Glob(process + "/fd/*")) {
		if target, err := os.Readlink(descriptor); err == nil {
			sockets[target] = true
		}
	}
	const local, state, inode, listening = 1, 3, 9, "0A"
	for _, protocol := range []string{"tcp", "tcp6", "udp", "udp6"} {
		// A kernel without IPv6 has only two of the tables.
		table, _ := os.ReadFile(process + "/net/" + protocol)
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			if sockets["socket:["+fields[inode]+"]"] && (fields[state] == listening || strings.HasPrefix(protocol, "udp")) {
				host, port, _ := strings.Cut(fields[local], ":")
				addresses = append(addresses, fmt.Sprintf("%s:%d", strings.Replace(host, "0100007F", "127.0.0.1", 1), must(strconv.ParseUint(port, 16, 16))))
			}
		}
	}
	return addresses
}

// A limit on the size of the server's files cuts a write short, as a full disk does.
func TestDiskFullInsideAWALRecord(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	o.send(logsExport(lines("before")))
	var unlimited unix.Rlimit
	require.NoError(t, unix.Prlimit(o.server.Process.Pid, unix.RLIMIT_FSIZE, nil, &unlimited))
	require.NoError(t, unix.Prlimit(o.server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: unlimited.Max}, nil))

	logs := numberedLogs("app", 0)
	logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().SetStr(strings.Repeat("large ", 1<<19))
	large := logsExport(logs)
	for range 2 {
		refusal := must(o.trySend(large))
		require.Equal(t, http.StatusServiceUnavailable, refusal.status, refusal.body)
		require.NotEmpty(t, refusal.header.Get("Retry-After"))
		o.expect(t, `SELECT body FROM logs`, `[["before"]]`)
	}

	require.NoError(t, unix.Prlimit(o.server.Process.Pid, unix.RLIMIT_FSIZE, &unlimited, nil))
	require.Eventually(t, func() bool { return o.deliver(large) == nil }, patience, 50*time.Millisecond)
	o.send(large)
	want := fmt.Sprintf(`[[%d]]`, 1+recordsPerRequest)
	o.expect(t, `SELECT count(*) FROM logs`, want)
	o.kill()
	o.start().expect(t, `SELECT count(*) FROM logs`, want)
}
