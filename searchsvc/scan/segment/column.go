package segment

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/cache"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/dense"
)

// Column is a query's column as one segment has it.
type Column struct {
	Type query.Type

	segment *Segment
	// origins lists where its values are. For each row the first that has one wins.
	origins []origin
	// asStored says that it is one stored column, needing no conversion.
	asStored bool
	// object is the place whose attributes it holds as JSON, or schema.Builtin if it is no object.
	object   schema.Place
	cacheKey cache.Key
}

// origin is a stored column that holds values of a Column.
type origin struct {
	key schema.Key
	// extract finds the value inside the stored text. It is nil if the stored value is the value.
	extract extractor
	// kinds is the types that its values may have.
	kinds schema.KindSet
}

var (
	objectPlaces = map[string]schema.Place{
		query.AttributesColumn: schema.Record, query.ScopeColumn: schema.Scope, query.ResourceColumn: schema.Resource,
	}
	sourcePlaces = [...][]schema.Place{
		query.Field:             {schema.Record, schema.Scope, schema.Resource, schema.Body},
		query.Attribute:         {schema.Record},
		query.ResourceAttribute: {schema.Resource},
	}
)

// Places lists where a source looks for a name, in order. Callers must not change it.
func Places(source query.Source) []schema.Place { return sourcePlaces[source] }

// IsObject reports whether a column is all the attributes of one place, as JSON.
func IsObject(column query.Column) bool {
	_, found := objectPlaces[column.Name]
	return found && column.Source == query.Builtin
}

// Column finds where the segment keeps a column.
func (s *Segment) Column(wanted query.Column) (*Column, error) {
	layout, err := s.Layout()
	if err != nil {
		return nil, err
	}
	c := &Column{
		Type: wanted.As, segment: s,
		cacheKey: s.key(cachedReading, wanted.Name, int64(wanted.Source)<<8|int64(wanted.As)),
	}
	switch field, isStored := s.Table.Builtin(wanted.Name); {
	case wanted.Source != query.Builtin:
		for _, place := range Places(wanted.Source) {
			c.origins = layout.appendOrigins(c.origins, place, wanted.Name)
		}
	case isStored:
		c.origins = layout.appendStored(nil, field.Key)
	case wanted.Name == query.ValueColumn:
		c.origins = layout.appendStored(layout.appendStored(nil, schema.ValueDouble.Key), schema.ValueInt.Key)
	default:
		c.object = objectPlaces[wanted.Name]
	}
	c.preferStored()
	return c, nil
}

// TextColumns lists every stored column that holds what a sender wrote. Numbers and booleans keep
// their type, for dense.TextWhere to spell.
func (s *Segment) TextColumns() ([]*Column, error) {
	layout, err := s.Layout()
	if err != nil {
		return nil, err
	}
	var columns []*Column
	for _, key := range layout.Stored {
		found := origin{key: key}
		switch {
		case key == schema.Overflow.Key:
			continue
		case key.Place != schema.Builtin:
		case query.TypeOf(key.Kind) != query.Text, key == schema.Exact.Key, key == schema.Dataset.Key, key == schema.BodyType.Key:
			continue
		}
		c := &Column{Type: query.Text, segment: s, origins: []origin{found}, cacheKey: s.columnKey(cachedReading, key, 1)}
		if key.Kind.IsFixed() {
			c.Type = query.TypeOf(key.Kind)
		}
		c.preferStored()
		columns = append(columns, c)
	}
	return columns, nil
}

func (c *Column) preferStored() {
	if len(c.origins) != 1 || c.origins[0].extract != nil {
		return
	}
	key := c.origins[0].key
	// An attribute of kind JSON may be null, which reads as NULL.
	converted := key.Kind == schema.Bytes || key.Kind == schema.JSON && key.Place != schema.Builtin
	if !converted && query.TypeOf(key.Kind) == c.Type {
		c.asStored, c.cacheKey = true, c.segment.columnKey(cachedStored, key, 0)
	}
}

func (l *Layout) appendStored(origins []origin, key schema.Key) []origin {
	if !l.has(key) {
		return origins
	}
	return append(origins, origin{key: key, kinds: schema.KindSet(0).With(key.Kind)})
}

// appendOrigins adds a name's origins in one place: literal keys first, then paths into maps.
func (l *Layout) appendOrigins(origins []origin, place schema.Place, name string) []origin {
	for kind := schema.String; kind <= schema.JSON; kind++ {
		origins = l.appendStored(origins, schema.Key{Place: place, Kind: kind, Name: name})
	}
	kinds := l.derivedKinds[placedName{place, name}]
	if l.MoreDerived {
		kinds = ^schema.KindSet(0)
	}
	derive := func(key schema.Key, extract extractor) {
		if kinds != 0 && l.has(key) {
			origins = append(origins, origin{key, extract, kinds})
		}
	}
	if place == schema.Body {
		derive(schema.BodyText.Key, atPath(name))
		return origins
	}
	derive(schema.Overflow.Key, inOverflow(place, name, nil))
	for dot := strings.LastIndexByte(name, '.'); dot >= 0; dot = strings.LastIndexByte(name[:dot], '.') {
		derive(schema.Key{Place: place, Kind: schema.JSON, Name: name[:dot]}, atPath(name[dot+1:]))
		derive(schema.Overflow.Key, inOverflow(place, name[:dot], atPath(name[dot+1:])))
	}
	return origins
}

// Absent reports whether the column is surely NULL in every row.
func (c *Column) Absent() bool { return len(c.origins) == 0 && c.object == schema.Builtin }

// Kinds gives the types that the column's values may have before they are converted.
func (c *Column) Kinds() schema.KindSet {
	var kinds schema.KindSet
	for _, origin := range c.origins {
		kinds |= origin.kinds
	}
	return kinds
}

// StoredKind gives the kind of a column that is read as it is stored. Only those have indexes.
func (c *Column) StoredKind() (schema.Kind, bool) {
	if !c.asStored {
		return 0, false
	}
	return c.origins[0].key.Kind, true
}

// Cached reports whether the whole column is in memory.
func (c *Column) Cached() bool {
	_, ok := cache.Peek[*dense.Vector](c.segment.reader.Cache, c.cacheKey)
	return ok
}

// Compact reports whether the whole column is likely to be small: no body is read for it.
func (c *Column) Compact() bool {
	return c.object == schema.Builtin && !slices.ContainsFunc(c.origins, func(o origin) bool {
		return o.key == schema.BodyText.Key || o.key.Kind == schema.JSON
	})
}

// Remember caches something computed from the whole column, under a name that the caller picks.
func Remember[V cache.Value](c *Column, name string, compute func() (V, error)) (V, error) {
	key := c.cacheKey
	key.Number = key.Number<<8 | int64(key.Kind)
	key.Kind, key.Name = cachedCodes, name+" "+key.Name
	return load(c.segment, key, compute)
}
