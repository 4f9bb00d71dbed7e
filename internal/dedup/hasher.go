package dedup

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"
)

// recordHasher gives each record of a request a key that depends on its content, resource and
// scope, but not on the order of attributes or on how records were batched. It writes a record out
// unambiguously, every string and list with its length, and hashes that.
type recordHasher struct {
	keys      []Key
	namespace Key
	repeats   map[Key]uint64
	content   []byte
	// members is a stack: each map being written owns a stretch of it.
	members []member
}

type member struct {
	key   string
	value pcommon.Value
}

func newRecordHasher(namespace Key, records int) *recordHasher {
	return &recordHasher{keys: make([]Key, 0, records), namespace: namespace, repeats: make(map[Key]uint64, records)}
}

// begin starts the content of something that belongs to parent.
func (h *recordHasher) begin(parent Key) { h.content = parent.appendTo(h.content[:0]) }

// endRecord adds the key of the record just written. Equal records of one request are numbered, so
// each has a key of its own and only as many are dropped as an earlier request stored.
func (h *recordHasher) endRecord() {
	key := hash(h.content)
	earlier := h.repeats[key]
	h.repeats[key]++
	if earlier > 0 {
		h.begin(key)
		h.numbers(earlier)
		key = hash(h.content)
	}
	h.keys = append(h.keys, key)
}

func (h *recordHasher) resource(resource pcommon.Resource, schemaURL string) Key {
	h.begin(h.namespace)
	h.texts(schemaURL)
	h.attributes(resource.Attributes())
	h.numbers(uint64(resource.DroppedAttributesCount()))
	for _, ref := range entity.ResourceEntityRefs(resource).All() {
		h.texts(ref.SchemaUrl(), ref.Type())
		h.length(ref.IdKeys().Len())
		h.texts(ref.IdKeys().AsRaw()...)
		h.length(ref.DescriptionKeys().Len())
		h.texts(ref.DescriptionKeys().AsRaw()...)
	}
	return hash(h.content)
}

func (h *recordHasher) scope(resource Key, scope pcommon.InstrumentationScope, schemaURL string) Key {
	h.begin(resource)
	h.texts(schemaURL, scope.Name(), scope.Version())
	h.attributes(scope.Attributes())
	h.numbers(uint64(scope.DroppedAttributesCount()))
	return hash(h.content)
}

func (h *recordHasher) numbers(numbers ...uint64) {
	for _, n := range numbers {
		h.content = binary.AppendUvarint(h.content, n)
	}
}

func (h *recordHasher) length(n int) { h.numbers(uint64(n)) }

func (h *recordHasher) double(f float64) { h.numbers(math.Float64bits(f)) }

func (h *recordHasher) flag(set bool) {
	if set {
		h.numbers(1)
	} else {
		h.numbers(0)
	}
}

func (h *recordHasher) texts(texts ...string) {
	for _, text := range texts {
		h.length(len(text))
		h.content = append(h.content, text...)
	}
}

func (h *recordHasher) ids(trace pcommon.TraceID, span pcommon.SpanID) {
	h.content = append(append(h.content, trace[:]...), span[:]...)
}

func (h *recordHasher) attributes(attributes pcommon.Map) {
	start := len(h.members)
	for key, value := range attributes.All() {
		h.members = append(h.members, member{key, value})
	}
	own := h.members[start:]
	// Stable, because the order of equal keys decides which one is stored.
	slices.SortStableFunc(own, func(a, b member) int { return strings.Compare(a.key, b.key) })
	h.length(len(own))
	for _, m := range own {
		h.texts(m.key)
		h.value(m.value)
	}
	h.members = h.members[:start]
}

func (h *recordHasher) value(value pcommon.Value) {
	kind := value.Type()
	h.numbers(uint64(kind))
	switch kind {
	case pcommon.ValueTypeStr:
		h.texts(value.Str())
	case pcommon.ValueTypeInt:
		h.numbers(uint64(value.Int()))
	case pcommon.ValueTypeDouble:
		h.double(value.Double())
	case pcommon.ValueTypeBool:
		h.flag(value.Bool())
	case pcommon.ValueTypeBytes:
		h.length(value.Bytes().Len())
		h.content = append(h.content, value.Bytes().AsRaw()...)
	case pcommon.ValueTypeMap:
		h.attributes(value.Map())
	case pcommon.ValueTypeSlice:
		h.length(value.Slice().Len())
		for _, element := range value.Slice().All() {
			h.value(element)
		}
	}
}
