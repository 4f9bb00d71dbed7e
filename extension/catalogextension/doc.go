//go:generate go tool mdatagen metadata.yaml

// Package catalogextension opens a store's catalog and bucket for the components of a collector.
package catalogextension
