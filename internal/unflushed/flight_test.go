package unflushed

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/openwit/openwit/internal/access"
	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/supervise"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

type fakeStore struct {
	wal catalog.WAL

	mu    sync.Mutex
	logs  []*batch.Batch
	flush func() error
}

func (f *fakeStore) WAL() catalog.WAL { return f.wal }

func (f *fakeStore) Batches(table schema.Table) []*batch.Batch {
	f.mu.Lock()
	defer f.mu.Unlock()
	if table != schema.Logs {
		return nil
	}
	return f.logs
}

func (f *fakeStore) Flush(context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.flush()
}

func (f *fakeStore) hold(logs ...*batch.Batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logs = logs
}

func (f *fakeStore) onFlush(flush func() error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.flush = flush
}

const stream = schema.Stream(5)

func serve(t *testing.T, policy access.Policy) (*fakeStore, *Server) {
	server, err := Listen(t.Context(), "127.0.0.1:0", policy, supervise.Supervisor{})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	source := &fakeStore{wal: catalog.WAL{Registration: catalog.Registration{ID: "wal", FlightAddress: server.Address()}, Stream: stream, Epoch: 2}}
	server.Serve(source)
	return source, server
}

func connect(t *testing.T, wal catalog.WAL, token string) *Client {
	client, err := NewClient(wal, token)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

func batchOf(t testing.TB, logs plog.Logs, sequence uint64) *batch.Batch {
	encoded, err := batch.EncodeLogs(logs)
	require.NoError(t, err)
	b, err := batch.Open(encoded[0].Payload, batch.Origin{Dataset: "prod", FirstID: stream.RowID(sequence), ReceivedAt: 42})
	require.NoError(t, err)
	return b
}

func fetch(t *testing.T, client *Client) []*batch.Batch {
	t.Helper()
	batches, err := client.Batches(t.Context(), schema.Logs)
	require.NoError(t, err)
	return batches
}

func TestBatchesCrossOnceAndWhole(t *testing.T) {
	source, _ := serve(t, access.Policy{})
	client, random := connect(t, source.wal, ""), otlptest.New(1)
	assert.Empty(t, fetch(t, client))

	// The last is past gRPC's default limit on a message.
	large := random.Logs(1)
	large.ResourceLogs().At(0).Resource().Attributes().PutStr("large", strings.Repeat("x", 5<<20))
	sent := []*batch.Batch{batchOf(t, random.Logs(10), 0), batchOf(t, random.Logs(10), 15), batchOf(t, large, 25)}
	source.hold(sent[:2]...)
	before := fetch(t, client)
	source.hold(sent[1:]...)
	after := fetch(t, client)
	require.Len(t, after, 3)
	assert.Same(t, before[1], after[1])
	for i, b := range after {
		assert.Equal(t, sent[i].Origin, b.Origin)
		assert.Equal(t, sent[i].Payload, b.Payload)
	}

	client.Forget(catalog.Positions{schema.Logs: 25})
	assert.Equal(t, after[2:], fetch(t, client))
	traces, err := client.Batches(t.Context(), schema.Traces)
	require.NoError(t, err)
	assert.Empty(t, traces)
}

func TestArrowsOwnReaderReadsTheStream(t *testing.T) {
	source, _ := serve(t, access.Policy{})
	sent := batchOf(t, otlptest.New(2).Logs(10), 0)
	source.hold(sent)
	ticket, err := json.Marshal(request{Version: protocolVersion, WAL: "wal", Epoch: 2, Table: "logs"})
	require.NoError(t, err)
	call, err := connect(t, source.wal, "").flight.DoGet(t.Context(), &flight.Ticket{Ticket: ticket})
	require.NoError(t, err)
	reader, err := flight.NewRecordReader(call)
	require.NoError(t, err)
	defer reader.Release()
	require.True(t, reader.Next(), reader.Err())
	assert.True(t, batch.Schema(schema.Logs).Equal(reader.Schema()))
	assert.GreaterOrEqual(t, int(reader.RecordBatch().NumRows()), sent.Columns())
	assert.False(t, reader.Next())
	require.NoError(t, reader.Err())
}

func TestFlushGivesItsOutcome(t *testing.T) {
	source, _ := serve(t, access.Policy{})
	client := connect(t, source.wal, "")
	source.onFlush(func() error { return errors.New("the bucket is down") })
	require.ErrorContains(t, client.Flush(t.Context()), "the bucket is down")
	source.onFlush(func() error { panic("a bug") })
	require.ErrorContains(t, client.Flush(t.Context()), "internal error")
	source.onFlush(func() error { return nil })
	require.NoError(t, client.Flush(t.Context()))
}

func TestTheTokenIsDemanded(t *testing.T) {
	source, _ := serve(t, access.Policy{Token: "sesame"})
	source.hold(batchOf(t, otlptest.New(3).Logs(1), 0))
	for _, token := range []string{"", "wrong"} {
		client := connect(t, source.wal, token)
		_, err := client.Batches(t.Context(), schema.Logs)
		require.ErrorContains(t, err, "wants another token")
		require.ErrorContains(t, client.Flush(t.Context()), "wants another token")
	}
	assert.Len(t, fetch(t, connect(t, source.wal, "sesame")), 1)
}

func TestOnlyTheRunThatWasMeantAnswers(t *testing.T) {
	source, server := serve(t, access.Policy{})
	earlier := source.wal
	earlier.Epoch--
	_, err := connect(t, earlier, "").Batches(t.Context(), schema.Logs)
	require.ErrorIs(t, err, ErrUnreachable)

	client := connect(t, source.wal, "")
	fetch(t, client)
	server.Close()
	_, err = client.Batches(t.Context(), schema.Logs)
	require.ErrorIs(t, err, ErrUnreachable)

	_, err = NewClient(catalog.WAL{}, "")
	require.ErrorIs(t, err, ErrUnreachable)
}

func TestBadTicketsAreRefused(t *testing.T) {
	source, _ := serve(t, access.Policy{})
	client := connect(t, source.wal, "")
	for ticket, want := range map[string]string{
		`SELECT 1`:      "not valid",
		`{"version":2}`: "run the same release",
		`{"version":1,"wal":"wal","epoch":2,"table":"users"}`: "no table is called",
	} {
		call, err := client.flight.DoGet(t.Context(), &flight.Ticket{Ticket: []byte(ticket)})
		require.NoError(t, err)
		_, err = call.Recv()
		assert.Equal(t, codes.InvalidArgument, status.Code(err))
		require.ErrorContains(t, err, want)
	}
}

func FuzzDecodeRequest(f *testing.F) {
	f.Add([]byte(`{"version":1,"wal":"wal","epoch":2,"table":"logs","from_id":7}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := decodeRequest(data)
		if err != nil {
			return
		}
		encoded, err := json.Marshal(r)
		require.NoError(t, err)
		again, err := decodeRequest(encoded)
		require.NoError(t, err)
		require.Equal(t, r, again)
	})
}

func FuzzDecodeBatch(f *testing.F) {
	seed := encodeBatch(batchOf(f, otlptest.New(4).Logs(2), 0))
	f.Add(seed.DataHeader, seed.DataBody, seed.AppMetadata)
	f.Fuzz(func(t *testing.T, header, body, origin []byte) {
		b, err := decodeBatch(&flight.FlightData{DataHeader: header, DataBody: body, AppMetadata: origin})
		if err != nil {
			return
		}
		again := encodeBatch(b)
		require.Equal(t, header, again.DataHeader)
		require.Equal(t, body, again.DataBody)
		require.Equal(t, origin, again.AppMetadata)
	})
}
