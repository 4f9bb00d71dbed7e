package dedupprocessor

import (
	"fmt"
	"time"

	"github.com/openwit/openwit/internal/dedup"
)

// Config is the configuration of the openwit_dedup processor.
type Config struct {
	// Mode is "request", which drops recognisable retries, or "record", which drops every record
	// that an earlier request stored.
	Mode string `mapstructure:"mode"`
	// Window is how long after data was stored a copy of it is dropped.
	Window time.Duration `mapstructure:"window"`
}

// Validate checks the settings.
func (c *Config) Validate() error {
	if mode := dedup.Mode(c.Mode); mode != dedup.Request && mode != dedup.Record {
		return fmt.Errorf("mode is %q, and must be %q or %q", c.Mode, dedup.Request, dedup.Record)
	}
	// A number without a unit is read as nanoseconds.
	if c.Window < time.Millisecond {
		return fmt.Errorf("window is %v, and must be a duration with a unit, such as 1h, of at least 1ms", c.Window)
	}
	return nil
}
