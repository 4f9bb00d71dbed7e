package batch

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/validate"
)

// groups is the resource, scope and metric that the next row belongs to. Each is written when its
// first row begins, so that one with no rows leaves no trace.
type groups struct {
	resource          pcommon.Resource
	resourceSchemaURL string
	scope             pcommon.InstrumentationScope
	scopeSchemaURL    string
	metric            pmetric.Metric

	// unwritten is the outermost tier that is not written yet.
	unwritten tier
	// namedForRejections says that the rejected table has a group for the resource.
	namedForRejections bool
	// series holds, for each tier, the hash of what it and those around it give to a series id.
	series [perRow]uint64
}

func (g *groups) enterResource(resource pcommon.Resource, schemaURL string) {
	g.resource, g.resourceSchemaURL, g.unwritten, g.namedForRejections = resource, schemaURL, perResource, false
}

func (g *groups) enterScope(scope pcommon.InstrumentationScope, schemaURL string) {
	g.scope, g.scopeSchemaURL, g.unwritten = scope, schemaURL, min(g.unwritten, perScope)
}

func (g *groups) enterMetric(metric pmetric.Metric) {
	g.metric, g.unwritten = metric, min(g.unwritten, perMetric)
}

func (e *encoder) beginRow() {
	if e.unwritten != perRow {
		e.writeGroups()
	}
}

func (e *encoder) writeGroups() {
	if e.unwritten <= perResource {
		e.writeResource()
	}
	if e.unwritten <= perScope {
		e.writeScope()
	}
	if e.table == schema.Metrics {
		e.writeMetric()
		e.hashGroups()
	}
	e.unwritten = perRow
}

func (e *encoder) beginGroup(t tier) {
	e.position[t] = len(e.starts[t])
	e.starts[t] = append(e.starts[t], int64(e.position[perRow]))
	e.exact[t] = e.exact[t][:0]
}

func (e *encoder) endRow() {
	if len(e.exact[perResource])|len(e.exact[perScope])|len(e.exact[perMetric])|len(e.exact[perRow]) != 0 {
		e.writeExact()
	}
	e.position[perRow]++
}

func (e *encoder) writeResource() {
	e.beginGroup(perResource)
	e.text(schema.Service.ID, validate.Service(e.resource))
	e.optionalText(schema.ResourceSchemaURL.ID, e.resourceSchemaURL)
	e.optionalWord(schema.ResourceDropped.ID, int64(e.resource.DroppedAttributesCount()))
	if refs := entity.ResourceEntityRefs(e.resource); refs.Len() > 0 {
		b := e.beginJSON(schema.ResourceEntities.ID)
		e.json.entities(refs)
		e.endJSON(b)
	}
	e.attributes(schema.Resource, e.resource.Attributes())
}

func (e *encoder) writeScope() {
	e.beginGroup(perScope)
	e.optionalText(schema.ScopeName.ID, e.scope.Name())
	e.optionalText(schema.ScopeVersion.ID, e.scope.Version())
	e.optionalText(schema.ScopeSchemaURL.ID, e.scopeSchemaURL)
	e.optionalWord(schema.ScopeDropped.ID, int64(e.scope.DroppedAttributesCount()))
	e.attributes(schema.Scope, e.scope.Attributes())
}

// reject makes a row of the rejected table, if these are the attributes of a rejection.
func (e *encoder) reject(attributes pcommon.Map, sent, fallback pcommon.Timestamp) bool {
	reason, record, ok := validate.Rejection(attributes)
	if !ok {
		return false
	}
	if e.rejections == nil {
		e.rejections = newEncoder(schema.Rejected)
	}
	r := e.rejections
	if !e.namedForRejections {
		e.namedForRejections = true
		r.beginGroup(perResource)
		r.text(schema.Service.ID, validate.Service(e.resource))
	}
	if t := filingTime(sent, fallback); usable(t) {
		r.word(schema.Timestamp.ID, int64(t))
	}
	r.text(schema.Signal.ID, e.table.String())
	r.text(schema.Reason.ID, reason)
	r.text(schema.RejectedRecord.ID, record)
	r.endRow()
	return true
}
