package searchextension

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/openwit/openwit/internal/access"
	"github.com/openwit/openwit/searchsvc/engine"
)

const (
	mebibyte = 1 << 20
	// The bounds on sizes and counts catch a number given in the wrong unit, and keep sums from overflowing.
	maxMiB   = 1 << 24
	maxCount = 1 << 16
)

// Config is the search service's configuration.
type Config struct {
	// Endpoint is the host:port of the HTTP listener.
	Endpoint string `mapstructure:"endpoint"`
	// Token is the bearer token that requests must carry. It is also sent to other collectors, for
	// their unflushed rows.
	Token configopaque.String `mapstructure:"token"`
	// AllowedHosts are the names, besides loopback, accepted as Host or Origin when there is no token.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
	// AllowUnauthenticated accepts an endpoint that other machines can reach without a token.
	AllowUnauthenticated bool `mapstructure:"allow_unauthenticated"`
	// Catalog names the openwit_catalog extension whose tables are served.
	Catalog component.ID `mapstructure:"catalog"`
	// CacheMiB bounds the cache of decoded columns.
	CacheMiB int64 `mapstructure:"cache_mib"`
	// SpillDirectory holds sorts and joins that outgrow memory. Several processes may share it.
	SpillDirectory string       `mapstructure:"spill_directory"`
	Limits         LimitsConfig `mapstructure:"limits"`
}

// LimitsConfig bounds what queries may take. The README says what each limit covers.
type LimitsConfig struct {
	Timeout       time.Duration `mapstructure:"timeout"`
	Concurrency   int           `mapstructure:"concurrency"`
	Queue         int           `mapstructure:"queue"`
	QueueTimeout  time.Duration `mapstructure:"queue_timeout"`
	MemoryMiB     int64         `mapstructure:"memory_mib"`
	ScanMemoryMiB int64         `mapstructure:"scan_memory_mib"`
	SpillMiB      int64         `mapstructure:"spill_mib"`
	ResultMiB     int64         `mapstructure:"result_mib"`
	JSONResultMiB int64         `mapstructure:"json_result_mib"`
}

// Validate refuses a listener that would be open to other machines by accident. It opens nothing.
func (c *Config) Validate() error {
	if c.Token != "" && strings.TrimSpace(string(c.Token)) == "" {
		return errors.New("token is only white space")
	}
	for _, host := range c.AllowedHosts {
		if host == "" || strings.Contains(host, "/") {
			return fmt.Errorf("allowed_hosts: %q must be a host name, such as openwit.example.com", host)
		}
	}
	if c.SpillDirectory == "" && c.Limits.SpillMiB > 0 {
		return errors.New("spill_directory is empty: name a folder, or set limits::spill_mib to 0")
	}
	return errors.Join(
		access.CheckListener(c.Endpoint, c.Token != "", c.AllowUnauthenticated),
		within("cache_mib", c.CacheMiB, 1, maxMiB),
	)
}

// Validate checks that each limit is usable.
func (c *LimitsConfig) Validate() error {
	return errors.Join(
		hasUnit("timeout", c.Timeout),
		hasUnit("queue_timeout", c.QueueTimeout),
		within("concurrency", c.Concurrency, 1, maxCount),
		within("queue", c.Queue, 0, maxCount),
		within("memory_mib", c.MemoryMiB, 16, maxMiB),
		within("scan_memory_mib", c.ScanMemoryMiB, 1, maxMiB),
		within("spill_mib", c.SpillMiB, 0, maxMiB),
		within("result_mib", c.ResultMiB, 1, maxMiB),
		within("json_result_mib", c.JSONResultMiB, 1, maxMiB),
	)
}

func within[T int | int64](setting string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %d to %d", setting, least, most)
	}
	return nil
}

func hasUnit(setting string, value time.Duration) error {
	if value < time.Millisecond {
		return fmt.Errorf("%s must be at least 1ms; write it with a unit, such as 30s", setting)
	}
	return nil
}

func (c *Config) policy() access.Policy {
	return access.Policy{Token: string(c.Token), AllowedHosts: c.AllowedHosts, AllowUnauthenticated: c.AllowUnauthenticated}
}

func (c *LimitsConfig) forEngine() engine.Limits {
	return engine.Limits{
		Timeout: c.Timeout, Concurrency: c.Concurrency, Queue: c.Queue, QueueTimeout: c.QueueTimeout,
		MemoryBytes: c.MemoryMiB * mebibyte, ScanMemoryBytes: c.ScanMemoryMiB * mebibyte,
		SpillBytes: c.SpillMiB * mebibyte, ResultBytes: c.ResultMiB * mebibyte,
	}
}
