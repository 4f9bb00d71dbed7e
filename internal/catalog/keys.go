package catalog

import (
	"context"
	"database/sql"
	"iter"
	"maps"
	"slices"

	"github.com/openwit/openwit/internal/schema"
)

// A table remembers this many keys, counted once for each dataset, and this many bytes of names.
const (
	maxKeys     = 100_000
	maxKeyBytes = 16 << 20
)

// Keys is the attribute and body keys ever committed to a table, with or without a column.
// It never changes.
type Keys struct {
	list       []schema.Key
	kinds      map[placedName]schema.KindSet
	byDataset  map[datasetKey]struct{}
	nameBytes  int
	incomplete bool
}

type placedName struct {
	place schema.Place
	name  string
}

type datasetKey struct {
	dataset string
	key     schema.Key
}

// NewKeys makes a Keys of the default dataset, outside any catalog.
func NewKeys(keys []schema.Key, complete bool) *Keys {
	k := &Keys{kinds: map[placedName]schema.KindSet{}, byDataset: map[datasetKey]struct{}{}, incomplete: !complete}
	for _, key := range keys {
		k.add(schema.DefaultDataset, key)
	}
	return k
}

// Kinds gives the kinds with which a name has arrived in a place; none, if it never has.
func (k *Keys) Kinds(place schema.Place, name string) schema.KindSet {
	return k.kinds[placedName{place, name}]
}

// All yields each key once.
func (k *Keys) All() iter.Seq[schema.Key] { return slices.Values(k.list) }

// Complete is false once the table has seen keys that it could not list, so that any key may exist.
func (k *Keys) Complete() bool { return !k.incomplete }

func (k *Keys) has(key schema.Key) bool { return k.Kinds(key.Place, key.Name).Has(key.Kind) }

func (k *Keys) add(dataset string, key schema.Key) {
	if !k.has(key) {
		k.list = append(k.list, key)
		k.kinds[placedName{key.Place, key.Name}] = k.Kinds(key.Place, key.Name).With(key.Kind)
	}
	k.byDataset[datasetKey{dataset, key}] = struct{}{}
	k.nameBytes += len(key.Name)
}

// insertKeys records the keys that are new to their dataset. Past the limits it still takes a key
// that has a column, and a new kind of a known name, since readers choose a type by those kinds.
func (w *change) insertKeys(table schema.Table, files []NewFile) {
	known, fields := w.base.Keys(table), w.base.tables[table].fields
	count, nameBytes, complete := len(known.byDataset), known.nameBytes, true
	added := map[datasetKey]struct{}{}
	for _, file := range files {
		complete = complete && !file.MoreKeys
		for _, key := range file.Keys {
			entry := datasetKey{file.Dataset, key}
			_, old := known.byDataset[entry]
			if _, repeated := added[entry]; old || repeated {
				continue
			}
			fits := count < maxKeys && nameBytes+len(key.Name) <= maxKeyBytes
			if _, hasColumn := fields.ids[key]; !fits && !hasColumn && known.Kinds(key.Place, key.Name) == 0 {
				complete = false
				continue
			}
			added[entry] = struct{}{}
			count, nameBytes = count+1, nameBytes+len(key.Name)
			w.exec(`INSERT INTO seen_keys (table_id, dataset, place, kind, name, version) VALUES ($1, $2, $3, $4, $5, $6)`,
				table, file.Dataset, key.Place, key.Kind, []byte(key.Name), w.version)
		}
	}
	if !complete && known.Complete() {
		w.exec(`UPDATE tables SET keys_complete = FALSE, version = $1 WHERE id = $2`, w.version, table)
	}
}

const changedKeys = `SELECT table_id, dataset, place, kind, name FROM seen_keys WHERE version > $1`

func (s *Snapshot) loadKeys(ctx context.Context, tx *sql.Tx, last *Snapshot) error {
	var (
		table   schema.Table
		dataset string
		key     schema.Key
	)
	editable := func() *Keys {
		if s.Keys(table) == last.Keys(table) {
			keys := *last.Keys(table)
			keys.kinds, keys.byDataset = maps.Clone(keys.kinds), maps.Clone(keys.byDataset)
			s.tables[table].keys = &keys
		}
		return s.Keys(table)
	}
	err := eachRow(ctx, tx, changedKeys, last.Version, []any{&table, &dataset, &key.Place, &key.Kind, &key.Name}, func() error {
		if err := checkKey(table, key); err != nil {
			return err
		}
		editable().add(intern(dataset), key)
		return nil
	})
	if err != nil {
		return err
	}
	return eachRow(ctx, tx, `SELECT id FROM tables WHERE version > $1 AND NOT keys_complete`, last.Version, []any{&table}, func() error {
		if err := checkTable(table); err != nil {
			return err
		}
		editable().incomplete = true
		return nil
	})
}
