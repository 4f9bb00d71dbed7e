package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func (o *openwit) sendOverGRPC(conn *grpc.ClientConn, body string, headers ...string) codes.Code {
	ctx := metadata.AppendToOutgoingContext(o.t.Context(), headers...)
	_, err := plogotlp.NewGRPCClient(conn).Export(ctx, plogotlp.NewExportRequestFromLogs(lines(body)))
	return status.Code(err)
}

func TestTokenClosesEveryRoute(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t)
	o.token = "correct horse"
	conn := o.start().dial()
	for _, wrong := range []string{"", "Bearer", "Bearer correct", "correct horse"} {
		assert.Equal(t, http.StatusUnauthorized, must(o.trySend(logsExport(lines("refused")), "Authorization", wrong)).status)
		assert.Equal(t, codes.Unauthenticated, o.sendOverGRPC(conn, "refused", "authorization", wrong))
		for path, method := range map[string]string{
			"/sql": http.MethodPost, "/admin/flush": http.MethodPost, "/admin/storage": http.MethodGet, "/metrics": http.MethodGet,
		} {
			assert.Equal(t, http.StatusUnauthorized, o.call(method, o.queries, path, nil, "Authorization", wrong).status, path)
		}
		for _, path := range []string{"/health", "/ready"} {
			assert.Equal(t, http.StatusOK, o.call(http.MethodGet, o.queries, path, nil, "Authorization", wrong).status, path)
		}
	}
	o.send(logsExport(lines("http")))
	require.Equal(t, codes.OK, o.sendOverGRPC(conn, "grpc", "authorization", "Bearer "+o.token))
	o.expect(t, `SELECT body FROM logs ORDER BY body`, `[["grpc"], ["http"]]`)

	o.run("sql", "SELECT 1").requireSuccess(t)
	o.run("sql", "--token", "wrong", "SELECT 1").requireFailure(t, 3, "OPENWIT_TOKEN")
	for _, shown := range []string{o.output.String(), o.run("print-config").requireSuccess(t), o.run("sql", "--help").requireSuccess(t)} {
		require.NotContains(t, shown, o.token)
	}
}

func TestForeignHostOrOriginIsRefused(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t).start()
	for _, test := range []struct {
		header, value string
		want          int
	}{
		{"Host", "other.example", http.StatusForbidden},
		{"Origin", "https://other.example", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
		{"Host", "localhost", http.StatusOK},
		{"Origin", "http://localhost:3000", http.StatusOK},
	} {
		assert.Equal(t, test.want, must(o.trySend(logsExport(lines(test.value)), test.header, test.value)).status, test)
		assert.Equal(t, test.want, o.call(http.MethodPost, o.queries, "/sql", []byte("SELECT 1"), test.header, test.value).status, test)
	}
	require.Equal(t, codes.PermissionDenied, o.sendOverGRPC(o.dial(grpc.WithAuthority("other.example")), "refused"))
	o.expect(t, `SELECT body FROM logs ORDER BY body`, `[["http://localhost:3000"], ["localhost"]]`)
}

// These use validate, which judges as start-up does, so that no test listens beyond loopback.
func TestBindingElsewhereNeedsATokenOrConsent(t *testing.T) {
	t.Parallel()
	for variable, extension := range map[string]string{
		"OPENWIT_OTLP_GRPC": "openwit_guard", "OPENWIT_OTLP_HTTP": "openwit_guard", "OPENWIT_HTTP": "openwit_search",
	} {
		o := newOpenwit(t)
		o.env = []string{variable + "=0.0.0.0:4400"}
		o.run("validate").requireFailure(t, 1, "0.0.0.0:4400", "OPENWIT_TOKEN", "allow_unauthenticated")
		o.run("validate", "--set", "extensions."+extension+".allow_unauthenticated=true").requireSuccess(t)
		o.token = "secret"
		o.run("validate").requireSuccess(t)
	}
}

func TestBatchProcessorNeedsConsent(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t)
	batching := []string{"--set", "processors.batch.timeout=1h", "--set", "service.pipelines.logs.processors=[batch, openwit_dedup]"}
	o.run(batching...).requireFailure(t, 1, `processor "batch"`, "from memory", "allow_buffering")
	require.NoDirExists(t, o.dataDir())

	o.start(append(batching, "--set", "extensions.openwit_guard.allow_buffering=true")...).send(logsExport(lines("batched")))
	o.terminate()
	o.start().expect(t, `SELECT body FROM logs`, `[["batched"]]`)
}

func TestBodiesThatWouldNotBeStoredAreRefused(t *testing.T) {
	t.Parallel()
	const good = `{"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": "good"}}]}]}]}`
	o := newOpenwit(t).start()
	for _, e := range []export{
		{"/v1/logs", jsonType, []byte(`{"message": "not OTLP"}`)},
		{"/v1/logs", jsonType, []byte(good + "\n" + good)},
		{"/v1/logs", jsonType, []byte(good[:40])},
		{"/v1/traces", jsonType, []byte(good)},
		{"/v1/logs", protobufType, []byte(good)},
	} {
		assert.Equal(t, http.StatusBadRequest, must(o.trySend(e)).status, "%s", e.body)
	}
	o.send(export{"/v1/logs", jsonType + "; charset=utf-8", []byte(good)}, export{"/v1/logs", jsonType, []byte(`{}`)})
	o.expect(t, `SELECT service, body FROM logs`, `[["unknown_service", "good"]]`)
}

func TestVariablesWithNoEffectAreNamedAtStartUp(t *testing.T) {
	t.Parallel()
	o := newOpenwit(t)
	o.env = []string{"OPENWIT_RETENTION=30d", "OPENWIT_TOKN=correct horse"}
	shown := o.start().output.String()
	assert.Contains(t, shown, "OPENWIT_RETENTION has no effect")
	assert.Contains(t, shown, "OPENWIT_TOKN has no effect")
	assert.NotContains(t, shown, "correct horse")
}
