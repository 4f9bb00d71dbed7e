package wal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
)

const (
	readBufferBytes = 256 << 10
	// noPayloads makes a segmentReader check payloads without keeping any.
	noPayloads = math.MaxUint64
)

var errBadFrame = errors.New("a frame is damaged or cut short")

// segmentReader reads the frames of a segment, holding one at a time.
type segmentReader struct {
	path string
	file vfs.File
	size int64
	seed uint32
	// offset is where the next frame should start, and stop where the frames should end.
	offset, stop int64
	// synced is the most that any frame read so far knew to be durable.
	synced      int64
	source      *bufio.Reader
	description []byte
}

// readSegment opens a segment whose frames end at length, or at the end of the file if that is 0.
func (f folder) readSegment(id logID, number uint64, length int64) (*segmentReader, error) {
	r := &segmentReader{path: f.segmentPath(number), seed: frameSeed(id, number), stop: length, synced: fileheader.Size}
	var err error
	if r.file, err = f.fs.Open(r.path); err != nil {
		return nil, err
	}
	if r.size, err = r.file.Size(); err != nil {
		r.close()
		return nil, err
	}
	if length == 0 {
		r.stop = r.size
	}
	r.source = bufio.NewReaderSize(nil, int(min(r.size+frameHeaderBytes, readBufferBytes)))
	r.seek(fileheader.Size)
	return r, nil
}

func (r *segmentReader) close() { _ = r.file.Close() }

func (r *segmentReader) seek(offset int64) {
	r.offset = offset
	r.source.Reset(io.NewSectionReader(r.file, offset, max(r.stop-offset, 0)))
}

// next returns the frame at r.offset and moves past it, with its payloads if its rows reach past
// from. It returns io.EOF at the end, and errBadFrame, without moving, if no intact frame is there.
func (r *segmentReader) next(from uint64) (*Frame, error) {
	if r.offset >= r.stop {
		return nil, io.EOF
	}
	frame, err := r.read(from)
	switch {
	case err == nil:
		return frame, nil
	case errors.Is(err, errBadFrame), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errBadFrame
	default:
		return nil, r.readError(err)
	}
}

func (r *segmentReader) readError(err error) error {
	return fmt.Errorf("read %s at offset %d: %w", r.path, r.offset, err)
}

func (r *segmentReader) read(from uint64) (*Frame, error) {
	stored, err := r.source.Peek(frameHeaderBytes)
	if err != nil {
		return nil, err
	}
	header, ok := decodeFrameHeader(stored, r.seed, r.offset)
	if !ok || r.offset+header.frameBytes() > r.size {
		return nil, errBadFrame
	}
	_, _ = r.source.Discard(frameHeaderBytes)
	r.description = slices.Grow(r.description[:0], int(header.descriptionBytes))[:header.descriptionBytes]
	if _, err := io.ReadFull(r.source, r.description); err != nil {
		return nil, err
	}
	frame, lengths, ok := decodeDescription(header, r.description)
	if !ok {
		return nil, errBadFrame
	}
	sum, keep := fileheader.Checksum(0, r.description), frame.End() > from
	for i, length := range lengths {
		if keep {
			// An allocation of its own is aligned as Arrow needs, and is freed on its own.
			frame.Parts[i].Payload = make([]byte, length)
			_, err = io.ReadFull(r.source, frame.Parts[i].Payload)
			sum = fileheader.Checksum(sum, frame.Parts[i].Payload)
		} else {
			sum, err = r.skip(sum, length)
		}
		if err != nil {
			return nil, err
		}
	}
	if sum != header.bodySum {
		return nil, errBadFrame
	}
	r.offset += header.frameBytes()
	r.synced = max(r.synced, header.synced)
	return frame, nil
}

// skip passes over length bytes, extending sum with them.
func (r *segmentReader) skip(sum uint32, length int) (uint32, error) {
	for length > 0 {
		chunk, err := r.source.Peek(min(length, max(r.source.Buffered(), 1)))
		if err != nil {
			return 0, err
		}
		sum = fileheader.Checksum(sum, chunk)
		length -= len(chunk)
		_, _ = r.source.Discard(len(chunk))
	}
	return sum, nil
}

// resync moves to the first intact frame header after r.offset, or else to r.stop with io.EOF.
func (r *segmentReader) resync() (frameHeader, error) {
	r.seek(r.offset + 1)
	for {
		window, err := r.source.Peek(max(r.source.Buffered(), frameHeaderBytes))
		if errors.Is(err, io.EOF) {
			r.offset = r.stop
			return frameHeader{}, io.EOF
		} else if err != nil {
			return frameHeader{}, r.readError(err)
		}
		if header, ok := decodeFrameHeader(window, r.seed, r.offset); ok {
			return header, nil
		}
		skipped := 1 + bytes.IndexByte(window[1:], frameMagic[0])
		if skipped == 0 {
			skipped = len(window)
		}
		_, _ = r.source.Discard(skipped)
		r.offset += int64(skipped)
	}
}

// wasDurable reports whether a later frame records that the bytes at r.offset had been synced.
func (r *segmentReader) wasDurable() (bool, error) {
	for damage := r.offset; ; {
		header, err := r.resync()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil || header.synced > damage {
			return err == nil, err
		}
	}
}

// isPadding reports whether the file ends, from offset on, with only the zeros that fill a block.
func (r *segmentReader) isPadding(offset int64) bool {
	if offset >= r.size || r.size-offset >= vfs.MaxBlockBytes {
		return false
	}
	tail := make([]byte, r.size-offset)
	_, err := r.file.ReadAt(tail, offset)
	return err == nil && len(bytes.TrimLeft(tail, "\x00")) == 0
}

func (r *segmentReader) corruption(offset int64) error {
	reason := errBadFrame.Error()
	if r.size < r.stop {
		reason = fmt.Sprintf("the file has %d of its %d bytes", r.size, r.stop)
	}
	return &CorruptionError{r.path, offset, reason}
}
