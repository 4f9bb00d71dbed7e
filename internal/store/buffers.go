package store

import (
	"slices"
	"sync"
	"time"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
)

// A slow table is flushed once the log has grown by this many buffers behind its oldest row,
// which keeps all of that from being released.
const maxLagInBuffers = 4

// buffers holds each table's unflushed batches, within one budget, and says when to flush them.
type buffers struct {
	limits Limits
	// wake tells the flusher that something may have come due.
	wake chan struct{}
	// appends counts the reservations that are not yet freed.
	appends sync.WaitGroup

	mu     sync.Mutex
	tables [len(schema.Tables)]buffer
	// next is the sequence after the last row added, and added is the bytes of all rows so far.
	next  uint64
	added int64
	// held is the bytes of the batches, and reserved is the bytes on their way through the log.
	held, reserved int64
	// line holds the senders that wait for room, first come first, and lineBytes what they ask for.
	line      []*waiter
	lineBytes int64
	// hurryBelow makes every row below that sequence due.
	hurryBelow uint64
	// refusal, once set, is the answer to every reservation.
	refusal error
	// flushErr is why the last flush failed, if it did.
	flushErr error
}

type buffer struct {
	// batches is shared with readers, so its elements are never overwritten.
	batches  []*batch.Batch
	arrivals []arrival
	load
}

type arrival struct {
	at   time.Time
	load load
	// addedBefore is buffers.added as it was then.
	addedBefore int64
}

func newBuffers(limits Limits) *buffers {
	return &buffers{limits: limits, wake: make(chan struct{}, 1)}
}

func sequenceOf(b *batch.Batch) uint64 {
	_, sequence := schema.SplitRowID(b.FirstID)
	return sequence
}

// add takes replayed batches, which need no reservation.
func (b *buffers) add(batches []*batch.Batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.addLocked(batches)
}

func (b *buffers) addLocked(batches []*batch.Batch) {
	now, startsClock := time.Now(), false
	for _, added := range batches {
		table, weight := &b.tables[added.Table], loadOf(added)
		startsClock = startsClock || len(table.batches) == 0
		table.batches = append(table.batches, added)
		table.arrivals = append(table.arrivals, arrival{at: now, load: weight, addedBefore: b.added})
		table.load = table.plus(weight)
		b.held += weight.bytes
		b.added += weight.bytes
		b.next = sequenceOf(added) + uint64(added.Rows)
	}
	if _, wait := b.dueLocked(now); wait <= 0 || startsClock {
		b.wakeFlusher()
	}
}

// due gives the table to flush next, and how long that can wait.
func (b *buffers) due(now time.Time) (schema.Table, time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.dueLocked(now)
}

func (b *buffers) dueLocked(now time.Time) (schema.Table, time.Duration) {
	var oldest, largest schema.Table
	wait := b.limits.FlushAge
	for _, table := range schema.Tables {
		t := &b.tables[table]
		if len(t.batches) == 0 {
			continue
		}
		if b.added-t.arrivals[0].addedBefore > maxLagInBuffers*b.limits.BufferBytes || sequenceOf(t.batches[0]) < b.hurryBelow {
			return table, 0
		}
		if left := b.limits.FlushAge - now.Sub(t.arrivals[0].at); left < wait {
			oldest, wait = table, left
		}
		if t.bytes > b.tables[largest].bytes {
			largest = table
		}
	}
	// Age goes before size, so that a busy table cannot hold back a slow one.
	if wait <= 0 {
		return oldest, 0
	}
	// Starting at two thirds leaves senders room while the flush runs.
	blocked := len(b.line) > 0 && !b.fitsLocked(b.line[0].size)
	if b.held > 0 && (blocked || b.held >= b.limits.BufferBytes/3*2) {
		return largest, 0
	}
	for _, table := range schema.Tables {
		if b.tables[table].fillsFlush(b.limits) {
			return table, 0
		}
	}
	return oldest, wait
}

// cut gives the table's oldest batches, up to one flush's worth, and the positions that hold once
// they are committed. Every row below settled has been added, or never will be.
func (b *buffers) cut(table schema.Table, settled uint64) ([]*batch.Batch, catalog.Positions) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := &b.tables[table]
	count := 0
	for taken := (load{}); count < len(t.batches) && !taken.fillsFlush(b.limits); count++ {
		taken = taken.plus(t.arrivals[count].load)
	}
	var positions catalog.Positions
	for _, other := range schema.Tables {
		left := b.tables[other].batches
		if other == table {
			left = left[count:]
		}
		// An idle table moves along with the others, so that it does not pin the log.
		positions[other] = max(settled, b.next)
		if len(left) > 0 {
			positions[other] = sequenceOf(left[0])
		}
	}
	return t.batches[:count:count], positions
}

// drop forgets the table's oldest batches.
func (b *buffers) drop(table schema.Table, count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := &b.tables[table]
	for _, dropped := range t.arrivals[:count] {
		t.load = t.minus(dropped.load)
		b.held -= dropped.load.bytes
	}
	// A new array lets the dropped batches be collected.
	t.batches = append([]*batch.Batch(nil), t.batches[count:]...)
	t.arrivals = slices.Delete(t.arrivals, 0, count)
	b.wakeLineLocked()
}

func (b *buffers) list(table schema.Table) []*batch.Batch {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.tables[table].batches)
}

// end is a sequence above every row added so far.
func (b *buffers) end() uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.next
}

func (b *buffers) size() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held
}

// hurry makes everything that is held now due.
func (b *buffers) hurry() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hurryLocked()
}

func (b *buffers) hurryLocked() {
	b.hurryBelow = b.next
	b.wakeFlusher()
}

func (b *buffers) wakeFlusher() { signal(b.wake) }

// signal leaves a token in a channel with room for one, unless it has one.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
