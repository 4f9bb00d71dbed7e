package batch

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/schema"
)

// EncodeLogs gives a request's batch of logs, then its batch of rejected records, leaving out
// either if it has no rows. It keeps no pdata. An error is the request's fault, and would recur.
func EncodeLogs(logs plog.Logs) ([]Encoded, error) {
	e := newEncoder(schema.Logs)
	for _, resource := range logs.ResourceLogs().All() {
		e.enterResource(resource.Resource(), resource.SchemaUrl())
		for _, scope := range resource.ScopeLogs().All() {
			e.enterScope(scope.Scope(), scope.SchemaUrl())
			for _, record := range scope.LogRecords().All() {
				e.logRecord(record)
			}
		}
	}
	return e.finish()
}

func (e *encoder) logRecord(record plog.LogRecord) {
	body := record.Body()
	bodyType := body.Type()
	if bodyType == pcommon.ValueTypeEmpty && e.reject(record.Attributes(), record.Timestamp(), record.ObservedTimestamp()) {
		return
	}
	e.beginRow()
	e.timestamp(record.Timestamp(), record.ObservedTimestamp())
	e.optionalTime(schema.ObservedTimestamp.ID, record.ObservedTimestamp())

	bodyStart := len(e.builtins[schema.BodyText.ID].text)
	switch bodyType {
	case pcommon.ValueTypeEmpty:
	case pcommon.ValueTypeStr:
		e.text(schema.BodyText.ID, body.Str())
	default:
		b := e.beginJSON(schema.BodyText.ID)
		e.json.value(body, 0)
		e.endJSON(b)
		e.text(schema.BodyType.ID, BodyTypes[bodyType])
	}
	e.text(schema.Level.ID, e.level(record, e.builtins[schema.BodyText.ID].text[bodyStart:]))
	e.optionalText(schema.SeverityText.ID, record.SeverityText())
	e.word(schema.SeverityNumber.ID, int64(record.SeverityNumber()))

	e.traceID(record.TraceID())
	e.spanID(schema.SpanIDField.ID, record.SpanID())
	e.optionalText(schema.EventName.ID, record.EventName())
	e.optionalWord(schema.Flags.ID, int64(record.Flags()))
	e.optionalWord(schema.DroppedAttributes.ID, int64(record.DroppedAttributesCount()))
	e.attributes(schema.Record, record.Attributes())
	e.endRow()
}
