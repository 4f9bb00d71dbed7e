package wal

import (
	"fmt"
	"slices"

	"github.com/openwit/openwit/internal/vfs"
)

// Release deletes the segments, the active one included, whose rows are all below a sequence. Their
// identities are saved first. It waits for the append under way, and may be repeated after an error.
func (l *Log) Release(below uint64) error {
	l.releasing.Lock()
	defer l.releasing.Unlock()
	if err := l.release(below); err != nil {
		return fmt.Errorf("release WAL segments in %s: %w", l.dir, err)
	}
	return nil
}

// Released returns the sequence after the last row that Release has ever freed, or 0. It waits for
// the append under way.
func (l *Log) Released() uint64 {
	l.takeTurn()
	defer l.endTurn()
	return l.state.released
}

func (l *Log) release(below uint64) error {
	count, err := l.releasable(below)
	if err != nil {
		return err
	}
	for count > 0 || l.unsaved {
		err := l.identities.Save()
		if err == nil {
			l.unsaved = false
			break
		}
		if !vfs.IsFull(err) {
			return err
		}
		if count == 0 {
			break
		}
		// The segments may be what fills the disk, so one goes first. Until the save that follows,
		// a crash forgets its identities: that can double a retry, and loses nothing.
		l.unsaved = true
		if err := l.dropOldest(1); err != nil {
			return err
		}
		count--
	}
	return l.dropOldest(count)
}

// releasable counts the oldest segments whose rows are all below a sequence, and sees to it that
// they take no more.
func (l *Log) releasable(below uint64) (int, error) {
	l.takeTurn()
	defer l.endTurn()
	if l.closed {
		return 0, ErrClosed
	}
	if count := slices.IndexFunc(l.segments, func(s segment) bool { return s.end > below }); count >= 0 {
		return count, nil
	}
	count := len(l.segments)
	if count > 0 && l.newest().end == 0 {
		return count - 1, nil // An append may yet replace this empty one, under the same number.
	}
	l.closeActiveLocked()
	return count, nil
}

// dropOldest takes count segments out of the log, and deletes their files and any left from before.
func (l *Log) dropOldest(count int) error {
	doomed, err := l.unlist(count)
	if err != nil {
		return err
	}
	// Deleting a large file is slow, so appends go on meanwhile.
	for len(doomed) > 0 && err == nil {
		if err = l.remove(segmentName(doomed[0].number)); err == nil {
			doomed = doomed[1:]
		}
	}
	l.takeTurn()
	defer l.endTurn()
	l.doomed = doomed
	l.countSegmentsLocked()
	return err
}

// unlist durably takes count segments out of the state, and returns all that may now be deleted.
func (l *Log) unlist(count int) ([]segment, error) {
	l.takeTurn()
	defer l.endTurn()
	if count == 0 && len(l.doomed) == 0 {
		return nil, nil
	}
	shorter := l.state
	shorter.first += uint64(count)
	for _, seg := range l.segments[:count] {
		shorter.released = max(shorter.released, seg.end)
	}
	if shorter.first == shorter.next {
		shorter.sealedLength, shorter.sequenceLimit = 0, l.sequence
	}
	err := l.setStateLocked(shorter)
	if l.state == shorter {
		l.doomed = append(l.doomed, l.segments[:count]...)
		l.segments = l.segments[count:]
	}
	return l.doomed, err
}
