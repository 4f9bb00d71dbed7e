package scan

import (
	"maps"
	"slices"

	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
	"github.com/openwit/openwit/searchsvc/scan/segment"
)

// keys implements query.Keys from the catalog's list and the unflushed rows.
type keys struct {
	committed *catalog.Keys
	unflushed []*segment.Layout
}

func (k keys) Kinds(source query.Source, name string) schema.KindSet {
	var kinds schema.KindSet
	for _, place := range segment.Places(source) {
		kinds |= k.committed.Kinds(place, name)
		for _, layout := range k.unflushed {
			kinds |= layout.Kinds(place, name)
		}
	}
	return kinds
}

func (k keys) Names() []string {
	names := map[string]bool{}
	add := func(key schema.Key) bool {
		if key.Place != schema.Builtin {
			names[key.Name] = true
		}
		return true
	}
	k.committed.All()(add)
	for _, layout := range k.unflushed {
		slices.Values(layout.Stored)(add)
		slices.Values(layout.Derived)(add)
	}
	return slices.Collect(maps.Keys(names))
}

func (k keys) Complete() bool {
	return k.committed.Complete() && !slices.ContainsFunc(k.unflushed, func(l *segment.Layout) bool { return l.MoreDerived })
}
