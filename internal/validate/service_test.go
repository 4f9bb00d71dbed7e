package validate

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

func TestService(t *testing.T) {
	for want, attributes := range map[string]map[string]any{
		"cart":            {"k8s.deployment.name": "web", "service.name": "cart"},
		"web":             {"service.name": "", "k8s.replicaset.name": "web-7d9f", "k8s.deployment.name": "web", "k8s.container.name": "app"},
		"nightly":         {"k8s.job.name": "nightly-2811", "k8s.cronjob.name": "nightly"},
		"app":             {"container.name": "app", "service.name": true},
		"42":              {"service.name": 42},
		"unknown_service": {"host.name": "node-1"},
	} {
		resource := pcommon.NewResource()
		require.NoError(t, resource.Attributes().FromRaw(attributes))
		require.Equal(t, want, Service(resource))
	}

	twice := pcommon.NewResource()
	putAll(twice.Attributes(), "service.name", "service.name")
	require.Equal(t, "1", Service(twice), "the last wins")
}
