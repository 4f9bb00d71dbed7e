package wal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/openwit/openwit/internal/fileheader"
)

const segmentSuffix = ".wal"

// logID tells one WAL from every other.
type logID [16]byte

// segment is what the log remembers about one of its files.
type segment struct {
	number uint64
	// length is where its frames end. Anything after that was never acknowledged.
	length int64
	// diskBytes exceeds length only if such a tail could not be cut off.
	diskBytes int64
	// end is the sequence after its last row, or 0 if it has none.
	end uint64
}

func segmentName(number uint64) string { return fmt.Sprintf("%012d%s", number, segmentSuffix) }

func parseSegmentName(name string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimSuffix(name, segmentSuffix), 10, 63)
	return number, err == nil && name == segmentName(number)
}

func segmentFormat() fileheader.Format {
	return fileheader.Format{Magic: "OWWALSEG", Version: 1, OldestReader: 1}
}

type segmentHeader struct {
	id     logID
	number uint64
	// previousLength is the length of the segment before, or 0 if that had been released. It is what
	// keeps a failed frame dead once its retry is in this segment.
	previousLength int64
	// sequenceLimit is above every sequence in the segment.
	sequenceLimit uint64
}

func (h segmentHeader) encode() []byte {
	var fields fileheader.Fields
	copy(fields[:], h.id[:])
	binary.LittleEndian.PutUint64(fields[16:], h.number)
	binary.LittleEndian.PutUint64(fields[24:], uint64(h.previousLength))
	binary.LittleEndian.PutUint64(fields[32:], h.sequenceLimit)
	var encoded bytes.Buffer
	_ = segmentFormat().Write(&encoded, fields)
	return encoded.Bytes()
}

func (h segmentHeader) write(w io.Writer) error {
	_, err := w.Write(h.encode())
	return err
}

func readSegmentHeader(file io.ReaderAt) (segmentHeader, error) {
	fields, err := segmentFormat().Read(file)
	return segmentHeader{
		id:             logID(fields[:16]),
		number:         binary.LittleEndian.Uint64(fields[16:]),
		previousLength: int64(binary.LittleEndian.Uint64(fields[24:])),
		sequenceLimit:  binary.LittleEndian.Uint64(fields[32:]),
	}, err
}

// frameSeed starts the header checksums of a segment's frames.
func frameSeed(id logID, number uint64) uint32 {
	return fileheader.Checksum(0, binary.LittleEndian.AppendUint64(id[:], number))
}
