// Package config embeds the shipped configurations that the program runs by default.
package config

import _ "embed" // for go:embed

// Default runs every role in one process.
//
//go:embed default.yaml
var Default string

// Search runs the search service alone.
//
//go:embed search.yaml
var Search string
