package batch

import "github.com/openwit/openwit/internal/schema"

// tier says what a column has one value for: a row, or a group of neighbouring rows.
type tier uint8

// The tiers, from the outside in.
const (
	perResource tier = iota
	perScope
	perMetric
	perRow
	tiers
)

// builtinTiers holds the tier of each table's built-in columns. Those that a batch never stores
// are missing.
var builtinTiers = func() (all [len(schema.Tables)]map[schema.Key]tier) {
	for _, table := range schema.Tables {
		all[table] = map[schema.Key]tier{}
		for _, field := range table.Builtins() {
			t := perRow
			switch field {
			case schema.ReceivedAt, schema.Dataset, schema.RowID, schema.Overflow:
				continue
			case schema.Service, schema.ResourceSchemaURL, schema.ResourceDropped, schema.ResourceEntities:
				t = perResource
			case schema.ScopeName, schema.ScopeVersion, schema.ScopeSchemaURL, schema.ScopeDropped:
				t = perScope
			case schema.Name, schema.MetricType, schema.Unit, schema.Description, schema.Temporality,
				schema.Monotonic, schema.MetricMetadata:
				if table == schema.Metrics {
					t = perMetric
				}
			}
			all[table][field.Key] = t
		}
	}
	return all
}()

// tierOf gives the tier of a key, or false if no batch of this table can hold it.
func tierOf(table schema.Table, key schema.Key) (tier, bool) {
	switch key.Place {
	case schema.Builtin:
		t, ok := builtinTiers[table][key]
		return t, ok
	case schema.Record:
		return perRow, key.Kind <= schema.JSON
	case schema.Scope:
		return perScope, key.Kind <= schema.JSON
	case schema.Resource:
		return perResource, key.Kind <= schema.JSON
	}
	return 0, false
}
