package validate

import (
	"cmp"

	"go.opentelemetry.io/collector/pdata/plog"
)

// Logs repairs logs in place, and moves what is past the limits into rejections at their end.
func Logs(logs plog.Logs, limits Limits) Outcome {
	w := logWalk{checker: checker{limits: limits}, logs: logs}
	sift(logs.ResourceLogs(), w.keepResource)
	return w.outcome
}

type logWalk struct {
	checker
	logs       plog.Logs
	inResource plog.ResourceLogs
	inScope    plog.ScopeLogs
	// rejections is zero until a record of inResource is refused.
	rejections plog.LogRecordSlice
}

func (w *logWalk) keepResource(resource plog.ResourceLogs) bool {
	w.inResource, w.rejections = resource, plog.LogRecordSlice{}
	w.text(resource.SchemaUrl(), resource.SetSchemaUrl)
	w.enterResource(resource.Resource())
	sift(resource.ScopeLogs(), w.keepScope)
	return !w.resource.failed()
}

func (w *logWalk) keepScope(scope plog.ScopeLogs) bool {
	w.inScope = scope
	w.text(scope.SchemaUrl(), scope.SetSchemaUrl)
	w.enterScope(scope.Scope())
	sift(scope.LogRecords(), w.keepRecord)
	return !w.scope.failed()
}

func (w *logWalk) keepRecord(record plog.LogRecord) bool {
	w.text(record.SeverityText(), record.SetSeverityText)
	w.text(record.EventName(), record.SetEventName)
	w.value(record.Body(), 0)
	w.attributes(record.Attributes())
	if w.accepts() {
		return true
	}
	w.reject(record)
	return false
}

func (w *logWalk) reject(record plog.LogRecord) {
	if w.rejections == (plog.LogRecordSlice{}) {
		resource := w.logs.ResourceLogs().AppendEmpty()
		nameService(w.inResource.Resource(), resource.Resource())
		w.rejections = resource.ScopeLogs().AppendEmpty().LogRecords()
	}
	rejection := w.rejections.AppendEmpty()
	rejection.SetTimestamp(cmp.Or(record.Timestamp(), record.ObservedTimestamp()))

	refusal := w.refuse()
	alone := plog.NewLogs()
	resource := alone.ResourceLogs().AppendEmpty()
	refusal.copyResource(w.inResource.Resource(), resource.Resource(), w.inResource, resource)
	scope := resource.ScopeLogs().AppendEmpty()
	refusal.copyScope(w.inScope.Scope(), scope.Scope(), w.inScope, scope)
	record.MoveTo(scope.LogRecords().AppendEmpty())
	text, err := new(plog.JSONMarshaler).MarshalLogs(alone)
	refusal.fill(rejection.Attributes(), text, err)
}
