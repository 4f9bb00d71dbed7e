package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
)

const (
	kills             = 50
	recordsPerRequest = 100
	// A pause between requests keeps a fast machine from storing millions of rows.
	senderPause = 3 * time.Millisecond
)

// A sender delivers numbered records, and repeats each request until it is acknowledged.
type sender struct {
	table, service string
	deliver        func(service string, first int64) error
	// acknowledged counts records, which are numbered from 0.
	acknowledged atomic.Int64
}

// run sends until stop is set and its last request is acknowledged, or until ctx ends.
func (s *sender) run(ctx context.Context, stop *atomic.Bool) {
	for ctx.Err() == nil {
		if s.deliver(s.service, s.acknowledged.Load()) == nil {
			s.acknowledged.Add(recordsPerRequest)
			if stop.Load() {
				return
			}
		}
		time.Sleep(senderPause)
	}
}

func numberedTime(n int64) time.Time { return noon.Add(time.Duration(n)*time.Microsecond + 1) }

func numberedLogs(service string, first int64) plog.Logs {
	logs := plog.NewLogs()
	records := addLogService(logs, service)
	for n := first; n < first+recordsPerRequest; n++ {
		record := addLog(records, fmt.Sprintf("served request %d", n))
		record.SetTimestamp(at(numberedTime(n)))
		record.Attributes().PutInt("n", n)
	}
	return logs
}

func numberedSpans(service string, first int64) ptrace.Traces {
	traces := ptrace.NewTraces()
	spans := addSpanService(traces, service)
	for n := first; n < first+recordsPerRequest; n++ {
		addSpan(spans, "serve", uint64(first)+1, uint64(n)+1).Attributes().PutInt("n", n)
	}
	return traces
}

func numberedPoints(service string, first int64) pmetric.Metrics {
	metrics := pmetric.NewMetrics()
	gauges := addMetricService(metrics, service)
	for n := first; n < first+recordsPerRequest; n++ {
		point := addGauge(gauges, "load", 1)
		point.SetTimestamp(at(numberedTime(n)))
		point.Attributes().PutInt("n", n)
	}
	return metrics
}

func (o *openwit) deliver(e export) error {
	r, err := o.trySend(e)
	if err == nil && r.status != http.StatusOK {
		return fmt.Errorf("status %d: %s", r.status, r.body)
	}
	return err
}

func (o *openwit) senders(ctx context.Context) []*sender {
	conn := o.dial()
	return []*sender{
		{table: "logs", service: "http", deliver: func(service string, first int64) error {
			return o.deliver(logsExport(numberedLogs(service, first)))
		}},
		{table: "logs", service: "grpc", deliver: func(service string, first int64) error {
			_, err := plogotlp.NewGRPCClient(conn).Export(ctx, plogotlp.NewExportRequestFromLogs(numberedLogs(service, first)))
			return err
		}},
		{table: "traces", service: "grpc", deliver: func(service string, first int64) error {
			_, err := ptraceotlp.NewGRPCClient(conn).Export(ctx, ptraceotlp.NewExportRequestFromTraces(numberedSpans(service, first)))
			return err
		}},
		{table: "metrics", service: "http", deliver: func(service string, first int64) error {
			return o.deliver(metricsExport(numberedPoints(service, first)))
		}},
	}
}

// load runs senders in the background. The function it returns lets each finish its request.
func (o *openwit) load(senders []*sender) (finish func()) {
	ctx, cancel := context.WithCancel(o.t.Context())
	var running sync.WaitGroup
	var stop atomic.Bool
	for _, s := range senders {
		running.Go(func() { s.run(ctx, &stop) })
	}
	o.t.Cleanup(running.Wait)
	return func() {
		defer cancel()
		stop.Store(true)
		defer time.AfterFunc(patience, cancel).Stop()
		running.Wait()
		require.NoError(o.t, ctx.Err(), "a request was never acknowledged")
	}
}

func (o *openwit) expectEachOnce(senders []*sender) {
	o.t.Helper()
	for _, s := range senders {
		n := s.acknowledged.Load()
		o.expect(o.t, fmt.Sprintf(`SELECT count(*), count(DISTINCT "n"), count(DISTINCT _id), min("n"), max("n") FROM %s WHERE service = '%s'`, s.table, s.service),
			fmt.Sprintf(`[[%d, %d, %d, 0, %d]]`, n, n, n, n-1))
	}
}

func TestEachRecordOnceThroughKills(t *testing.T) {
	t.Parallel()
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	// Small files and segments, so that kills land in flushes, index builds and segment changes.
	args := []string{
		"--set", "exporters.openwit.flush.max_rows=1500", "--set", "exporters.openwit.flush.max_age=150ms",
		"--set", "extensions.openwit_wal.segment_size_mib=1",
	}
	o := newOpenwit(t)
	senders := o.senders(t.Context())
	finish := o.load(senders)

	startUp := 100 * time.Millisecond
	for kill := range kills {
		began := time.Now()
		o.launch(args...)
		if kill%5 == 0 {
			// This one dies while it creates or recovers its files, which is late in start-up.
			time.Sleep(startUp/2 + time.Duration(random.Int64N(int64(startUp/2))))
		} else {
			o.awaitBanner()
			startUp = time.Since(began)
			time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
		}
		o.kill()
		require.Equal(t, syscall.SIGKILL, o.server.ProcessState.Sys().(syscall.WaitStatus).Signal(), "it ended by itself before kill %d", kill)
	}

	o.start(args...)
	finish()
	o.expectEachOnce(senders)
	files := must(o.query(`SELECT count(*) FROM logs`)).Stats.FilesTotal
	require.Greater(t, files, 1, "no flush ran among the kills")
	t.Logf("%d logs in %d files", senders[0].acknowledged.Load()+senders[1].acknowledged.Load(), files)
	o.terminate()
	o.start()
	o.expectEachOnce(senders)
}
