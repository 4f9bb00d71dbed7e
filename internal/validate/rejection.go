package validate

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A rejection is an otherwise empty log record, span or gauge point with the refused record's time
// and these two string attributes, under a resource that tells only its service. Being ordinary
// OTLP, it survives any pipeline and any hop on its way to the rejected table.
const (
	// ReasonKey holds a sentence that names the limit.
	ReasonKey = "openwit.rejected.reason"
	// RecordKey holds an OTLP JSON request with the one record in it.
	RecordKey = "openwit.rejected.record"
)

const (
	// maxRepeatedBytes bounds the second and later copies of resources, scopes and metric
	// descriptions in one request's rejections. Without it a large resource over many small records
	// would grow by the product of the two.
	maxRepeatedBytes = 16 << 20
	// maxServiceBytes bounds a rejection's service, since that name may be what was too large.
	maxServiceBytes = 1024
)

// Rejection reads the attributes of a rejection. ok is false for those of any other record.
func Rejection(attributes pcommon.Map) (reason, record string, ok bool) {
	if attributes.Len() != 2 {
		return "", "", false
	}
	reasonValue, hasReason := attributes.Get(ReasonKey)
	recordValue, hasRecord := attributes.Get(RecordKey)
	if !hasReason || !hasRecord || reasonValue.Type() != pcommon.ValueTypeStr || recordValue.Type() != pcommon.ValueTypeStr {
		return "", "", false
	}
	return reasonValue.Str(), recordValue.Str(), true
}

// refusal gathers what the rejection of one record will say.
type refusal struct {
	checker *checker
	reason  string
	leftOut []string
}

// refuse counts the record that accepts has just turned down.
func (c *checker) refuse() refusal {
	fault := c.verdict("record")
	for _, shared := range [...]part{c.metric, c.scope, c.resource} {
		switch {
		case !fault.failed():
			fault = shared
		case shared.failed():
			fault.reason += "; " + shared.reason
		}
	}
	c.outcome.Rejected[fault.cause]++
	return refusal{checker: c, reason: fault.reason}
}

// carries reports whether the rejection is to hold a copy of a part that its record shares with
// others. The first to ask always does.
func (r *refusal) carries(shared *part, subject string) bool {
	switch {
	case !shared.carried:
		shared.carried = true
	case r.checker.repeatedBytes+shared.bytes <= maxRepeatedBytes:
		r.checker.repeatedBytes += shared.bytes
	default:
		r.leftOut = append(r.leftOut, subject)
		return false
	}
	return true
}

// versioned is the OTLP message around a resource or a scope.
type versioned interface {
	SchemaUrl() string
	SetSchemaUrl(string)
}

func (r *refusal) copyResource(from, to pcommon.Resource, aroundFrom, aroundTo versioned) {
	if r.carries(&r.checker.resource, "resource") {
		from.CopyTo(to)
		aroundTo.SetSchemaUrl(aroundFrom.SchemaUrl())
	}
}

func (r *refusal) copyScope(from, to pcommon.InstrumentationScope, aroundFrom, aroundTo versioned) {
	if r.carries(&r.checker.scope, "scope") {
		from.CopyTo(to)
		aroundTo.SetSchemaUrl(aroundFrom.SchemaUrl())
	}
}

// fill gives a rejection its attributes, from the outcome of marshalling the record.
func (r *refusal) fill(attributes pcommon.Map, record []byte, err error) {
	if r.leftOut != nil {
		r.reason += "; see an earlier rejected record for its " + strings.Join(r.leftOut, " and ")
	}
	if err != nil {
		r.reason += "; it could not be written as JSON: " + repair(err.Error())
	}
	attributes.PutStr(ReasonKey, r.reason)
	attributes.PutStr(RecordKey, string(record))
}

// nameService makes to the resource for the rejections of from's records.
func nameService(from, to pcommon.Resource) {
	service := Service(from)
	if len(service) > maxServiceBytes {
		service = strings.ToValidUTF8(service[:maxServiceBytes], "")
	}
	to.Attributes().PutStr(serviceNameKey, service)
}
