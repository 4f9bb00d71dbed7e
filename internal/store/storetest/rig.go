// Package storetest runs a whole store for tests: its log and bucket on a simulated disk, and its
// catalog in a real SQLite file that fails and dies with that disk.
package storetest

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/vfs/faultfs"
	"github.com/openwit/openwit/internal/wal"
)

// The folders of the simulated disk. A call of the catalog shows to the disk's hook as a Stat of
// CatalogDir/method before it, and of CatalogDir/method/done after it.
const (
	WALDir     = "/wal"
	BucketDir  = "/bucket"
	CatalogDir = "/catalog"
)

// ErrInjected is the error of a failure that a test arranged.
var ErrInjected = errors.New("injected failure")

// Rig is one machine. Set its options, then call Start.
type Rig struct {
	Disk        *faultfs.FS
	Catalog     *catalog.Catalog
	CatalogPath string
	// Options and WALOptions are completed by Start. By default nothing is flushed unasked.
	Options    store.Options
	WALOptions wal.Options

	// These are set from Start until Stop.
	Log    *wal.Log
	Bucket *bucket.Bucket
	Store  *store.Store

	t testing.TB
}

// New makes a machine with an empty disk and catalog, which stops when the test ends.
func New(t testing.TB) *Rig {
	r := &Rig{Disk: faultfs.New(), CatalogPath: filepath.Join(t.TempDir(), "catalog.db"), t: t}
	r.Catalog = OpenCatalog(t, r.CatalogPath)
	r.Options = store.Options{Node: "node", Directory: WALDir, Limits: store.DefaultLimits()}
	r.Options.Limits.FlushAge = time.Hour
	r.WALOptions.DedupMemoryBytes = 1 << 20
	t.Cleanup(r.Kill)
	return r
}

// OpenCatalog opens a catalog until the test ends.
func OpenCatalog(t testing.TB, path string) *catalog.Catalog {
	c, err := catalog.Open(context.Background(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

// Start is TryStart for a start that must succeed.
func (r *Rig) Start() *Rig {
	r.t.Helper()
	require.NoError(r.t, r.TryStart())
	return r
}

// TryStart starts the store as a collector does.
func (r *Rig) TryStart() error {
	err := r.open(context.Background())
	if err != nil {
		_ = r.Stop()
	}
	return err
}

func (r *Rig) open(ctx context.Context) (err error) {
	if r.Bucket, err = bucket.OpenFolder(r.Disk, BucketDir); err != nil {
		return err
	}
	if err := r.Bucket.Pair(ctx, r.Catalog.StoreID(), r.Catalog.Latest().HasCommits()); err != nil {
		return err
	}
	r.WALOptions.FS, r.WALOptions.Dir = r.Disk, r.Options.Directory
	if r.Log, err = wal.Open(r.WALOptions); err != nil {
		return err
	}
	r.Options.Log, r.Options.Bucket, r.Options.Catalog = r.Log, r.Bucket, faultyCatalog{r.Catalog, r.Disk}
	r.Store, err = store.Open(ctx, r.Options)
	return err
}

// Stop shuts the store down, which flushes it.
func (r *Rig) Stop() (err error) {
	if r.Store != nil {
		err = r.Store.Close(context.Background())
	}
	if r.Log != nil {
		err = errors.Join(err, r.Log.Close())
	}
	if r.Bucket != nil {
		err = errors.Join(err, r.Bucket.Close())
	}
	r.Store, r.Log, r.Bucket = nil, nil, nil
	return err
}

// Kill ends the process at once.
func (r *Rig) Kill() { r.Reboot(r.Disk.Kill()) }

// Crash cuts the power.
func (r *Rig) Crash(random *rand.Rand) { r.Reboot(r.Disk.Crash(random)) }

// Reboot clears away a process whose disk was killed or crashed, and mounts what that left.
func (r *Rig) Reboot(disk *faultfs.FS) {
	_ = r.Stop()
	r.Disk = disk
}

// Break fails every operation on paths that start with prefix, until Mend.
func (r *Rig) Break(prefix string) {
	r.Disk.SetHook(func(_ faultfs.Op, path string) error {
		if strings.HasPrefix(path, prefix) {
			return ErrInjected
		}
		return nil
	})
}

// Mend ends all failures.
func (r *Rig) Mend() {
	r.Disk.SetHook(nil)
	r.Disk.SetLimit(-1)
}

// Paths lists the files on the disk under a folder, at any depth.
func (r *Rig) Paths(dir string) (paths []string) {
	names, _ := r.Disk.List(dir)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, _ := r.Disk.Stat(path); info.IsDir {
			paths = append(paths, r.Paths(path)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

// Await waits until the background has made a condition true.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, time.Millisecond, what)
}
