// Package confedit reads and edits a Collector configuration before it is decoded. Keys are
// joined with "::".
package confedit

import (
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

// Extensions is the key of the list of extensions that run.
const Extensions = "service::extensions"

// HasType reports whether a component's id, such as "otlp/edge", is of the given type.
func HasType(id, componentType string) bool {
	name, _, _ := strings.Cut(id, "/")
	return strings.TrimSpace(name) == componentType
}

// IDs lists, in order, the components of one type that a section such as "receivers" defines.
func IDs(conf *confmap.Conf, section, componentType string) []string {
	components, _ := conf.Get(section).(map[string]any)
	var ids []string
	for id := range components {
		if HasType(id, componentType) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Strings returns a list of names. Like the Collector, it takes "a,b" for [a, b].
func Strings(conf *confmap.Conf, key string) []string {
	var names []string
	switch value := conf.Get(key).(type) {
	case []string:
		names = value
	case string:
		names = strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	case []any:
		for _, name := range value {
			names = append(names, fmt.Sprint(name))
		}
	}
	return names
}

// Unsaid reports whether a key is absent, null or the empty string.
func Unsaid(conf *confmap.Conf, key string) bool {
	value := conf.Get(key)
	return value == nil || value == ""
}

// Set gives a key a value, replacing what it had.
func Set(conf *confmap.Conf, key string, value any) error {
	conf.Delete(key)
	return conf.Merge(confmap.NewFromStringMap(map[string]any{key: value}))
}

// Remove deletes one setting of a component, and keeps the component even if that was its last.
func Remove(conf *confmap.Conf, key string) {
	conf.Delete(key)
	if parent := key[:strings.LastIndex(key, confmap.KeyDelimiter)]; !conf.IsSet(parent) {
		// Merging fails only on a clash with a value, and there is none.
		_ = Set(conf, parent, nil)
	}
}

// EnableExtension makes an extension run, with its default settings unless it has its own.
func EnableExtension(conf *confmap.Conf, id string) error {
	if key := "extensions::" + id; !conf.IsSet(key) {
		if err := Set(conf, key, nil); err != nil {
			return err
		}
	}
	running := Strings(conf, Extensions)
	if slices.Contains(running, id) {
		return nil
	}
	return Set(conf, Extensions, append(running, id))
}
