package planner

import (
	"slices"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

const unionAll = "UNION ALL"

// source is the rows of a subquery, a CTE or a set operation. Its columns are named by position.
type source struct {
	branches []*block
	operator string
	shapes   []shape
	// name is set for a CTE, and options is what comes between its AS and its query.
	name, options string
	recursive     bool

	// prunable says that the columns which nothing has used by the time it is written can be left out.
	prunable   bool
	used       map[int]bool
	referenced bool
	// readers counts the FROM items that read it.
	readers int
	sql     string
}

// newSource brings the columns of some blocks to the same types.
func (p *planner) newSource(branches []*block, operator string) *source {
	src := &source{branches: branches, operator: operator}
	width := len(branches[0].outputs)
	for _, b := range branches {
		if len(b.outputs) != width {
			fail("the queries of a %s must have the same number of columns", operator)
		}
	}
	for i := range width {
		terms := mapped(branches, func(b *block) *term { return b.outputs[i].term })
		src.shapes = append(src.shapes, p.unite(terms))
		for j, b := range branches {
			b.outputs[i].term = terms[j]
		}
	}
	src.prunable = all(branches, func(b *block) bool {
		// The queries of a UNION ALL must all leave out the same columns.
		alike := operator == unionAll && !b.distinct && !b.uses(aggregates|unnests)
		return (alike || len(branches) == 1) && !slices.ContainsFunc(b.outputs, output.spreads)
	})
	return src
}

// spreads reports whether an output may be several columns, which DuckDB names.
func (o output) spreads() bool { return o.term.op == opSpread || o.term.op == opRest }

// unite is unify for a column of a set operation, in which no value may turn to NULL.
func (p *planner) unite(terms []*term) shape {
	if len(terms) == 1 {
		return terms[0].settled()
	}
	loose := slices.ContainsFunc(terms, func(t *term) bool { return t.loose() })
	if !loose || all(terms, func(t *term) bool { return t.class.IsNumber() || isNull(t) }) {
		return p.unify(terms)
	}
	if class := commonClass(terms); class != signature.Any && !slices.ContainsFunc(terms, func(t *term) bool { return t.class == signature.Quoted }) {
		return p.unify(terms)
	}
	result := of(signature.Text)
	for i, t := range terms {
		switch terms[i], result.kinds = p.asText(t), result.kinds|t.kinds; {
		case t.class.IsNumber():
			result.kinds |= computedNumber(t.class).kinds
		case !t.loose() && !isNull(t):
			result.kinds |= stringKind
		}
	}
	return result
}

// derived is a FROM item that reads a source.
type derived struct {
	alias  string
	source *source
}

func (derived) push(*table, query.Filter) bool { return false }

func (d derived) write(w *writer) string {
	if d.source.referenced = true; d.source.name != "" {
		return d.source.name + " " + d.alias
	}
	return "(" + w.source(d.source) + ") " + d.alias
}

func (p *planner) derive(src *source) input {
	alias, r := p.newAlias("t"), &relation{}
	src.readers++
	r.reach = func(name string, find func(*table) *term) *term {
		return p.expose(alias, src, name, func(b *block) *term { return b.reach(name, find) })
	}
	for i, o := range src.branches[0].outputs {
		switch {
		case o.spreads():
			r.rest = p.add(term{op: opRest, owner: alias, source: src, shape: of(signature.Any), traits: varies})
			if o.term.op == opRest {
				continue
			}
			// It has its own name unless it turns out to be a struct.
			r.columns = append(r.columns, column{name: o.name, term: p.derivedColumn(alias, src, i), relation: r, hidden: true})
		case !o.hidden:
			r.add(o.name, p.derivedColumn(alias, src, i))
		}
	}
	return single(derived{alias, src}, alias, r)
}

func (p *planner) derivedColumn(alias string, src *source, index int) *term {
	var fields map[string]shape
	if len(src.branches) == 1 && !src.recursive {
		fields = src.branches[0].outputs[index].term.fields
	}
	return p.add(term{
		op: opColumn, form: alias + "." + outputName(index), owner: alias, name: src.branches[0].outputs[index].name,
		source: src, index: index, shape: src.shapes[index], fields: fields, traits: varies,
	})
}

// expose has a source give one more column, of a term that inner finds in its branches. It gives nil
// if there is none, or if another column would change the source's rows.
func (p *planner) expose(alias string, src *source, name string, inner func(*block) *term) *term {
	if src.recursive || len(src.branches) > 1 && src.operator != unionAll ||
		slices.ContainsFunc(src.branches, func(b *block) bool { return b.grouped || b.distinct }) {
		return nil
	}
	p.spend(len(src.branches))
	terms := mapped(src.branches, inner)
	if all(terms, func(t *term) bool { return t == nil }) {
		return nil
	}
	for i, t := range terms {
		if t == nil {
			terms[i] = p.null()
		}
	}
	united := p.unite(terms)
	for i := range src.shapes {
		if slices.EqualFunc(src.branches, terms, func(b *block, t *term) bool { return b.outputs[i].term == t }) {
			return p.derivedColumn(alias, src, i)
		}
	}
	for i, b := range src.branches {
		b.outputs = append(b.outputs, output{name: name, term: terms[i], hidden: true})
	}
	src.shapes = append(src.shapes, united)
	checkWidth(len(src.shapes))
	return p.derivedColumn(alias, src, len(src.shapes)-1)
}

func (s *scope) setOperation(node *syntax.Node) {
	operator, byName := strings.CutSuffix(node.SetOperation, "_BY_NAME")
	if operator != "UNION" && operator != "EXCEPT" && operator != "INTERSECT" || len(node.Children) < 2 {
		fail("the set operation %s is not supported", node.SetOperation)
	}
	if node.SetAll {
		operator += " ALL"
	}
	branches := mapped(node.Children, s.parent.query)
	if byName {
		s.alignByName(branches)
	}
	in := s.derive(s.newSource(branches, operator))
	s.block.from, s.block.owners, s.block.stars, s.visible = in.item, in.owners, in.relations, in.visible
	s.items = s.star(&syntax.Expr{})
	// ORDER BY may name a column as any of the queries does.
	for _, b := range branches[1:] {
		for i, o := range b.outputs[:min(len(b.outputs), len(in.columns))] {
			s.columns = append(s.columns, column{name: o.name, term: in.columns[i].term, hidden: true})
		}
	}
}

func (p *planner) alignByName(branches []*block) {
	var names []string
	for _, b := range branches {
		for _, o := range b.outputs {
			if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, o.name) }) {
				names = append(names, o.name)
			}
		}
		checkWidth(len(names))
	}
	for _, b := range branches {
		given := b.outputs
		p.spend(len(names))
		b.outputs = mapped(names, func(name string) output {
			matching := slices.DeleteFunc(slices.Clone(given), func(o output) bool { return !strings.EqualFold(name, o.name) })
			switch len(matching) {
			case 0:
				return output{name: name, term: p.null()}
			case 1:
				return matching[0]
			}
			fail("a query of UNION BY NAME has two columns named %s", syntax.Quote(name))
			return output{}
		})
	}
}
