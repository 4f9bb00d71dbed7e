package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

const (
	// zstdBlockBytes is the size of zstd's largest block.
	zstdBlockBytes = 128 << 10
	// zstdWindowBytes takes in a whole page of text.
	zstdWindowBytes = 256 << 10
	// maxExpansion is the most that zstd can make of a byte: a block of one repeated byte takes four.
	maxExpansion = zstdBlockBytes / 4
)

func newCompressor() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(zstdWindowBytes),
		zstd.WithEncoderCRC(false),              // the page has one
		zstd.WithAllLitEntropyCompression(true), // skewed codes have few matches, but shrink
	)
}

// appendStored appends body as a zstd frame of raw blocks, which is written and read at the speed
// of a copy. A codec belongs to a whole column, and this is how one of its pages goes without.
func appendStored(dst, body []byte) []byte {
	const (
		frameMagic  = "\x28\xb5\x2f\xfd"
		hasSize32   = 0x80
		window128KB = (17 - 10) << 3
	)
	dst = append(append(dst, frameMagic...), hasSize32, window128KB)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(body)))
	for last := false; !last; {
		n := min(len(body), zstdBlockBytes)
		header := n << 3
		if last = n == len(body); last {
			header |= 1
		}
		dst = append(append(dst, byte(header), byte(header>>8), byte(header>>16)), body[:n]...)
		body = body[n:]
	}
	return dst
}

func newDecompressor() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
}

// decompress decodes a frame of size bytes into the capacity of the empty dst, which must hold
// that and slack.
func decompress(decoder *zstd.Decoder, dst, frame []byte, size int) ([]byte, error) {
	body, err := decoder.DecodeAll(frame, dst[:0:size+slack])
	if err != nil {
		return nil, fmt.Errorf("decompress: %w", err)
	}
	if len(body) != size || cap(body) < size+slack {
		return nil, errors.New("the page is not of its stated size")
	}
	return body, nil
}
