package schema

import "slices"

func builtin(id FieldID, name string, kind Kind) Field {
	return Field{ID: id, Key: Key{Place: Builtin, Kind: kind, Name: name}}
}

// OTLP cannot tell an empty string, a zero time, count or id from an unset one. Such a value is
// stored as NULL, except in the columns marked "always".

// Columns of every table.
var (
	Timestamp  = builtin(1, "timestamp", Time)   // always
	Service    = builtin(2, "service", String)   // always
	ReceivedAt = builtin(3, "received_at", Time) // always
	Dataset    = builtin(4, "dataset", String)   // always
	RowID      = builtin(5, "_id", Int)          // always
	// Overflow holds the attributes that have no column: a JSON object from Key.String to value.
	Overflow = builtin(6, "_overflow", JSON)
	// Exact holds what the readable columns cannot say, such as which strings in JSON text stand
	// for bytes or non-finite doubles. Only the way back to OTLP reads it.
	Exact = builtin(7, "_exact", JSON)
)

// Columns of logs, traces and metrics.
var (
	// OriginalTimestamp is the time as sent, where Timestamp had to replace it.
	OriginalTimestamp = builtin(10, "original_timestamp", Uint)
	Flags             = builtin(11, "flags", Int)
	ScopeName         = builtin(12, "scope_name", String)
	ScopeVersion      = builtin(13, "scope_version", String)
	ScopeSchemaURL    = builtin(14, "scope_schema_url", String)
	ScopeDropped      = builtin(15, "scope_dropped_attributes_count", Int)
	ResourceSchemaURL = builtin(16, "resource_schema_url", String)
	ResourceDropped   = builtin(17, "resource_dropped_attributes_count", Int)
	ResourceEntities  = builtin(18, "resource_entities", JSON)
)

// Columns of two of the signals.
var (
	TraceIDField      = builtin(20, "trace_id", TraceID)
	SpanIDField       = builtin(21, "span_id", SpanID)
	DroppedAttributes = builtin(22, "dropped_attributes_count", Int)
	Name              = builtin(23, "name", String) // always
)

// Columns of logs.
var (
	ObservedTimestamp = builtin(30, "observed_timestamp", Time)
	Level             = builtin(31, "level", String) // always
	SeverityText      = builtin(32, "severity_text", String)
	SeverityNumber    = builtin(33, "severity_number", Int) // always
	// BodyText is a string body as it is, and any other body as compact JSON.
	BodyText = builtin(34, "body", String)
	// BodyType names the type of a body that is not a string.
	BodyType  = builtin(35, "body_type", String)
	EventName = builtin(36, "event_name", String)
)

// Columns of traces.
var (
	EndTimestamp  = builtin(40, "end_timestamp", Time)
	DurationMs    = builtin(41, "duration_ms", Double)
	SpanKind      = builtin(42, "kind", String)   // always
	Status        = builtin(43, "status", String) // always
	StatusMessage = builtin(44, "status_message", String)
	ParentSpanID  = builtin(45, "parent_span_id", SpanID)
	TraceState    = builtin(46, "trace_state", String)
	Events        = builtin(47, "events", JSON)
	Links         = builtin(48, "links", JSON)
	DroppedEvents = builtin(49, "dropped_events_count", Int)
	DroppedLinks  = builtin(50, "dropped_links_count", Int)
)

// Columns of metrics.
var (
	StartTimestamp = builtin(60, "start_timestamp", Time)
	MetricType     = builtin(61, "type", String) // always
	Unit           = builtin(62, "unit", String)
	Description    = builtin(63, "description", String)
	Temporality    = builtin(64, "temporality", String)
	Monotonic      = builtin(65, "is_monotonic", Bool)
	SeriesID       = builtin(66, "series_id", Int) // always
	ValueDouble    = builtin(67, "value_double", Double)
	ValueInt       = builtin(68, "value_int", Int)
	Count          = builtin(69, "count", Uint)
	Sum            = builtin(70, "sum", Double)
	Min            = builtin(71, "min", Double)
	Max            = builtin(72, "max", Double)
	BucketCounts   = builtin(73, "bucket_counts", JSON)
	ExplicitBounds = builtin(74, "explicit_bounds", JSON)
	Scale          = builtin(75, "scale", Int)
	ZeroCount      = builtin(76, "zero_count", Uint)
	ZeroThreshold  = builtin(77, "zero_threshold", Double)
	PositiveOffset = builtin(78, "positive_offset", Int)
	PositiveCounts = builtin(79, "positive_bucket_counts", JSON)
	NegativeOffset = builtin(80, "negative_offset", Int)
	NegativeCounts = builtin(81, "negative_bucket_counts", JSON)
	Quantiles      = builtin(82, "quantiles", JSON)
	Exemplars      = builtin(83, "exemplars", JSON)
	MetricMetadata = builtin(84, "metric_metadata", JSON)
)

// Columns of rejected.
var (
	Signal         = builtin(90, "signal", String) // always
	Reason         = builtin(91, "reason", String) // always
	RejectedRecord = builtin(92, "record", String) // always
)

var (
	everyTable  = []Field{ReceivedAt, Dataset, RowID, Overflow, Exact}
	everySignal = []Field{
		OriginalTimestamp, Flags, ScopeName, ScopeVersion, ScopeSchemaURL, ScopeDropped,
		ResourceSchemaURL, ResourceDropped, ResourceEntities,
	}
	builtins = [...][]Field{
		Logs: slices.Concat([]Field{
			Timestamp, ObservedTimestamp, Service, Level, SeverityText, SeverityNumber, BodyText,
			TraceIDField, SpanIDField, EventName, BodyType, DroppedAttributes,
		}, everySignal, everyTable),
		Traces: slices.Concat([]Field{
			Timestamp, EndTimestamp, DurationMs, Service, Name, SpanKind, Status, StatusMessage,
			TraceIDField, SpanIDField, ParentSpanID, Events, Links, TraceState,
			DroppedAttributes, DroppedEvents, DroppedLinks,
		}, everySignal, everyTable),
		Metrics: slices.Concat([]Field{
			Timestamp, StartTimestamp, Service, Name, MetricType, Unit, Temporality, ValueDouble, ValueInt,
			Count, Sum, Min, Max, BucketCounts, ExplicitBounds, Scale, ZeroCount, ZeroThreshold,
			PositiveOffset, PositiveCounts, NegativeOffset, NegativeCounts, Quantiles, Exemplars,
			Monotonic, Description, MetricMetadata, SeriesID,
		}, everySignal, everyTable),
		Rejected: slices.Concat([]Field{Timestamp, Signal, Service, Reason, RejectedRecord}, everyTable),
	}
)

// Builtins lists the table's stored built-in columns. Callers must not change the slice.
func (t Table) Builtins() []Field { return builtins[t] }

// Builtin finds a stored built-in column by its exact name.
func (t Table) Builtin(name string) (Field, bool) {
	for _, field := range builtins[t] {
		if field.Name == name {
			return field, true
		}
	}
	return Field{}, false
}
