package planner

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
)

// expand gives the items that an entry of a select list stands for. Their terms are bound later.
func (s *scope) expand(e *syntax.Expr) []*item {
	if e.Class == syntax.Star && e.Alias == "" {
		return s.star(e)
	}
	if star, keep := namePattern(e); star != nil {
		return slices.DeleteFunc(s.star(star), func(i *item) bool { return !keep(i.name) })
	}
	isColumns := func(e *syntax.Expr) bool { return e.Class == syntax.Star && e.Columns }
	star := e.Find(func(e *syntax.Expr) bool { return isColumns(e) || e.Type == syntax.Unpack })
	if star == nil || !isColumns(star) {
		return []*item{{name: e.Alias, aliased: e.Alias != "", expr: e}}
	}
	if e.Find(func(other *syntax.Expr) bool {
		return isColumns(other) && other.Written(s.text) != star.Written(s.text)
	}) != nil {
		fail("one expression has two different COLUMNS")
	}
	return mapped(s.star(star), func(i *item) *item {
		return &item{name: aliasFor(i.name, e.Alias, star), aliased: e.Alias != "", expr: e, starred: s.bindItem(i)}
	})
}

// aliasFor fills in \0, \1 and so on from the expression by which COLUMNS chose a name.
func aliasFor(name, alias string, star *syntax.Expr) string {
	groups := []string{name}
	if star.Inner != nil && star.Inner.Class == syntax.Constant {
		groups = append(groups, compileNames(star.Inner.Literal.Text).FindStringSubmatch(name)[1:]...)
	}
	for i, group := range groups {
		alias = strings.ReplaceAll(alias, `\`+strconv.Itoa(i), group)
	}
	return cmp.Or(alias, name)
}

func compileNames(expression string) *regexp.Regexp {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		fail("COLUMNS: %v", err)
	}
	return compiled
}

// namePattern reads `* LIKE 'pattern'` and its kin. The star is nil for any other expression.
func namePattern(e *syntax.Expr) (star *syntax.Expr, keep func(name string) bool) {
	wanted := true
	if e.Type == syntax.Not && len(e.Children) == 1 {
		e, wanted = e.Children[0], false
	}
	if len(e.Arguments) != 2 || e.Arguments[0].Expr.Class != syntax.Star || e.Arguments[0].Expr.Columns {
		return nil, nil
	}
	name, text := e.FunctionName(), e.Arguments[1].Expr.Literal
	var matcher *regexp.Regexp
	if translate := translator(name, false); translate != nil && text.Kind == syntax.StringLiteral {
		matcher = translate(text.Text, "", foldingOf(name))
	}
	if matcher == nil {
		fail("* can be matched only with a constant pattern of LIKE, ILIKE or SIMILAR TO")
	}
	wanted = wanted != (name[0] == '!')
	return e.Arguments[0].Expr, func(name string) bool { return matcher.MatchString(name) == wanted }
}

func (s *scope) underStar(e *syntax.Expr) visible {
	if e.Relation == "" {
		if len(s.relations) == 0 {
			fail("* needs a FROM clause")
		}
		return s.visible
	}
	r := s.ownRelation(e.Relation)
	if r == nil {
		fail("there is no table %s in FROM", syntax.Quote(e.Relation))
	}
	return r.visible()
}

// starredRelations adds the relations whose whole rows a star selects.
func (s *scope) starredRelations(e *syntax.Expr, relations []*relation) []*relation {
	for _, r := range s.underStar(e).relations {
		if !slices.Contains(relations, r) {
			relations = append(relations, r)
		}
	}
	return relations
}

func (s *scope) star(e *syntax.Expr) []*item {
	if e.Inner != nil {
		return s.chosenColumns(e.Inner)
	}
	v := s.underStar(e)
	listed := slices.DeleteFunc(slices.Clone(v.columns), func(c column) bool { return c.hidden })
	s.spend(len(listed))
	items := mapped(listed, func(c column) *item { return &item{name: c.name, term: c.term} })
	change := func(clause string, wanted syntax.QualifiedColumn, apply func(i int)) {
		found := false
		for i, c := range listed {
			if strings.EqualFold(c.name, wanted.Column) && (wanted.Table == "" || c.relation != nil && strings.EqualFold(c.relation.name, wanted.Table)) && items[i] != nil {
				found = true
				apply(i)
			}
		}
		if !found {
			fail("%s names %s, which is not among the columns of *", clause, syntax.Quote(wanted.Column))
		}
	}
	for _, replacement := range e.Replace {
		change("REPLACE", syntax.QualifiedColumn{Column: replacement.Name}, func(i int) { items[i].term, items[i].expr = nil, replacement.Expr })
	}
	for _, rename := range e.Rename {
		change("RENAME", rename.From, func(i int) { items[i].name, items[i].aliased = rename.To, true })
	}
	unqualified := mapped(e.Exclude, func(name string) syntax.QualifiedColumn { return syntax.QualifiedColumn{Column: name} })
	for _, excluded := range append(unqualified, e.QualifiedExclude...) {
		change("EXCLUDE", excluded, func(i int) { items[i] = nil })
	}
	for _, r := range v.relations {
		if r.rest != nil {
			items = append(items, &item{name: "*", term: r.rest})
		}
	}
	return slices.DeleteFunc(items, func(i *item) bool { return i == nil })
}

// chosenColumns is COLUMNS('regexp') or COLUMNS(['name', …]).
func (s *scope) chosenColumns(by *syntax.Expr) []*item {
	var items []*item
	switch {
	case by.Literal.Kind == syntax.StringLiteral:
		matcher := compileNames(by.Literal.Text)
		items = slices.DeleteFunc(s.star(&syntax.Expr{}), func(i *item) bool { return !matcher.MatchString(i.name) })
	case by.FunctionName() == "list_value" && all(by.Arguments, func(a syntax.Argument) bool { return a.Expr.Literal.Kind == syntax.StringLiteral }):
		items = mapped(by.Arguments, func(a syntax.Argument) *item {
			found := s.resolve(columnRef(a.Expr.Literal.Text))
			return &item{name: found.name, term: found.term}
		})
	default:
		fail("COLUMNS takes *, a regular expression or a list of names")
	}
	if len(items) == 0 {
		fail("COLUMNS(%s) matches no column", by.Label(s.text))
	}
	return items
}

func columnRef(names ...string) *syntax.Expr {
	return &syntax.Expr{Class: syntax.ColumnRef, Names: names}
}
