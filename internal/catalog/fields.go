package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/openwit/openwit/internal/schema"
)

// A table has at most MaxFields attribute columns, and one service's keys at most ServiceShare.
const (
	MaxFields    = 2000
	ServiceShare = 1000
)

// KeyUse says how much a file that is about to be written uses a key.
type KeyUse struct {
	schema.Key
	// Service is the one whose share a new column counts against.
	Service string
	Rows    int
}

// allowance is how many columns the service and the table may have before a key is denied one.
type allowance struct{ service, table int }

// allowanceOf keeps the last columns for the keys that would gain most from them. A key that came
// before is worth more than its rows say: generated keys never come back.
func allowanceOf(rows int, seenBefore bool) allowance {
	switch {
	case rows >= 1000:
		return allowance{ServiceShare, MaxFields}
	case rows >= 100:
		return allowance{750, 1850}
	case rows >= 10 || seenBefore:
		return allowance{500, 1600}
	default:
		return allowance{250, 1200}
	}
}

// fieldSet is a table's attribute columns. It never changes once in a snapshot.
type fieldSet struct {
	ids       map[schema.Key]schema.FieldID
	byService map[string]int
}

func newFieldSet() *fieldSet {
	return &fieldSet{ids: map[schema.Key]schema.FieldID{}, byService: map[string]int{}}
}

// AssignFields gives ids to those of the keys that earn a column, and returns the ids of all the
// table's attribute columns. Callers must not change the map.
func (c *Catalog) AssignFields(ctx context.Context, table schema.Table, uses []KeyUse) (map[schema.Key]schema.FieldID, error) {
	snapshot, err := c.Refresh(ctx)
	if err == nil && len(snapshot.tables[table].newColumns(uses)) > 0 {
		snapshot, err = c.write(ctx, "add columns", func(w *change) error {
			state := &w.base.tables[table]
			for i, use := range state.newColumns(uses) {
				w.exec(`INSERT INTO fields (table_id, id, place, kind, name, service, version) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
					table, int(schema.FirstAttributeID)+len(state.fields.ids)+i, use.Place, use.Kind, []byte(use.Name), []byte(use.Service), w.version)
			}
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return snapshot.tables[table].fields.ids, nil
}

// newColumns picks the keys that have no column and earn one, the most used first.
func (t *tableState) newColumns(uses []KeyUse) []KeyUse {
	candidates := t.candidates(uses)
	crowded := crowdedRows(candidates)
	byService := maps.Clone(t.fields.byService)
	var chosen []KeyUse
	for _, use := range candidates {
		limit := allowanceOf(use.Rows, t.keys.has(use.Key))
		if use.Rows <= crowded[use.Service] {
			limit = allowanceOf(0, false)
		}
		if byService[use.Service] < limit.service && len(t.fields.ids)+len(chosen) < limit.table {
			byService[use.Service]++
			chosen = append(chosen, use)
		}
	}
	return chosen
}

// candidates lists each key that has no column once, by falling use.
func (t *tableState) candidates(uses []KeyUse) []KeyUse {
	merged := map[schema.Key]KeyUse{}
	for _, use := range uses {
		if _, hasColumn := t.fields.ids[use.Key]; !hasColumn {
			use.Rows += merged[use.Key].Rows
			merged[use.Key] = use
		}
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b KeyUse) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Place, b.Place), cmp.Compare(a.Kind, b.Kind))
	})
}

// crowdedRows finds the services that bring more new keys than their whole share, and gives for
// each the row count up to which a key does not stand out from that crowd.
func crowdedRows(candidates []KeyUse) map[string]int {
	counts, crowded := map[string]int{}, map[string]int{}
	for _, use := range candidates {
		if counts[use.Service]++; counts[use.Service] == ServiceShare+1 {
			crowded[use.Service] = 2 * use.Rows
		}
	}
	return crowded
}

const changedFields = `SELECT table_id, id, place, kind, name, service FROM fields WHERE version > $1`

func (s *Snapshot) loadFields(ctx context.Context, tx *sql.Tx, last *Snapshot) error {
	var (
		table   schema.Table
		field   schema.Field
		service string
	)
	return eachRow(ctx, tx, changedFields, last.Version, []any{&table, &field.ID, &field.Place, &field.Kind, &field.Name, &service}, func() error {
		if err := checkKey(table, field.Key); err != nil {
			return err
		}
		state := &s.tables[table]
		if state.fields == last.tables[table].fields {
			state.fields = &fieldSet{ids: maps.Clone(state.fields.ids), byService: maps.Clone(state.fields.byService)}
		}
		state.fields.ids[field.Key] = field.ID
		state.fields.byService[service]++
		return nil
	})
}
