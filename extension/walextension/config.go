package walextension

import (
	"errors"
	"fmt"
)

const (
	mebibyte = 1 << 20
	// largestMiB is a pebibyte. A larger number was probably meant as bytes.
	largestMiB = 1 << 30
)

// Config is the configuration of the openwit_wal extension.
type Config struct {
	// Directory is the log's own folder, on a local disk.
	Directory string `mapstructure:"directory"`
	// Node names this process in the catalog. Empty means the host's name.
	Node string `mapstructure:"node"`
	// SegmentSizeMiB is the size after which a new segment is started.
	SegmentSizeMiB int64 `mapstructure:"segment_size_mib"`
	// MaxSizeMiB bounds the folder. At the bound, senders are told to retry.
	MaxSizeMiB int64 `mapstructure:"max_size_mib"`
	// DedupMemoryMiB bounds the memory that recognises retries; the rest is kept on disk.
	DedupMemoryMiB int64 `mapstructure:"dedup_memory_mib"`
}

// Validate checks the settings, and touches no file.
func (c *Config) Validate() error {
	var unnamed error
	if c.Directory == "" {
		unnamed = errors.New("directory must not be empty")
	}
	return errors.Join(unnamed,
		checkSize("segment_size_mib", c.SegmentSizeMiB),
		checkSize("max_size_mib", c.MaxSizeMiB),
		checkSize("dedup_memory_mib", c.DedupMemoryMiB))
}

func checkSize(name string, mib int64) error {
	if mib < 1 || mib >= largestMiB {
		return fmt.Errorf("%s is %d, and must be from 1 to %d mebibytes", name, mib, largestMiB-1)
	}
	return nil
}
