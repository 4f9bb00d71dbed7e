package planner

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/query"
)

// hole stands for an argument in a term's form. No SQL text holds it.
const hole = "\x00"

// term is a bound expression. Terms never change, and equal terms are one pointer.
type term struct {
	// op is one of the constants below, the name of a plainly called function, or empty.
	op string
	// form is the term's SQL, with a hole for each of args.
	form string
	args []*term
	shape
	traits traits

	// value is set for a constant that the planner knows.
	value *value
	// exact is a mixed key's sum, minimum or maximum as text, with every digit.
	exact *term
	// fields holds the shapes of a struct's members, by their names in lower case.
	fields map[string]shape

	// An opColumn has the alias of its FROM item as its owner, and the name that the user knows. If
	// it is a subquery's, it is output index of source. An opQuery or opRest has a source too.
	owner, name string
	source      *source
	index       int

	// These say what a scan of table can compute in the term's place.
	table     *table
	expr      query.Expr
	filter    query.Filter
	aggregate *query.Aggregate
	// implies holds for a row of table wherever a condition does that has no filter.
	implies query.Filter

	id, size, height int
}

// The operations that the planner looks for in terms. None is a function's name.
const (
	opColumn   = "#column"
	opQuery    = "#query"
	opRest     = "#rest" // the columns of a subquery whose names only DuckDB knows
	opSpread   = "#spread"
	opJSON     = "#json"
	opDate     = "#date"
	opAnd      = "#and"
	opOr       = "#or"
	opEqual    = "#equal"
	opAny      = "#any" // = ANY of a subquery
	opCoalesce = "#coalesce"
	opMember   = "#member"  // a key of a JSON object
	opScalar   = "#scalar"  // a subquery's one value
	opRetimed  = "#retimed" // a timestamp cast to another type of timestamp
	opResized  = "#resized" // an integer cast to another type of integer
)

// traits are what a term, or any term inside it, does.
type traits uint8

const (
	// varies marks all that is not the same for every row.
	varies traits = 1 << iota
	volatile
	aggregates
	windows
	unnests
	subqueries
	groupingSets
	// isAggregate marks the call itself, and is not inherited.
	isAggregate
)

// shape is what the planner knows of a term's type.
type shape struct {
	class signature.Class
	// element is the class of the members of a list or of a built-in JSON array, or 0.
	element signature.Class
	// kinds is not empty for an attribute's value, or a list of them. Its class then depends on what
	// has arrived, so the term is loose: it is converted to whatever its place calls for.
	kinds schema.KindSet
	// computed marks a loose number that is no longer the attribute's own value.
	computed bool
}

var (
	stringKind  = schema.KindSet(0).With(schema.String)
	intKind     = schema.KindSet(0).With(schema.Int)
	doubleKind  = schema.KindSet(0).With(schema.Double)
	jsonKind    = schema.KindSet(0).With(schema.JSON)
	numberKinds = intKind | doubleKind
)

func of(class signature.Class) shape { return shape{class: class} }

// computedNumber is the shape of a number that was made from an attribute.
func computedNumber(class signature.Class) shape {
	if class == signature.Int {
		return shape{class: class, kinds: intKind, computed: true}
	}
	return shape{class: class, kinds: doubleKind, computed: true}
}

func (s shape) loose() bool      { return s.kinds != 0 && s.class != signature.List }
func (s shape) hasNumbers() bool { return s.loose() && s.kinds&numberKinds != 0 }

// mixed reports whether the term is the text of values of which some are numbers.
func (s shape) mixed() bool { return s.class == signature.Text && s.hasNumbers() }

// maySpellNumbers is mixed, or else the text of a member of an array, whose types are not recorded.
func (s shape) maySpellNumbers() bool {
	return s.mixed() || s.class == signature.Text && s.kinds == jsonKind
}

func (s shape) textual() bool { return s.class == signature.Text || s.class == signature.Quoted }

// settled is the shape of the term as a column, in which a string constant is plain text.
func (s shape) settled() shape {
	if s.class == signature.Quoted {
		s.class = signature.Text
	}
	return s
}

func (s shape) list() shape {
	if s.class == signature.List {
		return of(signature.List)
	}
	return shape{class: signature.List, element: s.settled().class, kinds: s.kinds, computed: s.computed}
}

func (s shape) member() shape {
	if s.class != signature.List || s.element == 0 {
		return of(signature.Any)
	}
	return shape{class: s.element, kinds: s.kinds, computed: s.computed}
}

// add gives the one term that equals t.
func (p *planner) add(t term) *term {
	p.spend(1)
	key := p.identity[:0]
	key = append(key, byte(t.class), byte(t.element), byte(t.kinds), 0)
	if t.computed {
		key[3] = 1
	}
	for _, part := range [...]string{t.op, t.form, t.owner, t.name} {
		key = append(binary.AppendUvarint(key, uint64(len(part))), part...)
	}
	t.size = 1 + len(t.form)/64
	for _, arg := range t.args {
		key = binary.AppendUvarint(key, uint64(arg.id))
		t.traits |= arg.traits &^ isAggregate
		t.size, t.height = t.size+arg.size, max(t.height, arg.height+1)
	}
	p.identity = key
	if known := p.terms[string(key)]; known != nil {
		return known
	}
	if t.size > maxTerms || t.height > maxDepth {
		failTooLarge()
	}
	if t.filter != nil && t.expr == nil {
		t.expr = query.Truth{Of: t.filter}
	}
	added := new(term)
	*added = t
	added.id = p.newID()
	p.terms[string(key)] = added
	return added
}

func (p *planner) newID() int {
	p.lastID++
	return p.lastID
}

// sql makes a term of which the scan can compute nothing.
func (p *planner) sql(result shape, form string, args ...*term) *term {
	return p.add(term{form: form, args: args, shape: result})
}

func holes(count int, separator string) string {
	return strings.TrimSuffix(strings.Repeat(hole+separator, count), separator)
}

// firmClass is the class that a term is bound to have, whatever it is converted to.
func (t *term) firmClass() signature.Class {
	if t.loose() || t.class == signature.Zoned {
		return signature.Any
	}
	return t.class
}

func (t *term) has(some traits) bool { return t.traits&some != 0 }
func (t *term) constant() bool       { return t.traits == 0 }

// column gives the scan's column that the term is, if it is one.
func (t *term) column() (query.Column, bool) {
	column, ok := t.expr.(query.Column)
	return column, ok
}

// contains reports whether t or a term inside it is wanted. It enters no subquery.
func (t *term) contains(wanted func(*term) bool) bool {
	return wanted(t) || slices.ContainsFunc(t.args, func(arg *term) bool { return arg.contains(wanted) })
}

// conjuncts lists the conditions that must all hold for t to.
func (t *term) conjuncts() []*term {
	switch {
	case t.op == opAnd:
		return t.args
	case t.isBool(true):
		return nil
	}
	return []*term{t}
}

func classOf(typ query.Type) signature.Class {
	return [...]signature.Class{
		query.Text: signature.Text, query.Int: signature.Int, query.Uint: signature.Int, query.Huge: signature.Int,
		query.Float: signature.Float, query.Bool: signature.Bool, query.Time: signature.Nanos,
	}[typ]
}

func mapped[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}

func all[T any](items []T, wanted func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !wanted(item) })
}
