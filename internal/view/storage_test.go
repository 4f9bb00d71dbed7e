package view_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store/storetest"
	"github.com/openwit/openwit/internal/view"
)

func TestStorageAddsUpToTheBucket(t *testing.T) {
	r := storetest.New(t).Start()
	reader := localReader(t, r)
	other := storetest.Logs(100, 10)
	other.ResourceLogs().At(0).Resource().Attributes().PutStr("service.name", "auth")
	require.NoError(t, storetest.Deliver(r, other, batch.EncodeLogs))
	require.NoError(t, r.Send(schema.Logs, 0, 70))
	require.NoError(t, r.Send(schema.Traces, 0, 3))
	require.NoError(t, reader.Flush(t.Context()))

	var onDisk int64
	for _, path := range append(r.Paths(storetest.BucketDir+"/data"), r.Paths(storetest.BucketDir+"/index")...) {
		info, err := r.Disk.Stat(path)
		require.NoError(t, err)
		onDisk += info.Size
	}
	storage, err := reader.Storage(t.Context())
	require.NoError(t, err)
	assert.Equal(t, onDisk, storage.LiveBytes)
	logs := storage.Tables[schema.Logs]
	eighth := logs.LiveBytes / 8
	assert.Equal(t, []view.ServiceStorage{
		{Service: "cart", LiveBytes: logs.LiveBytes - eighth, Rows: 70},
		{Service: "auth", LiveBytes: eighth, Rows: 10},
	}, logs.Services)
	assert.Equal(t, view.TableStorage{Table: "metrics", Services: []view.ServiceStorage{}}, storage.Tables[schema.Metrics])
}
