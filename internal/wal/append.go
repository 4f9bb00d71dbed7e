package wal

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/vfs"
)

// reservedSequences is how many sequences a segment reserves before it takes a frame. After a
// crash the log continues past them all, so none is given twice even if its frame is gone.
const reservedSequences = 1 << 24

// lastSequence keeps every sequence, those that a crash or a repair skips included, within a row id.
const lastSequence = 1<<schema.SequenceBits - 16*reservedSequences

// appending is one call of Append.
type appending struct {
	encodedFrame
	published func(*Frame)
	outcome   chan error
}

// cost is the frame's share of MaxBytes. Its identities count twice: they will be saved before the
// segment is deleted.
func (a *appending) cost() int64 {
	return a.header.frameBytes() + int64(len(a.Identities))*(dedup.IdentityBytes+1)
}

// Append sets f.Sequence, stores the frame, and returns once it is durable. A frame without rows is
// ignored. The log keeps no reference to the frame.
//
// published, if not nil, runs once the frame is durable and before Append returns, in sequence
// order, perhaps on another appender's goroutine. No frame is written meanwhile, so it must be
// quick, and must not call Append, Replay, Release, Released or Close, or wait for their callers.
//
// After an error the frame is void. Only if the disk also refuses to record that, and the process
// ends before the next append succeeds, may Open find it, and then with its identities.
func (l *Log) Append(f *Frame, published func(*Frame)) error {
	if f.rows() == 0 {
		return nil
	}
	encoded, err := encodeFrame(f)
	if err != nil {
		return err
	}
	a := &appending{encoded, published, make(chan error, 1)}
	if a.cost() > l.options.MaxBytes-headroomBytes {
		return fmt.Errorf("%w: it takes %d bytes and the WAL's size limit is %d", ErrTooLarge, a.cost(), l.options.MaxBytes)
	}
	l.queueMu.Lock()
	l.queue = append(l.queue, a)
	l.queueMu.Unlock()

	// Whoever gets the turn writes for all who queued up during the last fsync.
	select {
	case err := <-a.outcome:
		return err
	case l.turn <- struct{}{}:
		defer l.endTurn()
		if len(a.outcome) == 0 {
			l.commitQueueLocked()
		}
		return <-a.outcome
	}
}

func (l *Log) commitQueueLocked() {
	l.queueMu.Lock()
	queue := l.queue
	l.queue = nil
	l.queueMu.Unlock()

	group, room := queue[:0], l.room()
	var trouble error
	for _, a := range queue {
		switch {
		case l.closed:
			a.outcome <- ErrClosed
		case a.cost() > room:
			trouble = l.limitError()
			l.refused.Add(1)
			a.outcome <- trouble
		default:
			room -= a.cost()
			group = append(group, a)
		}
	}
	if len(group) > 0 {
		trouble = l.commitLocked(group)
	}
	if !l.closed {
		l.reportLocked(trouble)
	}
}

func (l *Log) limitError() error {
	cure := "room returns as data reaches the bucket"
	if l.identities.Usage().DiskBytes > l.segmentBytes.Load() {
		cure = "most of that is identities, which stay for the window of openwit_dedup: raise the limit or shorten the window"
	}
	return fmt.Errorf("%w: %s has reached its limit of %d bytes (max_size_mib); %s", ErrFull, l.dir, l.options.MaxBytes, cure)
}

// commitLocked writes a group and gives each member its outcome, even after a panic: a member
// without one would wait for ever, holding the turn.
func (l *Log) commitLocked(group []*appending) error {
	supervisor := supervise.Supervisor{Logger: l.options.Logger, OnPanic: l.options.OnPanic}
	if err := supervisor.Do("writing to the WAL", func() error { return l.writeLocked(group) }); err != nil {
		l.abandonLocked()
		if vfs.IsFull(err) {
			err = fmt.Errorf("%w: %w; free some space on that disk", ErrFull, err)
		}
		l.refused.Add(int64(len(group)))
		for _, a := range group {
			a.outcome <- err
		}
		return err
	}
	for _, a := range group {
		end := a.End()
		var err error
		if a.published != nil {
			err = supervisor.Do("publishing a WAL frame", func() error {
				a.published(a.Frame)
				return nil
			})
		}
		// Rows that nobody took over must not make their retry a duplicate.
		if err == nil {
			l.identities.Record(a.Identities, end)
		}
		l.published.Store(end)
		a.outcome <- err
	}
	return nil
}

// writeLocked numbers a group and makes it durable, in one segment and with one fsync.
func (l *Log) writeLocked(group []*appending) error {
	var rows uint64
	for _, a := range group {
		rows += a.rows()
	}
	if l.sequence+rows > lastSequence {
		return fmt.Errorf("%w: %s has given out all its row numbers; stop Openwit cleanly and move the folder away to start a new log",
			ErrFull, l.dir)
	}
	if l.active == nil || l.newest().length >= l.options.SegmentBytes || l.sequence+rows > l.state.sequenceLimit {
		if err := l.startSegmentLocked(rows); err != nil {
			return fmt.Errorf("start a WAL segment in %s: %w", l.dir, err)
		}
	}
	seg := l.newest()
	for _, a := range group {
		a.Sequence = l.sequence
		l.sequence = a.End()
		a.writeTo(&l.out, l.seed, seg.diskBytes, seg.length)
		seg.diskBytes += a.header.frameBytes()
	}
	err := l.out.Flush()
	if err == nil {
		err = l.active.Sync()
	}
	if err != nil {
		return fmt.Errorf("append to %s at offset %d: %w", l.segmentPath(seg.number), seg.length, err)
	}
	l.segmentBytes.Add(seg.diskBytes - seg.length)
	l.appendedBytes.Add(seg.diskBytes - seg.length)
	l.syncs.Add(1)
	seg.length, seg.end = seg.diskBytes, l.sequence
	return nil
}

func (l *Log) newest() *segment { return &l.segments[len(l.segments)-1] }

// abandonLocked gives up the active segment after a failure: a later fsync of it would prove
// nothing. Cutting and sealing it may fail too; the next segment's header then voids the tail.
func (l *Log) abandonLocked() {
	if l.active != nil {
		_ = l.sealLocked()
		l.countSegmentsLocked()
	}
}

// closeActiveLocked cuts off whatever follows the last durable frame: padding, or a failed write.
func (l *Log) closeActiveLocked() {
	if l.active == nil {
		return
	}
	if seg := l.newest(); l.active.Truncate(seg.length) == nil {
		seg.diskBytes = seg.length
	}
	_ = l.active.Close() // Whatever counts in it has been synced.
	l.active = nil
}

// sealLocked ends the newest segment and records its length: damage before that is then
// corruption, and anything after it is void.
func (l *Log) sealLocked() error {
	l.closeActiveLocked()
	if len(l.segments) == 0 {
		return nil
	}
	sealed := l.state
	sealed.sealedLength, sealed.sequenceLimit = l.newest().length, l.sequence
	return l.setStateLocked(sealed)
}

// startSegmentLocked makes a fresh segment active, with sequences for at least that many rows.
func (l *Log) startSegmentLocked(rows uint64) error {
	l.closeActiveLocked()
	header := segmentHeader{id: l.id, number: l.state.next, sequenceLimit: l.sequence + max(rows, reservedSequences)}
	kept := l.segments
	// A segment without frames is replaced, or a disk that keeps failing would fill with them.
	if len(kept) > 0 && l.newest().end == 0 {
		header.number--
		kept = kept[:len(kept)-1]
	}
	if len(kept) > 0 {
		header.previousLength = kept[len(kept)-1].length
	}
	file, err := vfs.Publish(l.fs, l.segmentPath(header.number), header.write)
	if err != nil {
		return err
	}
	longer := l.state
	longer.next, longer.sealedLength, longer.sequenceLimit = header.number+1, 0, header.sequenceLimit
	err = l.setStateLocked(longer)
	if header.number < l.state.next {
		kept = append(kept, segment{number: header.number, length: fileheader.Size, diskBytes: fileheader.Size})
		l.segments = kept
		l.countSegmentsLocked()
	}
	if err != nil {
		_ = file.Close()
		return err
	}
	l.active, l.seed = file, frameSeed(l.id, header.number)
	l.out.Reset(file, header.encode())
	return nil
}

// reportLocked tells of a change between working and failing, and so never once a request.
func (l *Log) reportLocked(trouble error) {
	if l.failing == (trouble != nil) {
		return
	}
	if l.failing = trouble != nil; l.failing {
		l.options.Logger.Error("The WAL is refusing data; senders are told to retry", zap.Error(trouble))
	} else {
		l.options.Logger.Info("The WAL takes data again")
	}
	if l.options.OnHealth != nil {
		l.options.OnHealth(trouble)
	}
}
