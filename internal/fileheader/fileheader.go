// Package fileheader reads and writes the header that starts every file in the WAL's folder, and
// every index sidecar.
package fileheader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// Size is the length of a header. Its first 12 and last 4 bytes keep their meaning in every
// version, so that any reader can tell a newer file from a damaged one.
const Size = 64

const (
	magicBytes   = 8
	fieldsOffset = magicBytes + 4
	sumOffset    = Size - 4
)

// Errors of Read, besides those of the file.
var (
	ErrDamaged = errors.New("the file's header is damaged")
	ErrNewer   = errors.New("written by a newer Openwit")
)

// Fields is the part of a header that each format fills in its own way.
type Fields [sumOffset - fieldsOffset]byte

// Format is a kind of file, as this program writes it.
type Format struct {
	// Magic is eight bytes long.
	Magic   string
	Version uint16
	// OldestReader is the first Version that can read the file.
	OldestReader uint16
}

// Checksum extends a CRC-32C, which starts from 0, with data.
func Checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// Write writes a header.
func (f Format) Write(w io.Writer, fields Fields) error {
	header := append(make([]byte, 0, Size), f.Magic...)
	header = binary.LittleEndian.AppendUint16(header, f.Version)
	header = binary.LittleEndian.AppendUint16(header, f.OldestReader)
	header = append(header, fields[:]...)
	_, err := w.Write(binary.LittleEndian.AppendUint32(header, Checksum(0, header)))
	return err
}

// Read checks the header at the start of a file and returns its fields.
func (f Format) Read(file io.ReaderAt) (Fields, error) {
	header := make([]byte, Size)
	n, err := file.ReadAt(header, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return Fields{}, err
	}
	if n < Size || string(header[:magicBytes]) != f.Magic ||
		binary.LittleEndian.Uint32(header[sumOffset:]) != Checksum(0, header[:sumOffset]) {
		return Fields{}, ErrDamaged
	}
	if needed := binary.LittleEndian.Uint16(header[magicBytes+2:]); needed > f.Version {
		return Fields{}, fmt.Errorf("%w: it needs format version %d and this program reads up to %d, so upgrade",
			ErrNewer, needed, f.Version)
	}
	return Fields(header[fieldsOffset:sumOffset]), nil
}
