package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// watchCount counts the logs again and again while one sender sends and files are written.
func (o *openwit) watchCount(s *sender, requests int64) {
	o.t.Helper()
	deadline := time.Now().Add(patience)
	for goal := s.acknowledged.Load() + requests*recordsPerRequest; s.acknowledged.Load() < goal; {
		require.True(o.t, time.Now().Before(deadline), "ingest has stalled")
		least := s.acknowledged.Load()
		count, err := o.count(`SELECT count(*) FROM logs`)
		require.NoError(o.t, err)
		require.GreaterOrEqual(o.t, count, least)
		require.LessOrEqual(o.t, count, s.acknowledged.Load()+recordsPerRequest)
	}
}

func TestCountNeverDipsOrDoubles(t *testing.T) {
	t.Parallel()
	const smallFiles = "--set=exporters.openwit.flush.max_rows=500"

	t.Run("in one process, with a bucket outage", func(t *testing.T) {
		t.Parallel()
		o := newOpenwit(t).start(smallFiles)
		senders := o.senders(t.Context())[:1]
		// A file in the bucket's place fails every read and write, even for root.
		bucket := filepath.Join(o.dataDir(), "bucket")
		require.NoError(t, os.Rename(bucket, bucket+".away"))
		require.NoError(t, os.WriteFile(bucket, nil, 0o600))
		finish := o.load(senders)
		o.watchCount(senders[0], 30)
		require.NoError(t, os.Remove(bucket))
		require.NoError(t, os.Rename(bucket+".away", bucket))
		o.watchCount(senders[0], 100)
		finish()
		o.flush()
		o.expectEachOnce(senders)
	})

	t.Run("from a search service", func(t *testing.T) {
		t.Parallel()
		ingest := newOpenwit(t).start("--config", released(t, "config/ingest.yaml"), smallFiles)
		search := ingest.beside().start("search")
		senders := ingest.senders(t.Context())[:1]
		finish := ingest.load(senders)
		search.watchCount(senders[0], 100)
		finish()
		search.expectEachOnce(senders)
	})
}
