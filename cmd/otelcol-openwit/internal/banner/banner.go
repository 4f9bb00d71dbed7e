// Package banner is an extension that says, once the Collector is ready, where to send data and
// where to look at it.
package banner

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"

	"github.com/openwit/openwit/cmd/otelcol-openwit/internal/client"
	"github.com/openwit/openwit/internal/confedit"
)

const extensionType = "openwit_banner"

type config struct {
	// After lists the extensions that must be ready before the banner says so.
	After []component.ID `mapstructure:"after"`
}

// Enable adds the banner to a configuration, behind every other extension.
func Enable(conf *confmap.Conf) error {
	// An empty configuration is left for the Collector to refuse as such.
	if len(conf.AllKeys()) == 0 {
		return nil
	}
	if err := confedit.Set(conf, "extensions::"+extensionType+"::after", confedit.Strings(conf, confedit.Extensions)); err != nil {
		return err
	}
	return confedit.EnableExtension(conf, extensionType)
}

// NewFactory returns the factory of a banner that is written to out.
func NewFactory(out io.Writer) extension.Factory {
	return extension.NewFactory(component.MustNewType(extensionType),
		func() component.Config { return &config{} },
		func(_ context.Context, settings extension.Settings, given component.Config) (extension.Extension, error) {
			return &banner{out: out, version: settings.BuildInfo.Version, after: given.(*config).After}, nil
		},
		component.StabilityLevelStable)
}

type banner struct {
	component.StartFunc
	component.ShutdownFunc

	out     io.Writer
	version string
	after   []component.ID
	text    string
}

var (
	_ extensioncapabilities.Dependent             = (*banner)(nil)
	_ extensioncapabilities.ConfigSnapshotWatcher = (*banner)(nil)
	_ extensioncapabilities.PipelineWatcher       = (*banner)(nil)
)

func (b *banner) Dependencies() []component.ID { return b.after }

func (b *banner) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	b.text = describe(snapshot.Effective())
	return nil
}

func (b *banner) Ready() error {
	// A closed standard output is no reason not to serve.
	_, _ = fmt.Fprintf(b.out, "Openwit %s is ready.\n\n%s\n", b.version, b.text)
	return nil
}

func (*banner) NotReady() error { return nil }

// describe lists the addresses and the storage of an effective configuration.
func describe(conf *confmap.Conf) string {
	var text strings.Builder
	line := func(label string, show func(string) string, values []string) {
		for _, value := range values {
			fmt.Fprintf(&text, "  %-19s%s\n", label, show(value))
		}
	}
	queries := extensionSettings(conf, "openwit_search", "endpoint")
	line("Send OTLP/gRPC to", client.Reachable, receiverEndpoints(conf, "grpc"))
	line("Send OTLP/HTTP to", client.URL, receiverEndpoints(conf, "http"))
	line("Post SQL to", func(address string) string { return client.URL(address) + "/sql" }, queries)
	line("Data is in", location, extensionSettings(conf, "openwit_catalog", "bucket"))
	if len(queries) > 0 {
		text.WriteString("\n")
		line("For sample data", func(address string) string { return "otelcol-openwit demo" + addressFlag(address, "localhost:4318") },
			receiverEndpoints(conf, "http"))
		line("For a query", func(address string) string {
			return "otelcol-openwit sql" + addressFlag(address, "localhost:4380") + ` "SELECT service, count(*) FROM logs GROUP BY ALL"`
		}, queries)
	}
	return text.String()
}

// addressFlag is what a command needs in a shell that has none of this process's variables.
func addressFlag(address, usual string) string {
	if address = client.Reachable(address); address == usual {
		return ""
	}
	return " --address " + address
}

// location shows a folder by its absolute path, and a URL without its options, which may be secret.
func location(bucket string) string {
	if strings.Contains(bucket, "://") {
		url, _, _ := strings.Cut(bucket, "?")
		return url
	}
	if absolute, err := filepath.Abs(bucket); err == nil {
		return absolute
	}
	return bucket
}

func extensionSettings(conf *confmap.Conf, extensionType, setting string) []string {
	var values []string
	for _, id := range confedit.Strings(conf, confedit.Extensions) {
		if key := "extensions::" + id + "::" + setting; confedit.HasType(id, extensionType) && !confedit.Unsaid(conf, key) {
			values = append(values, fmt.Sprint(conf.Get(key)))
		}
	}
	return values
}

// receiverEndpoints lists one protocol's endpoints, of the OTLP receivers that a pipeline uses.
func receiverEndpoints(conf *confmap.Conf, protocol string) []string {
	var used []string
	pipelines, _ := conf.Get("service::pipelines").(map[string]any)
	for name := range pipelines {
		used = append(used, confedit.Strings(conf, "service::pipelines::"+name+"::receivers")...)
	}
	var endpoints []string
	for _, id := range confedit.IDs(conf, "receivers", "otlp") {
		if key := "receivers::" + id + "::protocols::" + protocol + "::endpoint"; slices.Contains(used, id) && !confedit.Unsaid(conf, key) {
			endpoints = append(endpoints, fmt.Sprint(conf.Get(key)))
		}
	}
	return endpoints
}
