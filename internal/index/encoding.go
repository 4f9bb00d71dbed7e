package index

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/openwit/openwit/internal/column"
)

const (
	// slack is the spare capacity after a section, which lets its last bits be loaded as a word.
	slack = 8
	// maxUnpackedBytes bounds the compressed part of a section.
	maxUnpackedBytes = 128 << 20
)

func appendNumber(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendBytes(dst, data []byte) []byte { return append(appendNumber(dst, len(data)), data...) }

// appendSpan writes a span that follows the row previous.
func appendSpan(dst []byte, previous uint32, span column.Span) []byte {
	return appendNumber(appendNumber(dst, int(span.Start-previous)), int(span.End-span.Start))
}

func newCompressor() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(256<<10),
		zstd.WithEncoderCRC(false),              // the section has one
		zstd.WithAllLitEntropyCompression(true), // a skewed bitmap has few matches, but shrinks
	)
}

// decompressor keeps only buffers between calls, and starts no goroutine.
var decompressor = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func (b *builder) appendPacked(dst, data []byte) []byte {
	return appendBytes(appendNumber(dst, len(data)), b.compressor.EncodeAll(data, nil))
}

// input reads the parts of a section. After a fault it gives zeros, and finish reports it.
type input struct {
	data []byte
	bad  bool
}

func (in *input) fail() { in.data, in.bad = nil, true }

// finish checks that everything was read, and was sound.
func (in *input) finish() error {
	if in.bad || len(in.data) > 0 {
		return errMalformed
	}
	return nil
}

// number reads an integer from 0 to limit.
func (in *input) number(limit int) int {
	n, size := binary.Uvarint(in.data)
	if size <= 0 || limit < 0 || n > uint64(limit) {
		in.fail()
		return 0
	}
	in.data = in.data[size:]
	return int(n)
}

// count reads the number of items that follow, each of a byte or more.
func (in *input) count() int { return in.number(len(in.data)) }

func (in *input) take(n int) []byte {
	if n > len(in.data) {
		in.fail()
		return nil
	}
	taken := in.data[:n]
	in.data = in.data[n:]
	return taken
}

func (in *input) bytes() []byte { return in.take(in.count()) }

func (in *input) word() int64 {
	if data := in.take(8); data != nil {
		return int64(binary.LittleEndian.Uint64(data))
	}
	return 0
}

func (in *input) span(previous uint32, rows int) column.Span {
	start := int(previous) + in.number(rows-int(previous))
	return column.Span{Start: uint32(start), End: uint32(start + in.number(rows-start))}
}

// unpack reads what appendPacked wrote.
func (in *input) unpack() *input {
	// The fast loops of zstd write a little past the end.
	const overrun = 64
	size, frame := in.number(maxUnpackedBytes), in.bytes()
	decoder, err := decompressor()
	if err != nil || in.bad {
		return &input{bad: true}
	}
	data, err := decoder.DecodeAll(frame, make([]byte, 0, size+overrun))
	if err != nil || len(data) != size {
		return &input{bad: true}
	}
	return &input{data: data}
}
