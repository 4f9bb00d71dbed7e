// Package guardconverter completes and checks a Collector configuration before it is used, so
// that any configuration is safe by default and `validate` says what start-up would.
package guardconverter

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"

	"github.com/openwit/openwit/extension/guardextension"
	"github.com/openwit/openwit/internal/confedit"
	"github.com/openwit/openwit/internal/env"
)

// maxRequestMiB replaces the receiver's limits of 4 MiB over gRPC and 20 MiB over HTTP, which one
// SDK batch of large records can pass.
const maxRequestMiB = 64

const guardType = "openwit_guard"

// NewFactory returns the converter's factory.
func NewFactory() confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(confmap.ConverterSettings) confmap.Converter { return converter{} })
}

type converter struct{}

// Convert fills what the OTLP receivers leave unsaid, puts a guard in front of each, and has
// every guard judge the result.
func (converter) Convert(_ context.Context, conf *confmap.Conf) error {
	dropEmptyTokens(conf)
	guards := map[string]bool{}
	for _, id := range confedit.Strings(conf, confedit.Extensions) {
		if confedit.HasType(id, guardType) {
			guards[id] = true
		}
	}
	for _, receiver := range confedit.IDs(conf, "receivers", "otlp") {
		for protocol, defaults := range map[string]map[string]any{
			"grpc": {"endpoint": env.OTLPGRPC(), "max_recv_msg_size_mib": maxRequestMiB},
			"http": {"endpoint": env.OTLPHTTP(), "max_request_body_size": maxRequestMiB << 20},
		} {
			server := "receivers::" + receiver + "::protocols::" + protocol
			if !conf.IsSet(server) {
				continue
			}
			id, err := completeServer(conf, server, defaults)
			if err != nil {
				return fmt.Errorf("%s: %w", server, err)
			}
			guards[id] = true
		}
	}
	// Data may also reach the exporter from receivers of other kinds.
	if len(guards) == 0 && len(confedit.IDs(conf, "exporters", "openwit")) > 0 {
		guards[guardType] = true
	}
	for _, id := range slices.Sorted(maps.Keys(guards)) {
		if err := confedit.EnableExtension(conf, id); err != nil {
			return err
		}
		if err := check(conf, id); err != nil {
			return err
		}
	}
	return nil
}

// dropEmptyTokens lets OPENWIT_TOKEN apply where a token expanded to nothing.
func dropEmptyTokens(conf *confmap.Conf) {
	for _, key := range conf.AllKeys() {
		parts := strings.Split(key, confmap.KeyDelimiter)
		if len(parts) == 3 && strings.HasPrefix(parts[1], "openwit") && parts[2] == "token" && confedit.Unsaid(conf, key) {
			confedit.Remove(conf, key)
		}
	}
}

// completeServer fills one protocol's settings and returns the id of the guard in front of it.
func completeServer(conf *confmap.Conf, server string, defaults map[string]any) (string, error) {
	if _, err := conf.Sub(server); err != nil {
		return "", err
	}
	for name, value := range defaults {
		if key := server + "::" + name; confedit.Unsaid(conf, key) {
			if err := confedit.Set(conf, key, value); err != nil {
				return "", err
			}
		}
	}
	key := server + "::middlewares"
	middlewares, isList := conf.Get(key).([]any)
	if !isList && conf.Get(key) != nil {
		return "", fmt.Errorf("middlewares must be a list, such as [{id: %s}]", guardType)
	}
	var guards []string
	for _, middleware := range middlewares {
		settings, _ := middleware.(map[string]any)
		if id, _ := settings["id"].(string); confedit.HasType(id, guardType) {
			guards = append(guards, id)
		}
	}
	switch len(guards) {
	case 0:
		return guardType, confedit.Set(conf, key, append([]any{map[string]any{"id": guardType}}, middlewares...))
	case 1:
		return guards[0], nil
	default:
		return "", fmt.Errorf("middlewares may name only one %s", guardType)
	}
}

func check(conf *confmap.Conf, name string) error {
	var id component.ID
	config := guardextension.NewFactory().CreateDefaultConfig().(*guardextension.Config)
	settings, err := conf.Sub("extensions::" + name)
	if err == nil {
		err = settings.Unmarshal(config)
	}
	if err == nil {
		err = id.UnmarshalText([]byte(name))
	}
	if err != nil {
		return fmt.Errorf("extensions::%s: %w", name, err)
	}
	return config.Check(id, conf)
}
