package store

import (
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
)

// A batch holds a resource's attributes once, but a flush gives every row its own four bytes or
// more for each. So a flush ends at flushValues of them, which ordinary rows never reach, and a
// request is refused if it alone could take the process's memory, at every replay again.
const (
	flushValues      = 24 << 20
	maxRequestValues = 4 * flushValues
)

// load is what some batches weigh, in each measure that limits a flush.
type load struct{ rows, bytes, values int64 }

func loadOf(b *batch.Batch) load {
	rows := int64(b.Rows)
	// Keys past the cap share the overflow column.
	return load{rows, int64(b.Size()), min(int64(b.Values), rows*catalog.MaxFields)}
}

func (l load) plus(other load) load {
	return load{l.rows + other.rows, l.bytes + other.bytes, l.values + other.values}
}

func (l load) minus(other load) load {
	return load{l.rows - other.rows, l.bytes - other.bytes, l.values - other.values}
}

func (l load) fillsFlush(limits Limits) bool {
	return l.rows >= int64(limits.FlushRows) || l.bytes >= limits.FlushBytes || l.values >= flushValues
}
