package env

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVariablesAndTheirDefaults(t *testing.T) {
	t.Setenv("OPENWIT_DATA", "")
	for _, test := range []struct {
		variable string
		read     func() string
		usual    string
	}{
		{"OPENWIT_OTLP_GRPC", OTLPGRPC, "localhost:4317"},
		{"OPENWIT_OTLP_HTTP", OTLPHTTP, "localhost:4318"},
		{"OPENWIT_HTTP", HTTP, "localhost:4380"},
		{"OPENWIT_TOKEN", Token, ""},
		{"OPENWIT_BUCKET", Bucket, filepath.Join("openwit-data", "bucket")},
		{"OPENWIT_CATALOG", Catalog, filepath.Join("openwit-data", "catalog.db")},
		{"OPENWIT_DATA", DataDir, "./openwit-data"},
	} {
		t.Setenv(test.variable, "")
		assert.Equal(t, test.usual, test.read())
		t.Setenv(test.variable, "given")
		assert.Equal(t, "given", test.read())
		assert.Empty(t, Ignored([]string{test.variable + "=given"}))
	}
	assert.Equal(t, filepath.Join("given", "wal"), WALDir())
}

func TestVariablesWithNoEffectAreNamed(t *testing.T) {
	assert.Equal(t, []string{
		"OPENWIT_FLIGHT has no effect: this build has no Flight SQL, and does not listen there",
		"OPENWIT_RETENTION has no effect: this build has no retention, and keeps all data",
		"OPENWIT_TOKN has no effect: Openwit has no such variable, unless your configuration file expands it",
	}, Ignored([]string{
		"OPENWIT_TOKN=secret", "OPENWIT_RETENTION=30d", "OPENWIT_FLIGHT=localhost:4381",
		"OPENWIT_EMPTY=", "RETENTION=1d", "OPENWIT_SERVICE_HOST=10.0.0.1", "OPENWIT_PORT_4317_TCP_PROTO=tcp",
	}))
}
