package planner

import (
	"slices"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

type sortKey struct {
	term                   *term
	descending, nullsFirst bool
}

func (k sortKey) direction() string { return direction(k.descending, k.nullsFirst) }

func direction(descending, nullsFirst bool) string {
	words := ""
	if descending {
		words = " DESC"
	}
	if nullsFirst {
		words += " NULLS FIRST"
	}
	return words
}

func (p *planner) sortKeys(orders []syntax.Order, bind func(*syntax.Expr) *term, breakTies bool) []sortKey {
	return p.sorted(mapped(orders, func(order syntax.Order) sortKey {
		return sortKey{bind(order.Expr), order.Descending(), order.NullsFirst()}
	}), breakTies)
}

// sorted gives the keys that DuckDB or the scan must sort by to put rows in the order asked for. With
// breakTies, rows of equal times come in arrival order.
func (p *planner) sorted(asked []sortKey, breakTies bool) []sortKey {
	var keys []sortKey
	add := func(key sortKey) {
		if !key.term.constant() && !slices.ContainsFunc(keys, func(other sortKey) bool { return other.term == key.term }) {
			keys = append(keys, key)
		}
	}
	for _, key := range asked {
		value := key.term
		if !value.mixed() {
			value = p.spelling(value)
		}
		if value != nil {
			// Numbers come before text, and integers that round to one double are told apart.
			if key.nullsFirst != key.descending {
				add(sortKey{term: p.isNull(key.term), descending: key.nullsFirst})
			}
			add(sortKey{p.read(value, query.Float), key.descending, key.descending})
			add(sortKey{p.read(value, query.Int), key.descending, !key.descending})
		}
		add(key)
	}
	if breakTies {
		for _, key := range asked {
			if id := p.arrival(key.term); id != nil {
				add(sortKey{term: id, descending: key.descending})
			}
		}
	}
	return keys
}

// arrival gives the _id of the row whose time a term is, or nil.
func (p *planner) arrival(t *term) *term {
	switch {
	case t.op != opColumn || t.class != signature.Nanos:
		return nil
	case t.table != nil:
		return t.table.builtin(schema.RowID.Name)
	case t.source != nil:
		return p.expose(t.owner, t.source, schema.RowID.Name, func(b *block) *term { return p.arrival(b.outputs[t.index].term) })
	}
	return nil
}
