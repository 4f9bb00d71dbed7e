//go:generate go tool mdatagen metadata.yaml

// Package walextension owns the write-ahead log that openwit exporters acknowledge from.
package walextension
