// Package store drives each store under test: it starts the program on loopback, loads it, and
// puts questions to it in its own language.
package store

import (
	"context"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/openwit/openwit/bench/question"
	"github.com/openwit/openwit/bench/workload"
)

// Senders is how many requests are in flight while a store is loaded.
const Senders = 4

// Store is one program and its data folder.
type Store interface {
	Traits() Traits
	// Start returns once the store answers queries. It keeps what its folder holds.
	Start(ctx context.Context) (*Process, error)
	// Load returns once every request is acknowledged.
	Load(ctx context.Context, spool *workload.Spool) error
	// Flush returns once all that was loaded is in its files and can be searched.
	Flush(ctx context.Context) error
	// Optimize merges the store's files as far as an operator can have it do.
	Optimize(ctx context.Context) error
	// Bytes is the size of its data on disk, indexes included.
	Bytes(ctx context.Context) (int64, error)
	// Ask times a question from sending it to having the whole reply.
	Ask(ctx context.Context, q *question.Question) (question.Answer, time.Duration, error)
}

// Traits tell how a store is to be measured.
type Traits struct {
	Name string
	// TakesOTLP is false where the sender converts each record to JSON, and so limits the rate.
	TakesOTLP bool
	// StartsQuickly allows a restart before each query.
	StartsQuickly bool
	Tolerance     question.Tolerance
}

// estimating is the tolerance of stores that promise no bound for their estimates. They also give
// the nearest rank as a percentile, which in a small group is far from the interpolated value.
var estimating = question.Tolerance{Percentile: 3, Distinct: 0.03}

func folderSize(folder string) (size int64, err error) {
	err = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
