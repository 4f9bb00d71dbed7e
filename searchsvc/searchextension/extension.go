package searchextension

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/env"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/view"
	"github.com/openwit/openwit/searchsvc/engine"
	"github.com/openwit/openwit/searchsvc/httpapi"
	"github.com/openwit/openwit/searchsvc/scan"
	"github.com/openwit/openwit/searchsvc/searchextension/internal/metadata"
)

const (
	catalogType = "openwit_catalog"

	headerTimeout = 30 * time.Second
	idleTimeout   = 5 * time.Minute
	// At shutdown, running queries get drainTimeout to end. The rest are canceled, and their clients
	// get farewellTimeout to hear of it.
	drainTimeout    = 5 * time.Second
	farewellTimeout = time.Second
)

type catalogExtension interface {
	Catalog() *catalog.Catalog
	Bucket() *bucket.Bucket
}

type searchExtension struct {
	config   *Config
	settings extension.Settings
	metrics  http.Handler

	telemetry *metadata.TelemetryBuilder
	reader    *view.Reader
	spill     *spillFolder
	engine    *engine.Engine
	handler   *httpapi.Handler
	server    *http.Server
	serving   sync.WaitGroup
}

var (
	_ extensioncapabilities.Dependent       = (*searchExtension)(nil)
	_ extensioncapabilities.PipelineWatcher = (*searchExtension)(nil)
)

// Dependencies has the catalog open before this extension starts, and until it has stopped.
func (e *searchExtension) Dependencies() []component.ID { return []component.ID{e.config.Catalog} }

func (e *searchExtension) Start(ctx context.Context, host component.Host) error {
	err := supervise.Supervisor{Logger: e.settings.Logger}.Do("start the search service", func() error {
		if err := e.assemble(host); err != nil {
			return err
		}
		return e.listen(ctx, host)
	})
	if err != nil {
		return errors.Join(err, e.Shutdown(ctx))
	}
	return nil
}

func (e *searchExtension) assemble(host component.Host) (err error) {
	tables, ok := host.GetExtensions()[e.config.Catalog].(catalogExtension)
	if !ok {
		return fmt.Errorf("catalog: %s is not an %s extension listed under service::extensions", e.config.Catalog, catalogType)
	}
	if e.telemetry, err = metadata.NewTelemetryBuilder(e.settings.TelemetrySettings); err != nil {
		return err
	}
	logger := e.settings.Logger
	supervisor := supervise.Supervisor{Logger: logger, OnPanic: e.countPanic}
	e.reader = view.New(view.Options{Catalog: tables.Catalog(), Local: localStore(host), Token: string(e.config.Token), Logger: logger})
	scanner := scan.New(scan.Options{
		Source: e.reader, Objects: tables.Bucket().Object, CacheBytes: e.config.CacheMiB * mebibyte, Supervisor: supervisor,
	})
	e.engine, err = engine.New(engine.Options{
		Scanner: scanner, Limits: e.config.Limits.forEngine(), SpillDir: e.claimSpill(), Supervisor: supervisor, OnDone: e.countQuery,
	})
	if err != nil {
		return err
	}
	e.handler = httpapi.New(httpapi.Options{
		Engine: e.engine, Store: e.reader, Access: e.config.policy(), HeldBytes: e.config.Limits.JSONResultMiB * mebibyte,
		Metrics: e.metrics, OTLPGRPC: env.OTLPGRPC(), OTLPHTTP: env.OTLPHTTP(), Supervisor: supervisor, Logger: logger,
	})
	return e.observe(e.engine, scanner)
}

// localStore gives the store of the collector's write-ahead log, if it has exactly one. The
// exporters of any other log serve their unflushed rows over Flight.
func localStore(host component.Host) func() *store.Store {
	var logs []store.Host
	for _, candidate := range host.GetExtensions() {
		if log, ok := candidate.(store.Host); ok {
			logs = append(logs, log)
		}
	}
	if len(logs) != 1 {
		return nil
	}
	return func() *store.Store { return store.Of(logs[0]) }
}

// claimSpill gives the folder to spill to, or "" for none. Most queries need none, so a service on
// a read-only disk still starts.
func (e *searchExtension) claimSpill() string {
	if e.config.Limits.SpillMiB == 0 {
		return ""
	}
	var err error
	if e.spill, err = claimSpillFolder(e.config.SpillDirectory); err != nil {
		e.settings.Logger.Warn("Sorts and joins that outgrow limits::memory_mib will fail, as spill_directory cannot be used", zap.Error(err))
		return ""
	}
	return e.spill.path
}

func (e *searchExtension) listen(ctx context.Context, host component.Host) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", e.config.Endpoint)
	if err != nil {
		return fmt.Errorf("%w; choose another address with OPENWIT_HTTP or the endpoint setting", err)
	}
	server := &http.Server{
		Handler: e.handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, ErrorLog: zap.NewStdLog(e.settings.Logger),
	}
	e.server = server
	e.serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			componentstatus.ReportStatus(host, componentstatus.NewFatalErrorEvent(err))
		}
	})
	e.settings.Logger.Info("Serving SQL over HTTP", zap.Stringer("address", listener.Addr()))
	return nil
}

// Ready is called once the pipelines have started, and so once the write-ahead log is replayed.
func (e *searchExtension) Ready() error {
	e.handler.SetPhase(httpapi.Ready)
	return nil
}

// NotReady is the first step of a shutdown, even of one that follows a failed start.
func (e *searchExtension) NotReady() error {
	if e.handler != nil {
		e.handler.SetPhase(httpapi.Draining)
	}
	return nil
}

func (e *searchExtension) Shutdown(ctx context.Context) (err error) {
	e.drain(ctx, drainTimeout)
	e.closeEngine()
	e.drain(context.WithoutCancel(ctx), farewellTimeout)
	if e.server != nil {
		err = e.server.Close()
		e.serving.Wait()
	}
	if e.reader != nil {
		e.reader.Close()
	}
	if e.spill != nil {
		err = errors.Join(err, e.spill.release())
	}
	if e.telemetry != nil {
		e.telemetry.Shutdown()
	}
	return err
}

// closeEngine does not wait for ever: DuckDB cannot be interrupted within one call of a function.
func (e *searchExtension) closeEngine() {
	if e.engine == nil {
		return
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		e.engine.Close()
	}()
	select {
	case <-closed:
	case <-time.After(drainTimeout):
		e.settings.Logger.Warn("Stopping without the queries that did not end when canceled", zap.Int("queries", len(e.engine.Queries())))
	}
}

// drain closes the listener and waits a while for the requests in progress.
func (e *searchExtension) drain(ctx context.Context, patience time.Duration) {
	if e.server == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = e.server.Shutdown(ctx) // Close ends whatever is left
}
