package batch

import (
	"encoding/hex"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"

	"github.com/openwit/openwit/internal/jsontext"
)

// list writes an array of count objects, whose members the callback writes.
func (w *jsonWriter) list(count int, members func(i int)) {
	w.symbol('[')
	for i := range count {
		w.separate()
		w.symbol('{')
		members(i)
		w.symbol('}')
	}
	w.symbol(']')
}

func (w *jsonWriter) events(events ptrace.SpanEventSlice) {
	w.list(events.Len(), func(i int) {
		event := events.At(i)
		w.timeMember(event.Timestamp())
		w.textMember("name", event.Name())
		w.mapMember("attributes", event.Attributes())
		w.countMember("dropped_attributes_count", event.DroppedAttributesCount())
	})
}

func (w *jsonWriter) links(links ptrace.SpanLinkSlice) {
	w.list(links.Len(), func(i int) {
		link := links.At(i)
		w.idMembers(link.TraceID(), link.SpanID())
		w.textMember("trace_state", link.TraceState().AsRaw())
		w.mapMember("attributes", link.Attributes())
		w.countMember("dropped_attributes_count", link.DroppedAttributesCount())
		w.countMember("flags", link.Flags())
	})
}

func (w *jsonWriter) exemplars(exemplars pmetric.ExemplarSlice) {
	w.list(exemplars.Len(), func(i int) {
		exemplar := exemplars.At(i)
		w.timeMember(exemplar.Timestamp())
		switch exemplar.ValueType() {
		case pmetric.ExemplarValueTypeInt:
			w.key("value")
			w.out = strconv.AppendInt(w.out, exemplar.IntValue(), 10)
		case pmetric.ExemplarValueTypeDouble:
			w.doubleMember("value", exemplar.DoubleValue())
		}
		w.idMembers(exemplar.TraceID(), exemplar.SpanID())
		w.mapMember("filtered_attributes", exemplar.FilteredAttributes())
	})
}

func (w *jsonWriter) quantiles(quantiles pmetric.SummaryDataPointValueAtQuantileSlice) {
	w.list(quantiles.Len(), func(i int) {
		w.doubleMember("quantile", quantiles.At(i).Quantile())
		w.doubleMember("value", quantiles.At(i).Value())
	})
}

func (w *jsonWriter) entities(refs entity.EntityRefSlice) {
	w.list(refs.Len(), func(i int) {
		ref := refs.At(i)
		w.textMember("type", ref.Type())
		w.stringsMember("id_keys", ref.IdKeys())
		w.stringsMember("description_keys", ref.DescriptionKeys())
		w.textMember("schema_url", ref.SchemaUrl())
	})
}

func (w *jsonWriter) counts(counts pcommon.UInt64Slice) {
	w.symbol('[')
	for i := range counts.Len() {
		w.separate()
		w.out = strconv.AppendUint(w.out, counts.At(i), 10)
	}
	w.symbol(']')
}

func (w *jsonWriter) bounds(bounds pcommon.Float64Slice) {
	w.symbol('[')
	for i := range bounds.Len() {
		w.separate()
		w.out = jsontext.AppendDouble(w.out, bounds.At(i))
	}
	w.symbol(']')
}

func (w *jsonWriter) doubleMember(key string, f float64) {
	w.key(key)
	w.out = jsontext.AppendDouble(w.out, f)
}

// The members below are left out when they are zero or empty.

func (w *jsonWriter) timeMember(t pcommon.Timestamp) {
	if t != 0 {
		w.key("timestamp")
		// AsTime would wrap the times past 2262 around.
		moment := time.Unix(int64(t/1e9), int64(t%1e9)).UTC()
		w.out = append(moment.AppendFormat(append(w.out, '"'), time.RFC3339Nano), '"')
	}
}

func (w *jsonWriter) textMember(key, text string) {
	if text != "" {
		w.key(key)
		w.out = jsontext.AppendString(w.out, text)
	}
}

func (w *jsonWriter) countMember(key string, count uint32) {
	if count != 0 {
		w.key(key)
		w.out = strconv.AppendUint(w.out, uint64(count), 10)
	}
}

func (w *jsonWriter) mapMember(key string, values pcommon.Map) {
	if values.Len() > 0 {
		w.key(key)
		w.object(values, 0)
	}
}

func (w *jsonWriter) stringsMember(key string, values pcommon.StringSlice) {
	if values.Len() == 0 {
		return
	}
	w.key(key)
	w.symbol('[')
	for i := range values.Len() {
		w.separate()
		w.out = jsontext.AppendString(w.out, values.At(i))
	}
	w.symbol(']')
}

func (w *jsonWriter) idMembers(trace pcommon.TraceID, span pcommon.SpanID) {
	if !trace.IsEmpty() {
		w.key("trace_id")
		w.out = append(hex.AppendEncode(append(w.out, '"'), trace[:]), '"')
	}
	if !span.IsEmpty() {
		w.key("span_id")
		w.out = append(hex.AppendEncode(append(w.out, '"'), span[:]), '"')
	}
}
