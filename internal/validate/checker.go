package validate

import (
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"
)

const (
	// valueBytes is what every value counts for, besides its text.
	valueBytes = 8
	// keptDepth is how deep a rejected value is kept. OTLP JSON spends four levels on each map,
	// and common JSON parsers give up near a thousand. It also bounds every recursion here.
	keptDepth = 200
	cutMark   = "[cut: nested too deep]"
)

// measure is the extent of one record, resource, scope or metric description.
type measure struct {
	depth, bytes, attributes, keyBytes int
}

// checker is the state of one pass over one request.
type checker struct {
	limits  Limits
	outcome Outcome
	// seen measures what has been walked since the last verdict.
	seen measure
	// The parts that the records being walked share. metric stays zero for the other signals.
	resource, scope, metric part
	// repeatedBytes is how much of such parts has been copied into more than one rejection.
	repeatedBytes int
}

// part is the verdict on one record, or on something that records share.
type part struct {
	// reason is empty unless the part is past a limit.
	reason string
	cause  Cause
	bytes  int
	// carried says that some rejection holds a copy of the part.
	carried bool
}

func (c *checker) withinLimits() bool {
	return c.seen.depth <= c.limits.MaxDepth && c.seen.bytes <= c.limits.MaxRecordBytes &&
		c.seen.attributes <= c.limits.MaxAttributes && c.seen.keyBytes <= c.limits.MaxKeyBytes
}

// verdict judges what has been walked since the last verdict.
func (c *checker) verdict(subject string) part {
	seen, within := c.seen, c.withinLimits()
	c.seen = measure{}
	p := part{bytes: seen.bytes}
	var found string
	var limit int
	switch {
	case within:
		return p
	case seen.depth > keptDepth:
		found = fmt.Sprintf("nests more than %d levels deep, and is cut there", keptDepth)
		p.cause, limit = TooDeep, c.limits.MaxDepth
	case seen.depth > c.limits.MaxDepth:
		found = fmt.Sprintf("nests %d levels deep", seen.depth)
		p.cause, limit = TooDeep, c.limits.MaxDepth
	case seen.bytes > c.limits.MaxRecordBytes:
		found = fmt.Sprintf("holds %d bytes", seen.bytes)
		p.cause, limit = TooLarge, c.limits.MaxRecordBytes
	case seen.attributes > c.limits.MaxAttributes:
		found = fmt.Sprintf("has %d attributes", seen.attributes)
		p.cause, limit = TooManyAttributes, c.limits.MaxAttributes
	default:
		found = fmt.Sprintf("has a key of %d bytes", seen.keyBytes)
		p.cause, limit = KeyTooLong, c.limits.MaxKeyBytes
	}
	p.reason = fmt.Sprintf("the %s %s (%s is %d)", subject, found, p.cause, limit)
	return p
}

// accepts reports whether the record just walked may stay. If not, the caller must reject it.
func (c *checker) accepts() bool {
	if !c.withinLimits() || c.resource.failed() || c.scope.failed() || c.metric.failed() {
		return false
	}
	c.seen = measure{}
	return true
}

func (p *part) failed() bool { return p.reason != "" }

// text measures one string, and hands its repair to set if it needs one.
func (c *checker) text(s string, set func(string)) {
	if !isUTF8(s) {
		s = repair(s)
		set(s)
		c.outcome.Repaired++
	}
	c.seen.bytes += len(s)
}

// attributes walks a list of attributes.
func (c *checker) attributes(m pcommon.Map) {
	before := c.seen.bytes
	c.seen.keyBytes = max(c.seen.keyBytes, c.members(m, 0))
	c.seen.attributes = max(c.seen.attributes, m.Len())
	if c.seen.bytes > c.limits.MaxRecordBytes {
		// A rejection is larger than the record in it, and must not be rejected in its turn.
		if _, _, ok := Rejection(m); ok {
			c.seen.bytes = before
		}
	}
}

// members walks a map that lies inside depth maps and arrays, itself included unless it is a list
// of attributes. It returns the length of the longest key.
func (c *checker) members(m pcommon.Map, depth int) (longest int) {
	keyBytes, clean := 0, true
	for key, value := range m.All() {
		clean = clean && isUTF8(key)
		keyBytes, longest = keyBytes+len(key), max(longest, len(key))
		c.value(value, depth)
	}
	if !clean {
		c.outcome.Repaired += repairKeys(m)
		keyBytes = 0
		for key := range m.All() {
			keyBytes, longest = keyBytes+len(key), max(longest, len(key))
		}
	}
	c.seen.bytes += keyBytes
	return longest
}

// value walks a value that lies inside depth maps and arrays.
func (c *checker) value(v pcommon.Value, depth int) {
	c.seen.bytes += valueBytes
	if s := v.Str(); s != "" && isUTF8(s) {
		c.seen.bytes += len(s)
		return
	}
	switch v.Type() {
	case pcommon.ValueTypeStr:
		c.text(v.Str(), v.SetStr)
	case pcommon.ValueTypeBytes:
		c.seen.bytes += v.Bytes().Len()
	case pcommon.ValueTypeMap, pcommon.ValueTypeSlice:
		c.container(v, depth+1)
	}
}

func (c *checker) container(v pcommon.Value, depth int) {
	c.seen.depth = max(c.seen.depth, depth)
	switch {
	case depth > keptDepth:
		pcommon.NewValueStr(cutMark).MoveTo(v) // SetStr may recurse, to free what it replaces
	case v.Type() == pcommon.ValueTypeMap:
		c.members(v.Map(), depth)
	default:
		for _, element := range v.Slice().All() {
			c.value(element, depth)
		}
	}
}

// enterResource finishes the walk of a resource, whose schema URL the caller has walked.
func (c *checker) enterResource(resource pcommon.Resource) {
	c.attributes(resource.Attributes())
	for _, ref := range entity.ResourceEntityRefs(resource).All() {
		c.seen.bytes += valueBytes
		c.text(ref.SchemaUrl(), ref.SetSchemaUrl)
		c.text(ref.Type(), ref.SetType)
		for _, keys := range [...]pcommon.StringSlice{ref.IdKeys(), ref.DescriptionKeys()} {
			for i, key := range keys.All() {
				c.seen.bytes += valueBytes
				c.text(key, func(repaired string) { keys.SetAt(i, repaired) })
			}
		}
	}
	c.resource = c.verdict("resource")
}

// enterScope is enterResource for a scope.
func (c *checker) enterScope(scope pcommon.InstrumentationScope) {
	c.text(scope.Name(), scope.SetName)
	c.text(scope.Version(), scope.SetVersion)
	c.attributes(scope.Attributes())
	c.scope = c.verdict("scope")
}

// list is a pdata slice of T.
type list[T any] interface {
	Len() int
	At(int) T
	RemoveIf(func(T) bool)
}

// sift removes the items that keep refuses. Unlike RemoveIf it writes nothing when all are kept,
// and it lets keep append items, which stay and are not visited.
func sift[T any, L list[T]](items L, keep func(T) bool) {
	var refused []int
	for i := range items.Len() {
		if !keep(items.At(i)) {
			refused = append(refused, i)
		}
	}
	if refused != nil {
		removeAt[T](items, refused)
	}
}

// removeAt takes ascending positions.
func removeAt[T any, L list[T]](items L, refused []int) {
	i := -1
	items.RemoveIf(func(T) bool {
		if i++; len(refused) == 0 || refused[0] != i {
			return false
		}
		refused = refused[1:]
		return true
	})
}
