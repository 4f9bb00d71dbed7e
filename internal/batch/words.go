package batch

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

const unknownWord = "unknown"

// The stored words for pdata's enums, indexed by their numbers. An empty word is stored as NULL.
// Callers must not change them.
var (
	SpanKinds     = []string{"unspecified", "internal", "server", "client", "producer", "consumer"}
	StatusCodes   = []string{"unset", "ok", "error"}
	Temporalities = []string{"", "delta", "cumulative"}
	MetricTypes   = []string{
		pmetric.MetricTypeGauge:                "gauge",
		pmetric.MetricTypeSum:                  "sum",
		pmetric.MetricTypeHistogram:            "histogram",
		pmetric.MetricTypeExponentialHistogram: "exponential_histogram",
		pmetric.MetricTypeSummary:              "summary",
	}
	BodyTypes = []string{
		pcommon.ValueTypeInt:    "int",
		pcommon.ValueTypeDouble: "double",
		pcommon.ValueTypeBool:   "bool",
		pcommon.ValueTypeMap:    "map",
		pcommon.ValueTypeSlice:  "array",
		pcommon.ValueTypeBytes:  "bytes",
	}
)
