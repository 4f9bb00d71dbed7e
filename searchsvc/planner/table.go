package planner

import (
	"slices"
	"strconv"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
)

// table is one read of a stored table, which becomes one scan.
type table struct {
	alias   string
	request query.Request
	// where holds the conditions on its rows that may or may not be for the scan, and filters those
	// that are.
	where   []*term
	filters []query.Filter
	// padded says that an outer join may add rows in which all its columns are NULL.
	padded bool
	// computed holds the term of each of request.Columns.
	computed []*term
}

func (p *planner) table(stored schema.Table) (*table, *relation) {
	t := &table{alias: p.newAlias("t"), request: query.Request{Table: stored}}
	r := &relation{name: stored.String(), reach: func(_ string, find func(*table) *term) *term { return find(t) }}
	r.columns = mapped(query.Builtins(stored), func(builtin query.BuiltinColumn) column {
		return column{name: builtin.Name, term: p.builtin(t, builtin), relation: r}
	})
	return t, r
}

func findBuiltin(stored schema.Table, name string) (query.BuiltinColumn, bool) {
	builtins := query.Builtins(stored)
	i := slices.IndexFunc(builtins, func(builtin query.BuiltinColumn) bool { return builtin.Name == name })
	return builtins[max(i, 0)], i >= 0
}

func (p *planner) builtin(t *table, builtin query.BuiltinColumn) *term {
	read := p.stored(t, query.Column{Source: query.Builtin, Name: builtin.Name, As: builtin.Type}, 0)
	if builtin.JSON {
		return p.asJSON(read)
	}
	return read
}

// attribute gives an attribute by its exact name, or nil if none has arrived.
func (p *planner) attribute(t *table, source query.Source, name string) *term {
	kinds := p.keysOf(t.request.Table).Kinds(source, name)
	if kinds == 0 {
		return nil
	}
	return p.stored(t, query.Column{Source: source, Name: name, As: naturalType(kinds)}, kinds)
}

// unseenAttribute gives an attribute that the catalog does not list. If the catalog has had to leave
// some out, it may have values of any kind.
func (p *planner) unseenAttribute(t *table, source query.Source, name string) *term {
	kinds := stringKind
	if !p.keysOf(t.request.Table).Complete() {
		kinds |= numberKinds
	}
	return p.stored(t, query.Column{Source: source, Name: name, As: query.Text}, kinds)
}

func (p *planner) stored(t *table, c query.Column, kinds schema.KindSet) *term {
	return p.add(term{
		// The form is never written, and only tells the sources apart.
		op: opColumn, form: strconv.Itoa(int(c.Source)), owner: t.alias, name: c.Name,
		shape: shape{class: classOf(c.As), kinds: kinds}, traits: varies,
		table: t, expr: c, filter: isTrue(c),
	})
}

// output gives the index of the row output that holds a term, and adds it if need be.
func (t *table) output(wanted *term) int {
	column, isColumn := wanted.column()
	i := slices.IndexFunc(t.computed, func(have *term) bool {
		other, ok := have.column()
		return have == wanted || isColumn && ok && other == column
	})
	if i >= 0 {
		return i
	}
	t.computed, t.request.Columns = append(t.computed, wanted), append(t.request.Columns, wanted.expr)
	return len(t.computed) - 1
}

func outputName(index int) string { return "c" + strconv.Itoa(index) }

func (t *table) outputSQL(index int) string { return t.alias + "." + outputName(index) }

func (t *table) push(_ *table, filter query.Filter) bool {
	if filter != nil {
		t.filters = append(t.filters, filter)
	}
	return true
}

func (t *table) write(w *writer) string {
	rest := w.filter(t)
	if len(rest) == 0 {
		return w.scan(t)
	}
	return "(SELECT * FROM " + w.scan(t) + w.conditions(" WHERE ", rest) + ") " + t.alias
}
