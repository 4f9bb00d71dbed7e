package otlptest

import "go.opentelemetry.io/collector/pdata/plog"

// Logs draws a request of so many log records.
func (g *Generator) Logs(records int) plog.Logs {
	logs := plog.NewLogs()
	for _, ofResource := range g.divide(records) {
		resource := logs.ResourceLogs().AppendEmpty()
		resource.SetSchemaUrl(g.optionalText())
		g.resource(resource.Resource())
		for _, ofScope := range g.divide(ofResource) {
			scope := resource.ScopeLogs().AppendEmpty()
			scope.SetSchemaUrl(g.optionalText())
			g.scope(scope.Scope())
			for range ofScope {
				g.logRecord(scope.LogRecords().AppendEmpty())
			}
		}
	}
	return logs
}

func (g *Generator) logRecord(record plog.LogRecord) {
	record.SetTimestamp(g.time())
	if g.oneIn(2) {
		record.SetObservedTimestamp(g.time())
	}
	if !g.oneIn(3) {
		record.SetSeverityNumber(plog.SeverityNumber(g.enum(int32(plog.SeverityNumberFatal4) + 1)))
	}
	record.SetSeverityText(pick(g.rand, "", "INFO", "Warning", "err", g.text()))
	if g.oneIn(2) {
		record.Body().SetStr(g.text())
	} else {
		g.value(record.Body(), valueDepth)
	}
	record.SetTraceID(g.traceID())
	record.SetSpanID(g.spanID())
	record.SetEventName(g.optionalText())
	record.SetFlags(plog.LogRecordFlags(g.smallCount()))
	record.SetDroppedAttributesCount(g.smallCount())
	g.attributes(record.Attributes())
}
