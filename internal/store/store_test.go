package store_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/store/storetest"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/vfs/faultfs"
	"github.com/openwit/openwit/internal/wal"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func sendLogs(t *testing.T, r *storetest.Rig, first, count int) {
	t.Helper()
	require.NoError(t, r.Send(schema.Logs, first, count))
}

func flush(t *testing.T, r *storetest.Rig) {
	t.Helper()
	require.NoError(t, r.Store.Flush(t.Context()))
}

func awaitFiles(t *testing.T, r *storetest.Rig, table schema.Table, count int) {
	t.Helper()
	storetest.Await(t, "a flush", func() bool { return len(r.Files(table)) >= count })
}

// sizeOf is the room that count logs take in the buffer.
func sizeOf(t *testing.T, count int) int64 {
	encoded, err := batch.EncodeLogs(storetest.Logs(1000, count))
	require.NoError(t, err)
	opened, err := batch.Open(encoded[0].Payload, batch.Origin{})
	require.NoError(t, err)
	return int64(opened.Size())
}

// stall holds up every operation on paths with the prefix until resume, and closes reached at the first.
func stall(t *testing.T, r *storetest.Rig, prefix string) (reached chan struct{}, resume func()) {
	reached, resumed := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(reached) })
	r.Disk.SetHook(func(_ faultfs.Op, path string) error {
		if strings.HasPrefix(path, prefix) {
			arrive()
			<-resumed
		}
		return nil
	})
	resume = sync.OnceFunc(func() { close(resumed) })
	t.Cleanup(resume)
	return reached, resume
}

func TestFlushCommitsIndexesAndReleases(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 5000)
	require.NoError(t, r.Send(schema.Traces, 0, 7))
	assert.Equal(t, storetest.Numbers(0, 5000), r.Stored(schema.Logs))
	assert.Empty(t, r.Files(schema.Logs))
	require.Greater(t, r.Log.Stats().Bytes, int64(100_000))

	flush(t, r)
	assert.Equal(t, storetest.Numbers(0, 5000), r.Stored(schema.Logs))
	assert.Equal(t, storetest.Numbers(0, 7), r.Stored(schema.Traces))
	assert.Equal(t, store.Stats{Rows: [4]int64{5000, 7}, Flushes: 2}, r.Store.Stats())
	assert.Less(t, r.Log.Stats().Bytes, int64(10_000))
	assert.EqualValues(t, 5007, r.Log.Released())

	require.Len(t, r.Files(schema.Logs), 1)
	file := r.Files(schema.Logs)[0]
	assert.Regexp(t, `^data/logs/default/2023-11-14/000000-0000000001-\w+\.parquet$`, file.Path)
	assert.Equal(t, []int64{int64(storetest.Time(0)), int64(storetest.Time(4999)), 0, 4999}, []int64{file.MinTime, file.MaxTime, file.MinID, file.MaxID})
	assert.Equal(t, []string{"cart"}, file.Services)
	assert.Equal(t, []int{5000}, file.ServiceRows)
	require.NoError(t, store.Indexer{Bucket: r.Bucket}.Check(t.Context(), file))
	columns, err := r.Catalog.Columns(t.Context(), file.ID)
	require.NoError(t, err)
	assert.Len(t, columns, len(storetest.ReadFile(t, r.Bucket, file).Columns))
	indexes, err := r.Catalog.Indexes(t.Context(), file.ID)
	require.NoError(t, err)
	assert.NotEmpty(t, indexes)

	version := r.Catalog.Latest().Version
	flush(t, r)
	assert.Equal(t, version, r.Catalog.Latest().Version, "with nothing to flush, nothing is written")
}

func TestAppendTouchesOnlyTheLog(t *testing.T) {
	r := storetest.New(t).Start()
	r.Disk.SetHook(func(op faultfs.Op, path string) error {
		assert.True(t, strings.HasPrefix(path, storetest.WALDir), "%s %s", op, path)
		return nil
	})
	sendLogs(t, r, 0, 10)
	r.Mend()
}

func TestEachLimitStartsAFlush(t *testing.T) {
	for name, lower := range map[string]func(*store.Limits){
		"rows":   func(l *store.Limits) { l.FlushRows = 100 },
		"bytes":  func(l *store.Limits) { l.FlushBytes = sizeOf(t, 100) / 2 },
		"age":    func(l *store.Limits) { l.FlushAge = time.Millisecond },
		"buffer": func(l *store.Limits) { l.BufferBytes = sizeOf(t, 100) },
	} {
		t.Run(name, func(t *testing.T) {
			r := storetest.New(t)
			lower(&r.Options.Limits)
			sendLogs(t, r.Start(), 0, 100)
			awaitFiles(t, r, schema.Logs, 1)
			assert.Equal(t, storetest.Numbers(0, 100), r.Stored(schema.Logs))
		})
	}
}

func TestASlowTableDoesNotPinTheLog(t *testing.T) {
	r := storetest.New(t)
	r.Options.Limits.BufferBytes, r.Options.Limits.BufferWait = 2*sizeOf(t, 500), time.Minute
	require.NoError(t, r.Start().Send(schema.Traces, 0, 1))
	for i := range 12 {
		sendLogs(t, r, 500*i, 500)
	}
	awaitFiles(t, r, schema.Traces, 1)
}

func TestAFullLogStartsAFlush(t *testing.T) {
	r := storetest.New(t)
	r.WALOptions.MaxBytes = 1 << 20
	r.Start()
	sent := 0
	var err error
	for ; err == nil; sent += 2000 {
		err = r.Send(schema.Logs, sent, 2000)
	}
	require.ErrorIs(t, err, wal.ErrFull)
	storetest.Await(t, "room in the log", func() bool { return r.Send(schema.Logs, sent-2000, 2000) == nil })
	assert.Equal(t, storetest.Numbers(0, sent), r.Stored(schema.Logs))
}

func TestSendersAreRefusedWhileStorageIsDown(t *testing.T) {
	for _, down := range []string{storetest.BucketDir, storetest.CatalogDir} {
		t.Run(down, func(t *testing.T) {
			r := storetest.New(t)
			r.Options.Limits.BufferBytes, r.Options.Limits.BufferWait = 3*sizeOf(t, 100), 0
			r.Start().Break(down)
			for i := range 3 {
				sendLogs(t, r, 100*i, 100)
			}
			require.ErrorIs(t, r.Store.Flush(t.Context()), storetest.ErrInjected)
			err := r.Send(schema.Logs, 300, 100)
			require.ErrorIs(t, err, store.ErrBufferFull)
			require.ErrorContains(t, err, "flushing fails")
			assert.Equal(t, storetest.Numbers(0, 300), r.Stored(schema.Logs))
			assert.LessOrEqual(t, r.Store.Stats().BufferBytes, r.Options.Limits.BufferBytes)

			r.Mend()
			storetest.Await(t, "room in the buffer", func() bool { return r.Send(schema.Logs, 300, 100) == nil })
			assert.Equal(t, storetest.Numbers(0, 400), r.Stored(schema.Logs))
		})
	}
}

func TestARequestLargerThanTheBufferGetsIn(t *testing.T) {
	r := storetest.New(t)
	r.Options.Limits.BufferBytes, r.Options.Limits.BufferWait = sizeOf(t, 500), time.Minute
	sendLogs(t, r.Start(), 0, 10)
	sendLogs(t, r, 10, 5000)
	assert.Equal(t, storetest.Numbers(0, 5010), r.Stored(schema.Logs))
}

func TestAFullDiskPasses(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 100)
	flush(t, r)
	sendLogs(t, r, 100, 100)
	r.Disk.SetLimit(r.Disk.Used() + 500)
	require.ErrorIs(t, r.Send(schema.Logs, 200, 100), wal.ErrFull)
	require.Error(t, r.Store.Flush(t.Context()))
	assert.Equal(t, storetest.Numbers(0, 200), r.Stored(schema.Logs))

	r.Mend()
	sendLogs(t, r, 200, 100)
	flush(t, r)
	assert.Equal(t, storetest.Numbers(0, 300), r.Stored(schema.Logs))
	assert.Len(t, r.Paths(storetest.BucketDir+"/data"), len(r.Files(schema.Logs)), "failed flushes leave nothing behind")
}

func TestACommitWhoseReplyWasLostIsNotMadeTwice(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	r.Break(storetest.CatalogDir + "/Commit/done")
	require.ErrorIs(t, r.Store.Flush(t.Context()), storetest.ErrInjected)
	sendLogs(t, r, 10, 10)
	assert.Equal(t, storetest.Numbers(0, 20), r.Stored(schema.Logs))

	r.Mend()
	flush(t, r)
	assert.Equal(t, storetest.Numbers(0, 20), r.Stored(schema.Logs))
	assert.Len(t, r.Paths(storetest.BucketDir+"/data"), 2)
}

func TestAFailedIndexIsRetried(t *testing.T) {
	for _, broken := range []string{storetest.BucketDir + "/index", storetest.CatalogDir + "/SetSidecar", storetest.CatalogDir + "/SetSidecar/done"} {
		t.Run(broken, func(t *testing.T) {
			t.Parallel()
			r := storetest.New(t).Start()
			sendLogs(t, r, 0, 10)
			r.Break(broken)
			require.ErrorContains(t, r.Store.Flush(t.Context()), "index data/logs/")
			assert.Equal(t, storetest.Numbers(0, 10), r.Stored(schema.Logs))
			assert.EqualValues(t, 10, r.Log.Released())
			assert.Positive(t, r.Store.Stats().IndexFailures)

			r.Mend()
			storetest.Await(t, "the sidecar", func() bool { return r.Files(schema.Logs)[0].IndexPath != "" })
			flush(t, r)
			assert.Equal(t, []string{storetest.BucketDir + "/" + r.Files(schema.Logs)[0].IndexPath}, r.Paths(storetest.BucketDir+"/index"))
		})
	}
}

func TestASlowIndexHoldsUpNeitherIngestNorQueries(t *testing.T) {
	r := storetest.New(t)
	r.Options.Limits.FlushRows = 10
	reached, _ := stall(t, r.Start(), storetest.BucketDir+"/index")
	sendLogs(t, r, 0, 10)
	<-reached
	sendLogs(t, r, 10, 10)
	assert.Equal(t, storetest.Numbers(0, 20), r.Stored(schema.Logs))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, r.Store.Flush(ctx), context.Canceled)
}

func TestRivalIndexersLeaveOneSidecar(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	flush(t, r)
	indexer, old := store.Indexer{Catalog: r.Catalog, Bucket: r.Bucket}, r.Files(schema.Logs)[0]
	require.NoError(t, indexer.Rebuild(t.Context(), old))
	winner := r.Files(schema.Logs)[0]
	assert.NotEqual(t, old.IndexPath, winner.IndexPath)
	require.NoError(t, indexer.Rebuild(t.Context(), old))
	assert.Same(t, winner, r.Files(schema.Logs)[0])
	assert.Equal(t, []string{storetest.BucketDir + "/" + winner.IndexPath}, r.Paths(storetest.BucketDir+"/index"))
}

func TestAPanicIsCountedAndItsTaskRestarted(t *testing.T) {
	for task, call := range map[string]string{"flush": "/Commit", "index": "/SetSidecar"} {
		t.Run(task, func(t *testing.T) {
			t.Parallel()
			r := storetest.New(t)
			panics := make(chan string, 10)
			r.Options.Supervisor = supervise.Supervisor{OnPanic: func(task string) { panics <- task }}
			r.Options.Limits.FlushRows = 10
			var calls atomic.Int32
			r.Start().Disk.SetHook(func(_ faultfs.Op, path string) error {
				if path == storetest.CatalogDir+call && calls.Add(1) == 1 {
					panic("a bug")
				}
				return nil
			})
			sendLogs(t, r, 0, 10)
			assert.Equal(t, task, <-panics)
			storetest.Await(t, "an indexed file", func() bool {
				files := r.Files(schema.Logs)
				return len(files) == 1 && files[0].IndexPath != ""
			})
			assert.Empty(t, panics)
			assert.Equal(t, storetest.Numbers(0, 10), r.Stored(schema.Logs))
		})
	}
}

func TestCloseFlushesAndRefuses(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	require.NoError(t, r.Store.Close(t.Context()))
	require.NoError(t, r.Store.Close(t.Context()))
	require.ErrorIs(t, r.Send(schema.Logs, 10, 1), store.ErrClosed)
	assert.Equal(t, catalog.Drained, r.Catalog.Latest().WALs[0].State)
	require.Len(t, r.Files(schema.Logs), 1)
	assert.NotEmpty(t, r.Files(schema.Logs)[0].IndexPath)
}

func TestCloseDuringAnOutageLosesNothing(t *testing.T) {
	r := storetest.New(t).Start()
	sendLogs(t, r, 0, 10)
	r.Break(storetest.BucketDir)
	require.ErrorContains(t, r.Stop(), "unflushed rows stay in /wal")
	assert.Equal(t, catalog.Active, r.Catalog.Latest().WALs[0].State)
	r.Mend()
	assert.Equal(t, storetest.Numbers(0, 10), r.Start().Stored(schema.Logs))
}

func TestBadAppendsNeverReachTheLog(t *testing.T) {
	r := storetest.New(t).Start()
	encoded, err := batch.EncodeLogs(storetest.Logs(0, 3))
	require.NoError(t, err)
	require.ErrorContains(t, r.Store.Append(t.Context(), "../up", encoded, nil), "dataset")
	require.Error(t, r.Store.Append(t.Context(), "a", []batch.Encoded{{Rows: 1, Payload: []byte("junk")}}, nil))
	require.ErrorContains(t, r.Store.Append(t.Context(), "a", []batch.Encoded{{Rows: 4, Payload: encoded[0].Payload}}, nil), "labelled")
	assert.Zero(t, r.Log.Stats().AppendedBytes)
	assert.EqualValues(t, 3, r.Store.Stats().Refusals)
}
