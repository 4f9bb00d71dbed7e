// Package pivot turns batches, which each hold a few rows of every column, into columns that each
// hold every row. It decides which rows share a file, in what order, and which columns get a
// dictionary.
package pivot

import (
	"cmp"
	"slices"
	"sync"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// maxSetDerived bounds the keys without a column that a file's footer lists.
const maxSetDerived = 4096

// Selection is some rows of one table's batches, in an order of its own. It is safe for
// concurrent use.
type Selection struct {
	// sources lists the batches that give it a row.
	sources []source
	rows    int

	// Each of these is computed at its first use.
	directory func() []keyEntry
	services  func() *column.Vector
}

// source is a batch, and those of its rows that are selected.
type source struct {
	*batch.Batch
	// stretches ascend by start.
	stretches []stretch
	// whole says that they cover all of the batch's rows.
	whole bool
}

// stretch is neighbouring rows of a batch, from start up to end, that are neighbours in a selection
// too, from its row place on. The records of one resource stay together, so most work is done once
// for a stretch rather than once for a row.
type stretch struct{ start, end, place uint32 }

func newSelection(sources []source, rows int) *Selection {
	s := &Selection{sources: sources, rows: rows}
	s.directory = sync.OnceValue(s.readDirectory)
	s.services = sync.OnceValue(func() *column.Vector { return s.Column(schema.Service.Key) })
	return s
}

// All selects every row of one table's batches, whatever their datasets, in the order given. It
// reads nothing yet.
func All(batches []*batch.Batch) *Selection {
	sources, stretches, rows := make([]source, len(batches)), make([]stretch, len(batches)), 0
	for i, b := range batches {
		stretches[i] = stretch{end: uint32(b.Rows), place: uint32(rows)}
		sources[i] = source{Batch: b, stretches: stretches[i : i+1], whole: true}
		rows += b.Rows
	}
	return newSelection(sources, rows)
}

// Rows is the number of rows.
func (s *Selection) Rows() int { return s.rows }

// Dataset is the dataset of the rows, which for All is that of the first.
func (s *Selection) Dataset() string {
	if len(s.sources) == 0 {
		return ""
	}
	return s.sources[0].Dataset
}

// Services lists the rows' distinct services, sorted.
func (s *Selection) Services() []string {
	services := s.services()
	if services == nil {
		return nil
	}
	names := make([]string, services.Entries())
	for i := range names {
		names[i] = services.Text.String(i)
	}
	slices.Sort(names)
	return names
}

// KeyUse tells how a selection uses an attribute key.
type KeyUse struct {
	schema.Key
	// Service is the service of the first row to arrive with the key.
	Service string
	// Rows is the number of rows that have it.
	Rows int
}

// Keys lists every attribute key that has a value, in the order of arrival.
func (s *Selection) Keys() []KeyUse {
	var uses []KeyUse
	for _, entry := range s.directory() {
		if entry.key.Place != schema.Builtin {
			services := s.services()
			service := services.Text.String(services.Entry(int(entry.firstRow)))
			uses = append(uses, KeyUse{Key: entry.key, Service: service, Rows: entry.rows})
		}
	}
	return uses
}

// DerivedKeys lists the body keys and nested paths of the batches that the rows come from, and
// says whether that list was cut short.
func (s *Selection) DerivedKeys() (keys []schema.Key, more bool) {
	return s.derive(&batch.KeyList{Limit: batch.MaxDerivedKeys})
}

func (s *Selection) derive(list *batch.KeyList) (keys []schema.Key, more bool) {
	for i := 0; i < len(s.sources) && !list.More; i++ {
		derived, cut := s.sources[i].DerivedKeys()
		for _, key := range derived {
			list.Add(key)
		}
		more = more || cut
	}
	return list.Keys(), more || list.More
}

// Column gives one built-in or attribute column, or nil if no row has a value in it. It costs
// about as much as that column's values, and a look at each batch.
func (s *Selection) Column(key schema.Key) *column.Vector {
	w := getWorkspace(s.rows)
	defer w.release()
	if !s.supply(&w.cells, key) {
		label := batch.LabelOf(key)
		for i := range s.sources {
			if ref, ok := s.sources[i].Find(label); ok {
				s.collect(&w.cells, key.Kind, part{uint32(i), ref})
			}
		}
	}
	return w.build(key)
}

// Set gives all columns. Attribute keys that have no id go to the overflow column.
func (s *Selection) Set(ids map[schema.Key]schema.FieldID) *column.Set {
	set := &column.Set{Dataset: s.Dataset(), Rows: s.rows}
	if s.rows == 0 {
		return set
	}
	set.Table = s.sources[0].Table
	w := getWorkspace(s.rows)
	defer w.release()
	add := func(field schema.Field, values *column.Vector) {
		set.Columns = append(set.Columns, column.Column{Field: field, Vector: *values})
	}
	for _, field := range [...]schema.Field{schema.Timestamp, schema.ReceivedAt, schema.Dataset, schema.RowID} {
		s.supply(&w.cells, field.Key)
		add(field, w.build(field.Key))
	}

	var overflowing []keyEntry
	for _, entry := range s.directory() {
		id, hasID := ids[entry.key]
		if entry.key.Place == schema.Builtin {
			field, _ := set.Table.Builtin(entry.key.Name)
			id, hasID = field.ID, true
		}
		switch {
		case !hasID:
			overflowing = append(overflowing, entry)
		case entry.key != schema.Timestamp.Key:
			s.collect(&w.cells, entry.key.Kind, entry.parts...)
			add(schema.Field{ID: id, Key: entry.key}, w.build(entry.key))
		}
	}
	if len(overflowing) > 0 {
		add(schema.Overflow, s.overflow(w, overflowing))
	}
	slices.SortFunc(set.Columns, func(a, b column.Column) int { return cmp.Compare(a.ID, b.ID) })

	derived := batch.KeyList{Limit: maxSetDerived}
	for _, entry := range overflowing {
		derived.Add(entry.key)
	}
	set.Derived, set.MoreDerived = s.derive(&derived)
	return set
}
