package dedup

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"sort"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
)

// A run is a header, then pages of identities in key order, each page followed by its checksum.
// Only the last page may be short.
const (
	pageIdentities = 128
	sumBytes       = 4
	pageBytes      = pageIdentities*IdentityBytes + sumBytes
	keyBytes       = 16
	streamBytes    = 16 * pageBytes
	runSuffix      = ".ids"
)

func runFormat() fileheader.Format {
	return fileheader.Format{Magic: "OWIDENTS", Version: 1, OldestReader: 1}
}

func runName(number uint64) string { return fmt.Sprintf("%012d%s", number, runSuffix) }

func parseRunName(name string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimSuffix(name, runSuffix), 10, 64)
	return number, err == nil && name == runName(number)
}

// runSize is the size of a run of that many identities.
func runSize(identities int64) int64 {
	if identities == 0 {
		return 0
	}
	return fileheader.Size + identities*IdentityBytes + (identities+pageIdentities-1)/pageIdentities*sumBytes
}

// run is an open run. Only its filter ever changes, under Set.runsMu.
type run struct {
	path       string
	file       vfs.File
	size       int64
	position   uint64
	identities int64
	lastExpiry int64
	filter     filter
	// firstKeys has one key for each page. A damaged page takes that of the page before it.
	firstKeys []Key
}

// writeRun stores identities, which must come in key order, as a new run.
func (s *Set) writeRun(position uint64, identities iter.Seq2[Identity, error]) (*run, error) {
	path := filepath.Join(s.options.Dir, runName(s.lastRun.Add(1)))
	file, err := vfs.Publish(s.options.FS, path, func(w io.Writer) error { return encodeRun(w, position, identities) })
	var written *run
	if err == nil {
		_ = file.Close()
		written, err = s.loadRun(path)
	}
	if err != nil {
		_ = s.options.FS.Remove(path)
		return nil, fmt.Errorf("save identities to %s: %w", path, err)
	}
	return written, nil
}

func encodeRun(w io.Writer, position uint64, identities iter.Seq2[Identity, error]) error {
	out := bufio.NewWriterSize(w, streamBytes) // It keeps its first error for Flush.
	var fields fileheader.Fields
	binary.LittleEndian.PutUint64(fields[:], position)
	_ = runFormat().Write(out, fields)
	page := make([]byte, 0, pageBytes)
	endPage := func() {
		_, _ = out.Write(binary.LittleEndian.AppendUint32(page, fileheader.Checksum(0, page)))
		page = page[:0]
	}
	for identity, err := range identities {
		if err != nil {
			return err
		}
		if page = identity.AppendTo(page); len(page) == pageBytes-sumBytes {
			endPage()
		}
	}
	if len(page) > 0 {
		endPage()
	}
	return out.Flush()
}

// loadRun reads a run through once, to check it and to build its index.
func (s *Set) loadRun(path string) (_ *run, err error) {
	r := &run{path: path}
	if r.file, err = s.options.FS.Open(path); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = r.file.Close()
		}
	}()
	fields, err := runFormat().Read(r.file)
	if err != nil {
		return nil, err
	}
	r.position = binary.LittleEndian.Uint64(fields[:])
	if r.size, err = r.file.Size(); err != nil {
		return nil, err
	}
	r.filter = newFilter(r.size/IdentityBytes, s.options.MemoryBytes/4)
	r.firstKeys = make([]Key, 0, r.size/pageBytes+1)
	var first Key
	damaged := 0
	for pages := r.pages(); ; {
		page, err := pages.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			damaged++
		} else {
			first = DecodeIdentity(page).Key
		}
		r.firstKeys = append(r.firstKeys, first)
		for ; len(page) > 0; page = page[IdentityBytes:] {
			identity := DecodeIdentity(page)
			r.filter.add(identity.Key)
			r.lastExpiry = max(r.lastExpiry, identity.Expires)
			r.identities++
		}
	}
	if damaged > 0 {
		s.options.Logger.Warn("A file of identities has damaged pages: retries of what they listed will be stored again",
			zap.String("file", path), zap.Int("pages", damaged))
	}
	return r, nil
}

// checkedPage returns the identities of a stored page, or none if it is damaged. Forgetting an
// identity can double a retry, but never loses data.
func checkedPage(stored []byte) []byte {
	end := len(stored) - sumBytes
	if end <= 0 || end%IdentityBytes != 0 || binary.LittleEndian.Uint32(stored[end:]) != fileheader.Checksum(0, stored[:end]) {
		return nil
	}
	return stored[:end]
}

// find returns when key expires, or 0 if the run lacks it. buffer holds pageBytes.
func (r *run) find(key Key, buffer []byte) (int64, error) {
	index := sort.Search(len(r.firstKeys), func(i int) bool { return r.firstKeys[i].compare(key) > 0 }) - 1
	for index > 0 && r.firstKeys[index-1] == r.firstKeys[index] {
		index--
	}
	if index < 0 {
		return 0, nil
	}
	offset := fileheader.Size + int64(index)*pageBytes
	n, err := r.file.ReadAt(buffer, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("read identities from %s at offset %d: %w", r.path, offset, err)
	}
	page := checkedPage(buffer[:n])
	at := func(i int) Identity { return DecodeIdentity(page[i*IdentityBytes:]) }
	if i, found := sort.Find(len(page)/IdentityBytes, func(i int) int { return key.compare(at(i).Key) }); found {
		return at(i).Expires, nil
	}
	return 0, nil
}

// pageReader reads the pages of a run in order.
type pageReader struct {
	source *bufio.Reader
	buffer []byte
}

func (r *run) pages() pageReader {
	body := io.NewSectionReader(r.file, fileheader.Size, r.size-fileheader.Size)
	return pageReader{bufio.NewReaderSize(body, int(min(r.size, streamBytes))), make([]byte, pageBytes)}
}

// next returns what checkedPage does, valid until the next call, or io.EOF.
func (p pageReader) next() ([]byte, error) {
	n, err := io.ReadFull(p.source, p.buffer)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	return checkedPage(p.buffer[:n]), nil
}
