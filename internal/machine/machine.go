// Package machine tells how much memory the process may use, so that defaults can fit it.
package machine

import (
	"cmp"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// assumedMemory stands in on a system that does not tell.
const assumedMemory = 2 << 30

// Memory is the container's limit or the machine's memory, whichever is less, in bytes.
func Memory() int64 {
	system, _ := memlimit.FromSystem()
	total := cmp.Or(system, assumedMemory)
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	return int64(total)
}
