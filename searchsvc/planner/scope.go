package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// scope is what the names in one clause can mean.
type scope struct {
	*planner
	// parent is the scope of the query around this one, or of the FROM items to its left.
	parent *scope
	ctes   []*cte
	// block is the SELECT whose clause this is, and nil inside FROM and LIMIT.
	block *block
	visible
	items []*item
	// prefer says whether an alias of the select list wins over a column of the same name. If it is
	// nil the column does.
	prefer func(alias *item, found *term) bool

	// inputs are the parameters of the lambdas around the expression, and lambdas counts them.
	inputs  []column
	lambdas int
	// starred is the column for which COLUMNS stands.
	starred *term
	// path is set while a condition is bound for a table inside the subquery that it is over.
	path []step
}

// visible is the names that some FROM items give.
type visible struct {
	// columns is what * lists, so a USING column is there once.
	columns   []column
	relations []*relation
}

type column struct {
	name     string
	term     *term
	relation *relation
	// hidden marks a second name for a column.
	hidden bool
}

// relation is a FROM item as the user knows it.
type relation struct {
	name    string
	columns []column
	// reach gives a term of the table whose whole rows the relation has, by way of * if it is a
	// subquery. It is nil, or gives nil, if there is no such table.
	reach func(name string, find func(*table) *term) *term
	// rest is set if the relation has columns that only DuckDB can name.
	rest *term
}

func (s *scope) nested(names visible) *scope {
	return &scope{planner: s.planner, parent: s, ctes: s.ctes, visible: names}
}

func (s *scope) preferring(prefer func(*item, *term) bool) *scope {
	copied := *s
	copied.prefer = prefer
	return &copied
}

func (s *scope) relation(name string) *relation {
	for ; s != nil; s = s.parent {
		if r := s.ownRelation(name); r != nil {
			return r
		}
	}
	return nil
}

func (v visible) ownRelation(name string) *relation {
	var found *relation
	for _, r := range v.relations {
		if strings.EqualFold(r.name, name) {
			if found != nil {
				fail("two tables are named %s; give one an alias", syntax.Quote(name))
			}
			found = r
		}
	}
	return found
}

func (r *relation) visible() visible { return visible{r.columns, []*relation{r}} }

// pass is a round of looking for a name. Each goes through every scope, from the innermost out.
type pass uint8

const (
	exactKeys pass = iota
	foldedKeys
	// unlistedNames takes any name for a column of a relation whose names are not all known.
	unlistedNames
)

// reference is a column's name as it was written.
type reference struct {
	parts  []string
	quoted bool
}

func (s *scope) resolve(e *syntax.Expr) column {
	if len(e.Names) == 0 {
		fail("a column has no name")
	}
	ref := reference{e.Names, strings.HasSuffix(e.Written(s.text), `"`)}
	if len(ref.parts) > 2 && isSchema(ref.parts[:1]) && s.relation(ref.parts[1]) != nil {
		ref.parts = ref.parts[1:]
	}
	for _, input := range slices.Backward(s.inputs) {
		if strings.EqualFold(input.name, ref.parts[0]) {
			return s.members(input, ref.parts[1:])
		}
	}
	for round := exactKeys; round <= unlistedNames; round++ {
		for around := s; around != nil; around = around.parent {
			if found := around.find(ref, round); found.term != nil {
				s.spend(found.term.size)
				return found
			}
		}
		if round == exactKeys && len(ref.parts) == 1 {
			if t := s.keyword(ref.parts[0]); t != nil {
				return column{name: ref.parts[0], term: t}
			}
		}
	}
	s.failUnknown(ref)
	return column{}
}

// keyword gives what a name means that is no column's: a time, or a table's row as a struct.
func (s *scope) keyword(name string) *term {
	if lower := strings.ToLower(name); strings.HasPrefix(lower, "current_") || strings.HasPrefix(lower, "local") {
		if t := s.clock(lower); t != nil {
			return t
		}
	}
	r := s.relation(name)
	if r == nil {
		return nil
	}
	c := invocation{name: "struct_pack", function: signature.Lookup("struct_pack")}
	for _, member := range r.columns {
		if !member.hidden {
			c.args, c.labels = append(c.args, member.term), append(c.labels, member.name)
		}
	}
	return s.scalar(c)
}

func (s *scope) find(ref reference, round pass) column {
	if len(ref.parts) > 1 {
		if r := s.ownRelation(ref.parts[0]); r != nil {
			if found := s.findIn(r.visible(), reference{ref.parts[1:], ref.quoted}, round); found.term != nil {
				return found
			}
		}
	}
	found := s.findIn(s.visible, ref, round)
	if round != exactKeys || found.term != nil && (s.prefer == nil || len(ref.parts) > 1) {
		return found
	}
	alias := s.alias(ref.parts[0])
	if alias == nil || found.term != nil && !s.prefer(alias, found.term) {
		return found
	}
	aliased := column{name: alias.name, term: s.bindItem(alias)}
	if len(ref.parts) > 1 && !hasMembers(aliased.term) {
		return found
	}
	return s.members(aliased, ref.parts[1:])
}

func (s *scope) alias(name string) *item {
	var folded *item
	for _, candidate := range s.items {
		switch {
		case !candidate.aliased || candidate.binding:
		case candidate.name == name:
			return candidate
		case folded == nil && strings.EqualFold(candidate.name, name):
			folded = candidate
		}
	}
	return folded
}

func (p *planner) findIn(v visible, ref reference, round pass) column {
	name := strings.Join(ref.parts, ".")
	attribute := func(find func(*table) *term) column {
		t := reachOne(v.relations, name, find)
		if t == nil {
			return column{}
		}
		return column{name: name, term: t}
	}
	switch round {
	case foldedKeys:
		return attribute(func(t *table) *term {
			key, found := foldedKey(p.keysOf(t.request.Table), name)
			if !found {
				return nil
			}
			name = key
			return p.attribute(t, query.Field, key)
		})
	case unlistedNames:
		for _, r := range v.relations {
			if r.rest != nil {
				t := term{op: opColumn, form: r.rest.owner + "." + syntax.Quote(ref.parts[0]), owner: r.rest.owner, name: ref.parts[0], shape: of(signature.Any), traits: varies}
				return p.members(column{name: t.name, term: p.add(t)}, ref.parts[1:])
			}
		}
		return attribute(func(t *table) *term {
			if p.keysOf(t.request.Table).Complete() {
				return nil
			}
			return p.unseenAttribute(t, query.Field, name)
		})
	default:
	}

	if found := named(v.columns, name, true); found.term != nil {
		return found
	}
	folded := named(v.columns, name, false)
	if folded.term != nil && !ref.quoted {
		return folded
	}
	if found := attribute(func(t *table) *term { return p.attribute(t, query.Field, name) }); found.term != nil {
		return found
	}
	if folded.term == nil && len(ref.parts) > 1 {
		if whole := p.findIn(v, reference{parts: ref.parts[:1]}, round); whole.term != nil && hasMembers(whole.term) && (whole.relation != nil || !whole.term.loose()) {
			return p.members(whole, ref.parts[1:])
		}
	}
	return folded
}

func hasMembers(t *term) bool {
	return t.class == signature.Other || t.class == signature.Any || t.class == signature.JSON || t.loose()
}

func (p *planner) members(whole column, path []string) column {
	object := whole.term
	for _, name := range path {
		whole = column{name: name, term: p.member(whole.term, name)}
	}
	if len(path) > 1 && object.class == signature.JSON {
		// As among attributes, a literal key with dots in it wins.
		key := strings.Join(path, ".")
		literal := p.member(object, key)
		if _, flat := p.keyOfObject(object, key); !flat {
			literal = p.coalesce([]*term{literal, whole.term})
		}
		whole.term = literal
	}
	return whole
}

func named(columns []column, name string, exact bool) column {
	var found column
	for _, c := range columns {
		switch {
		case c.name != name && (exact || !strings.EqualFold(c.name, name)):
		case found.term == nil || found.hidden && !c.hidden:
			found = c
		case c.relation != found.relation && !c.hidden:
			failAmbiguous(name)
		}
	}
	return found
}

func failAmbiguous(name string) {
	fail("%s is ambiguous: more than one table has it, so put the table's name or alias before it", syntax.Quote(name))
}

// foldedKey finds the key that differs from a name only in case. Of several it takes the last in
// byte order, which is the one in lower case if there is one.
func foldedKey(keys query.Keys, name string) (string, bool) {
	var best string
	for _, key := range keys.Names() {
		if strings.EqualFold(key, name) {
			best = max(best, key)
		}
	}
	return best, best != ""
}

// reachOne gives the term that one of the relations has, or nil if none does.
func reachOne(relations []*relation, name string, find func(*table) *term) *term {
	var found *term
	for _, r := range relations {
		if r.reach == nil {
			continue
		}
		if t := r.reach(name, find); t != nil && found != nil {
			failAmbiguous(name)
		} else if t != nil {
			found = t
		}
	}
	return found
}

// ofRow gives a term of the whole row of the nearest table. With anyTable, the first of several will do.
func (s *scope) ofRow(function string, within *relation, anyTable bool, find func(*table) *term) *term {
	for _, relations := range s.nearest(within) {
		if anyTable {
			for i := range relations {
				if t := reachOne(relations[i:i+1], function, find); t != nil {
					return t
				}
			}
		} else if t := reachOne(relations, function, find); t != nil {
			return t
		}
	}
	fail("%s needs the rows of logs, traces, metrics or rejected, or of a subquery that selects * from one", function)
	return nil
}

// nearest lists the relations of each scope from the innermost out, or else only the one named.
func (s *scope) nearest(within *relation) [][]*relation {
	if within != nil {
		return [][]*relation{{within}}
	}
	var groups [][]*relation
	for ; s != nil; s = s.parent {
		if len(s.relations) > 0 {
			groups = append(groups, s.relations)
		}
	}
	return groups
}

// field is field('key'), attr('key') or resource('key').
func (s *scope) field(function string, within *relation, key string) *term {
	source := attributeFunctions[function]
	seen := func(t *table) *term {
		if builtin := t.builtin(key); builtin != nil && source == query.Field {
			return builtin
		}
		return s.attribute(t, source, key)
	}
	folded := func(t *table) *term {
		if other, ok := foldedKey(s.keysOf(t.request.Table), key); ok && source == query.Field {
			return s.attribute(t, source, other)
		}
		return nil
	}
	if groups := s.nearest(within); len(groups) > 0 {
		for _, find := range [...]func(*table) *term{seen, folded} {
			if t := reachOne(groups[0], key, find); t != nil {
				return t
			}
		}
	}
	return s.ofRow(function, within, true, func(t *table) *term {
		if found := seen(t); found != nil {
			return found
		}
		return s.unseenAttribute(t, source, key)
	})
}

func (s *scope) positional(position int) column {
	listed := slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return c.hidden })
	if position < 1 || position > len(listed) {
		fail("#%d is not among the %d columns", position, len(listed))
	}
	return listed[position-1]
}

func (s *scope) failUnknown(ref reference) {
	if len(ref.parts) > 1 && s.relation(ref.parts[0]) != nil {
		ref.parts = ref.parts[1:]
	}
	var names []string
	for around := s; around != nil; around = around.parent {
		for _, c := range around.columns {
			names = append(names, c.name)
		}
		for _, alias := range around.items {
			if alias.aliased && !alias.binding {
				names = append(names, alias.name)
			}
		}
		reachOne(around.relations, "", func(t *table) *term {
			names = append(names, s.keysOf(t.request.Table).Names()...)
			return nil
		})
	}
	name := strings.Join(ref.parts, ".")
	hint := ""
	if ref.quoted && !strings.Contains(name, ".") && suggest(name, names) == "" {
		hint = "; text takes single quotes"
	}
	fail("there is no column %s%s%s", syntax.Quote(name), suggestColumn(name, names), hint)
}
