package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/batch"
)

// A sender that waits holds its request in memory, so the line may ask for only one part in this
// many of the buffer.
const lineShare = 4

// reservation is room set aside for one append.
type reservation struct {
	buffers *buffers
	size    int64
}

// waiter is a sender in the line. Only the first is woken, and it wakes the next as it leaves.
type waiter struct {
	size int64
	wake chan struct{}
}

// reserve waits for room. Senders get it in turn, so that small requests cannot starve a large one,
// and a request larger than the whole budget gets in when nothing else is held.
func (b *buffers) reserve(ctx context.Context, size int64) (*reservation, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.refusal == nil && (len(b.line) > 0 || !b.fitsLocked(size)) {
		if err := b.awaitRoomLocked(ctx, size); err != nil {
			return nil, err
		}
	}
	if b.refusal != nil {
		return nil, b.refusal
	}
	b.reserved += size
	b.appends.Add(1)
	return &reservation{b, size}, nil
}

func (b *buffers) fitsLocked(size int64) bool {
	used := b.held + b.reserved
	return used == 0 || used+size <= b.limits.BufferBytes
}

func (b *buffers) awaitRoomLocked(ctx context.Context, size int64) error {
	if len(b.line) > 0 && b.lineBytes+size > b.limits.BufferBytes/lineShare {
		return b.fullLocked()
	}
	ctx, cancel := context.WithTimeout(ctx, b.limits.BufferWait)
	defer cancel()
	me := &waiter{size, make(chan struct{}, 1)}
	b.line, b.lineBytes = append(b.line, me), b.lineBytes+size
	defer func() {
		at := slices.Index(b.line, me)
		b.line, b.lineBytes = slices.Delete(b.line, at, at+1), b.lineBytes-size
		b.wakeLineLocked()
	}()
	for b.refusal == nil && (b.line[0] != me || !b.fitsLocked(size)) {
		if ctx.Err() != nil {
			// The sender will be back, and no ordinary flush need leave room for one so large.
			if b.line[0] == me && size > b.limits.BufferBytes/3 {
				b.hurryLocked()
			}
			return b.fullLocked()
		}
		b.wakeFlusher()
		b.mu.Unlock()
		select {
		case <-me.wake:
		case <-ctx.Done():
		}
		b.mu.Lock()
	}
	return nil
}

func (b *buffers) fullLocked() error {
	if b.flushErr != nil {
		return fmt.Errorf("%w (%d bytes), and flushing fails: %s", ErrBufferFull, b.held, b.flushErr.Error())
	}
	return fmt.Errorf("%w (%d bytes): rows arrive faster than they are flushed", ErrBufferFull, b.held)
}

func (b *buffers) wakeLineLocked() {
	if len(b.line) > 0 {
		signal(b.line[0].wake)
	}
}

// fill puts durable batches into the reserved room. Calls come in sequence order.
func (r *reservation) fill(batches []*batch.Batch) {
	b := r.buffers
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved -= r.size
	r.size = 0
	b.addLocked(batches)
}

// free ends the reservation, filled or not.
func (r *reservation) free() {
	b := r.buffers
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.size > 0 {
		b.reserved -= r.size
		b.wakeLineLocked()
	}
	b.appends.Done()
}

// refuse turns away all senders from now on.
func (b *buffers) refuse(reason error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refusal = reason
	b.wakeLineLocked()
}

// noteFlush keeps a flush's outcome, to tell refused senders why there is no room.
func (b *buffers) noteFlush(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flushErr = err
}
