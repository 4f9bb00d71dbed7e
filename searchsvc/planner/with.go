package planner

import (
	"slices"

	"github.com/openwit/openwit/searchsvc/planner/syntax"
)

// cte is an entry of WITH. One that only filters and computes a table's rows is bound anew for each
// use, so that each has a scan of its own. Any other is a source that its uses share.
type cte struct {
	name    string
	columns []string
	shared  *source

	scope *scope
	node  *syntax.Node
	// unused is the block that was bound to check the definition, until the first use takes it.
	unused *block
}

// with binds a query's CTEs, of which holder is to write the shared ones, and gives the scope that has them.
func (s *scope) with(node *syntax.Node, holder *block) *scope {
	for _, entry := range node.With.Entries {
		definition := entry.Definition
		c := &cte{name: entry.Name, columns: definition.Columns, scope: s, node: definition.Query}
		after := *s
		after.ctes = append(slices.Clip(s.ctes), c)
		s.spend(len(after.ctes) / 8)
		materialized := definition.Materialized == "CTE_MATERIALIZE_ALWAYS"
		if c.node != nil && c.node.Type == syntax.RecursiveNode {
			after.with(c.node, holder).recursion(c)
		} else if c.unused = s.query(c.node); materialized || c.unused.plainTable() == nil {
			c.share(s.newSource([]*block{c.unused}, ""))
		}
		if c.shared != nil {
			holder.with = append(holder.with, c.shared)
			if materialized {
				c.shared.options = "MATERIALIZED "
			}
		}
		s = &after
	}
	return s
}

func (c *cte) share(src *source) { c.shared, src.name = src, c.scope.newAlias("w") }

func (s *scope) recursion(c *cte) {
	if len(c.node.KeyTargets) > 0 || len(c.node.Modifiers) > 0 {
		fail("the recursive CTE %s cannot have USING KEY, ORDER BY or LIMIT", syntax.Quote(c.name))
	}
	// The first query does not see the CTE itself.
	before := *s
	before.ctes = slices.DeleteFunc(slices.Clone(s.ctes), func(other *cte) bool { return other == c })
	src := s.newSource([]*block{before.query(c.node.Left)}, "UNION")
	if src.recursive, src.prunable = true, false; c.node.UnionAll {
		src.operator = unionAll
	}
	c.share(src)
	step := s.query(c.node.Right)
	if len(step.outputs) != len(src.shapes) {
		fail("the two queries of %s must have the same number of columns", syntax.Quote(c.name))
	}
	for i, o := range step.outputs {
		step.outputs[i].term = s.convert(o.term, src.shapes[i].class)
	}
	src.branches = append(src.branches, step)
}

func (c *cte) reference(alone bool) input {
	var in input
	switch {
	case c.shared != nil:
		in = c.scope.derive(c.shared)
	case c.unused != nil:
		in, c.unused = c.scope.subselect(c.unused, alone), nil
	default:
		in = c.scope.subselect(c.scope.query(c.node), alone)
	}
	in.relations[0].rename(c.name, c.columns)
	return in
}
