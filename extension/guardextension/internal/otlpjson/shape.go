// Package otlpjson finds the OTLP/JSON bodies that the stock receiver would acknowledge without
// storing. That receiver skips whatever fields it does not know and stops after the first value.
//
// OTLP asks receivers to ignore unknown fields, so one alone is no fault. It is a fault when it
// stands in place of an object's content, or is one of OTLP's own lists in the wrong place.
package otlpjson

import (
	"slices"
	"strings"
	"unicode"
)

// Shape describes one kind of OTLP message. It is immutable once built.
type Shape struct {
	// expects names the content, for error messages.
	expects string
	fields  map[string]field
}

type field struct {
	// content marks the fields that the message exists to carry.
	content bool
	// shape is that of the field's object or of its array's elements; nil leaves them unjudged.
	shape *Shape
}

func message(expects string) *Shape {
	return &Shape{expects: expects, fields: map[string]field{}}
}

// holding adds content fields, given as space-separated names.
func (s *Shape) holding(names string, shape *Shape) *Shape {
	return s.add(names, field{content: true, shape: shape})
}

// beside adds fields that only describe the content.
func (s *Shape) beside(names string, shape *Shape) *Shape {
	return s.add(names, field{shape: shape})
}

func (s *Shape) add(names string, f field) *Shape {
	for name := range strings.FieldsSeq(names) {
		s.fields[name], s.fields[snakeCase(name)] = f, f
	}
	return s
}

func snakeCase(name string) string {
	var snake strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// listsRecords reports whether OTLP uses the name for a list that records are found under.
func listsRecords(name string) bool {
	return slices.Contains([]string{
		"resource_logs", "resource_spans", "resource_metrics", "resource_profiles",
		"scope_logs", "scope_spans", "scope_metrics", "log_records", "spans", "metrics", "data_points",
		"instrumentation_library_logs", "instrumentation_library_spans", "instrumentation_library_metrics",
	}, snakeCase(name))
}

// values returns the shapes of an attribute and of a value, which contain each other.
func values() (attribute, value *Shape) {
	value = message(`"stringValue" or another typed value`)
	attribute = message(`"value"`).holding("value", value).beside("key", nil)
	value.holding("stringValue boolValue intValue doubleValue bytesValue", nil).
		holding("arrayValue", message(`"values"`).holding("values", value)).
		holding("kvlistValue", message(`"values"`).holding("values", attribute))
	return attribute, value
}

// request builds the three levels that every signal has above its records.
func request(resources, scopes, records string, record, attribute *Shape) *Shape {
	attributed := func(others string) *Shape {
		return message(`"attributes"`).holding("attributes", attribute).holding(others, nil)
	}
	scopeLevel := message(`"`+records+`"`).holding(records, record).
		beside("scope", attributed("name version droppedAttributesCount")).beside("schemaUrl", nil)
	resourceLevel := message(`"`+scopes+`"`).holding(scopes, scopeLevel).
		beside("resource", attributed("droppedAttributesCount entityRefs")).beside("schemaUrl", nil)
	return message(`"`+resources+`"`).holding(resources, resourceLevel)
}

// Logs returns the shape of a request to /v1/logs.
func Logs() *Shape {
	attribute, value := values()
	record := message(`"body" or another field of a log record`).
		holding("body", value).holding("attributes", attribute).holding("eventName", nil).
		holding("timeUnixNano observedTimeUnixNano severityNumber severityText traceId spanId flags droppedAttributesCount", nil)
	return request("resourceLogs", "scopeLogs", "logRecords", record, attribute)
}

// Traces returns the shape of a request to /v1/traces.
func Traces() *Shape {
	attribute, _ := values()
	span := message(`"traceId" or another field of a span`).holding("attributes", attribute).
		holding("traceId spanId parentSpanId traceState flags name kind startTimeUnixNano endTimeUnixNano status", nil).
		holding("events links droppedAttributesCount droppedEventsCount droppedLinksCount", nil)
	return request("resourceSpans", "scopeSpans", "spans", span, attribute)
}

// Metrics returns the shape of a request to /v1/metrics.
func Metrics() *Shape {
	attribute, _ := values()
	point := message(`"asDouble", "asInt" or "count"`).
		holding("asDouble asInt count sum min max bucketCounts explicitBounds quantileValues", nil).
		holding("scale zeroCount zeroThreshold positive negative", nil).
		beside("attributes", attribute).beside("startTimeUnixNano timeUnixNano exemplars flags", nil)
	data := message(`"dataPoints"`).holding("dataPoints", point).beside("aggregationTemporality isMonotonic", nil)
	metric := message(`"gauge", "sum", "histogram", "exponentialHistogram" or "summary"`).
		holding("gauge sum histogram exponentialHistogram summary", data).beside("name description unit metadata", nil)
	return request("resourceMetrics", "scopeMetrics", "metrics", metric, attribute)
}
