package wal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
)

const (
	damagedSuffix    = ".damaged"
	writeBufferBytes = 64 << 10
)

// Repair makes a corrupt log open again. It copies every intact frame, with its sequence, into one
// new segment, and each damaged segment to another name, so it needs free space for both. A sound
// log is left alone, and a repair that was interrupted can be run again.
func Repair(fs vfs.FS, dir string) (Report, error) {
	report, err := folder{fs, dir}.repair()
	if err != nil {
		return Report{}, fmt.Errorf("repair the WAL in %s: %w", dir, err)
	}
	return report, nil
}

func (f folder) repair() (Report, error) {
	// Looking before locking leaves no lock file in a folder that was named by mistake.
	if files, err := f.list(); err != nil {
		return Report{}, err
	} else if files.empty() {
		return Report{}, errors.New("the folder holds no WAL; the default one is wal, inside the data folder")
	}
	lock, err := f.lock()
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()
	files, err := f.list()
	if err != nil {
		return Report{}, err
	}
	report, err := f.verify(files)
	if _, corrupt := errors.AsType[*CorruptionError](err); !corrupt {
		return report, err
	}
	s := &salvage{folder: f, files: files, headers: map[uint64]segmentHeader{}, report: Report{Repaired: true}}
	if err := s.survey(); err != nil {
		return Report{}, err
	}
	err = s.rebuild()
	return s.report, err
}

// verify makes Open's checks and changes nothing.
func (f folder) verify(files listing) (report Report, err error) {
	id, _, segments, err := f.layout(files)
	if err != nil {
		return report, err
	}
	for _, seg := range segments {
		r, err := f.readSegment(id, seg.number, seg.length)
		if err != nil {
			return report, err
		}
		err = r.scan(&seg, report.count)
		r.close()
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

func (r *Report) count(f *Frame) {
	r.Frames++
	r.Rows += f.rows()
}

// salvage is one repair.
type salvage struct {
	folder
	files listing
	id    logID
	// old is the state as far as it can be known.
	old state
	// headers are those that are intact and belong to this log.
	headers map[uint64]segmentHeader
	// damaged are the segments to keep a copy of.
	damaged []uint64
	// renamed is set if the log could not keep its id.
	renamed bool
	report  Report

	out     *bufio.Writer
	seed    uint32
	written int64
	// end and receivedAt are those of the last frame saved.
	end        uint64
	receivedAt int64
	// datedLosses counts the losses that a saved frame has followed.
	datedLosses int
}

// survey works out the log's id and state from whatever is intact.
func (s *salvage) survey() error {
	for _, name := range s.files.states {
		if id, err := s.readID(name); err == nil {
			s.id = id
		} else if !errors.Is(err, fileheader.ErrDamaged) {
			return err
		}
		if found, ok := parseStateName(name); ok && found.supersedes(s.old) {
			s.old = found
		}
	}
	// Under its old id, a log that cannot tell how far it had counted would give a sequence twice.
	if s.old.next == 0 && len(s.files.segments) == 0 {
		s.id = logID{}
	}
	if s.old.next == 0 && len(s.files.segments) > 0 {
		s.old.first, s.old.next = s.files.segments[0], s.files.segments[len(s.files.segments)-1]+1
	}
	for _, number := range slices.Backward(s.files.segments) {
		header, _, err := s.segmentHeader(number)
		if errors.Is(err, fileheader.ErrDamaged) {
			continue
		} else if err != nil {
			return err
		}
		if s.id == (logID{}) {
			s.id = header.id
		}
		if header.id == s.id && header.number == number {
			s.headers[number] = header
			s.old.sequenceLimit = max(s.old.sequenceLimit, header.sequenceLimit)
		} else if number < s.old.first {
			s.damaged = append(s.damaged, number) // It is not this log's to delete.
		}
	}
	if s.id == (logID{}) {
		s.id, s.renamed, s.old.released = newID(), true, 0
	}
	return nil
}

// supersedes picks between two state files. Of two that list the same segments, the one with the
// higher limit is either the later or the unsealed one, so it hides no frame.
func (s state) supersedes(other state) bool {
	return s.next > other.next || s.next == other.next && s.sequenceLimit >= other.sequenceLimit
}

// rebuild writes the new segment and then switches to it. No old segment is touched before the
// switch, so a repair that is run again finds the frames in the same order.
func (s *salvage) rebuild() error {
	number := max(s.old.next, 1)
	if n := len(s.files.segments); n > 0 {
		number = max(number, s.files.segments[n-1]+1)
	}
	// The margin is for a newest segment whose own limit can no longer be read.
	header := segmentHeader{id: s.id, number: number, sequenceLimit: s.old.sequenceLimit + reservedSequences}
	file, err := vfs.Publish(s.fs, s.segmentPath(number), func(w io.Writer) error { return s.copyAll(w, header) })
	if err != nil {
		return err
	}
	_ = file.Close()
	for _, damaged := range s.damaged {
		if err := s.setAside(s.segmentPath(damaged)); err != nil {
			return err
		}
	}
	// Saved identities may vouch for lost frames, and would turn away whoever sends those again.
	if len(s.report.Losses) > 0 || s.renamed {
		if err := dedup.Forget(s.fs, s.dir); err != nil {
			return err
		}
	}
	repaired := state{
		first: number, next: number + 1, sealedLength: s.written,
		sequenceLimit: max(header.sequenceLimit, s.end+reservedSequences), released: s.old.released,
	}
	if err := s.createState(s.id, repaired); err != nil {
		return err
	}
	for _, name := range s.files.states {
		if err := s.remove(name); err != nil {
			return err
		}
	}
	if err := s.fs.SyncDir(s.dir); err != nil {
		return err
	}
	for _, copied := range s.files.segments {
		if err := s.remove(segmentName(copied)); err != nil {
			return err
		}
	}
	return nil
}

func (s *salvage) setAside(path string) error {
	original, err := s.fs.Open(path)
	if err != nil {
		return err
	}
	defer original.Close()
	kept, err := vfs.Publish(s.fs, path+damagedSuffix, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(original, 0, math.MaxInt64))
		return err
	})
	if err != nil {
		return err
	}
	s.report.SetAside = append(s.report.SetAside, path+damagedSuffix)
	return kept.Close()
}

func (s *salvage) copyAll(w io.Writer, header segmentHeader) error {
	s.out, s.seed, s.written = bufio.NewWriterSize(w, writeBufferBytes), frameSeed(s.id, header.number), fileheader.Size
	if err := header.write(s.out); err != nil {
		return err
	}
	expected := s.old.first
	missingBefore := func(number uint64) {
		for ; expected < min(number, s.old.next); expected++ {
			s.lose(Loss{Path: s.segmentPath(expected)})
		}
		expected++
	}
	for _, number := range s.files.segments {
		if number < s.old.first {
			continue
		}
		missingBefore(number)
		if err := s.copySegment(number); err != nil {
			return err
		}
	}
	missingBefore(s.old.next)
	return s.out.Flush()
}

func (s *salvage) copySegment(number uint64) error {
	length := s.headers[number+1].previousLength
	if length == 0 && number+1 == s.old.next {
		length = s.old.sealedLength
	}
	r, err := s.readSegment(s.id, number, length)
	if err != nil {
		return err
	}
	defer r.close()
	_, intact := s.headers[number]
	if length == 0 && r.size < fileheader.Size {
		s.lose(Loss{Path: r.path, Bytes: r.size})
	}
	for {
		offset := r.offset
		frame, err := r.next(0)
		switch {
		case err == nil:
			err = s.save(frame)
		case errors.Is(err, errBadFrame) && length == 0 && r.isPadding(offset):
			err = io.EOF
		case errors.Is(err, errBadFrame):
			intact = false
			_, err = r.resync()
			s.lose(Loss{Path: r.path, Offset: offset, Bytes: r.offset - offset})
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	if !intact {
		s.damaged = append(s.damaged, number)
	}
	return nil
}

func (s *salvage) save(frame *Frame) error {
	if frame.Sequence < s.end {
		return nil // This is the copy that an interrupted repair made.
	}
	encoded, err := encodeFrame(frame)
	if err != nil {
		return err
	}
	encoded.writeTo(s.out, s.seed, s.written, fileheader.Size)
	s.written += encoded.header.frameBytes()
	s.end, s.receivedAt = frame.End(), frame.ReceivedAt
	s.report.count(frame)
	for ; s.datedLosses < len(s.report.Losses); s.datedLosses++ {
		s.report.Losses[s.datedLosses].Before = frame.ReceivedAt
	}
	return nil
}

// lose adds a loss to the report, as part of the last one if the two touch.
func (s *salvage) lose(loss Loss) {
	if n := len(s.report.Losses); n > 0 {
		if last := &s.report.Losses[n-1]; last.Path == loss.Path && last.Offset+last.Bytes == loss.Offset {
			last.Bytes += loss.Bytes
			return
		}
	}
	loss.After = s.receivedAt
	s.report.Losses = append(s.report.Losses, loss)
}
