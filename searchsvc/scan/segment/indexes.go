package segment

import (
	"context"
	"strings"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/index"
	"github.com/openwit/openwit/internal/rowset"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/cache"
)

// An index only saves work. Each method here gives nil if the column has no such index or it
// cannot be read, and the scan then reads the column itself.

// Zones gives the column's zone map.
func (c *Column) Zones() *index.Zones { return loadIndex(c, cachedZones, (*index.Sidecar).Zones) }

// Bitmaps gives the rows of each of the column's values.
func (c *Column) Bitmaps() *index.Bitmaps {
	return loadIndex(c, cachedBitmaps, (*index.Sidecar).Bitmaps)
}

// Bloom gives the column's bloom filter.
func (c *Column) Bloom() *index.Bloom { return loadIndex(c, cachedBloom, (*index.Sidecar).Bloom) }

// Text gives the column's full-text index.
func (c *Column) Text() *index.Text { return loadIndex(c, cachedText, (*index.Sidecar).Text) }

// objectRows tells which rows of a text column may hold JSON objects.
func (s *Segment) objectRows(key schema.Key) *index.Objects {
	return indexOf(s, key, cachedObjects, (*index.Sidecar).Objects)
}

// MayHold gives at least the rows in which a key of JSON bodies is the given string, which must not
// be empty. It returns false for any other column, and where the indexes cannot tell.
func (c *Column) MayHold(text string) (rowset.Set, bool) {
	if len(c.origins) != 1 || c.origins[0].key != schema.BodyText.Key || !c.origins[0].kinds.Only(schema.String) || c.asStored {
		return nil, false
	}
	objects, words := c.segment.objectRows(schema.BodyText.Key), indexOf(c.segment, schema.BodyText.Key, cachedText, (*index.Sidecar).Text)
	if objects == nil || words == nil {
		return nil, false
	}
	// An integer too long for an int64 reads as a string, but has no quotes.
	if strings.Trim(text, "-0123456789") != "" {
		text = `"` + text + `"`
	}
	rows := rowset.New(c.segment.Rows)
	sure, maybe := words.Containing(text, false)
	rows.Or(sure)
	rows.Or(maybe)
	rows.Or(objects.Escaped())
	return rows, true
}

type section[T any] interface {
	*T
	cache.Value
}

type sectionReader[P any] func(*index.Sidecar, context.Context, column.RangeReader, schema.FieldID) (P, error)

func loadIndex[T any, P section[T]](c *Column, kind uint8, read sectionReader[P]) P {
	if !c.asStored {
		return nil
	}
	return indexOf(c.segment, c.origins[0].key, kind, read)
}

func indexOf[T any, P section[T]](s *Segment, key schema.Key, kind uint8, read sectionReader[P]) P {
	source, isFile := s.source.(*fileSource)
	if !isFile || s.reader.NoIndexes || source.file.IndexPath == "" {
		return nil
	}
	path := source.file.IndexPath
	cacheKey := s.columnKey(kind, key, 0)
	cacheKey.Owner = path
	found, _ := load(s, cacheKey, func() (optional[T, P], error) {
		object := object{s.reader, path}
		sidecar, err := load(s, cache.Key{Owner: path, Kind: cachedSidecar}, func() (*index.Sidecar, error) {
			return index.Open(s.ctx, object, source.file.IndexSize)
		})
		if err != nil {
			return optional[T, P]{}, err
		}
		section, err := read(sidecar, s.ctx, object, s.layout.Load().ids[key])
		if err != nil {
			return optional[T, P]{}, err
		}
		return optional[T, P]{section}, nil
	})
	return found.value
}

// optional lets the cache remember that there is no such index.
type optional[T any, P section[T]] struct{ value P }

func (o optional[T, P]) Size() int {
	if o.value == nil {
		return 0
	}
	return o.value.Size()
}
