package batch

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// A series id is stored, so nothing in this file may change what it computes.

// hashGroups brings the hashes of the groups that are being written up to date.
func (e *encoder) hashGroups() {
	if e.unwritten <= perResource {
		e.series[perResource] = e.json.hashMap(0, e.resource.Attributes(), 0)
	}
	if e.unwritten <= perScope {
		hash := hashText(hashText(e.series[perResource], e.scope.Name()), e.scope.Version())
		e.series[perScope] = e.json.hashMap(hash, e.scope.Attributes(), 0)
	}
	temporality, monotonic := aggregation(e.metric)
	hash := hashText(hashText(e.series[perScope], e.metric.Name()), e.metric.Unit())
	hash = hashText(hash, MetricTypes[e.metric.Type()])
	e.series[perMetric] = hashWord(hash, uint64(temporality)<<1|uint64(boolWord(monotonic)))
}

// Each of these functions gives the hash of its value following whatever gave the hash passed in.

func hashText(hash uint64, text string) uint64 { return xxh3.HashStringSeed(text, hash) }

func hashWord(hash, word uint64) uint64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], hash)
	binary.LittleEndian.PutUint64(both[8:], word)
	return xxh3.Hash(both[:])
}

// hashMap adds up the hashes of the members, so that their order does not count.
func (w *jsonWriter) hashMap(hash uint64, values pcommon.Map, depth int) uint64 {
	var sum uint64
	members := w.pushMembers(values)
	for _, m := range members {
		sum += w.hashValue(xxh3.HashString(m.key), m.value, depth)
	}
	w.popMembers(members)
	return hashWord(hash, sum)
}

// hashValue starts from a hash that differs by type, so that 1, 1.0, "1" and true all differ.
func (w *jsonWriter) hashValue(hash uint64, value pcommon.Value, depth int) uint64 {
	switch value.Type() {
	case pcommon.ValueTypeStr:
		return hashText(hash, value.Str())
	case pcommon.ValueTypeInt:
		return hashWord(hash+1, uint64(value.Int()))
	case pcommon.ValueTypeDouble:
		return hashWord(hash+2, uint64(doubleWord(value.Double())))
	case pcommon.ValueTypeBool:
		return hashWord(hash+3, uint64(boolWord(value.Bool())))
	case pcommon.ValueTypeBytes:
		w.raw = appendBytes(w.raw[:0], value.Bytes())
		return hashText(hashWord(hash+4, 0), borrow(w.raw))
	case pcommon.ValueTypeMap:
		if w.descends(depth) {
			return w.hashMap(hash+5, value.Map(), depth+1)
		}
	case pcommon.ValueTypeSlice:
		hash = hashWord(hash+6, uint64(value.Slice().Len()))
		for i := 0; i < value.Slice().Len() && w.descends(depth); i++ {
			hash = w.hashValue(hash, value.Slice().At(i), depth+1)
		}
		return hash
	}
	return hashWord(hash+7, 0)
}
