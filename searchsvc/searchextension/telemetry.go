package searchextension

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/openwit/openwit/searchsvc/engine"
	"github.com/openwit/openwit/searchsvc/scan"
)

func (e *searchExtension) countPanic(task string) {
	e.telemetry.OpenwitSearchPanics.Add(context.Background(), 1, metric.WithAttributes(attribute.String("task", task)))
}

func (e *searchExtension) countQuery(outcome engine.Code, elapsed time.Duration) {
	e.telemetry.OpenwitSearchQueries.Add(context.Background(), 1, metric.WithAttributes(attribute.String("outcome", string(outcome))))
	e.telemetry.OpenwitSearchQueryDuration.Record(context.Background(), elapsed.Seconds())
}

func (e *searchExtension) observe(queries *engine.Engine, scanner *scan.Scanner) error {
	return errors.Join(
		e.telemetry.RegisterOpenwitSearchCacheSizeCallback(func(_ context.Context, observer metric.Int64Observer) error {
			observer.Observe(scanner.CachedBytes())
			return nil
		}),
		e.telemetry.RegisterOpenwitSearchActiveQueriesCallback(func(_ context.Context, observer metric.Int64Observer) error {
			counts := map[engine.State]int64{engine.Running: 0, engine.Queued: 0}
			for _, query := range queries.Queries() {
				counts[query.State]++
			}
			for state, count := range counts {
				observer.Observe(count, metric.WithAttributes(attribute.String("state", string(state))))
			}
			return nil
		}),
	)
}
