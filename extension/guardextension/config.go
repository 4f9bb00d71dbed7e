package guardextension

import (
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/openwit/openwit/internal/access"
)

// Config is the guard's configuration.
type Config struct {
	// Token is the bearer token that every request must carry.
	Token configopaque.String `mapstructure:"token"`
	// AllowedHosts are the names, besides loopback, accepted as Host or Origin when there is no token.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
	// AllowUnauthenticated accepts an OTLP endpoint that other machines can reach without a token.
	AllowUnauthenticated bool `mapstructure:"allow_unauthenticated"`
	// AllowBuffering accepts pipelines that acknowledge data before it is on disk.
	AllowBuffering bool `mapstructure:"allow_buffering"`
}

// Validate checks the settings that do not depend on the rest of the configuration.
func (c *Config) Validate() error {
	if c.Token != "" && strings.TrimSpace(string(c.Token)) == "" {
		return errors.New("token is only white space")
	}
	for _, host := range c.AllowedHosts {
		if host == "" || strings.Contains(host, "/") {
			return fmt.Errorf("allowed_hosts: %q must be a host name, such as otel.example.com", host)
		}
	}
	return nil
}

func (c *Config) policy() access.Policy {
	return access.Policy{Token: string(c.Token), AllowedHosts: c.AllowedHosts, AllowUnauthenticated: c.AllowUnauthenticated}
}
