package wal

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/schema"
)

// Part is the rows that a frame adds to one table.
type Part struct {
	Table   schema.Table
	Rows    uint32
	Payload []byte
}

// Frame is one request. It is stored whole or not at all.
type Frame struct {
	// Sequence numbers the frame's first row; the other rows follow on, part after part.
	Sequence   uint64
	ReceivedAt int64
	Dataset    string
	Identities []dedup.Identity
	Parts      []Part
}

// End returns the sequence after the frame's last row.
func (f *Frame) End() uint64 { return f.Sequence + f.rows() }

func (f *Frame) rows() (rows uint64) {
	for _, part := range f.Parts {
		rows += uint64(part.Rows)
	}
	return rows
}

// MaxFrameBytes is the largest stored size of a frame.
const MaxFrameBytes = 1 << 30

// A frame is a header, a description (all but the payloads), and the payloads.
const (
	frameMagic            = "\xf7OWF"
	frameHeaderBytes      = 36
	descriptionFixedBytes = 16
	partBytes             = 9
)

type frameHeader struct {
	sequence uint64
	// synced is how much of the segment was durable when the frame was written.
	synced                         int64
	descriptionBytes, payloadBytes uint32
	bodySum                        uint32
}

func (h frameHeader) frameBytes() int64 {
	return frameHeaderBytes + int64(h.descriptionBytes) + int64(h.payloadBytes)
}

// headerSum also covers the frame's place: its log and segment, through seed, and its offset. Bytes
// inside a payload, or left on the disk by another file, therefore never pass for a frame.
func headerSum(stored []byte, seed uint32, offset int64) uint32 {
	return fileheader.Checksum(seed^uint32(offset), stored[:frameHeaderBytes-4])
}

func (h frameHeader) put(dst []byte, seed uint32, offset int64) {
	copy(dst, frameMagic)
	binary.LittleEndian.PutUint64(dst[4:], h.sequence)
	binary.LittleEndian.PutUint64(dst[12:], uint64(h.synced))
	binary.LittleEndian.PutUint32(dst[20:], h.descriptionBytes)
	binary.LittleEndian.PutUint32(dst[24:], h.payloadBytes)
	binary.LittleEndian.PutUint32(dst[28:], h.bodySum)
	binary.LittleEndian.PutUint32(dst[32:], headerSum(dst, seed, offset))
}

func decodeFrameHeader(stored []byte, seed uint32, offset int64) (frameHeader, bool) {
	if len(stored) < frameHeaderBytes || string(stored[:4]) != frameMagic ||
		binary.LittleEndian.Uint32(stored[32:]) != headerSum(stored, seed, offset) {
		return frameHeader{}, false
	}
	h := frameHeader{
		sequence:         binary.LittleEndian.Uint64(stored[4:]),
		synced:           int64(binary.LittleEndian.Uint64(stored[12:])),
		descriptionBytes: binary.LittleEndian.Uint32(stored[20:]),
		payloadBytes:     binary.LittleEndian.Uint32(stored[24:]),
		bodySum:          binary.LittleEndian.Uint32(stored[28:]),
	}
	return h, h.frameBytes() <= MaxFrameBytes && h.synced >= 0 && h.synced <= offset
}

// encodedFrame is a frame with all the work done that does not depend on where it is written.
type encodedFrame struct {
	*Frame
	header frameHeader
	// head is room for the header, then the description.
	head []byte
}

func encodeFrame(f *Frame) (encodedFrame, error) {
	headBytes := frameHeaderBytes + descriptionFixedBytes +
		len(f.Parts)*partBytes + len(f.Identities)*dedup.IdentityBytes + len(f.Dataset)
	var payloadBytes int64
	for _, part := range f.Parts {
		if int(part.Table) >= len(schema.Tables) {
			return encodedFrame{}, fmt.Errorf("there is no table %d", part.Table)
		}
		payloadBytes += int64(len(part.Payload))
	}
	if size := int64(headBytes) + payloadBytes; size > MaxFrameBytes {
		return encodedFrame{}, fmt.Errorf("%w: it takes %d bytes and the limit is %d", ErrTooLarge, size, MaxFrameBytes)
	}
	if max(len(f.Parts), len(f.Dataset)) > math.MaxUint16 {
		return encodedFrame{}, fmt.Errorf("%w: it has %d parts and a dataset name of %d bytes, and the limit of each is %d",
			ErrTooLarge, len(f.Parts), len(f.Dataset), math.MaxUint16)
	}
	head := make([]byte, frameHeaderBytes, headBytes)
	head = binary.LittleEndian.AppendUint64(head, uint64(f.ReceivedAt))
	head = binary.LittleEndian.AppendUint16(head, uint16(len(f.Parts)))
	head = binary.LittleEndian.AppendUint16(head, uint16(len(f.Dataset)))
	head = binary.LittleEndian.AppendUint32(head, uint32(len(f.Identities)))
	for _, part := range f.Parts {
		head = append(head, byte(part.Table))
		head = binary.LittleEndian.AppendUint32(head, part.Rows)
		head = binary.LittleEndian.AppendUint32(head, uint32(len(part.Payload)))
	}
	head = append(head, f.Dataset...)
	for _, identity := range f.Identities {
		head = identity.AppendTo(head)
	}
	sum := fileheader.Checksum(0, head[frameHeaderBytes:])
	for _, part := range f.Parts {
		sum = fileheader.Checksum(sum, part.Payload)
	}
	header := frameHeader{descriptionBytes: uint32(headBytes - frameHeaderBytes), payloadBytes: uint32(payloadBytes), bodySum: sum}
	return encodedFrame{f, header, head}, nil
}

// writeTo writes the frame, which will lie at offset. w must keep its errors for a later Flush.
func (e encodedFrame) writeTo(w io.Writer, seed uint32, offset, synced int64) {
	e.header.sequence, e.header.synced = e.Sequence, synced
	e.header.put(e.head, seed, offset)
	_, _ = w.Write(e.head)
	for _, part := range e.Parts {
		_, _ = w.Write(part.Payload)
	}
}

// decodeDescription returns a frame without its payloads, and their lengths.
func decodeDescription(header frameHeader, stored []byte) (_ *Frame, lengths []int, ok bool) {
	if len(stored) < descriptionFixedBytes {
		return nil, nil, false
	}
	f := &Frame{Sequence: header.sequence, ReceivedAt: int64(binary.LittleEndian.Uint64(stored))}
	parts := int64(binary.LittleEndian.Uint16(stored[8:]))
	datasetBytes := int64(binary.LittleEndian.Uint16(stored[10:]))
	identities := int64(binary.LittleEndian.Uint32(stored[12:]))
	stored = stored[descriptionFixedBytes:]
	if int64(len(stored)) != parts*partBytes+datasetBytes+identities*dedup.IdentityBytes {
		return nil, nil, false
	}
	var payloadBytes int64
	for range parts {
		if int(stored[0]) >= len(schema.Tables) {
			return nil, nil, false
		}
		f.Parts = append(f.Parts, Part{Table: schema.Table(stored[0]), Rows: binary.LittleEndian.Uint32(stored[1:])})
		length := binary.LittleEndian.Uint32(stored[5:])
		lengths = append(lengths, int(length))
		payloadBytes += int64(length)
		stored = stored[partBytes:]
	}
	f.Dataset, stored = string(stored[:datasetBytes]), stored[datasetBytes:]
	if identities > 0 {
		f.Identities = make([]dedup.Identity, identities)
	}
	for i := range f.Identities {
		f.Identities[i] = dedup.DecodeIdentity(stored[i*dedup.IdentityBytes:])
	}
	return f, lengths, payloadBytes == int64(header.payloadBytes) && f.End() > f.Sequence
}
