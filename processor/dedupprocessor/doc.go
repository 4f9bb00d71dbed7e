//go:generate go tool mdatagen metadata.yaml

// Package dedupprocessor makes the openwit exporters after it store a retry only once.
package dedupprocessor
