package openwitexporter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/store"
)

func TestAnEmptyConfigGivesTheDefaults(t *testing.T) {
	t.Setenv("OPENWIT_TOKEN", "sesame")
	config, err := parseConfig("")
	require.NoError(t, err)
	assert.Equal(t, store.DefaultLimits(), config.limits())
	assert.Equal(t, "sesame", config.Flight.policy().Token)
}

func TestBadConfigs(t *testing.T) {
	t.Setenv("OPENWIT_TOKEN", "")
	for text, want := range map[string]string{
		`dataset: ../up`:                               `dataset "../up" must be`,
		`dataset: ""`:                                  `dataset "" must be`,
		`flush: {max_rows: 0}`:                         "flush: max_rows must be positive",
		`flush: {max_size_mib: 83886080}`:              "flush: max_size_mib must be from 1 to 1024",
		`flush: {max_age: 30}`:                         "write it with a unit",
		`buffer: {max_size_mib: 0}`:                    "buffer: max_size_mib must be from 1",
		`buffer: {max_wait: -1s}`:                      "buffer: max_wait must not be negative",
		`flight: {endpoint: "0.0.0.0:4382"}`:           "allow_unauthenticated",
		`flight: {endpoint: "no port at all"}`:         "flight: ",
		`indexes: {fields: [{name: a, add: [btree]}]}`: `indexes: fields[0]: index kind "btree"`,
		`sending_queue: {enabled: true}`:               "invalid keys: sending_queue",
	} {
		_, err := parseConfig(text)
		require.ErrorContains(t, err, want, text)
	}
}
