package planner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/searchsvc/planner/signature"
	"github.com/openwit/openwit/searchsvc/planner/syntax"
	"github.com/openwit/openwit/searchsvc/query"
)

// fromItem is a bound item of FROM.
type fromItem interface {
	// push tells it that rows may be dropped unless a filter on one of its tables holds. It reports
	// whether all such rows will be. A nil filter only asks.
	push(target *table, filter query.Filter) bool
	write(w *writer) string
}

// input is a FROM clause, or a part of one.
type input struct {
	item fromItem
	visible
	// owners lists the aliases of its items, and tables those of them that are scans.
	owners []string
	tables []*table
}

func single(item fromItem, alias string, r *relation) input {
	in := input{item: item, visible: r.visible(), owners: []string{alias}}
	if t, ok := item.(*table); ok {
		in.tables = []*table{t}
	}
	return in
}

// from binds an item of FROM, which sees the columns of s. alone says that it is the whole clause.
func (s *scope) from(ref *syntax.TableRef, alone bool) input {
	s.descend()
	defer s.ascend()
	var in input
	switch ref.Type {
	case syntax.EmptyRef:
		return input{}
	case syntax.JoinRef:
		in = s.join(ref)
	case syntax.TableName:
		in = s.namedTable(ref, alone)
	case syntax.SubqueryRef:
		in = s.subselect(s.query(ref.Subquery.Node), alone)
	case syntax.ValuesRef:
		in = s.values(ref.Values)
	case syntax.FunctionRef:
		in = s.tableFunction(ref)
	case syntax.ShowRef:
		in = s.show(ref)
	case syntax.PivotRef:
		in = s.subselect(s.query(s.unpivoted(ref)), alone)
	default:
		fail("a table of the kind %s is not supported", ref.Type)
	}
	if ref.Type != syntax.JoinRef {
		in.relations[0].rename(ref.Alias, ref.Columns)
	}
	if ref.Sample != nil {
		in.item = sampled{in.item, " TABLESAMPLE " + sampleSQL(ref.Sample)}
	}
	return in
}

func (r *relation) rename(name string, columns []string) {
	r.name = cmp.Or(name, r.name)
	for i, column := range columns {
		if i >= len(r.columns) || r.columns[i].hidden {
			fail("%s has %d columns, and %d are named", syntax.Quote(r.name), i, len(columns))
		}
		r.columns[i].name = column
	}
}

func (s *scope) namedTable(ref *syntax.TableRef, alone bool) input {
	path := ref.Name.Parts
	if ref.At != nil || len(path) == 0 {
		fail("a table has no versions to read AT")
	}
	name := path[len(path)-1]
	for _, c := range slices.Backward(s.ctes) {
		if len(path) == 1 && strings.EqualFold(c.name, name) {
			return c.reference(alone)
		}
	}
	stored, found := schema.ParseTable(strings.ToLower(name))
	if !found || len(path) > 1 && !isSchema(path[:len(path)-1]) {
		known := append(mapped(schema.Tables[:], schema.Table.String), mapped(s.ctes, func(c *cte) string { return c.name })...)
		listing := "; there are " + strings.Join(known, ", ")
		if strings.EqualFold(path[0], "information_schema") {
			listing = "; SHOW TABLES lists the tables, and DESCRIBE logs the columns of one"
		}
		fail("there is no table %s%s", syntax.Quote(strings.Join(path, ".")), cmp.Or(suggest(name, known), listing))
	}
	t, r := s.table(stored)
	return single(t, t.alias, r)
}

// subselect makes a FROM item of a query. One that only filters and computes a table's rows
// dissolves into that table, so that the query around it can hand the scan its own work too.
func (p *planner) subselect(b *block, alone bool) input {
	t := b.plainTable()
	// Beside another item, a computed column might have to be NULL where it would not be.
	ownColumn := func(o output) bool { return b.owns(o.term) || o.term.op == opJSON && b.owns(o.term.args[0]) }
	if t == nil || !alone && !all(b.outputs, ownColumn) {
		return p.derive(p.newSource([]*block{b}, ""))
	}
	r := &relation{reach: b.reach}
	for _, o := range b.outputs {
		r.add(o.name, o.term)
	}
	return single(t, t.alias, r)
}

// add appends a column, and numbers its name if that is taken, as DuckDB does.
func (r *relation) add(name string, t *term) {
	unique := name
	for n := 1; slices.ContainsFunc(r.columns, func(c column) bool { return c.name == unique }); n++ {
		unique = name + "_" + strconv.Itoa(n)
	}
	r.columns = append(r.columns, column{name: unique, term: t, relation: r})
}

// opaque is a FROM item that is all DuckDB's work.
type opaque struct{ term *term }

func (opaque) push(*table, query.Filter) bool { return false }
func (o opaque) write(w *writer) string       { return w.term(o.term) }

// opaque makes a FROM item of SQL that gives columns of these names and shapes.
func (p *planner) opaque(form string, args []*term, names []string, shapes []shape) input {
	alias, r := p.newAlias("t"), &relation{}
	inner := make([]string, len(names))
	for i, name := range names {
		inner[i] = outputName(i)
		r.add(name, p.add(term{op: opColumn, form: alias + "." + inner[i], owner: alias, name: name, shape: shapes[i], traits: varies}))
	}
	return single(opaque{p.sql(shape{}, form+" "+alias+"("+strings.Join(inner, ", ")+")", args...)}, alias, r)
}

func (s *scope) values(rows [][]*syntax.Expr) input {
	width := len(rows[0])
	checkWidth(width)
	cells := make([]*term, width*len(rows))
	names, shapes := make([]string, width), make([]shape, width)
	for i := range width {
		members := mapped(rows, func(row []*syntax.Expr) *term {
			if len(row) != width {
				fail("the rows of VALUES must all have %d values", width)
			}
			return s.expr(row[i])
		})
		names[i], shapes[i] = "col"+strconv.Itoa(i), s.unify(members)
		for row, member := range members {
			cells[row*width+i] = member
		}
	}
	row := "(" + holes(width, ", ") + ")"
	return s.opaque("(VALUES "+row+strings.Repeat(", "+row, len(rows)-1)+")", cells, names, shapes)
}

func (s *scope) tableFunction(ref *syntax.TableRef) input {
	name := ref.Function.FunctionName()
	if !slices.Contains([]string{"unnest", "range", "generate_series", "json_each", "json_tree"}, name) {
		fail("the table function %s does not exist or is not allowed: a query reads no files and no settings", name)
	}
	args := mapped(ref.Function.Arguments, func(argument syntax.Argument) *term {
		if argument.Name != "" {
			fail("in FROM, %s takes no argument by name", name)
		}
		return s.expr(argument.Expr)
	})
	if len(args) == 0 {
		fail("%s needs an argument", name)
	}
	names, shapes := []string{name}, []shape{{}}
	switch name {
	case "unnest":
		args[0] = s.convert(args[0], signature.List)
		shapes[0] = args[0].member()
	case "range", "generate_series":
		for i, arg := range args {
			if args[i] = s.convert(arg, signature.Int); arg.class == signature.Nanos {
				args[i] = s.asMicros(arg)
			}
		}
		shapes[0] = of(seriesClass(args))
	default:
		args[0] = s.convert(args[0], signature.JSON)
		names = []string{"key", "value", "type", "atom", "id", "parent", "fullkey", "path"}
		shapes = shapesOf("sjsjiiss")
	}
	form, lone := name+"("+holes(len(args), ", ")+")", len(names) == 1
	if ref.Ordinality == "WITH_ORDINALITY" {
		form, names, shapes = form+" WITH ORDINALITY", append(names, "ordinality"), append(shapes, of(signature.Int))
	}
	in := s.opaque(form, args, names, shapes)
	r := in.relations[0]
	if r.name = name; lone && ref.Alias != "" && len(ref.Columns) == 0 {
		r.columns = append(r.columns, column{name: name, term: r.columns[0].term, relation: r, hidden: true})
		r.columns[0].name = ref.Alias
		in.visible = r.visible()
	}
	return in
}

// shapesOf reads the letters of classes.
func shapesOf(letters string) []shape {
	return mapped([]byte(letters), func(letter byte) shape { return of(signature.Class(letter)) })
}

// sampled is an item whose rows are sampled before any filter around it sees them.
type sampled struct {
	item   fromItem
	clause string
}

func (sampled) push(*table, query.Filter) bool { return false }
func (s sampled) write(w *writer) string       { return s.item.write(w) + s.clause }

func sampleSQL(sample *syntax.Sample) string {
	method := strings.ToLower(sample.Method)
	if method != "system" && method != "bernoulli" && method != "reservoir" {
		fail("the sampling method %s is not supported", sample.Method)
	}
	unit := " ROWS)"
	if sample.Percentage {
		unit = " PERCENT)"
	}
	sql := method + "(" + sample.Size.Value.String() + unit
	if sample.Seed >= 0 {
		sql += " REPEATABLE (" + strconv.FormatInt(sample.Seed, 10) + ")"
	}
	return sql
}
