package segment

import (
	"cmp"
	"slices"

	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/schema"
)

type placedName struct {
	place schema.Place
	name  string
}

// Layout is the keys of one segment. It never changes once built.
type Layout struct {
	// Stored lists the keys that may have a column, by name.
	Stored []schema.Key
	// Derived lists the keys that lie inside other columns. With MoreDerived there are others.
	Derived     []schema.Key
	MoreDerived bool

	storedKinds, derivedKinds map[placedName]schema.KindSet

	// Only a file has these.
	file *parquetfile.File
	ids  map[schema.Key]schema.FieldID
}

func newLayout(stored, derived []schema.Key, moreDerived bool) *Layout {
	slices.SortFunc(stored, func(a, b schema.Key) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Place, b.Place), cmp.Compare(a.Kind, b.Kind))
	})
	stored = slices.Compact(stored)
	return &Layout{
		Stored: stored, Derived: derived, MoreDerived: moreDerived,
		storedKinds: kindsByName(stored), derivedKinds: kindsByName(derived),
	}
}

func kindsByName(keys []schema.Key) map[placedName]schema.KindSet {
	kinds := make(map[placedName]schema.KindSet, len(keys))
	for _, key := range keys {
		name := placedName{key.Place, key.Name}
		kinds[name] = kinds[name].With(key.Kind)
	}
	return kinds
}

// Kinds gives the types with which a name occurs in one place.
func (l *Layout) Kinds(place schema.Place, name string) schema.KindSet {
	return l.storedKinds[placedName{place, name}] | l.derivedKinds[placedName{place, name}]
}

func (l *Layout) has(key schema.Key) bool {
	return l.storedKinds[placedName{key.Place, key.Name}].Has(key.Kind)
}

// Size estimates the memory held, in bytes.
func (l *Layout) Size() int {
	const perKey = 160
	size := perKey * (len(l.Stored) + len(l.Derived))
	if l.file != nil {
		size += l.file.Size()
	}
	return size
}
