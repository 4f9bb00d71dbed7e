// Package restore turns stored columns back into OTLP. It is the inverse of packages batch and
// pivot: rows come back in the order of their set, and neighbours share the resource, scope and
// metric that they agree on.
package restore

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/schema"
)

// cell is one value of one row. The zero value is NULL.
type cell struct {
	schema.Key
	present bool
	word    int64
	text    string
	// exact is the text of what the _exact column says about the value, if anything.
	exact string
}

// reader holds one row of a set at a time.
type reader struct {
	builtins   [schema.NanosOffset]cell
	attributes [schema.Resource + 1][]cell
	groups

	table  schema.Table
	walker jsontext.Walker
	// err is the first failure. Reading a row goes on after it.
	err error
}

// eachRow calls restore once for each row of a set, which must be of this table.
func eachRow(set *column.Set, table schema.Table, restore func(*reader)) error {
	if set.Rows > 0 && set.Table != table {
		return fmt.Errorf("restore %s: the rows are of table %s", table, set.Table)
	}
	r := &reader{table: table}
	starts, values := byRow(set)
	for row := range set.Rows {
		r.load(set, values[starts[row]:starts[row+1]])
		if restore(r); r.err != nil {
			return fmt.Errorf("restore row %d of %s: %w", row, table, r.err)
		}
	}
	return nil
}

// value is an entry of one of a set's columns.
type value struct{ column, entry uint32 }

// byRow lists each row's values, so that a row costs nothing for the columns that it lacks.
func byRow(set *column.Set) (starts []int, values []value) {
	starts = make([]int, set.Rows+2)
	for i := range set.Columns {
		for row := range set.Columns[i].All {
			starts[row+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	values = make([]value, starts[set.Rows+1])
	for i := range set.Columns {
		for row, entry := range set.Columns[i].All {
			values[starts[row+1]] = value{uint32(i), uint32(entry)}
			starts[row+1]++
		}
	}
	return starts, values
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) load(set *column.Set, values []value) {
	for _, field := range r.table.Builtins() {
		r.builtins[field.ID] = cell{}
	}
	for place := range r.attributes {
		r.attributes[place] = r.attributes[place][:0]
	}
	for _, v := range values {
		from := &set.Columns[v.column]
		c := cell{Key: from.Key, present: true}
		if from.Kind.IsFixed() {
			c.word = from.Words[v.entry]
		} else {
			c.text = from.Text.String(int(v.entry))
		}
		if from.Place == schema.Builtin && from.ID > 0 && from.ID < schema.NanosOffset {
			r.builtins[from.ID] = c
		} else {
			r.addAttribute(c)
		}
	}
	r.eachMember(schema.Overflow, r.addOverflowed)
	r.eachMember(schema.Exact, r.addExact)
}

func (r *reader) addAttribute(c cell) {
	if c.Place == schema.Builtin || c.Place > schema.Resource || c.Kind > schema.JSON {
		r.fail(fmt.Errorf("%s cannot be an attribute", c.Key))
		return
	}
	r.attributes[c.Place] = append(r.attributes[c.Place], c)
}

// eachMember walks a column whose values are JSON objects keyed by schema.Key.String.
func (r *reader) eachMember(field schema.Field, visit func(schema.Key, jsontext.Value)) {
	c := &r.builtins[field.ID]
	valid := !c.present || r.walker.Members([]byte(c.text), func(name []byte, member jsontext.Value) {
		if key, err := schema.ParseKey(string(name)); err != nil {
			r.fail(fmt.Errorf("%s: %w", field.Name, err))
		} else {
			visit(key, member)
		}
	})
	if !valid {
		r.fail(fmt.Errorf("%s is not a JSON object", field.Name))
	}
}

func (r *reader) addOverflowed(key schema.Key, member jsontext.Value) {
	c := cell{Key: key, present: true, word: member.Word, text: string(member.Text)}
	switch {
	case key.Kind == schema.Bytes:
		c.text = string(r.base64(c.text))
	case key.Kind == schema.Double && member.Kind == schema.String:
		c.word = int64(math.Float64bits(r.parseDouble(c.text)))
	}
	r.addAttribute(c)
}

func (r *reader) addExact(key schema.Key, member jsontext.Value) {
	c := r.find(key)
	switch {
	case c == nil:
		r.fail(fmt.Errorf("%s names %s, which the row does not have", schema.Exact.Name, key))
	case member.Kind == schema.Int:
		c.present, c.word, c.exact = true, member.Word, strconv.FormatInt(member.Word, 10)
	default:
		c.exact = string(member.Text)
	}
}

func (r *reader) find(key schema.Key) *cell {
	if field, ok := r.table.Builtin(key.Name); ok && key == field.Key {
		return &r.builtins[field.ID]
	}
	if key.Place <= schema.Resource {
		if i := slices.IndexFunc(r.attributes[key.Place], func(c cell) bool { return c.Key == key }); i >= 0 {
			return &r.attributes[key.Place][i]
		}
	}
	return nil
}

func (r *reader) base64(text string) []byte {
	bytes, err := base64.StdEncoding.DecodeString(text)
	r.fail(err)
	return bytes
}

func (r *reader) parseDouble(text string) float64 {
	f, err := strconv.ParseFloat(text, 64)
	r.fail(err)
	return f
}
