package schemaprocessor

import "github.com/openwit/openwit/internal/validate"

// Config is the configuration of the openwit_schema processor. Each limit holds for every record,
// resource, scope and metric description.
type Config struct {
	// MaxDepth is how many maps and arrays may lie inside one another in a body or an attribute.
	MaxDepth int `mapstructure:"max_depth"`
	// MaxRecordBytes bounds the record's text, keys and bytes, plus 8 for each value.
	MaxRecordBytes int `mapstructure:"max_record_bytes"`
	// MaxAttributes bounds each list of attributes.
	MaxAttributes int `mapstructure:"max_attributes"`
	// MaxKeyBytes bounds the key of an attribute.
	MaxKeyBytes int `mapstructure:"max_key_bytes"`
}

// Validate checks the settings.
func (c *Config) Validate() error { return validate.Limits(*c).Validate() }
