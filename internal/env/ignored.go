package env

import (
	"slices"
	"strings"
)

// Ignored explains each OPENWIT_ variable of an environment that is set but that nothing here
// reads. It quotes no value, since a misspelt variable may hold the token.
func Ignored(environment []string) []string {
	var notices []string
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		suffix, ours := strings.CutPrefix(name, "OPENWIT_")
		if reason := whyIgnored(suffix); ours && value != "" && reason != "" {
			notices = append(notices, name+" has no effect: "+reason)
		}
	}
	slices.Sort(notices)
	return notices
}

func whyIgnored(suffix string) string {
	switch suffix {
	case "DATA", "BUCKET", "CATALOG", "OTLP_GRPC", "OTLP_HTTP", "HTTP", "TOKEN":
		return ""
	case "RETENTION":
		return "this build has no retention, and keeps all data"
	case "FLIGHT":
		return "this build has no Flight SQL, and does not listen there"
	}
	// Kubernetes sets these in every pod beside a Service such as openwit or openwit-search.
	if words := strings.Split(suffix, "_"); slices.Contains(words, "SERVICE") || slices.Contains(words, "PORT") {
		return ""
	}
	return "Openwit has no such variable, unless your configuration file expands it"
}
