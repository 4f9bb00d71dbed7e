package guardextension

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/metric/metricdata/metricdatatest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	grpcmetadata "google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/openwit/openwit/extension/guardextension/internal/metadata"
	"github.com/openwit/openwit/extension/guardextension/internal/metadatatest"
)

func startGuard(t *testing.T, config Config) (*guard, *componenttest.Telemetry) {
	t.Helper()
	telemetry := componenttest.NewTelemetry()
	settings := metadatatest.NewSettings(telemetry)
	settings.ID = component.NewID(metadata.Type)
	g, err := newGuard(settings, &config)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, g.Shutdown(context.Background()))
		require.NoError(t, telemetry.Shutdown(context.Background()))
	})
	return g, telemetry
}

// post sends JSON through the guard to a receiver that echoes it, or panics at "/panic".
func post(t *testing.T, g *guard, url, body string) *httptest.ResponseRecorder {
	t.Helper()
	wrap, err := g.GetHTTPHandler(t.Context())
	require.NoError(t, err)
	handler, err := wrap(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/panic" {
			panic("a fault in the pipeline")
		}
		_, _ = io.Copy(w, r.Body)
	}))
	require.NoError(t, err)
	request, recorder := httptest.NewRequest(http.MethodPost, url, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", jsonType)
	http.MaxBytesHandler(handler, 100).ServeHTTP(recorder, request)
	return recorder
}

func refusals(reason string, count int64) metricdata.DataPoint[int64] {
	return metricdata.DataPoint[int64]{Attributes: attribute.NewSet(attribute.String("reason", reason)), Value: count}
}

func TestHTTP(t *testing.T) {
	const good = `{"resourceLogs": []}`
	g, telemetry := startGuard(t, Config{})
	assert.Equal(t, http.StatusInternalServerError, post(t, g, "http://localhost/panic", good).Code)
	assert.Equal(t, good, post(t, g, "http://localhost/v1/logs", good).Body.String())
	assert.Equal(t, good+"\r\n", post(t, g, "http://localhost/v1/logs", "\uFEFF"+good+"\r\n").Body.String())
	assert.Equal(t, http.StatusForbidden, post(t, g, "http://other.example/v1/logs", good).Code)
	assert.Equal(t, http.StatusRequestEntityTooLarge, post(t, g, "http://localhost/v1/logs", good+strings.Repeat(" ", 100)).Code)
	misplaced := post(t, g, "http://localhost/v1/traces", good)
	assert.Equal(t, http.StatusBadRequest, misplaced.Code)
	assert.Contains(t, misplaced.Body.String(), "nothing was stored")

	metadatatest.AssertEqualOpenwitGuardPanics(t, telemetry, []metricdata.DataPoint[int64]{{Value: 1}}, metricdatatest.IgnoreTimestamp())
	metadatatest.AssertEqualOpenwitGuardRefusedRequests(t, telemetry,
		[]metricdata.DataPoint[int64]{refusals(reasonForeign, 1), refusals(reasonBody, 2)}, metricdatatest.IgnoreTimestamp())
}

// fragileReceiver panics at a request with the header "panic".
type fragileReceiver struct {
	plogotlp.UnimplementedGRPCServer
}

func (*fragileReceiver) Export(ctx context.Context, _ plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	if len(grpcmetadata.ValueFromIncomingContext(ctx, "panic")) > 0 {
		panic("a fault in the pipeline")
	}
	return plogotlp.NewExportResponse(), nil
}

func TestGRPC(t *testing.T) {
	g, telemetry := startGuard(t, Config{Token: "secret"})
	options, err := g.GetGRPCServerOptions(t.Context())
	require.NoError(t, err)
	server := grpc.NewServer(options...)
	plogotlp.RegisterGRPCServer(server, &fragileReceiver{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()

	export := func(headers ...string) codes.Code {
		_, err := plogotlp.NewGRPCClient(conn).Export(grpcmetadata.AppendToOutgoingContext(t.Context(), headers...), plogotlp.NewExportRequest())
		return status.Code(err)
	}
	assert.Equal(t, codes.Unauthenticated, export())
	assert.Equal(t, codes.Internal, export("authorization", "Bearer secret", "panic", "now"))
	assert.Equal(t, codes.OK, export("authorization", "Bearer secret"))
	metadatatest.AssertEqualOpenwitGuardRefusedRequests(t, telemetry, []metricdata.DataPoint[int64]{refusals(reasonToken, 1)}, metricdatatest.IgnoreTimestamp())
}

func TestStartUpReadsTheConfiguration(t *testing.T) {
	g, _ := startGuard(t, Config{})
	notify := func(endpoint string) error {
		return g.NotifyConfigSnapshot(t.Context(), extensioncapabilities.NewConfigSnapshot(confmap.NewFromStringMap(map[string]any{
			"receivers::otlp::protocols::http": map[string]any{
				"endpoint": endpoint, "logs_url_path": "/own", "middlewares": []any{map[string]any{"id": "openwit_guard"}},
			},
			"service::pipelines::logs::receivers": []any{"otlp"},
		}), nil))
	}
	require.ErrorContains(t, notify("0.0.0.0:4318"), "no authentication")
	require.NoError(t, notify("localhost:4318"))
	assert.Equal(t, http.StatusBadRequest, post(t, g, "http://localhost/own", `{"message": "hello"}`).Code)
}

func TestValidate(t *testing.T) {
	assert.NoError(t, (&Config{Token: "secret", AllowedHosts: []string{"*.example"}}).Validate())
	assert.ErrorContains(t, (&Config{Token: " "}).Validate(), "white space")
	assert.ErrorContains(t, (&Config{AllowedHosts: []string{"https://app.example"}}).Validate(), "must be a host name")
}
