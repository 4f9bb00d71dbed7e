package banner

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/confmap"
)

func TestDescribeListsWhatRuns(t *testing.T) {
	assert.Equal(t, `  Send OTLP/HTTP to  http://localhost:4318
  Post SQL to        http://localhost:9000/sql
  Data is in         s3://telemetry

  For sample data    otelcol-openwit demo
  For a query        otelcol-openwit sql --address localhost:9000 "SELECT service, count(*) FROM logs GROUP BY ALL"
`, describe(confmap.NewFromStringMap(map[string]any{
		"receivers::otlp::protocols::http::endpoint":       "localhost:4318",
		"receivers::otlp/spare::protocols::grpc::endpoint": "localhost:1",
		"extensions::openwit_search::endpoint":             "0.0.0.0:9000",
		"extensions::openwit_search/spare::endpoint":       "localhost:2",
		"extensions::openwit_catalog::bucket":              "s3://telemetry?signature=secret",
		"service::extensions":                              []any{"openwit_catalog", "openwit_search"},
		"service::pipelines::logs::receivers":              []any{"otlp"},
	})))
}
