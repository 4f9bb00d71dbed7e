//go:generate go tool mdatagen metadata.yaml

// Package openwitexporter stores logs, traces and metrics. It returns success only once they are
// durable in the write-ahead log and can be queried.
package openwitexporter
