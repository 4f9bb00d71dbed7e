// Package batch turns an OTLP request into the one form in which the WAL, the buffer and Flight
// carry it, and reads that form a column at a time. docs/formats/batch.md describes the bytes.
package batch

import (
	"bytes"
	"encoding/binary"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/openwit/openwit/internal/schema"
)

// Origin is what is known about a payload only once it is in the WAL.
type Origin struct {
	Dataset string
	// FirstID is the _id of row 0; the other rows follow on.
	FirstID    int64
	ReceivedAt int64
}

// Batch is the rows that one delivery gave to one table. It never changes, and is safe for
// concurrent use.
type Batch struct {
	Origin
	Table schema.Table
	Rows  int
	// Values counts the stored values, each once for every row that has it. As columns they take
	// four bytes or more apiece, however little the payload spends on those that rows share.
	Values int
	// MinTime and MaxTime are the least and the greatest timestamp.
	MinTime, MaxTime int64
	Payload          []byte

	body body
	// groups says, for each tier above the row, where the list of its groups' first rows lies.
	groups [perRow]struct{ at, count uint32 }
	// tags holds one byte of the hash of each column's key, so that finding a key reads few others.
	tags []byte

	derive  sync.Once
	derived []schema.Key
	more    bool
}

// Size is the memory that the batch holds, in bytes.
func (b *Batch) Size() int { return int(unsafe.Sizeof(*b)) + cap(b.Payload) + cap(b.tags) }

// Columns is the number of stored columns.
func (b *Batch) Columns() int { return len(b.tags) }

// Label is a key as batches store it: its place, its kind, then its name.
type Label []byte

// LabelOf gives the label of a key.
func LabelOf(key schema.Key) Label {
	return append(Label{byte(key.Place), byte(key.Kind)}, key.Name...)
}

// Key gives the key, with a name of its own that does not hold the payload in memory.
func (l Label) Key() schema.Key {
	return schema.Key{Place: l.Place(), Kind: l.Kind(), Name: string(l[2:])}
}

// Place gives the key's place.
func (l Label) Place() schema.Place { return schema.Place(l[0]) }

// Kind gives the key's kind.
func (l Label) Kind() schema.Kind { return schema.Kind(l[1]) }

func (l Label) tag() byte { return byte(xxh3.Hash(l)) }

// offset reads entry i of the Arrow offsets that start at the given place.
func (b *Batch) offset(at, i int) int { return int(binary.LittleEndian.Uint32(b.Payload[at+4*i:])) }

// Label gives the label of column i, without copying it.
func (b *Batch) Label(i int) Label {
	keys := b.Payload[b.body.keysAt():]
	return keys[b.offset(headerSize, i):b.offset(headerSize, i+1)]
}

// Ref is the place of a column in its batch.
type Ref uint32

// Ref gives the place of column i.
func (b *Batch) Ref(i int) Ref { return Ref(b.body.dataAt() + b.offset(b.body.dataOffsetsAt(), i)) }

// Find gives the place of the column with this label, or false if no row has a value in it.
func (b *Batch) Find(label Label) (Ref, bool) {
	tag := label.tag()
	for i := 0; ; i++ {
		skipped := bytes.IndexByte(b.tags[i:], tag)
		if skipped < 0 {
			return 0, false
		}
		if i += skipped; bytes.Equal(b.Label(i), label) {
			return b.Ref(i), true
		}
	}
}

// Column is the values of one key in one batch, in row order.
type Column struct {
	// Count is the number of values.
	Count int
	// Shared says that each value belongs to a resource, a scope or a metric, and so to many rows.
	Shared bool
	// Text starts with the values of a kind that is not fixed, laid end to end, and runs on past them.
	Text []byte

	skipped, numbers, starts packed
}

// Read points c at one of the batch's columns. It copies and decodes no value.
func (b *Batch) Read(ref Ref, c *Column) {
	data := b.Payload[ref:]
	count, size := binary.Uvarint(data[1:])
	t := tier(data[0])
	c.Count, c.Shared = int(count), t != perRow
	c.Text = c.numbers.read(c.skipped.read(data[1+size:], c.Count), c.Count)
	if c.Shared {
		c.starts.read(b.Payload[b.groups[t].at:], int(b.groups[t].count)+1)
	}
}

// Number gives value i of a fixed kind, or the length of value i of any other kind.
func (c *Column) Number(i int) int64 { return c.numbers.at(i) }

// AppendNumbers appends the Number of every value.
func (c *Column) AppendNumbers(dst []int64) []int64 { return c.numbers.appendTo(dst, c.Count) }

// AppendRows appends the Row of every value.
func (c *Column) AppendRows(dst []int64) []int64 {
	dst = c.skipped.appendTo(dst, c.Count)
	rows := dst[len(dst)-c.Count:]
	for i := range rows {
		rows[i] += int64(i)
	}
	return dst
}

// Row gives the row that has value i, in a column that is not Shared.
func (c *Column) Row(i int) int { return i + int(c.skipped.at(i)) }

// Rows gives the rows that have value i, from start up to, but not including, end.
func (c *Column) Rows(i int) (start, end int) {
	position := c.Row(i)
	if !c.Shared {
		return position, position + 1
	}
	return int(c.starts.at(position)), int(c.starts.at(position + 1))
}

var timestampLabel = LabelOf(schema.Timestamp.Key)

// AppendTimes appends the timestamp of every row: its stored one, else the time of receipt.
func (b *Batch) AppendTimes(dst []int64) []int64 {
	var c Column
	if ref, ok := b.Find(timestampLabel); ok {
		b.Read(ref, &c)
	}
	if c.Count == b.Rows {
		return c.AppendNumbers(dst)
	}
	first := len(dst)
	for range b.Rows {
		dst = append(dst, b.ReceivedAt)
	}
	for i := range c.Count {
		dst[first+c.Row(i)] = c.Number(i)
	}
	return dst
}
