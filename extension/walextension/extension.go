package walextension

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/openwit/openwit/extension/walextension/internal/metadata"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/vfs"
	"github.com/openwit/openwit/internal/wal"
)

const tidyInterval = time.Second

type walExtension struct {
	config    *Config
	logger    *zap.Logger
	telemetry *metadata.TelemetryBuilder
	fs        vfs.FS

	log        *wal.Log
	node       string
	shared     sync.Map
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Log returns the open log, or nil before Start.
func (e *walExtension) Log() *wal.Log { return e.log }

// Directory returns the log's folder, as it was configured.
func (e *walExtension) Directory() string { return e.config.Directory }

// Node returns the name of this process, once started.
func (e *walExtension) Node() string { return e.node }

// Shared is where the components that use this log keep what they must have only one of.
func (e *walExtension) Shared() *sync.Map { return &e.shared }

func (e *walExtension) Start(_ context.Context, host component.Host) (err error) {
	if e.node = e.config.Node; e.node == "" {
		if e.node, err = os.Hostname(); err != nil {
			return fmt.Errorf("set node, since the host's name is unknown: %w", err)
		}
	}
	countPanic := func(string) { e.telemetry.OpenwitWalPanics.Add(context.Background(), 1) }
	e.log, err = wal.Open(wal.Options{
		FS:               e.fs,
		Dir:              e.config.Directory,
		SegmentBytes:     e.config.SegmentSizeMiB * mebibyte,
		MaxBytes:         e.config.MaxSizeMiB * mebibyte,
		DedupMemoryBytes: e.config.DedupMemoryMiB * mebibyte,
		Logger:           e.logger,
		OnHealth:         func(err error) { componentstatus.ReportStatus(host, statusOf(err)) },
		OnPanic:          countPanic,
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	e.stop = stop
	supervisor := supervise.Supervisor{Logger: e.logger, OnPanic: countPanic}
	e.background.Go(func() { supervisor.Run(ctx, "tidying identities", e.tidy) })
	return e.observe()
}

func statusOf(trouble error) *componentstatus.Event {
	if trouble != nil {
		return componentstatus.NewRecoverableErrorEvent(trouble)
	}
	return componentstatus.NewEvent(componentstatus.StatusOK)
}

func (e *walExtension) tidy(ctx context.Context) error {
	ticker := time.NewTicker(tidyInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			if err := e.log.Tidy(ctx); err != nil {
				return err
			}
		}
	}
}

func (e *walExtension) observe() error {
	report := func(figure func(wal.Stats) int64) metric.Int64Callback {
		return func(_ context.Context, observer metric.Int64Observer) error {
			observer.Observe(figure(e.log.Stats()))
			return nil
		}
	}
	return errors.Join(
		e.telemetry.RegisterOpenwitWalAppendedCallback(report(func(s wal.Stats) int64 { return s.AppendedBytes })),
		e.telemetry.RegisterOpenwitWalFailedAppendsCallback(report(func(s wal.Stats) int64 { return s.FailedAppends })),
		e.telemetry.RegisterOpenwitWalIdentitiesCallback(report(func(s wal.Stats) int64 { return s.Identities })),
		e.telemetry.RegisterOpenwitWalSizeCallback(report(func(s wal.Stats) int64 { return s.Bytes })),
		e.telemetry.RegisterOpenwitWalSyncsCallback(report(func(s wal.Stats) int64 { return s.Syncs })),
	)
}

func (e *walExtension) Shutdown(context.Context) error {
	e.telemetry.Shutdown()
	if e.log == nil {
		return nil
	}
	e.stop()
	e.background.Wait()
	return e.log.Close()
}
