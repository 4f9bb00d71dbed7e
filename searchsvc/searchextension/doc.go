//go:generate go tool mdatagen metadata.yaml

// Package searchextension hosts the search service in a collector, beside ingest or alone.
package searchextension
