package catalog

import (
	"encoding/binary"
	"os"
	"path/filepath"
)

const (
	beaconSuffix = "-version"
	beaconBytes  = 16
	// beaconSeal is odd, so no two versions have the same product with it.
	beaconSeal = 0x9e3779b97f4a7c15
)

// beacon is a file beside a SQLite catalog that lets any process learn, in one system call, that
// nothing has changed. A writer puts its version there before it commits, while it has other
// writers shut out, so the beacon is never behind a write that has finished. It is ahead after a
// write that failed, which only costs readers a query until the next one.
//
// It is never synced: what outlives a power cut may be behind, but every process that reads it then
// has loaded the catalog since.
type beacon struct{ file *os.File }

func openBeacon(database string) (beacon, error) {
	// SQLite follows links too, so that all processes share one set of side files.
	database, err := filepath.EvalSymlinks(database)
	if err != nil {
		return beacon{}, err
	}
	info, err := os.Stat(database)
	if err != nil {
		return beacon{}, err
	}
	file, err := os.OpenFile(database+beaconSuffix, os.O_RDWR|os.O_CREATE, info.Mode().Perm())
	return beacon{file}, err
}

func (b beacon) announce(version int64) error {
	data := binary.LittleEndian.AppendUint64(make([]byte, 0, beaconBytes), uint64(version))
	_, err := b.file.WriteAt(binary.LittleEndian.AppendUint64(data, uint64(version)*beaconSeal), 0)
	return err
}

// provesCurrent reports whether it is certain that no write after this version has finished. The
// seal tells a whole announcement from one that is being written, or that a crash has zeroed.
func (b beacon) provesCurrent(version int64) bool {
	var data [beaconBytes]byte
	if _, err := b.file.ReadAt(data[:], 0); err != nil {
		return false
	}
	announced := binary.LittleEndian.Uint64(data[:])
	return announced > 0 && announced <= uint64(version) && binary.LittleEndian.Uint64(data[8:]) == announced*beaconSeal
}
