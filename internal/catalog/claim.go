package catalog

import (
	"errors"
	"io"

	"github.com/openwit/openwit/internal/vfs"
)

// ErrClaimed is the error of a WAL that is already running on this catalog.
var ErrClaimed = errors.New("another copy of this log is running on the same catalog: stop that one, or give this one an empty folder")

// Claim keeps copies of a WAL from registering until the result is closed or the process ends. The
// WAL's own lock covers only its folder, and a copy that took over would hide whatever the original
// went on acknowledging.
func (c *Catalog) Claim(walID string) (io.Closer, error) {
	lock, err := vfs.OS{}.Lock(c.location + "-claim-" + walID)
	if errors.Is(err, vfs.ErrLocked) {
		return nil, ErrClaimed
	}
	return lock, err
}
