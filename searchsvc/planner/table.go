package planner

import (
	"slices"
	"strconv"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/query"
)

// table is one read of a stored table, which becomes one scan.
type table struct {
	alias    string
	request  query.Request
	builtins []*term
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
	builtins := query.Builtins(stored)
	p.spend(len(builtins))
	// Every statement makes these and uses few, so they skip the table of terms and come in one piece.
	terms := make([]term, len(builtins))
	t.builtins, r.columns = make([]*term, len(builtins)), make([]column, len(builtins))
	for i, builtin := range builtins {
		terms[i] = t.stored(query.Column{Source: query.Builtin, Name: builtin.Name, As: builtin.Type}, 0)
		terms[i].id, terms[i].size = p.newID(), 1
		if t.builtins[i] = &terms[i]; builtin.JSON {
			t.builtins[i] = p.asJSON(&terms[i], arrayMembers[builtin.Name])
		}
		r.columns[i] = column{name: builtin.Name, term: t.builtins[i], relation: r}
	}
	return t, r
}

// builtin gives a built-in column by its exact name, or nil.
func (t *table) builtin(name string) *term {
	if i := slices.IndexFunc(query.Builtins(t.request.Table), func(c query.BuiltinColumn) bool { return c.Name == name }); i >= 0 {
		return t.builtins[i]
	}
	return nil
}

// attribute gives an attribute by its exact name, or nil if none has arrived.
func (p *planner) attribute(t *table, source query.Source, name string) *term {
	kinds := p.keysOf(t.request.Table).Kinds(source, name)
	if kinds == 0 {
		return nil
	}
	return p.add(t.stored(query.Column{Source: source, Name: name, As: naturalType(kinds)}, kinds))
}

// unseenAttribute gives an attribute that the catalog does not list. If the catalog has had to leave
// some out, it may have values of any kind.
func (p *planner) unseenAttribute(t *table, source query.Source, name string) *term {
	kinds := stringKind
	if !p.keysOf(t.request.Table).Complete() {
		kinds |= numberKinds
	}
	return p.add(t.stored(query.Column{Source: source, Name: name, As: query.Text}, kinds))
}

func (t *table) stored(c query.Column, kinds schema.KindSet) term {
	return term{
		// The form is never written, and only tells the sources apart.
		op: opColumn, form: strconv.Itoa(int(c.Source)), owner: t.alias, name: c.Name,
		shape: shape{class: classOf(c.As), kinds: kinds}, traits: varies,
		table: t, expr: c, filter: isTrue(c),
	}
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
