package segment

import (
	"context"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/index"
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

func loadIndex[T any, P interface {
	*T
	cache.Value
}](c *Column, kind uint8, read func(*index.Sidecar, context.Context, column.RangeReader, schema.FieldID) (P, error)) P {
	s := c.segment
	source, isFile := s.source.(*fileSource)
	if !isFile || !c.asStored || s.reader.NoIndexes || source.file.IndexPath == "" {
		return nil
	}
	path, key := source.file.IndexPath, c.origins[0].key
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
		section, err := read(sidecar, s.ctx, object, s.layout.ids[key])
		if err != nil {
			return optional[T, P]{}, err
		}
		return optional[T, P]{section}, nil
	})
	return found.value
}

// optional lets the cache remember that there is no such index.
type optional[T any, P interface {
	*T
	cache.Value
}] struct{ value P }

func (o optional[T, P]) Size() int {
	if o.value == nil {
		return 0
	}
	return o.value.Size()
}
