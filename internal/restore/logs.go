package restore

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// Logs gives the rows of a set of logs as they were sent. Its strings share the set's memory.
func Logs(set *column.Set) (plog.Logs, error) {
	var (
		logs     = plog.NewLogs()
		resource plog.ResourceLogs
		scope    plog.ScopeLogs
	)
	return logs, eachRow(set, schema.Logs, func(r *reader) {
		if r.beginsResource() {
			resource = logs.ResourceLogs().AppendEmpty()
			r.fillResource(resource)
		}
		if r.beginsScope() {
			scope = resource.ScopeLogs().AppendEmpty()
			r.fillScope(scope)
		}
		r.fillLogRecord(scope.LogRecords().AppendEmpty())
	})
}

func (r *reader) fillLogRecord(record plog.LogRecord) {
	record.SetTimestamp(r.sentTime())
	record.SetObservedTimestamp(r.time(schema.ObservedTimestamp))
	record.SetSeverityText(r.text(schema.SeverityText))
	record.SetSeverityNumber(plog.SeverityNumber(r.word(schema.SeverityNumber)))
	record.SetTraceID(r.traceID())
	record.SetSpanID(r.spanID(schema.SpanIDField))
	record.SetEventName(r.text(schema.EventName))
	record.SetFlags(plog.LogRecordFlags(r.count(schema.Flags)))
	record.SetDroppedAttributesCount(r.count(schema.DroppedAttributes))
	r.fillAttributes(schema.Record, record.Attributes())
	if r.has(schema.BodyText) {
		r.fillBody(record.Body())
	}
}

func (r *reader) fillBody(body pcommon.Value) {
	if !r.has(schema.BodyType) {
		body.SetStr(r.text(schema.BodyText))
		return
	}
	r.parse(&r.builtins[schema.BodyText.ID], body)
	switch pcommon.ValueType(r.enum(schema.BodyType, batch.BodyTypes)) {
	case pcommon.ValueTypeDouble:
		body.SetDouble(r.doubleOf(body))
	case pcommon.ValueTypeBytes:
		bytes := r.base64(body.Str())
		body.SetEmptyBytes().FromRaw(bytes)
	}
}
