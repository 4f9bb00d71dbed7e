// Package otlptest makes OTLP data for tests and benchmarks, and compares what comes back with it.
package otlptest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"
)

// Generator draws requests that use every OTLP field, with the values that break stores. They are
// all valid, so validation changes none of them. Equal seeds give equal requests.
type Generator struct {
	// Start is the start of the hour in which the ordinary times lie.
	Start time.Time
	// OddTimes lets some times be unset, years away, or too great for an int64. New sets it.
	OddTimes bool
	// RepeatedKeys lets a map hold a key twice. New sets it.
	RepeatedKeys bool

	rand *rand.Rand
}

// New returns a generator with every oddity turned on.
func New(seed uint64) *Generator {
	return &Generator{Start: start(), OddTimes: true, RepeatedKeys: true, rand: rand.New(rand.NewPCG(seed, 1))}
}

func start() time.Time { return time.Date(2026, time.March, 14, 9, 0, 0, 0, time.UTC) }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (g *Generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

// few is the length of a list that is mostly empty.
func (g *Generator) few() int { return max(g.rand.IntN(7)-3, 0) }

// divide cuts a number of records into parts, of which some may be empty.
func (g *Generator) divide(records int) []int {
	var parts []int
	for records > 0 {
		part := g.rand.IntN(records + 1)
		parts, records = append(parts, part), records-part
	}
	return parts
}

func (g *Generator) key() string {
	switch g.rand.IntN(10) {
	case 0:
		return fmt.Sprint("rare.", g.rand.IntN(200))
	case 1, 2:
		return pick(g.rand, "", ".", `say "hi" \ bye`, "../../etc/passwd", "a:b:c", "键", "line\nbreak", "body", "service",
			"service.name", "timestamp", "_id", "level", "userId", "userid", "UserID")
	}
	return pick(g.rand, "a", "b", "a.b", "a_b", "k", "http.route", "http.status_code", "user.id")
}

func (g *Generator) text() string {
	switch g.rand.IntN(4) {
	case 0:
		return fmt.Sprintf("user %d logged in from 10.0.0.%d", g.rand.IntN(1000), g.rand.IntN(20))
	case 1:
		return pick(g.rand, "", " ", "0", "-1", "0.7", "1e3", "9007199254740993", "NaN", "Infinity", "null", "true", "AQID",
			`"quoted" \ back`, "tab\tline\n\x01\x7f", "\x1b[31merror\x1b[0m", "连接数据库失败", "é😀\u2028\uFFFD", "50%_",
			`{"level":"warn","a":{"b":1},"k":"0"}`, `{"a":1`, `[1,2]`, "{}")
	}
	return pick(g.rand, "red", "green", "blue", "/cart", "/checkout")
}

func (g *Generator) optionalText() string {
	if g.oneIn(2) {
		return ""
	}
	return g.text()
}

func (g *Generator) integer() int64 {
	if g.oneIn(4) {
		return pick(g.rand, math.MinInt64, math.MaxInt64, 1<<53+1, -1, int64(g.rand.Uint64()))
	}
	return g.rand.Int64N(10)
}

func (g *Generator) double() float64 {
	if g.oneIn(3) {
		return pick(g.rand, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.MaxFloat64,
			math.SmallestNonzeroFloat64, 1e21, 1e-7, 1<<53, g.rand.NormFloat64())
	}
	return float64(g.rand.IntN(40)) / 4
}

func (g *Generator) count() uint64 {
	return pick(g.rand, 0, g.rand.Uint64N(100), g.rand.Uint64N(100), 1<<63, math.MaxUint64)
}

// smallCount is a count of dropped things, or a set of flags.
func (g *Generator) smallCount() uint32 {
	return pick[uint32](g.rand, 0, 0, 0, 0, 1, 2, 256, math.MaxUint32)
}

// enum is mostly one of the known numbers, which run from zero.
func (g *Generator) enum(known int32) int32 {
	if g.oneIn(12) {
		return pick(g.rand, -1, known, math.MaxInt32, math.MinInt32)
	}
	return g.rand.Int32N(known)
}

func (g *Generator) time() pcommon.Timestamp {
	base := pcommon.NewTimestampFromTime(g.Start)
	const day = pcommon.Timestamp(24 * time.Hour)
	switch {
	case g.OddTimes && g.oneIn(6):
		return pick(g.rand, 0, 0, 1, base-20*day, base+365*day, math.MaxInt64-1, math.MaxInt64, 1<<63, math.MaxUint64)
	case g.oneIn(4):
		return base + pcommon.Timestamp(g.rand.Int64N(5)*int64(time.Second))
	}
	return base + pcommon.Timestamp(g.rand.Int64N(int64(time.Hour)))
}

// fillID leaves an id unset, makes it one of a few, or makes it unique.
func (g *Generator) fillID(id []byte) {
	switch g.rand.IntN(3) {
	case 0:
		id[g.rand.IntN(len(id))] = 0xab
	case 1:
		fillRandom(g.rand, id)
	}
}

func fillRandom(r *rand.Rand, bytes []byte) {
	for i := range bytes {
		bytes[i] = byte(r.Uint32())
	}
}

func (g *Generator) traceID() (id pcommon.TraceID) {
	g.fillID(id[:])
	return id
}

func (g *Generator) spanID() (id pcommon.SpanID) {
	g.fillID(id[:])
	return id
}

// value fills a value that may hold maps and arrays so many levels deep.
func (g *Generator) value(v pcommon.Value, depth int) {
	switch kind := g.rand.IntN(12); {
	case kind == 0:
	case kind <= 2:
		v.SetInt(g.integer())
	case kind == 3:
		v.SetDouble(g.double())
	case kind == 4:
		v.SetBool(g.oneIn(2))
	case kind == 5:
		bytes := make([]byte, g.rand.IntN(6))
		fillRandom(g.rand, bytes)
		v.SetEmptyBytes().FromRaw(bytes)
	case kind == 6 && depth > 0:
		g.members(v.SetEmptyMap(), g.rand.IntN(4), depth-1)
	case kind == 7 && depth > 0:
		elements := v.SetEmptySlice()
		for range g.rand.IntN(4) {
			g.value(elements.AppendEmpty(), depth-1)
		}
	default:
		v.SetStr(g.text())
	}
}

const valueDepth = 3

func (g *Generator) attributes(m pcommon.Map) { g.members(m, g.rand.IntN(6), valueDepth) }

func (g *Generator) members(m pcommon.Map, count, depth int) {
	var members xpdata.MapBuilder
	seen := map[string]bool{}
	for range count {
		if key := g.key(); g.RepeatedKeys || !seen[key] {
			seen[key] = true
			g.value(members.AppendEmpty(key), depth)
		}
	}
	members.UnsafeIntoMap(m)
}

func (g *Generator) resource(resource pcommon.Resource) {
	attributes := resource.Attributes()
	g.attributes(attributes)
	if !g.oneIn(4) {
		key := pick(g.rand, "service.name", "service.name", "k8s.deployment.name", "container.name")
		attributes.PutStr(key, pick(g.rand, "cart", "checkout", "search", "支付"))
	}
	if g.oneIn(2) {
		attributes.PutStr(pick(g.rand, "host.name", "k8s.pod.name"), fmt.Sprint("node-", g.rand.IntN(3)))
	}
	resource.SetDroppedAttributesCount(g.smallCount())
	for range g.few() {
		ref := entity.ResourceEntityRefs(resource).AppendEmpty()
		ref.SetType(g.optionalText())
		ref.SetSchemaUrl(g.optionalText())
		for range g.few() {
			ref.IdKeys().Append(g.key())
		}
		for range g.few() {
			ref.DescriptionKeys().Append(g.key())
		}
	}
}

func (g *Generator) scope(scope pcommon.InstrumentationScope) {
	scope.SetName(g.optionalText())
	scope.SetVersion(g.optionalText())
	scope.SetDroppedAttributesCount(g.smallCount())
	g.members(scope.Attributes(), g.few(), valueDepth)
}
