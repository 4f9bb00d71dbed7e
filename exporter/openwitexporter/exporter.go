package openwitexporter

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/openwit/openwit/exporter/openwitexporter/internal/metadata"
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/validate"
	"github.com/openwit/openwit/internal/wal"
)

// retryDelay is how long a refused sender is asked to wait.
const retryDelay = time.Second

type signal interface {
	plog.Logs | ptrace.Traces | pmetric.Metrics
}

// signalExporter is one exporter's instance for one signal.
type signalExporter[T signal] struct {
	config     *Config
	settings   exporter.Settings
	check      func(T, validate.Limits) validate.Outcome
	encode     func(T) ([]batch.Encoded, error)
	telemetry  *metadata.TelemetryBuilder
	supervisor supervise.Supervisor
	// scope keeps this exporter's deliveries apart from those of others on the same WAL.
	scope string
	// shared is nil unless the exporter is running.
	shared atomic.Pointer[sharedStore]
}

func newSignalExporter[T signal](settings exporter.Settings, config *Config,
	check func(T, validate.Limits) validate.Outcome, encode func(T) ([]batch.Encoded, error),
) (*signalExporter[T], error) {
	telemetry, err := metadata.NewTelemetryBuilder(settings.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	return &signalExporter[T]{
		config: config, settings: settings, check: check, encode: encode, telemetry: telemetry,
		supervisor: newSupervisor(settings.Logger, telemetry),
		scope:      settings.ID.String() + "\x00" + config.Dataset,
	}, nil
}

// helperOptions leaves out the helper's queue, retries and timeout: the sender is to hear the
// true outcome of its write, and only that.
func (e *signalExporter[T]) helperOptions() []exporterhelper.Option {
	return []exporterhelper.Option{
		exporterhelper.WithStart(e.start),
		exporterhelper.WithShutdown(e.shutdown),
		exporterhelper.WithCapabilities(consumer.Capabilities{MutatesData: true}),
		exporterhelper.WithTimeout(exporterhelper.TimeoutConfig{}),
	}
}

func (e *signalExporter[T]) start(ctx context.Context, host component.Host) error {
	return e.supervisor.Do("start", func() error {
		shared, err := joinStore(ctx, host, e.settings, e.config)
		e.shared.Store(shared)
		return err
	})
}

func (e *signalExporter[T]) shutdown(ctx context.Context) error {
	if shared := e.shared.Swap(nil); shared != nil {
		return shared.leave(ctx)
	}
	return nil
}

func (e *signalExporter[T]) consume(ctx context.Context, data T) error {
	err := e.supervisor.Do("export", func() error { return e.store(ctx, data) })
	if err == nil || consumererror.IsPermanent(err) {
		return err
	}
	return retryable(err)
}

func (e *signalExporter[T]) store(ctx context.Context, data T) error {
	shared := e.shared.Load()
	if shared == nil {
		return store.ErrClosed
	}
	if !validate.Checked(ctx) {
		e.count(ctx, e.check(data, validate.DefaultLimits()))
	}
	var encoded []batch.Encoded
	encode := func(data T) (payloads [][]byte, err error) {
		if encoded, err = e.encode(data); err != nil {
			return nil, permanent(err)
		}
		for _, part := range encoded {
			payloads = append(payloads, part.Payload)
		}
		return payloads, nil
	}
	write := func(identities []dedup.Identity) error {
		err := shared.store.Append(ctx, e.config.Dataset, encoded, identities)
		if errors.Is(err, wal.ErrTooLarge) || errors.Is(err, store.ErrTooLarge) {
			return permanent(err)
		}
		return err
	}
	return dedup.Admit(ctx, shared.wal.Log().Identities(), e.scope, data, encode, write)
}

func (e *signalExporter[T]) count(ctx context.Context, outcome validate.Outcome) {
	if outcome.Repaired > 0 {
		e.telemetry.OpenwitExporterRepairedStrings.Add(ctx, int64(outcome.Repaired))
	}
	for _, rejected := range outcome.Rejected {
		if rejected > 0 {
			e.telemetry.OpenwitExporterRejectedRecords.Add(ctx, int64(rejected))
		}
	}
}

// permanent is for a request that can never be stored. A receiver answers it with 400, or drops it.
func permanent(err error) error {
	return consumererror.NewPermanent(status.Error(codes.InvalidArgument, err.Error()))
}

// retryable is for every other failure. A receiver answers it with 503 and Retry-After.
func retryable(err error) error {
	refusal := status.New(codes.Unavailable, err.Error())
	if detailed, err := refusal.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryDelay)}); err == nil {
		refusal = detailed
	}
	return refusal.Err()
}
