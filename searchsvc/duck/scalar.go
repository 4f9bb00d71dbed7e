package duck

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/openwit/openwit/internal/jsontext"
)

// scalar is a value that is neither a string nor nested, in DuckDB's own little-endian form.
type scalar struct {
	id    api.Type
	scale int
	bytes []byte
}

func hasVariableSize(id api.Type) bool {
	return id == api.TypeBlob || id == api.TypeGeometry || id == api.TypeBit || id == api.TypeBigNum
}

// isBare reports whether JSON has a type's values without quotes.
func isBare(id api.Type) bool {
	switch id {
	case api.TypeBoolean, api.TypeFloat, api.TypeDouble, api.TypeDecimal, api.TypeBigNum,
		api.TypeTinyInt, api.TypeSmallInt, api.TypeInteger, api.TypeBigInt, api.TypeHugeInt,
		api.TypeUTinyInt, api.TypeUSmallInt, api.TypeUInteger, api.TypeUBigInt, api.TypeUHugeInt:
		return true
	}
	return false
}

func (s scalar) appendJSON(dst []byte) []byte {
	switch {
	case s.id == api.TypeDouble || s.id == api.TypeFloat:
		return jsontext.AppendDouble(dst, s.double())
	case isBare(s.id):
		return s.appendText(dst)
	}
	// No other scalar's text has a character to escape.
	return append(s.appendText(append(dst, '"')), '"')
}

func (s scalar) appendText(dst []byte) []byte {
	switch s.id {
	case api.TypeBoolean:
		return strconv.AppendBool(dst, s.bytes[0] != 0)
	case api.TypeTinyInt, api.TypeSmallInt, api.TypeInteger, api.TypeBigInt, api.TypeHugeInt:
		return appendSigned(dst, s.bytes)
	case api.TypeUTinyInt, api.TypeUSmallInt, api.TypeUInteger, api.TypeUBigInt:
		return strconv.AppendUint(dst, unsigned(s.bytes), 10)
	case api.TypeUHugeInt:
		return wide(s.bytes).Append(dst, 10)
	case api.TypeBigNum:
		return appendBigNum(dst, s.bytes)
	case api.TypeDecimal:
		return appendDecimal(dst, s.bytes, s.scale)
	case api.TypeFloat, api.TypeDouble:
		written := jsontext.AppendDouble(dst, s.double())
		return append(written[:len(dst)], bytes.Trim(written[len(dst):], `"`)...)
	case api.TypeBlob, api.TypeGeometry:
		return base64.StdEncoding.AppendEncode(dst, s.bytes)
	case api.TypeBit:
		return appendBits(dst, s.bytes)
	case api.TypeUUID:
		return appendUUID(dst, s.bytes)
	}
	return s.appendTemporal(dst)
}

// double widens a FLOAT by its shortest digits, so that 0.1 does not become 0.10000000149011612.
func (s scalar) double() float64 {
	if s.id == api.TypeDouble {
		return math.Float64frombits(unsigned(s.bytes))
	}
	narrow := float64(math.Float32frombits(uint32(unsigned(s.bytes))))
	var digits [24]byte
	widened, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], narrow, 'g', -1, 32)), 64) // it reads all that AppendFloat writes
	return widened
}

func unsigned(b []byte) uint64 {
	switch len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	}
	return binary.LittleEndian.Uint64(b)
}

func signed(b []byte) int64 {
	spare := 64 - 8*len(b)
	return int64(unsigned(b)<<spare) >> spare
}

// wide reads 128 bits as an unsigned number.
func wide(b []byte) *big.Int {
	bigEndian := [16]byte(b)
	slices.Reverse(bigEndian[:])
	return new(big.Int).SetBytes(bigEndian[:])
}

func appendSigned(dst, b []byte) []byte {
	if len(b) <= 8 {
		return strconv.AppendInt(dst, signed(b), 10)
	}
	low, high := signed(b[:8]), signed(b[8:])
	if high == low>>63 {
		return strconv.AppendInt(dst, low, 10)
	}
	number := wide(b)
	if high < 0 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), 128))
	}
	return number.Append(dst, 10)
}

func appendDecimal(dst, b []byte, scale int) []byte {
	first := len(dst)
	dst = appendSigned(dst, b)
	if scale == 0 {
		return dst
	}
	if dst[first] == '-' {
		first++
	}
	for len(dst)-first <= scale {
		dst = slices.Insert(dst, first, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// appendBigNum reads a header of three bytes, whose top bit is set unless the number is negative,
// and a big-endian magnitude, inverted if it is.
func appendBigNum(dst, b []byte) []byte {
	magnitude := b[3:]
	if b[0]&0x80 != 0 {
		return new(big.Int).SetBytes(magnitude).Append(dst, 10)
	}
	magnitude = bytes.Clone(magnitude)
	for i := range magnitude {
		magnitude[i] = ^magnitude[i]
	}
	number := new(big.Int).SetBytes(magnitude)
	return number.Neg(number).Append(dst, 10)
}

// appendBits reads a byte that counts the leading bits to pass over, and then the bits.
func appendBits(dst, b []byte) []byte {
	for bit := 8 + int(b[0]); bit < 8*len(b); bit++ {
		dst = append(dst, '0'+b[bit/8]>>(7-bit%8)&1)
	}
	return dst
}

// appendUUID reads a 128-bit integer whose top bit is flipped, which makes it sort like its text.
func appendUUID(dst, b []byte) []byte {
	id := [16]byte(b)
	slices.Reverse(id[:])
	id[0] ^= 0x80
	for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}
