//go:generate go tool mdatagen metadata.yaml

// Package schemaprocessor repairs text that is not UTF-8, and sends records that are past a limit
// to the rejected table.
package schemaprocessor
