// Package wal is the write-ahead log: numbered segment files of checksummed frames, each frame one
// request, durable before it is acknowledged. docs/formats/wal.md describes the files.
package wal

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/vfs"
)

// Log is an open WAL. It is safe for concurrent use.
type Log struct {
	folder
	options    Options
	id         logID
	folderLock io.Closer
	identities *dedup.Set

	queueMu sync.Mutex
	queue   []*appending

	// releasing is held throughout Release and Close, and taken before the turn.
	releasing sync.Mutex
	// unsaved is set while identities of deleted segments are only in memory.
	unsaved bool

	// turn is the lock that xLocked methods need; it guards the fields below. It is a channel so
	// that an appender can wait for it and for its own outcome at once.
	turn     chan struct{}
	state    state
	segments []segment
	// doomed are segments that the log has given up, but whose files are still there.
	doomed []segment
	// active is the newest segment's file while it takes frames, else nil.
	active vfs.File
	seed   uint32
	out    vfs.Appender
	// sequence is the next one to give. Those of failed frames are not given again.
	sequence        uint64
	failing, closed bool

	published                     atomic.Uint64
	segmentBytes                  atomic.Int64
	appendedBytes, syncs, refused atomic.Int64
}

func (l *Log) takeTurn() { l.turn <- struct{}{} }
func (l *Log) endTurn()  { <-l.turn }

// ID returns the random name that the log was given when its folder was made.
func (l *Log) ID() string { return hex.EncodeToString(l.id[:]) }

// Next returns a sequence below which every row has been published, was found by Open, or is void.
// It never goes back, whatever is released and however the process ends. It takes no lock.
func (l *Log) Next() uint64 { return l.published.Load() }

// Identities returns the identities of the durable frames, released ones included.
func (l *Log) Identities() *dedup.Set { return l.identities }

// Stats is the size of a Log, and its totals since Open.
type Stats struct {
	// Bytes is what counts against MaxBytes.
	Bytes         int64
	Identities    int64
	AppendedBytes int64
	// Syncs counts the groups of frames made durable.
	Syncs int64
	// FailedAppends counts the frames that the size limit or the disk refused.
	FailedAppends int64
}

// Stats returns the present figures, without waiting for the disk.
func (l *Log) Stats() Stats {
	usage := l.identities.Usage()
	return Stats{
		Bytes:         l.segmentBytes.Load() + usage.DiskBytes,
		Identities:    usage.Identities,
		AppendedBytes: l.appendedBytes.Load(),
		Syncs:         l.syncs.Load(),
		FailedAppends: l.refused.Load(),
	}
}

// headroomBytes covers the state file, and the headers of a new segment and a new run.
const headroomBytes = 256

func (l *Log) room() int64 { return l.options.MaxBytes - headroomBytes - l.Stats().Bytes }

func (l *Log) countSegmentsLocked() {
	var bytes int64
	for _, seg := range slices.Concat(l.doomed, l.segments) {
		bytes += seg.diskBytes
	}
	l.segmentBytes.Store(bytes)
}

// Tidy deletes expired identities, merges their files, and saves those that a full disk had no room
// for. Call it every second or so.
func (l *Log) Tidy(ctx context.Context) error {
	err := l.identities.Tidy(ctx, l.room)
	l.releasing.Lock()
	defer l.releasing.Unlock()
	return errors.Join(err, l.saveReleased())
}

// saveReleased saves the identities of deleted segments, if some are only in memory. It needs releasing.
func (l *Log) saveReleased() error {
	if !l.unsaved {
		return nil
	}
	err := l.identities.Save()
	l.unsaved = err != nil
	return err
}

// Replay visits, in order, the frames whose rows reach past from, as they were when it began. The
// frames are the visitor's to keep. It may call Release; frames released meanwhile may be skipped.
func (l *Log) Replay(from uint64, visit func(*Frame) error) error {
	l.takeTurn()
	l.closeActiveLocked() // A file that is written past the page cache must not be read meanwhile.
	segments, closed := slices.Clone(l.segments), l.closed
	l.endTurn()
	if closed {
		return ErrClosed
	}
	for _, seg := range segments {
		if seg.end <= from {
			continue
		}
		if err := l.replaySegment(seg, from, visit); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) replaySegment(seg segment, from uint64, visit func(*Frame) error) error {
	r, err := l.readSegment(l.id, seg.number, seg.length)
	if errors.Is(err, fs.ErrNotExist) {
		l.takeTurn()
		defer l.endTurn()
		if seg.number < l.state.first {
			return nil
		}
		return &CorruptionError{Path: l.segmentPath(seg.number), Reason: "the segment is missing"}
	} else if err != nil {
		return err
	}
	defer r.close()
	for {
		frame, err := r.next(from)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errBadFrame):
			return r.corruption(r.offset)
		case err != nil:
			return err
		case frame.End() > from:
			if err := visit(frame); err != nil {
				return err
			}
		}
	}
}

// Close waits for the append under way, records where the log ends, and unlocks the folder. It may
// be called again.
func (l *Log) Close() error {
	l.releasing.Lock()
	defer l.releasing.Unlock()
	l.takeTurn()
	defer l.endTurn()
	if l.closed {
		return nil
	}
	l.closed = true
	err := l.sealLocked()
	if err := l.saveReleased(); err != nil {
		l.options.Logger.Warn("Could not save the identities of released frames: their retries will be stored again", zap.Error(err))
	}
	l.identities.Close()
	return errors.Join(err, l.folderLock.Close())
}
