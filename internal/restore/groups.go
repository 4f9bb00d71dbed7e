package restore

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"

	"github.com/openwit/openwit/internal/schema"
)

// groups holds the cells of the resource, scope and metric of the previous row. Each is empty once
// the group around it has ended.
type groups struct {
	resource, scope, metric []cell
	scratch                 []cell
}

// begins reports whether the current row differs from a group, which it then replaces.
func (r *reader) begins(group *[]cell, attributes []cell, fields ...schema.Field) bool {
	r.scratch = append(r.scratch[:0], attributes...)
	for _, field := range fields {
		r.scratch = append(r.scratch, r.builtins[field.ID])
	}
	if slices.Equal(r.scratch, *group) {
		return false
	}
	*group, r.scratch = r.scratch, *group
	return true
}

func (r *reader) beginsResource() bool {
	begins := r.begins(&r.resource, r.attributes[schema.Resource],
		schema.ResourceSchemaURL, schema.ResourceDropped, schema.ResourceEntities)
	if begins {
		r.scope = r.scope[:0]
	}
	return begins
}

func (r *reader) beginsScope() bool {
	begins := r.begins(&r.scope, r.attributes[schema.Scope],
		schema.ScopeName, schema.ScopeVersion, schema.ScopeSchemaURL, schema.ScopeDropped)
	if begins {
		r.metric = r.metric[:0]
	}
	return begins
}

func (r *reader) beginsMetric() bool {
	return r.begins(&r.metric, nil, schema.Name, schema.MetricType, schema.Unit, schema.Description,
		schema.Temporality, schema.Monotonic, schema.MetricMetadata)
}

// fillResource takes the OTLP message around a resource, as fillScope does that around a scope.
func (r *reader) fillResource(around interface {
	Resource() pcommon.Resource
	SetSchemaUrl(string)
},
) {
	around.SetSchemaUrl(r.text(schema.ResourceSchemaURL))
	resource := around.Resource()
	resource.SetDroppedAttributesCount(r.count(schema.ResourceDropped))
	r.fillAttributes(schema.Resource, resource.Attributes())
	r.eachObject(schema.ResourceEntities, func(o object) {
		ref := entity.ResourceEntityRefs(resource).AppendEmpty()
		ref.SetType(o.text("type"))
		ref.SetSchemaUrl(o.text("schema_url"))
		o.fillStrings("id_keys", ref.IdKeys())
		o.fillStrings("description_keys", ref.DescriptionKeys())
	})
}

func (r *reader) fillScope(around interface {
	Scope() pcommon.InstrumentationScope
	SetSchemaUrl(string)
},
) {
	around.SetSchemaUrl(r.text(schema.ScopeSchemaURL))
	scope := around.Scope()
	scope.SetName(r.text(schema.ScopeName))
	scope.SetVersion(r.text(schema.ScopeVersion))
	scope.SetDroppedAttributesCount(r.count(schema.ScopeDropped))
	r.fillAttributes(schema.Scope, scope.Attributes())
}
