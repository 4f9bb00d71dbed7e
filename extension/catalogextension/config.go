package catalogextension

import (
	"fmt"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
)

// Config names a store. A catalog and its bucket are a pair: neither works with another's.
type Config struct {
	// URL is the path of a SQLite file, or a sqlite:// URL.
	URL string `mapstructure:"url"`
	// Bucket is the path of a folder, or a file:// URL.
	Bucket string `mapstructure:"bucket"`
}

// Validate checks the form of both locations, and opens neither.
func (c *Config) Validate() error {
	if _, err := catalog.ParseLocation(c.URL); err != nil {
		return fmt.Errorf("url: %w", err)
	}
	if _, err := bucket.ParseLocation(c.Bucket); err != nil {
		return fmt.Errorf("bucket: %w", err)
	}
	return nil
}
