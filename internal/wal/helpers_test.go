package wal

import (
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/vfs"
)

const testDir = "/data/wal"

func noise(seed int64, size int) []byte {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	content := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(content)
	return content
}

// frameOf is the frame of request n, which has three rows and is told by its ReceivedAt.
func frameOf(n int64) *Frame {
	return &Frame{ReceivedAt: n, Dataset: "default", Parts: []Part{
		{Table: schema.Logs, Rows: 2, Payload: noise(n, 100)},
		{Table: schema.Rejected, Rows: 1, Payload: noise(-n, 23)},
	}}
}

// frameBytes is the stored size of every frameOf.
const frameBytes = 200

func open(t testing.TB, options Options) *Log {
	t.Helper()
	if options.Dir == "" {
		options.Dir = testDir
	}
	l, err := Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func appendEach(t testing.TB, l *Log, requests ...int64) {
	t.Helper()
	for _, n := range requests {
		require.NoError(t, l.Append(frameOf(n), nil))
	}
}

// queueUp starts an append, which must find the turn taken, and returns once it is in the queue.
func queueUp(l *Log, f *Frame, published func(*Frame)) <-chan error {
	queued := func() int {
		l.queueMu.Lock()
		defer l.queueMu.Unlock()
		return len(l.queue)
	}
	before, outcome := queued(), make(chan error, 1)
	go func() { outcome <- l.Append(f, published) }()
	for queued() == before {
		time.Sleep(time.Microsecond) // Nothing signals that an append has queued.
	}
	return outcome
}

// appendGroup makes the requests share one fsync, and returns their outcomes.
func appendGroup(l *Log, requests ...int64) (outcomes []error) {
	var pending []<-chan error
	l.takeTurn()
	for _, n := range requests {
		pending = append(pending, queueUp(l, frameOf(n), nil))
	}
	l.endTurn()
	for _, outcome := range pending {
		outcomes = append(outcomes, <-outcome)
	}
	return outcomes
}

func replayAll(t testing.TB, l *Log, from uint64) (frames []*Frame) {
	t.Helper()
	require.NoError(t, l.Replay(from, func(f *Frame) error {
		frames = append(frames, f)
		return nil
	}))
	return frames
}

// requestsIn lists the requests in a log, checking that each is whole and in sequence.
func requestsIn(t testing.TB, l *Log) (requests []int64) {
	t.Helper()
	var end uint64
	for _, f := range replayAll(t, l, 0) {
		require.Equal(t, frameOf(f.ReceivedAt).Parts, f.Parts)
		require.GreaterOrEqual(t, f.Sequence, end)
		end, requests = f.End(), append(requests, f.ReceivedAt)
	}
	require.GreaterOrEqual(t, l.Next(), end)
	return requests
}

// deliver sends request n as an exporter does, so that a retry of it is recognised.
func deliver(l *Log, n int64, published func(*Frame)) error {
	logs, frame := plog.NewLogs(), frameOf(n)
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().SetTimestamp(pcommon.Timestamp(1))
	ctx := dedup.WithPolicy(context.Background(), dedup.Policy{Mode: dedup.Request, Window: time.Hour})
	return dedup.Admit(ctx, l.Identities(), "", logs,
		func(plog.Logs) ([][]byte, error) { return [][]byte{frame.Parts[0].Payload}, nil },
		func(identities []dedup.Identity) error {
			frame.Identities = identities
			return l.Append(frame, published)
		})
}

func readFile(t testing.TB, fs vfs.FS, path string) []byte {
	t.Helper()
	file, err := fs.Open(path)
	require.NoError(t, err)
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<40))
	require.NoError(t, err)
	return content
}

func writeFile(t testing.TB, fs vfs.FS, path string, content []byte) {
	t.Helper()
	require.NoError(t, fs.MkdirAll(filepath.Dir(path)))
	file, err := vfs.Publish(fs, path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
	require.NoError(t, err)
	require.NoError(t, file.Close())
}

// filesIn returns the content of a folder's files, by name.
func filesIn(t testing.TB, fs vfs.FS, dir string) map[string][]byte {
	t.Helper()
	names, err := fs.List(dir)
	require.NoError(t, err)
	files := map[string][]byte{}
	for _, name := range names {
		files[name] = readFile(t, fs, filepath.Join(dir, name))
	}
	return files
}
