package wal

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
)

// Defaults of Options.
const (
	DefaultSegmentBytes = 64 << 20
	DefaultMaxBytes     = 8 << 30
)

// Options configures a Log. Only Dir is required.
type Options struct {
	// FS defaults to the operating system's.
	FS  vfs.FS
	Dir string
	// SegmentBytes is the size after which a segment takes no further group of frames.
	SegmentBytes int64
	// MaxBytes bounds the segments and saved identities together. Past it, Append returns ErrFull.
	MaxBytes         int64
	DedupMemoryBytes int64
	Logger           *zap.Logger
	// OnHealth, if set, is told the error when appends begin to fail, and nil when they work again.
	OnHealth func(error)
	// OnPanic, if set, is told of each panic in an append, which then fails.
	OnPanic func(task string)
	// Now is the clock by which identities expire.
	Now func() time.Time
}

// Open locks the folder, creating it if need be, checks every frame, trims a torn tail, makes what
// is left durable and loads its identities. Proven damage is a *CorruptionError. An existing log
// opens on a full disk.
func Open(options Options) (*Log, error) {
	options.FS = cmp.Or[vfs.FS](options.FS, vfs.OS{})
	options.SegmentBytes = cmp.Or(options.SegmentBytes, DefaultSegmentBytes)
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	options.Logger = cmp.Or(options.Logger, zap.NewNop())
	l := &Log{
		folder:  folder{options.FS, options.Dir},
		options: options,
		turn:    make(chan struct{}, 1),
	}
	if err := l.load(); err != nil {
		if l.identities != nil {
			l.identities.Close()
		}
		if l.folderLock != nil {
			_ = l.folderLock.Close()
		}
		return nil, fmt.Errorf("open the WAL in %s: %w", options.Dir, err)
	}
	return l, nil
}

func newID() (id logID) {
	_, _ = rand.Read(id[:]) // It never fails.
	return id
}

func (l *Log) load() (err error) {
	if err = l.fs.MkdirAll(l.dir); err != nil {
		return err
	}
	if l.folderLock, err = l.lock(); err != nil {
		return err
	}
	// A killed process may have left names that only the kernel knows.
	if err = l.fs.SyncDir(l.dir); err != nil {
		return err
	}
	files, err := l.list()
	if err != nil {
		return err
	}
	if files.empty() {
		err = l.create()
	} else {
		l.id, l.state, l.segments, err = l.layout(files)
	}
	if err != nil {
		return err
	}
	l.identities, err = dedup.Open(dedup.Options{
		FS: l.fs, Dir: l.dir, MemoryBytes: l.options.DedupMemoryBytes, Logger: l.options.Logger, Now: l.options.Now,
	})
	if err != nil {
		return err
	}
	for i := range l.segments {
		if err := l.recoverSegment(&l.segments[i]); err != nil {
			return err
		}
		// On a full disk the identities stay in memory, and the next request tries again.
		_ = l.identities.Spill()
	}
	l.sequence = l.state.sequenceLimit
	l.published.Store(l.sequence)
	l.countSegmentsLocked()
	if err := l.sealLocked(); err != nil && !vfs.IsFull(err) {
		return err
	}
	return l.removeLeftovers(files)
}

func (l *Log) create() error {
	// Identities without their log vouch for data that may be gone.
	if err := dedup.Forget(l.fs, l.dir); err != nil {
		return err
	}
	l.id, l.state = newID(), state{first: 1, next: 1}
	return l.createState(l.id, l.state)
}

// layout checks that the state and the segments' headers agree, and returns the segments. A length
// of 0 is one that nothing records: that segment was being written when the process ended.
func (f folder) layout(files listing) (id logID, s state, segments []segment, err error) {
	corrupt := func(path, reason string) (logID, state, []segment, error) {
		return id, s, nil, &CorruptionError{Path: path, Reason: reason}
	}
	if len(files.states) != 1 {
		return corrupt(f.path(statePrefix+"*"), fmt.Sprintf("there are %d such files instead of one", len(files.states)))
	}
	id, err = f.readID(files.states[0])
	s, named := parseStateName(files.states[0])
	if errors.Is(err, fileheader.ErrDamaged) || err == nil && !named {
		return corrupt(f.path(files.states[0]), "the file or its name is damaged")
	} else if err != nil {
		return id, s, nil, err
	}
	for number := s.first; number < s.next; number++ {
		if !files.has(number) {
			return corrupt(f.segmentPath(number), "the segment is missing")
		}
	}
	for _, number := range files.segments {
		header, size, err := f.segmentHeader(number)
		switch {
		case number < s.first && (err != nil || header.id == id):
			// It was released, and a crash came before its deletion.
		case errors.Is(err, fileheader.ErrDamaged):
			return corrupt(f.segmentPath(number), fileheader.ErrDamaged.Error())
		case err != nil:
			return id, s, nil, err
		case header.id != id || header.number != number:
			return corrupt(f.segmentPath(number), "the file is another segment, or from another WAL")
		case number >= s.next && size > fileheader.Size:
			// A segment takes frames only once the state lists it.
			return corrupt(f.segmentPath(number), "the segment is newer than the state file")
		case number < s.next:
			if len(segments) > 0 {
				segments[len(segments)-1].length = header.previousLength
			}
			segments = append(segments, segment{number: number, length: s.sealedLength})
		}
	}
	return id, s, segments, nil
}

// scan checks the frames of a segment, without their payloads, and fills in its length and end.
func (r *segmentReader) scan(seg *segment, visit func(*Frame)) error {
	for {
		offset := r.offset
		frame, err := r.next(noPayloads)
		switch {
		case err == nil:
			seg.end = frame.End()
			visit(frame)
			continue
		case errors.Is(err, errBadFrame):
			proven := seg.length != 0
			if !proven {
				if proven, err = r.wasDurable(); err != nil {
					return err
				}
			}
			if proven {
				return r.corruption(offset)
			}
		case !errors.Is(err, io.EOF):
			return err
		}
		seg.length, seg.diskBytes = offset, r.size
		return nil
	}
}

func (l *Log) recoverSegment(seg *segment) error {
	r, err := l.readSegment(l.id, seg.number, seg.length)
	if err != nil {
		return err
	}
	defer r.close()
	sealed := seg.length != 0
	if err := r.scan(seg, func(f *Frame) { l.identities.Record(f.Identities, f.End()) }); err != nil {
		return err
	}
	if seg.diskBytes > seg.length {
		if !r.isPadding(seg.length) {
			l.options.Logger.Warn("Trimming an unfinished write from the WAL", zap.String("file", r.path),
				zap.Int64("offset", seg.length), zap.Int64("bytes", seg.diskBytes-seg.length))
		}
		if err := r.file.Truncate(seg.length); err != nil {
			return fmt.Errorf("trim %s at offset %d: %w", r.path, seg.length, err)
		}
		seg.diskBytes = seg.length
	}
	if sealed {
		return nil
	}
	// The last group may be only in the page cache. If its fsync failed, the kernel counts it as
	// written, so it must be written again. File systems that need space for that, being
	// copy-on-write, do not keep such pages.
	tail := io.NewSectionReader(r.file, r.synced, seg.length-r.synced)
	if _, err := io.Copy(io.NewOffsetWriter(r.file, r.synced), tail); err != nil && !vfs.IsFull(err) {
		return fmt.Errorf("rewrite %s from offset %d: %w", r.path, r.synced, err)
	}
	if err := r.file.Sync(); err != nil {
		return fmt.Errorf("sync %s: %w", r.path, err)
	}
	return nil
}

// removeLeftovers deletes what a crash left unfinished, released, or made but never used.
func (l *Log) removeLeftovers(files listing) error {
	names := files.litter
	for _, number := range files.segments {
		if number < l.state.first || number >= l.state.next {
			names = append(names, segmentName(number))
		}
	}
	for _, name := range names {
		if err := l.remove(name); err != nil {
			return err
		}
	}
	return nil
}
