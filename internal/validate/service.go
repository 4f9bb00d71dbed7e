package validate

import "go.opentelemetry.io/collector/pdata/pcommon"

const (
	serviceNameKey = "service.name"
	unknownService = "unknown_service"
)

// Service names the service that a resource belongs to: its service.name, else its Kubernetes
// workload, else its container, else "unknown_service".
func Service(resource pcommon.Resource) string {
	attributes := resource.Attributes()
	// An owner comes before what it owns, whose name changes with every rollout or run.
	for _, key := range [...]string{
		serviceNameKey, "k8s.deployment.name", "k8s.statefulset.name", "k8s.daemonset.name",
		"k8s.cronjob.name", "k8s.job.name", "k8s.replicaset.name", "k8s.container.name", "container.name",
	} {
		if name := lastName(attributes, key); name != "" {
			return name
		}
	}
	return unknownService
}

// lastName reads the last attribute with this key, if it is text or an integer.
func lastName(attributes pcommon.Map, key string) (name string) {
	for k, v := range attributes.All() {
		if k != key {
			continue
		}
		name = v.Str()
		if v.Type() == pcommon.ValueTypeInt {
			name = v.AsString()
		}
	}
	return name
}
