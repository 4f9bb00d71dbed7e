package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/openwit/openwit/internal/schema"
)

const (
	magic = "OWRB"
	// version is the format that this package writes, and the newest that it knows.
	version = 1
	// oldestReader is the oldest version that can read what this package writes.
	oldestReader = 1
	trailerSize  = 16

	// prefixSize is the continuation marker and the metadata's length.
	prefixSize = 8
	// headerSize is all that comes before the Arrow body.
	headerSize = prefixSize + 208

	// maxPayload keeps a payload well within Arrow's 32-bit offsets.
	maxPayload = 1 << 30
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// body is the sizes of an Arrow record batch of two binary columns, `key` and `data`, that have no
// NULLs. Its four buffers lie in the order key offsets, keys, data offsets, data.
type body struct {
	entries, keyBytes, dataBytes int
}

func align(size int) int { return (size + 7) &^ 7 }

func (b body) offsetBytes() int { return 4 * (b.entries + 1) }

// Where the buffers after the first start, and where the last one ends, in the payload.
func (b body) keysAt() int        { return headerSize + align(b.offsetBytes()) }
func (b body) dataOffsetsAt() int { return b.keysAt() + align(b.keyBytes) }
func (b body) dataAt() int        { return b.dataOffsetsAt() + align(b.offsetBytes()) }
func (b body) end() int           { return b.dataAt() + b.dataBytes }

// Where the header holds the sizes of its body.
const (
	entriesAt   = prefixSize + 56
	keyBytesAt  = prefixSize + 152
	dataBytesAt = prefixSize + 200
)

// header lays out the flatbuffer of Arrow's Message.fbs for this body. With a fixed schema it has
// a fixed shape, and writing it directly is what keeps a batch of one record cheap.
func (b body) header() (header [headerSize]byte) {
	const (
		continuation = 0xffffffff
		metadataV5   = 4
		recordBatch  = 3
	)
	out := header[:0]
	put := func(width int, values ...int) {
		for _, value := range values {
			var word [8]byte
			binary.LittleEndian.PutUint64(word[:], uint64(value))
			out = append(out, word[:width]...)
		}
	}
	put(4, continuation, headerSize-prefixSize)
	put(4, 16)                      // to the Message
	put(2, 12, 20, 16, 18, 4, 8)    // its vtable: version, header_type, header, bodyLength
	put(4, 12, 28)                  // the Message: to its vtable, to the RecordBatch
	put(8, b.end()-headerSize)      // bodyLength
	put(2, metadataV5, recordBatch) // version, header_type
	put(2, 10, 20, 8, 4, 16, 0)     // the RecordBatch's vtable: length, nodes, buffers
	put(4, 12, 16)                  // the RecordBatch: to its vtable, to its nodes
	put(8, b.entries)               // length
	put(4, 44, 2)                   // to its buffers; the number of nodes
	put(8, b.entries, 0, b.entries, 0)
	put(4, 0, 6) // padding; the number of buffers
	keys, dataOffsets, data := b.keysAt()-headerSize, b.dataOffsetsAt()-headerSize, b.dataAt()-headerSize
	put(8, 0, 0, 0, b.offsetBytes(), keys, b.keyBytes)
	put(8, dataOffsets, 0, dataOffsets, b.offsetBytes(), data, b.dataBytes)
	return header
}

// readHeader accepts only the very header that its sizes would be written with.
func readHeader(payload []byte) (body, error) {
	if len(payload) < headerSize || len(payload) > maxPayload {
		return body{}, errors.New("its size is not that of an Arrow message")
	}
	size := func(at int) int { return int(binary.LittleEndian.Uint32(payload[at:])) }
	b := body{entries: size(entriesAt), keyBytes: size(keyBytesAt), dataBytes: size(dataBytesAt)}
	if b.entries == 0 || b.end() != len(payload) || b.header() != [headerSize]byte(payload) {
		return body{}, errors.New("its Arrow header does not describe its body")
	}
	return b, nil
}

// seal writes the trailer over the last bytes of a payload.
func seal(payload []byte, table schema.Table, rows int) {
	trailer := payload[len(payload)-trailerSize:]
	copy(trailer, magic)
	trailer[4], trailer[5], trailer[6] = version, oldestReader, byte(table)
	binary.LittleEndian.PutUint32(trailer[8:], uint32(rows))
	binary.LittleEndian.PutUint32(trailer[12:], checksum(payload))
}

func checksum(payload []byte) uint32 { return crc32.Checksum(payload[:len(payload)-4], castagnoli) }

func readTrailer(payload []byte) (table schema.Table, rows int, err error) {
	trailer := payload[max(len(payload)-trailerSize, 0):]
	if len(trailer) < trailerSize || string(trailer[:len(magic)]) != magic {
		return 0, 0, errors.New("it does not end as a batch does, so it is cut short or is something else")
	}
	if binary.LittleEndian.Uint32(trailer[12:]) != checksum(payload) {
		return 0, 0, errors.New("its checksum does not match, so it is damaged")
	}
	if trailer[5] > version {
		return 0, 0, fmt.Errorf("it has format version %d and needs a reader of version %d, but this one has version %d: upgrade Openwit",
			trailer[4], trailer[5], version)
	}
	table, rows = schema.Table(trailer[6]), int(binary.LittleEndian.Uint32(trailer[8:]))
	if int(table) >= len(schema.Tables) || rows == 0 || rows > len(payload) {
		return 0, 0, fmt.Errorf("it claims %d rows of table %d", rows, trailer[6])
	}
	return table, rows, nil
}
