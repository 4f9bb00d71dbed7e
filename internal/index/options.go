package index

import (
	"errors"
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/schema"
)

// Options overrides the automatic choice of indexes. The zero value overrides nothing.
type Options struct {
	// Fields is applied in order, so a later rule wins.
	Fields []Rule `mapstructure:"fields"`
}

// Rule adds indexes to a column, or removes them. An index that the column's type cannot have is
// not added.
type Rule struct {
	// Name is a built-in column, an attribute's key in any place, or "*" for every column.
	Name string `mapstructure:"name"`
	// Table limits the rule to one table, unless it is empty.
	Table  string `mapstructure:"table"`
	Add    []Kind `mapstructure:"add"`
	Remove []Kind `mapstructure:"remove"`
}

const everyColumn = "*"

// Validate refuses a rule that could do nothing, or that contradicts itself.
func (o *Options) Validate() error {
	for i, rule := range o.Fields {
		if err := rule.check(); err != nil {
			return fmt.Errorf("fields[%d]: %w", i, err)
		}
	}
	return nil
}

func (r Rule) check() error {
	if r.Name == "" {
		return errors.New(`name must be a column, an attribute's key, or "*"`)
	}
	if _, known := schema.ParseTable(r.Table); !known && r.Table != "" {
		return fmt.Errorf("table %q is not one of %v", r.Table, schema.Tables)
	}
	named := slices.Concat(r.Add, r.Remove)
	if len(named) == 0 {
		return fmt.Errorf("the rule for %q needs add or remove", r.Name)
	}
	for _, kind := range named {
		if !slices.Contains(kinds, kind) {
			return fmt.Errorf("index kind %q is not one of %v", kind, kinds)
		}
		if slices.Contains(r.Add, kind) && slices.Contains(r.Remove, kind) {
			return fmt.Errorf("the rule for %q both adds and removes %s", r.Name, kind)
		}
	}
	return nil
}

// override gives what the rules say of one index, if they say anything.
func (o *Options) override(table schema.Table, name string, kind Kind) (wanted, ruled bool) {
	for _, rule := range slices.Backward(o.Fields) {
		applies := (rule.Name == name || rule.Name == everyColumn) && (rule.Table == "" || rule.Table == table.String())
		if added := slices.Contains(rule.Add, kind); applies && (added || slices.Contains(rule.Remove, kind)) {
			return added, true
		}
	}
	return false, false
}
