package store_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/store/storetest"
)

func TestReplayKeepsRowIDsAndSkipsWhatIsCommitted(t *testing.T) {
	r := storetest.New(t)
	r.Options.Limits.FlushRows = 100
	require.NoError(t, r.Start().Send(schema.Traces, 0, 5))
	sendLogs(t, r, 0, 100)
	awaitFiles(t, r, schema.Logs, 1)
	sendLogs(t, r, 100, 3)
	before := r.Store.Batches(schema.Logs)
	r.Kill()

	after := r.Start().Store.Batches(schema.Logs)
	require.Len(t, after, 1)
	assert.Equal(t, before[len(before)-1].Origin, after[0].Origin)
	assert.Equal(t, storetest.Numbers(0, 103), r.Stored(schema.Logs))
	assert.Equal(t, storetest.Numbers(0, 5), r.Stored(schema.Traces))
}

func TestReplayStaysWithinASmallerBuffer(t *testing.T) {
	r := storetest.New(t).Start()
	for i := range 10 {
		sendLogs(t, r, 100*i, 100)
		require.NoError(t, r.Send(schema.Traces, i, 1))
	}
	r.Kill()
	r.Options.Limits.BufferBytes = 3 * sizeOf(t, 100)
	assert.LessOrEqual(t, r.Start().Store.Stats().BufferBytes, r.Options.Limits.BufferBytes)
	r.Kill()
	assert.Equal(t, storetest.Numbers(0, 1000), r.Start().Stored(schema.Logs))
	assert.Equal(t, storetest.Numbers(0, 10), r.Stored(schema.Traces))
}

func TestAMissingSidecarIsBuiltAfterARestart(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	r.Break(storetest.BucketDir + "/index")
	require.NoError(t, r.Stop())
	require.Empty(t, r.Files(schema.Logs)[0].IndexPath)
	r.Mend()
	r.Start()
	storetest.Await(t, "the sidecar", func() bool { return r.Files(schema.Logs)[0].IndexPath != "" })
}

func TestALostLogIsGivenUp(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	flush(t, r)
	sendLogs(t, r, 10, 10)
	r.Kill()
	for _, path := range r.Paths(storetest.WALDir) {
		require.NoError(t, r.Disk.Remove(path))
	}
	sendLogs(t, r.Start(), 10, 5)
	assert.Equal(t, storetest.Numbers(0, 15), r.Stored(schema.Logs))
	assert.Equal(t, catalog.Abandoned, r.Catalog.Latest().WALs[0].State)
	assert.Equal(t, schema.Stream(1).RowID(0), r.Store.Batches(schema.Logs)[0].FirstID)
}

func TestASupersededStoreStopsAcknowledging(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	_, _, err := r.Catalog.Register(t.Context(), r.Store.WAL().Registration)
	require.NoError(t, err)
	require.ErrorIs(t, r.Store.Flush(t.Context()), catalog.ErrSuperseded)
	require.ErrorIs(t, r.Send(schema.Logs, 10, 1), catalog.ErrSuperseded)
	assert.Empty(t, r.Files(schema.Logs))
	assert.Empty(t, r.Paths(storetest.BucketDir+"/journal"))
}

func TestACopyOfARunningLogIsRefused(t *testing.T) {
	r := storetest.New(t).Start()
	copied := r.Options
	copied.Directory, copied.Catalog = "/copy", storetest.OpenCatalog(t, r.CatalogPath)
	_, err := store.Open(t.Context(), copied)
	require.ErrorIs(t, err, catalog.ErrClaimed)
	sendLogs(t, r, 0, 10)
	flush(t, r)
	assert.Equal(t, storetest.Numbers(0, 10), r.Stored(schema.Logs))
}

func TestALogIsRefusedByACatalogThatIsNotItsOwn(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	require.NoError(t, r.Store.Close(t.Context()))

	other := storetest.OpenCatalog(t, filepath.Join(t.TempDir(), "other.db"))
	options := r.Options
	options.Catalog = other
	_, err := store.Open(t.Context(), options)
	require.ErrorContains(t, err, "a catalog other than this one")

	_, _, err = other.Register(t.Context(), r.Store.WAL().Registration)
	require.NoError(t, err)
	_, err = store.Open(t.Context(), options)
	require.ErrorContains(t, err, "the catalog is older than the write-ahead log")
}

func TestACatalogBehindTheBucketIsRefused(t *testing.T) {
	r := storetest.New(t)
	r.Options.Limits.FlushRows = 10
	// The span keeps the log from being released, so only the journal shows the commits.
	require.NoError(t, r.Start().Send(schema.Traces, 0, 1))
	sendLogs(t, r, 0, 10)
	sendLogs(t, r, 10, 10)
	awaitFiles(t, r, schema.Logs, 2)

	older := storetest.OpenCatalog(t, filepath.Join(t.TempDir(), "older.db"))
	_, _, err := older.Register(t.Context(), r.Store.WAL().Registration)
	require.NoError(t, err)
	options := r.Options
	options.Catalog = older
	_, err = store.Open(t.Context(), options)
	require.ErrorContains(t, err, "the catalog is older than the bucket")
}

func TestALogBehindTheCatalogIsRefused(t *testing.T) {
	r := storetest.New(t).Start()
	_, err := r.Catalog.Commit(t.Context(), &catalog.Commit{
		ID: "later", From: r.Store.WAL(), To: catalog.Positions{1 << 40}, Files: []catalog.NewFile{{File: catalog.File{Path: "later"}}},
	})
	require.NoError(t, err)
	r.Kill()
	require.ErrorContains(t, r.TryStart(), "is older than the catalog")
}
