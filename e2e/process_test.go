package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every wait. It is no measure of speed: only a hang reaches it.
const patience = 2 * time.Minute

// openwit is one installation: a working folder, three loopback ports, and at most one server.
type openwit struct {
	t                   *testing.T
	program, folder     string
	grpc, otlp, queries string
	token               string
	// env holds further variables, which win over the others.
	env    []string
	client *http.Client

	server *exec.Cmd
	output *output
	exited chan struct{}
}

func newOpenwit(t *testing.T) *openwit {
	t.Helper()
	o := &openwit{
		t: t, program: released(t, "otelcol-openwit"), folder: t.TempDir(),
		grpc: freeAddress(t), otlp: freeAddress(t), queries: freeAddress(t),
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience},
	}
	t.Cleanup(func() {
		if o.server == nil {
			return
		}
		o.kill()
		if t.Failed() {
			t.Logf("the last server's output:\n%s", o.output)
		}
	})
	return o
}

// beside returns an installation with other ports in the same working folder.
func (o *openwit) beside() *openwit {
	other := newOpenwit(o.t)
	other.folder, other.token = o.folder, o.token
	return other
}

var portsTried atomic.Int64

// freeAddress picks a port below those that systems hand out, so that it stays free across restarts.
func freeAddress(t *testing.T) string {
	t.Helper()
	const first, count = 12000, 20000
	for range count {
		address := fmt.Sprintf("127.0.0.1:%d", first+(int64(os.Getpid())*211+portsTried.Add(1))%count)
		if listener, err := net.Listen("tcp", address); err == nil {
			require.NoError(t, listener.Close())
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

func (o *openwit) dataDir() string { return filepath.Join(o.folder, "openwit-data") }

// command takes nothing from the test's own environment.
func (o *openwit) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, o.program, args...)
	command.Dir = o.folder
	command.Env = slices.Concat([]string{
		"OPENWIT_OTLP_GRPC=" + o.grpc, "OPENWIT_OTLP_HTTP=" + o.otlp, "OPENWIT_HTTP=" + o.queries, "OPENWIT_TOKEN=" + o.token,
	}, o.env)
	return command
}

// launch starts a server, and start also waits for it to be ready.
func (o *openwit) launch(args ...string) {
	o.t.Helper()
	server, exited := o.command(context.Background(), args...), make(chan struct{})
	o.output = &output{ready: make(chan struct{}, 8)}
	server.Stdout, server.Stderr = o.output, o.output
	require.NoError(o.t, server.Start())
	o.server, o.exited = server, exited
	go func() {
		// The exit code is read from ProcessState.
		_ = server.Wait()
		close(exited)
	}()
}

func (o *openwit) start(args ...string) *openwit {
	o.t.Helper()
	o.launch(args...)
	o.awaitBanner()
	return o
}

func (o *openwit) awaitBanner() {
	o.t.Helper()
	select {
	case <-o.output.ready:
	case <-o.exited:
		o.t.Fatalf("the server ended: %v", o.server.ProcessState)
	case <-time.After(patience):
		o.t.Fatal("the server did not become ready")
	}
}

func (o *openwit) kill() {
	// It may have ended already.
	_ = o.server.Process.Kill()
	<-o.exited
}

func (o *openwit) terminate() {
	o.t.Helper()
	require.NoError(o.t, o.server.Process.Signal(syscall.SIGTERM))
	o.awaitCleanExit()
}

func (o *openwit) awaitCleanExit() {
	o.t.Helper()
	select {
	case <-o.exited:
		require.Zero(o.t, o.server.ProcessState.ExitCode())
	case <-time.After(patience):
		o.t.Fatal("the server did not stop")
	}
}

// output gathers what a server prints, and signals each banner.
type output struct {
	mu      sync.Mutex
	text    strings.Builder
	banners int
	ready   chan struct{}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Write(data)
	for ; o.banners < strings.Count(o.text.String(), " is ready.\n"); o.banners++ {
		o.ready <- struct{}{}
	}
	return len(data), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type outcome struct {
	code           int
	stdout, stderr string
}

// run runs a command to its end.
func (o *openwit) run(args ...string) outcome { return o.runWithInput("", args...) }

func (o *openwit) runWithInput(stdin string, args ...string) outcome {
	ctx, cancel := context.WithTimeout(o.t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	command := o.command(ctx, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		return outcome{code: -1, stderr: err.Error()}
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (o outcome) requireSuccess(t *testing.T) string {
	t.Helper()
	require.Zero(t, o.code, o.stderr)
	return o.stdout
}

func (o outcome) requireFailure(t *testing.T, code int, says ...string) {
	t.Helper()
	require.Equal(t, code, o.code, o.stderr)
	require.NotContains(t, o.stderr, "goroutine ")
	for _, words := range says {
		require.Contains(t, o.stderr, words)
	}
}
