package e2e

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/log"
	"go.opentelemetry.io/otel/metric"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

func TestGoSDK(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	ctx := t.Context()
	grpcURL, httpURL := "http://"+o.grpc, "http://"+o.otlp
	traceIDs := map[string]trace.TraceID{
		"over-grpc": serveCheckout(ctx, t, "over-grpc",
			must(otlploggrpc.New(ctx, otlploggrpc.WithEndpointURL(grpcURL), otlploggrpc.WithTimeout(patience))),
			must(otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL(grpcURL), otlptracegrpc.WithTimeout(patience))),
			must(otlpmetricgrpc.New(ctx, otlpmetricgrpc.WithEndpointURL(grpcURL), otlpmetricgrpc.WithCompressor("gzip")))),
		"over-http": serveCheckout(ctx, t, "over-http",
			must(otlploghttp.New(ctx, otlploghttp.WithEndpointURL(httpURL+"/v1/logs"), otlploghttp.WithCompression(otlploghttp.GzipCompression))),
			must(otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(httpURL+"/v1/traces"))),
			must(otlpmetrichttp.New(ctx, otlpmetrichttp.WithEndpointURL(httpURL+"/v1/metrics")))),
	}
	check := func(t *testing.T) {
		for service, traceID := range traceIDs {
			from := func(table string) string { return fmt.Sprintf(" FROM %s WHERE service = '%s'", table, service) }
			o.expect(t, `SELECT level, body, "order.id", trace_id`+from("logs")+` AND match(body, 'declined') AND timestamp > now() - INTERVAL 1 HOUR`,
				fmt.Sprintf(`[["error", "the card was declined", 42, %q]]`, traceID))
			o.expect(t, `SELECT name, kind, status, status_message, "http.route", parent_span_id IS NULL, duration_ms >= 0`+from("traces")+` ORDER BY name`,
				`[["POST /checkout", "server", "unset", null, "/checkout", true, true], ["charge", "client", "error", "declined", null, false, true]]`)
			o.expect(t, `SELECT name, type, temporality, value, count, sum, "region"`+from("metrics")+` ORDER BY name`,
				`[["latency", "histogram", "cumulative", null, 2, 0.75, null], ["orders", "sum", "cumulative", 3, null, null, "eu"]]`)
		}
		o.expect(t, `SELECT t.name, count(*) FROM logs l JOIN traces t USING (trace_id, span_id) GROUP BY ALL`, `[["charge", 2]]`)
	}
	t.Run("at once", check)
	o.kill()
	o.start()
	t.Run("after kill -9", check)
	o.flush()
	t.Run("after a flush", check)
}

// serveCheckout is an instrumented program that handles one request and exits.
func serveCheckout(ctx context.Context, t *testing.T, service string, logs sdklog.Exporter, spans sdktrace.SpanExporter, metrics sdkmetric.Exporter) trace.TraceID {
	t.Helper()
	app := resource.NewSchemaless(attribute.String("service.name", service))
	loggers := sdklog.NewLoggerProvider(sdklog.WithResource(app), sdklog.WithProcessor(sdklog.NewBatchProcessor(logs)))
	tracers := sdktrace.NewTracerProvider(sdktrace.WithResource(app), sdktrace.WithBatcher(spans))
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithResource(app), sdkmetric.WithReader(sdkmetric.NewPeriodicReader(metrics)))

	tracer, meter := tracers.Tracer("shop"), meters.Meter("shop")
	serving, request := tracer.Start(ctx, "POST /checkout", trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(attribute.String("http.route", "/checkout")))
	charging, charge := tracer.Start(serving, "charge", trace.WithSpanKind(trace.SpanKindClient))
	var record log.Record
	record.SetSeverity(log.SeverityError)
	record.SetBody(attribute.StringValue("the card was declined"))
	record.AddAttributes(attribute.Int("order.id", 42))
	loggers.Logger("shop").Emit(charging, record)
	charge.SetStatus(codes.Error, "declined")
	charge.End()
	must(meter.Int64Counter("orders")).Add(serving, 3, metric.WithAttributes(attribute.String("region", "eu")))
	latency := must(meter.Float64Histogram("latency"))
	latency.Record(serving, 0.25)
	latency.Record(serving, 0.5)
	request.End()

	require.NoError(t, errors.Join(loggers.Shutdown(ctx), tracers.Shutdown(ctx), meters.Shutdown(ctx)))
	return request.SpanContext().TraceID()
}
