package parquetfile

import (
	"errors"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"
)

// maxPageValues is the most values that a reader accepts in a data page. It bounds what a few
// bytes of runs can make it allocate.
const maxPageValues = 1 << 16

var errHeader = errors.New("the header does not fit the page")

// page is a checked page, still compressed.
type page struct {
	offset    int64
	frame     []byte
	bodyBytes int
	encoding  format.Encoding
	// values counts those that are not NULL.
	values int
	// A data page covers the rows from start to end. A dictionary page has neither.
	start, end uint32
}

func (p *page) isDictionary() bool { return p.end == 0 }

// parse reads Parquet's PageHeader, by its Thrift field ids, from the page's stored bytes. No
// checksum covers a header, so each number is held against another that is known.
func (p *page) parse(stored []byte, l *storedLeaf) error {
	var bodyBytes, frameBytes, checksum, count, nulls int64
	in := &cursor{data: stored}
	for id, kind := range in.fields {
		switch id {
		case 2:
			bodyBytes = in.varint()
		case 3:
			frameBytes = in.varint()
		case 4:
			checksum = in.varint()
		case 5, 7: // the headers of data and dictionary pages begin alike
			for id, kind := range in.fields {
				switch id {
				case 1:
					count = in.varint()
				case 2:
					p.encoding = format.Encoding(in.varint())
				case 5:
					nulls = in.integerField(3)
				default:
					in.skip(kind)
				}
			}
		default:
			in.skip(kind)
		}
	}
	p.frame = in.rest()
	if in.failed || frameBytes != int64(len(p.frame)) || bodyBytes < 1 || bodyBytes > min(l.decompressedBytes, maxExpansion*frameBytes, maxPageBytes) {
		return errHeader
	}
	if uint32(checksum) != crc32.ChecksumIEEE(p.frame) {
		return errChecksum
	}

	values, most := count-nulls, min(count, maxPageValues)
	if p.isDictionary() {
		most = bodyBytes / int64(max(l.width(), lengthBytes))
	} else if count != int64(p.end-p.start) {
		return errHeader
	}
	if values < 1 || values > most {
		return errHeader
	}
	p.values, p.bodyBytes = int(values), int(bodyBytes)
	return nil
}
