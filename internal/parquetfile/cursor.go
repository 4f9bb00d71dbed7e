package parquetfile

import (
	"encoding/binary"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// cursor reads bytes that may be damaged. After its first failure it gives only zeros, so callers
// check once, at the end.
//
// It also reads Thrift's compact protocol. Reflective decoding builds all of a footer when a
// query needs a few numbers from it, and allocates whatever length a damaged list claims.
type cursor struct {
	data   []byte
	at     int
	failed bool
}

// maxThriftDepth is well past the nesting of Parquet's structures.
const maxThriftDepth = 16

func (c *cursor) fail() { c.at, c.failed = len(c.data), true }

func (c *cursor) rest() []byte { return c.data[c.at:] }

// finished reports whether all of the bytes, and no more, were read.
func (c *cursor) finished() bool { return !c.failed && c.at == len(c.data) }

// take keeps the capacity after the bytes that it returns.
func (c *cursor) take(n uint64) []byte {
	rest := c.rest()
	if n > uint64(len(rest)) {
		c.fail()
		return nil
	}
	c.at += int(n)
	return rest[:n]
}

func (c *cursor) byte() byte {
	if c.at >= len(c.data) {
		c.fail()
		return 0
	}
	c.at++
	return c.data[c.at-1]
}

func (c *cursor) uvarint() uint64 {
	value, n := binary.Uvarint(c.rest())
	if n <= 0 {
		c.fail()
		return 0
	}
	c.at += n
	return value
}

// varint reads a Thrift integer of any size.
func (c *cursor) varint() int64 {
	zigzag := c.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (c *cursor) binary() []byte { return c.take(c.uvarint()) }

// text is binary without a copy, so it lasts only as long as the cursor's bytes.
func (c *cursor) text() string {
	b := c.binary()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// fields yields the id and type of each field of a struct. The loop must read or skip its value.
func (c *cursor) fields(yield func(id int64, kind thrift.Type) bool) {
	var id int64
	for header := c.byte(); header != 0; header = c.byte() {
		if id += int64(header >> 4); header>>4 == 0 {
			id = c.varint()
		}
		if !yield(id, thrift.Type(header&15)) {
			return
		}
	}
}

// elements yields once for each element of a list, with its type. The loop must read or skip it.
func (c *cursor) elements(yield func(kind thrift.Type) bool) {
	header := c.byte()
	count := uint64(header >> 4)
	if count == 15 {
		count = c.uvarint()
	}
	for ; count > 0 && !c.failed; count-- {
		if !yield(thrift.Type(header & 15)) {
			return
		}
	}
}

// skip passes the value of a field.
func (c *cursor) skip(kind thrift.Type) { c.skipNested(kind, 0) }

func (c *cursor) skipNested(kind thrift.Type, depth int) {
	if depth > maxThriftDepth {
		c.fail()
		return
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE: // a field's type is its value
	case thrift.I8:
		c.take(1)
	case thrift.I16, thrift.I32, thrift.I64:
		c.uvarint()
	case thrift.DOUBLE:
		c.take(8)
	case thrift.BINARY:
		c.binary()
	case thrift.LIST:
		for element := range c.elements {
			if element == thrift.TRUE || element == thrift.FALSE {
				element = thrift.I8
			}
			c.skipNested(element, depth+1)
		}
	case thrift.STRUCT:
		for _, field := range c.fields {
			c.skipNested(field, depth+1)
		}
	default:
		c.fail()
	}
}

// integerField reads a struct for the sake of one integer, which is 0 if it is absent.
func (c *cursor) integerField(wanted int64) (value int64) {
	for id, kind := range c.fields {
		if id == wanted {
			value = c.varint()
		} else {
			c.skip(kind)
		}
	}
	return value
}
