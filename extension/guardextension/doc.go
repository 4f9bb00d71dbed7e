//go:generate go tool mdatagen metadata.yaml

// Package guardextension is middleware for the stock OTLP receiver. It admits only authorised
// senders, keeps a panic within its request, and refuses requests and configurations that would
// be acknowledged without being stored.
package guardextension
