package openwitexporter

import (
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/openwit/openwit/internal/access"
	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/index"
	"github.com/openwit/openwit/internal/store"
)

const (
	mebibyte = 1 << 20
	// maxFlushMiB keeps a column of one file well within its 32-bit offsets.
	maxFlushMiB = 1 << 10
	// maxBufferMiB is just under a tebibyte. A larger number was probably meant as bytes.
	maxBufferMiB = 1<<20 - 1
)

// Config is the exporter's configuration. Exporters that share a WAL may differ only in Dataset.
type Config struct {
	// WAL and Catalog name the extensions to use. Each may be left out if the collector has only one.
	WAL     *component.ID `mapstructure:"wal"`
	Catalog *component.ID `mapstructure:"catalog"`
	// Dataset is the dataset of the rows that this exporter stores.
	Dataset string        `mapstructure:"dataset"`
	Flush   FlushConfig   `mapstructure:"flush"`
	Buffer  BufferConfig  `mapstructure:"buffer"`
	Indexes index.Options `mapstructure:"indexes"`
	Flight  FlightConfig  `mapstructure:"flight"`
}

// FlushConfig says when a table's buffered rows become a file: as soon as one limit is reached.
type FlushConfig struct {
	MaxRows    int           `mapstructure:"max_rows"`
	MaxSizeMiB int64         `mapstructure:"max_size_mib"`
	MaxAge     time.Duration `mapstructure:"max_age"`
}

// BufferConfig bounds the memory of unflushed rows.
type BufferConfig struct {
	MaxSizeMiB int64 `mapstructure:"max_size_mib"`
	// MaxWait is how long a sender waits for room before it is told to retry.
	MaxWait time.Duration `mapstructure:"max_wait"`
}

// FlightConfig is the Arrow Flight listener through which a search service in another process
// reads unflushed rows.
type FlightConfig struct {
	// Endpoint is host:port. If empty, there is a listener, on a free loopback port, only when no
	// search service in this collector reads the WAL.
	Endpoint             string              `mapstructure:"endpoint"`
	Token                configopaque.String `mapstructure:"token"`
	AllowedHosts         []string            `mapstructure:"allowed_hosts"`
	AllowUnauthenticated bool                `mapstructure:"allow_unauthenticated"`
}

// Validate checks the settings; it opens nothing.
func (c *Config) Validate() error {
	return bucket.CheckDataset(c.Dataset)
}

// Validate checks that each limit is usable.
func (c *FlushConfig) Validate() error {
	switch {
	case c.MaxRows <= 0:
		return errors.New("max_rows must be positive")
	case c.MaxSizeMiB <= 0 || c.MaxSizeMiB > maxFlushMiB:
		return fmt.Errorf("max_size_mib must be from 1 to %d mebibytes", maxFlushMiB)
	case c.MaxAge < time.Millisecond:
		return errors.New("max_age must be at least 1ms; write it with a unit, such as 30s")
	}
	return nil
}

// Validate checks that each limit is usable.
func (c *BufferConfig) Validate() error {
	switch {
	case c.MaxSizeMiB <= 0 || c.MaxSizeMiB > maxBufferMiB:
		return fmt.Errorf("max_size_mib must be from 1 to %d mebibytes", maxBufferMiB)
	case c.MaxWait < 0:
		return errors.New("max_wait must not be negative")
	}
	return nil
}

// Validate refuses a listener that would be open to other machines by accident.
func (c *FlightConfig) Validate() error {
	if c.Endpoint == "" {
		return nil
	}
	return access.CheckListener(c.Endpoint, c.Token != "", c.AllowUnauthenticated)
}

func (c *FlightConfig) policy() access.Policy {
	return access.Policy{Token: string(c.Token), AllowedHosts: c.AllowedHosts, AllowUnauthenticated: c.AllowUnauthenticated}
}

func (c *Config) limits() store.Limits {
	return store.Limits{
		FlushRows: c.Flush.MaxRows, FlushBytes: c.Flush.MaxSizeMiB * mebibyte, FlushAge: c.Flush.MaxAge,
		BufferBytes: c.Buffer.MaxSizeMiB * mebibyte, BufferWait: c.Buffer.MaxWait,
	}
}
