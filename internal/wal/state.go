package wal

import (
	"fmt"
	"io"
	"regexp"

	"github.com/openwit/openwit/internal/fileheader"
	"github.com/openwit/openwit/internal/vfs"
)

// state says which segments make up the log. It is kept in the name of a small file, whose content
// is the log's id: a rename is atomic and needs no free space, so it can change on a full disk.
type state struct {
	// The segments are those from first up to, but not including, next.
	first, next uint64
	// sealedLength is the length of the newest segment, or 0 while that may grow.
	sealedLength int64
	// sequenceLimit is above every sequence given so far. The next start continues from it.
	sequenceLimit uint64
	// released is the sequence after the last row that Release has freed.
	released uint64
}

const (
	statePrefix = "state-"
	stateLayout = statePrefix + "%d-%d-%d-%d-%d-"
)

// statePattern is strict because Repair deletes state files, in whatever folder it is given.
var statePattern = regexp.MustCompile(`^` + statePrefix + `(\d+-){5}[0-9a-f]{8}$`)

func stateFormat() fileheader.Format {
	return fileheader.Format{Magic: "OWWALLOG", Version: 1, OldestReader: 1}
}

func (s state) name() string {
	name := fmt.Sprintf(stateLayout, s.first, s.next, s.sealedLength, s.sequenceLimit, s.released)
	return fmt.Sprintf("%s%08x", name, fileheader.Checksum(0, []byte(name)))
}

func parseStateName(name string) (s state, ok bool) {
	_, err := fmt.Sscanf(name, stateLayout, &s.first, &s.next, &s.sealedLength, &s.sequenceLimit, &s.released)
	return s, err == nil && name == s.name() && s.first <= s.next && s.sealedLength >= 0
}

func (f folder) createState(id logID, s state) error {
	var fields fileheader.Fields
	copy(fields[:], id[:])
	file, err := vfs.Publish(f.fs, f.path(s.name()), func(w io.Writer) error { return stateFormat().Write(w, fields) })
	if err != nil {
		return err
	}
	return file.Close()
}

func (f folder) readID(stateName string) (logID, error) {
	file, err := f.fs.Open(f.path(stateName))
	if err != nil {
		return logID{}, err
	}
	defer file.Close()
	fields, err := stateFormat().Read(file)
	if err != nil {
		return logID{}, fmt.Errorf("read %s: %w", f.path(stateName), err)
	}
	return logID(fields[:16]), nil
}

// setStateLocked makes s durable. After an error, a crash may leave either s or an earlier state.
func (l *Log) setStateLocked(s state) error {
	if s != l.state {
		if err := l.fs.Rename(l.path(l.state.name()), l.path(s.name())); err != nil {
			return err
		}
		l.state = s
	}
	return l.fs.SyncDir(l.dir)
}
