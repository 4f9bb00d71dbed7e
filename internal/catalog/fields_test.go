package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/schema"
)

func attr(name string) schema.Key { return schema.Key{Place: schema.Record, Name: name} }

func uses(service, prefix string, count, rows int) []KeyUse {
	list := make([]KeyUse, count)
	for i := range list {
		list[i] = KeyUse{Key: attr(fmt.Sprint(prefix, i)), Service: service, Rows: rows}
	}
	return list
}

func keysOf(list []KeyUse) (keys []schema.Key) {
	for _, use := range list {
		keys = append(keys, use.Key)
	}
	return keys
}

// granted assigns fields, and counts how many of the keys have one.
func granted(t *testing.T, c *Catalog, list []KeyUse) (count int) {
	t.Helper()
	ids, err := c.AssignFields(t.Context(), schema.Logs, list)
	require.NoError(t, err)
	for _, use := range list {
		if _, ok := ids[use.Key]; ok {
			count++
		}
	}
	return count
}

func TestFieldsAreDistinctAndLasting(t *testing.T) {
	location := newLocation(t)
	c := open(t, location)
	var list []KeyUse
	for _, name := range []string{"", ".", `'"\`, "../x", "a\x00b", "a", "userId", "userid"} {
		list = append(list, KeyUse{Key: attr(name), Rows: 1})
	}
	list = append(list,
		KeyUse{Key: schema.Key{Place: schema.Record, Kind: schema.Int, Name: "a"}, Rows: 1},
		KeyUse{Key: schema.Key{Place: schema.Resource, Name: "a"}, Rows: 1},
		KeyUse{Key: attr("a"), Service: "other", Rows: 1})
	ids, err := c.AssignFields(t.Context(), schema.Logs, list)
	require.NoError(t, err)
	assert.Equal(t, []schema.FieldID{1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008, 1009}, slices.Sorted(maps.Values(ids)))

	again := open(t, location)
	same, err := again.AssignFields(t.Context(), schema.Logs, list[:1])
	require.NoError(t, err)
	assert.Equal(t, ids, same)
	assert.Equal(t, c.Latest().Version, again.Latest().Version, "known keys need no write")
}

func TestKeyExplosionLeavesRoom(t *testing.T) {
	for name, explosion := range map[string][]KeyUse{
		"a key on each record":      uses("noisy", "k", 20_000, 1),
		"many keys on every record": uses("noisy", "k", 11_000, 5000),
	} {
		t.Run(name, func(t *testing.T) {
			c := open(t, newLocation(t))
			register(t, c, "a")
			assert.Equal(t, 250, granted(t, c, explosion))
			assert.Equal(t, 250, granted(t, c, explosion))
			assert.Equal(t, 200, granted(t, c, uses("quiet", "other", 200, 1)))
			assert.Equal(t, 100, granted(t, c, uses("noisy", "ordinary", 100, 50)))

			rare := uses("noisy", "rare", 5, 1)
			assert.Zero(t, granted(t, c, rare))
			commit(t, c, "a", NewFile{Keys: keysOf(rare)})
			assert.Equal(t, 5, granted(t, c, rare), "a key that comes back is no generated one")
		})
	}
}

func TestColumnsAreCapped(t *testing.T) {
	c := open(t, newLocation(t))
	assert.Equal(t, ServiceShare, granted(t, c, uses("a", "a", ServiceShare, 1000)))
	assert.Zero(t, granted(t, c, uses("a", "more", 1, 1_000_000)))
	assert.Equal(t, 600, granted(t, c, uses("b", "b", 600, 1000)))
	assert.Zero(t, granted(t, c, uses("c", "rare", 1, 1)))
	assert.Equal(t, 400, granted(t, c, uses("c", "c", 600, 1000)))
	assert.Len(t, c.Latest().tables[schema.Logs].fields.ids, MaxFields)
}

func TestKeysAreRememberedByTableAndDataset(t *testing.T) {
	c := open(t, newLocation(t))
	register(t, c, "a")
	asInt, inBody := schema.Key{Place: schema.Record, Kind: schema.Int, Name: "k"}, schema.Key{Place: schema.Body, Name: ""}
	commit(t, c, "a", NewFile{Keys: []schema.Key{attr("k"), attr("k")}})
	before := c.Latest().Keys(schema.Logs)
	commit(t, c, "a", NewFile{File: File{Dataset: "prod"}, Keys: []schema.Key{attr("k"), asInt, inBody}})

	keys := c.Latest().Keys(schema.Logs)
	assert.ElementsMatch(t, []schema.Key{attr("k"), asInt, inBody}, slices.Collect(keys.All()))
	assert.Equal(t, schema.KindSet(0).With(schema.String).With(schema.Int), keys.Kinds(schema.Record, "k"))
	assert.Zero(t, keys.Kinds(schema.Scope, "k"))
	assert.Len(t, keys.byDataset, 4)
	assert.True(t, keys.Complete())
	assert.True(t, before.Kinds(schema.Record, "k").Only(schema.String))
	assert.Empty(t, slices.Collect(c.Latest().Keys(schema.Traces).All()))

	commit(t, c, "a", NewFile{MoreKeys: true})
	assert.False(t, c.Latest().Keys(schema.Logs).Complete())
	assert.True(t, keys.Complete())
}

func TestKeysPastTheLimit(t *testing.T) {
	location := newLocation(t)
	c := open(t, location)
	register(t, c, "a")
	// Sixteen names of exactly 1 MiB fill the budget.
	var long []schema.Key
	for i := range 16 {
		long = append(long, attr(strings.Repeat(string(rune('a'+i)), 1<<20)))
	}
	commit(t, c, "a", NewFile{Keys: long})
	require.True(t, c.Latest().Keys(schema.Logs).Complete())

	granted(t, c, uses("s", "column", 1, 1))
	otherKind := schema.Key{Place: schema.Record, Kind: schema.Bool, Name: long[0].Name}
	commit(t, c, "a", NewFile{Keys: []schema.Key{attr("stray"), attr("column0"), otherKind}})
	keys := open(t, location).Latest().Keys(schema.Logs)
	assert.False(t, keys.Complete())
	assert.False(t, keys.has(attr("stray")))
	assert.True(t, keys.has(attr("column0")))
	assert.True(t, keys.has(otherKind))
}
