package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/openwit/openwit/internal/schema"
)

// Open checks a payload so thoroughly that no later read of it can fail. It does not copy it, so
// the caller must never change it.
func Open(payload []byte, origin Origin) (*Batch, error) {
	b := &Batch{Origin: origin, Payload: payload}
	if err := b.check(); err != nil {
		return nil, fmt.Errorf("open a batch of %d bytes: %w", len(payload), err)
	}
	b.boundTimes()
	return b, nil
}

func (b *Batch) check() (err error) {
	if b.Table, b.Rows, err = readTrailer(b.Payload); err != nil {
		return err
	}
	if b.body, err = readHeader(b.Payload); err != nil {
		return err
	}
	if !b.offsetsAscend(headerSize, b.body.keyBytes) || !b.offsetsAscend(b.body.dataOffsetsAt(), b.body.dataBytes) {
		return errors.New("its Arrow offsets are out of order")
	}
	columns := b.body.entries - 1
	if !b.readGroups(b.Ref(columns)) {
		return fmt.Errorf("the groups at offset %d do not fit its rows", b.Ref(columns))
	}
	b.tags = make([]byte, columns)
	for i := range b.tags {
		if err := b.checkColumn(i); err != nil {
			return fmt.Errorf("column %d, at offset %d: %w", i, b.Ref(i), err)
		}
		b.tags[i] = b.Label(i).tag()
	}
	return b.checkService()
}

func (b *Batch) offsetsAscend(at, size int) bool {
	previous := 0
	for i := range b.body.entries + 1 {
		offset := b.offset(at, i)
		if offset < previous {
			return false
		}
		previous = offset
	}
	return previous == size
}

// readCount reads a number of values or groups, and returns nil if there cannot be so many.
func (b *Batch) readCount(data []byte) (int, []byte) {
	count, size := binary.Uvarint(data)
	if size <= 0 || count > uint64(b.Rows) {
		return 0, nil
	}
	return int(count), data[size:]
}

// readGroups checks that the groups of each tier, if it has any, cover the rows and are not empty.
func (b *Batch) readGroups(at Ref) bool {
	data := b.Payload[at:]
	for t := range b.groups {
		count, list := b.readCount(data)
		var starts packed
		if data = starts.read(list, count+1); data == nil || starts.at(count) != int64(b.Rows) {
			return false
		}
		for i := range count {
			if start := starts.at(i); start >= starts.at(i+1) || i == 0 && start != 0 {
				return false
			}
		}
		b.groups[t].at, b.groups[t].count = uint32(len(b.Payload)-len(list)), uint32(count)
	}
	return true
}

func (b *Batch) checkColumn(i int) error {
	label, data := b.Label(i), b.Payload[b.Ref(i):b.Ref(i+1)]
	if len(label) < 2 || len(data) == 0 {
		return errors.New("it is empty")
	}
	name := unsafe.String(unsafe.SliceData(label[2:]), len(label)-2)
	t, known := tierOf(b.Table, schema.Key{Place: label.Place(), Kind: label.Kind(), Name: name})
	if !known || t != tier(data[0]) {
		return fmt.Errorf("table %s has no column %.64q of that place and kind", b.Table, name)
	}
	var c Column
	if c.Count, _ = b.readCount(data[1:]); c.Count == 0 {
		return errors.New("its number of values is impossible")
	}
	b.Read(b.Ref(i), &c)
	textBytes := len(c.Text) - (len(b.Payload) - int(b.Ref(i+1)))
	if c.Text == nil || textBytes < 0 {
		return errors.New("it is cut short")
	}
	positions := b.Rows
	if t != perRow {
		positions = int(b.groups[t].count)
	}
	if !c.positionsAscend(positions) {
		return errors.New("its values are out of order or past the last row")
	}
	if !c.numbersFit(label.Kind(), int64(textBytes)) {
		return fmt.Errorf("its values are not of kind %s", label.Kind())
	}
	b.Values += c.rowsWithValue(positions, b.Rows)
	return nil
}

func (c *Column) rowsWithValue(positions, allRows int) (rows int) {
	if c.Count == positions {
		return allRows
	}
	if !c.Shared {
		return c.Count
	}
	for i := range c.Count {
		start, end := c.Rows(i)
		rows += end - start
	}
	return rows
}

// distinct is how many of a list's first count integers must be read to have seen them all.
func (p *packed) distinct(count int) int {
	if p.width == 0 {
		return 1
	}
	return count
}

func (c *Column) positionsAscend(positions int) bool {
	previous := int64(0)
	for i := range c.skipped.distinct(c.Count) {
		skipped := c.skipped.at(i)
		if skipped < previous {
			return false
		}
		previous = skipped
	}
	return previous <= int64(positions-c.Count)
}

func (c *Column) numbersFit(kind schema.Kind, textBytes int64) bool {
	switch kind {
	case schema.Int, schema.Double, schema.Uint, schema.Time:
		return textBytes == 0
	case schema.Bool:
		_, ok := c.sumWithin(0, 1)
		return ok && textBytes == 0
	}
	shortest, longest := int64(0), textBytes
	switch kind {
	case schema.TraceID:
		shortest, longest = 16, 16
	case schema.SpanID:
		shortest, longest = 8, 8
	}
	sum, ok := c.sumWithin(shortest, longest)
	return ok && sum == textBytes
}

// sumWithin adds up the numbers, or returns false if one is out of bounds.
func (c *Column) sumWithin(least, greatest int64) (sum int64, ok bool) {
	distinct := c.numbers.distinct(c.Count)
	for i := range distinct {
		number := c.numbers.at(i)
		if number < least || number > greatest {
			return 0, false
		}
		sum += number
	}
	return sum * int64(c.Count/distinct), true
}

var serviceLabel = LabelOf(schema.Service.Key)

func (b *Batch) checkService() error {
	if ref, ok := b.Find(serviceLabel); ok {
		var c Column
		if b.Read(ref, &c); c.Count == int(b.groups[perResource].count) {
			return nil
		}
	}
	return errors.New("some of its rows have no service")
}

func (b *Batch) boundTimes() {
	var c Column
	if ref, ok := b.Find(timestampLabel); ok {
		b.Read(ref, &c)
	}
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	if c.Count < b.Rows {
		least, greatest = b.ReceivedAt, b.ReceivedAt
	}
	for i := range c.Count {
		least, greatest = min(least, c.Number(i)), max(greatest, c.Number(i))
	}
	b.MinTime, b.MaxTime = least, greatest
}
