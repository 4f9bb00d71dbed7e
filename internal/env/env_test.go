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
	}
	assert.Equal(t, filepath.Join("given", "wal"), WALDir())
}
