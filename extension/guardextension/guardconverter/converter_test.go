package guardconverter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/openwit/openwit/internal/confedit"
)

const base = `
receivers: {otlp: {protocols: {http: }}}
exporters: {openwit: }
service: {pipelines: {logs: {receivers: [otlp], exporters: [openwit]}}}
`

const server = "receivers::otlp::protocols::http"

// convert runs the converter on base with changes laid over it.
func convert(t *testing.T, changes ...string) (*confmap.Conf, error) {
	t.Helper()
	conf := confmap.New()
	for _, text := range append([]string{base}, changes...) {
		retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
		require.NoError(t, err)
		layer, err := retrieved.AsConf()
		require.NoError(t, err)
		require.NoError(t, conf.Merge(layer))
	}
	return conf, NewFactory().Create(confmap.ConverterSettings{}).Convert(t.Context(), conf)
}

func TestVariablesFillWhatIsUnsaid(t *testing.T) {
	t.Setenv("OPENWIT_OTLP_HTTP", "localhost:1234")
	conf, err := convert(t)
	require.NoError(t, err)
	assert.Equal(t, "localhost:1234", conf.Get(server+"::endpoint"))
	assert.Equal(t, []any{map[string]any{"id": "openwit_guard"}}, conf.Get(server+"::middlewares"))
	assert.Equal(t, []string{"openwit_guard"}, confedit.Strings(conf, confedit.Extensions))
	assert.False(t, conf.IsSet("receivers::otlp::protocols::grpc"), "no port is added")

	conf, err = convert(t, server+": {endpoint: 'localhost:99', max_request_body_size: 5, middlewares: [{id: other}]}")
	require.NoError(t, err)
	assert.Equal(t, "localhost:99", conf.Get(server+"::endpoint"))
	assert.Equal(t, 5, conf.Get(server+"::max_request_body_size"))
	assert.Equal(t, []any{map[string]any{"id": "openwit_guard"}, map[string]any{"id": "other"}}, conf.Get(server+"::middlewares"))
}

func TestJudgement(t *testing.T) {
	const (
		public    = server + "::endpoint: '0.0.0.0:4318'"
		ownGuard  = server + "::middlewares: [{id: openwit_guard/edge}]"
		batch     = "service::pipelines::logs::processors: [batch/large]"
		connected = "{connectors: {forward: }, service::pipelines::logs/in: {receivers: [otlp], exporters: [forward]}, service::pipelines::logs::receivers: [forward]}"
	)
	for name, test := range map[string]struct {
		token   string
		changes []string
		fault   string
	}{
		"public":                      {"", []string{public}, "no authentication"},
		"public with the variable":    {"secret", []string{public}, ""},
		"an empty token is unsaid":    {"secret", []string{public, "extensions::openwit_guard::token: ''"}, ""},
		"public by consent":           {"", []string{public, "extensions::openwit_guard::allow_unauthenticated: true"}, ""},
		"public with its own guard":   {"", []string{public, ownGuard, "extensions::openwit_guard/edge::token: x"}, ""},
		"another guard's token":       {"", []string{public, ownGuard, "extensions::openwit_guard::token: x"}, "openwit_guard/edge"},
		"public but unused":           {"", []string{"receivers::otlp/spare::protocols::grpc::endpoint: ':1'"}, ""},
		"a misspelt setting":          {"", []string{"extensions::openwit_guard::tokne: x"}, "tokne"},
		"middlewares are no list":     {"", []string{server + "::middlewares: x"}, "must be a list"},
		"two guards":                  {"", []string{server + "::middlewares: [{id: openwit_guard}, {id: openwit_guard/b}]"}, "only one"},
		"batch":                       {"", []string{batch}, `processor "batch/large" would acknowledge`},
		"batch by consent":            {"", []string{batch, "extensions::openwit_guard::allow_buffering: true"}, ""},
		"batch for another exporter":  {"", []string{batch, "service::pipelines::logs::exporters: [debug]"}, ""},
		"batch after another source":  {"", []string{batch, "{receivers: , service::pipelines::logs::receivers: [kafka]}"}, "batch/large"},
		"a connector":                 {"", []string{connected}, ""},
		"sampling before a connector": {"", []string{connected, "service::pipelines::logs/in::processors: [tail_sampling]"}, "logs/in"},
		"a connector's queue":         {"", []string{connected, "connectors::forward::sending_queue::enabled: true"}, "sending_queue"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("OPENWIT_OTLP_HTTP", "")
			t.Setenv("OPENWIT_TOKEN", test.token)
			if _, err := convert(t, test.changes...); test.fault == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, test.fault)
			}
		})
	}
}
