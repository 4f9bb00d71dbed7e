package view_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/openwit/openwit/internal/access"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/store/storetest"
	"github.com/openwit/openwit/internal/supervise"
	"github.com/openwit/openwit/internal/unflushed"
	"github.com/openwit/openwit/internal/view"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

// startServed starts a store with a Flight listener.
func startServed(t testing.TB, r *storetest.Rig) *unflushed.Server {
	server, err := unflushed.Listen(t.Context(), "127.0.0.1:0", access.Policy{Token: "token"}, supervise.Supervisor{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	r.Options.FlightAddress = server.Address()
	server.Serve(r.Start().Store)
	return server
}

// readers makes a Reader in the store's process, and one that shares only its catalog's file.
var readers = map[string]func(testing.TB, *storetest.Rig) *view.Reader{"local": localReader, "over Flight": companion}

func localReader(t testing.TB, r *storetest.Rig) *view.Reader {
	reader := view.New(view.Options{Catalog: r.Catalog, Local: func() *store.Store { return r.Store }, Token: "token"})
	t.Cleanup(reader.Close)
	return reader
}

func companion(t testing.TB, r *storetest.Rig) *view.Reader {
	reader := view.New(view.Options{Catalog: storetest.OpenCatalog(t, r.CatalogPath), Token: "token"})
	t.Cleanup(reader.Close)
	return reader
}

func logs(t testing.TB, reader *view.Reader) *view.Table {
	t.Helper()
	table, err := reader.Table(t.Context(), schema.Logs)
	require.NoError(t, err)
	return table
}

func TestCountNeverDipsOrDoubles(t *testing.T) {
	for name, newReader := range readers {
		t.Run(name, func(t *testing.T) {
			r := storetest.New(t)
			r.Options.Limits.FlushRows = 50
			startServed(t, r)
			reader := newReader(t, r)

			var offered, acknowledged atomic.Int64
			counted := make(chan struct{})
			ctx, stop := context.WithCancel(t.Context())
			var counters sync.WaitGroup
			defer counters.Wait()
			defer stop()
			for range 2 {
				counters.Go(func() {
					for ctx.Err() == nil {
						least := acknowledged.Load()
						table, err := reader.Table(t.Context(), schema.Logs)
						if assert.NoError(t, err) {
							count := int64(storetest.Count(table))
							assert.GreaterOrEqual(t, count, least, "the count dipped")
							assert.LessOrEqual(t, count, offered.Load(), "the count doubled")
						}
						select {
						case counted <- struct{}{}:
						default:
						}
					}
				})
			}
			for _, outage := range []string{"/none", storetest.BucketDir, "/none", storetest.CatalogDir + "/Commit/done", storetest.CatalogDir, "/none"} {
				r.Break(outage)
				for range 20 {
					require.NoError(t, r.Send(schema.Logs, int(offered.Add(10))-10, 10))
					acknowledged.Add(10)
					<-counted
				}
				assert.Equal(t, outage == "/none", reader.Flush(t.Context()) == nil, outage)
				<-counted
			}
			table := logs(t, reader)
			assert.Empty(t, table.Batches)
			assert.Equal(t, storetest.Numbers(0, 1200), storetest.Read(t, r.Bucket, table))
		})
	}
}

func TestWhatDidNotChangeKeepsItsPointer(t *testing.T) {
	for name, newReader := range readers {
		t.Run(name, func(t *testing.T) {
			r := storetest.New(t)
			startServed(t, r)
			reader := newReader(t, r)
			require.NoError(t, r.Send(schema.Logs, 0, 10))
			require.NoError(t, reader.Flush(t.Context()))
			require.NoError(t, r.Send(schema.Logs, 10, 10))
			before := logs(t, reader)
			require.NoError(t, r.Send(schema.Logs, 20, 10))
			after := logs(t, reader)
			assert.Same(t, before.Files[0], after.Files[0])
			assert.Same(t, before.Batches[0], after.Batches[0])
			assert.Same(t, before.Keys, after.Keys)
			assert.Equal(t, []int{20, 30}, []int{storetest.Count(before), storetest.Count(after)})
			assert.NotEmpty(t, after.Files[0].IndexPath)
		})
	}
}

func TestACompanionFollowsItsCollector(t *testing.T) {
	r := storetest.New(t)
	reader := companion(t, r)
	assert.Zero(t, storetest.Count(logs(t, reader)))
	server := startServed(t, r)
	require.NoError(t, r.Send(schema.Logs, 0, 10))
	assert.Equal(t, 10, storetest.Count(logs(t, reader)))

	r.Kill()
	server.Close()
	_, err := reader.Table(t.Context(), schema.Logs)
	require.ErrorIs(t, err, unflushed.ErrUnreachable)
	require.ErrorContains(t, err, "start that collector on its write-ahead log in /wal")
	require.ErrorIs(t, reader.Flush(t.Context()), unflushed.ErrUnreachable)

	server = startServed(t, r)
	require.NoError(t, r.Send(schema.Logs, 10, 10))
	assert.Equal(t, storetest.Numbers(0, 20), storetest.Read(t, r.Bucket, logs(t, reader)))

	require.NoError(t, r.Stop())
	server.Close()
	assert.Equal(t, 20, storetest.Count(logs(t, reader)), "a collector that drained is not needed")
	require.NoError(t, reader.Flush(t.Context()))
}

func TestSeveralCollectorsMakeOneTable(t *testing.T) {
	near, far := storetest.New(t), storetest.New(t)
	far.Disk, far.Catalog, far.Options.Directory = near.Disk, storetest.OpenCatalog(t, near.CatalogPath), "/other"
	t.Cleanup(near.Kill)
	startServed(t, far)
	reader := localReader(t, near.Start())
	require.NoError(t, near.Send(schema.Logs, 0, 10))
	require.NoError(t, far.Send(schema.Logs, 10, 10))

	table := logs(t, reader)
	assert.Equal(t, storetest.Numbers(0, 20), storetest.Read(t, near.Bucket, table))
	assert.Less(t, table.Batches[0].FirstID, table.Batches[1].FirstID)
	_, err := companion(t, near).Table(t.Context(), schema.Logs)
	require.ErrorContains(t, err, "flight::endpoint", "one of them has no listener")

	require.NoError(t, reader.Flush(t.Context()))
	table = logs(t, reader)
	assert.Len(t, table.Files, 2)
	assert.Equal(t, storetest.Numbers(0, 20), storetest.Read(t, near.Bucket, table))
}

func BenchmarkTable(b *testing.B) {
	for name, newReader := range readers {
		b.Run(name, func(b *testing.B) {
			r := storetest.New(b)
			startServed(b, r)
			reader := newReader(b, r)
			require.NoError(b, r.Send(schema.Logs, 0, 10))
			require.NoError(b, reader.Flush(b.Context()))
			require.NoError(b, r.Send(schema.Logs, 10, 10))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := reader.Table(b.Context(), schema.Logs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
