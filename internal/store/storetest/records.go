package storetest

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/bucket"
	"github.com/openwit/openwit/internal/catalog"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/dedup"
	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/store"
	"github.com/openwit/openwit/internal/view"
)

// A record is known by its number, which is in its time. The odd nanosecond makes a retry recognisable.
const firstTime = 1_700_000_000e9 + 1

// Time is the timestamp of the record with this number.
func Time(number int) pcommon.Timestamp {
	return pcommon.Timestamp(firstTime + int64(number)*int64(time.Millisecond))
}

// Numbers lists count numbers from first on.
func Numbers(first, count int) (numbers []int) {
	for n := range count {
		numbers = append(numbers, first+n)
	}
	return numbers
}

// Logs makes count records of one service, numbered from first on.
func Logs(first, count int) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "cart")
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for _, number := range Numbers(first, count) {
		record := records.AppendEmpty()
		record.SetTimestamp(Time(number))
		record.Body().SetStr("order " + strconv.Itoa(number) + " was placed")
		record.Attributes().PutInt("shelf", int64(number%3))
	}
	return logs
}

// Traces is Logs for spans.
func Traces(first, count int) ptrace.Traces {
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, number := range Numbers(first, count) {
		span := spans.AppendEmpty()
		span.SetName("checkout")
		span.SetStartTimestamp(Time(number))
	}
	return traces
}

// Send delivers numbered logs or spans as the exporter does, so that a retry is stored once.
func (r *Rig) Send(table schema.Table, first, count int) error {
	if table == schema.Traces {
		return Deliver(r, Traces(first, count), batch.EncodeTraces)
	}
	return Deliver(r, Logs(first, count), batch.EncodeLogs)
}

// Deliver is Send for any request.
func Deliver[T dedup.Data](r *Rig, data T, encode func(T) ([]batch.Encoded, error)) error {
	ctx := dedup.WithPolicy(context.Background(), dedup.Policy{Mode: dedup.Request, Window: time.Hour})
	var encoded []batch.Encoded
	return dedup.Admit(ctx, r.Log.Identities(), "", data,
		func(data T) (payloads [][]byte, err error) {
			encoded, err = encode(data)
			for _, part := range encoded {
				payloads = append(payloads, part.Payload)
			}
			return payloads, err
		},
		func(identities []dedup.Identity) error {
			return r.Store.Append(ctx, schema.DefaultDataset, encoded, identities)
		})
}

// Files lists the table's files as the catalog has them now.
func (r *Rig) Files(table schema.Table) []*catalog.File { return r.Catalog.Latest().Files(table) }

// Stored gives the sorted numbers of the table's records, as a query in the store's process finds them.
func (r *Rig) Stored(table schema.Table) []int {
	r.t.Helper()
	reader := view.New(view.Options{Catalog: r.Catalog, Local: func() *store.Store { return r.Store }})
	defer reader.Close()
	current, err := reader.Table(context.Background(), table)
	require.NoError(r.t, err)
	return Read(r.t, r.Bucket, current)
}

// Read gives the sorted numbers of a table's records.
func Read(t testing.TB, objects *bucket.Bucket, table *view.Table) (numbers []int) {
	t.Helper()
	var times []int64
	for _, file := range table.Files {
		stored := ReadFile(t, objects, file).Column(schema.Timestamp.ID)
		for _, entry := range stored.All {
			times = append(times, stored.Words[entry])
		}
	}
	for _, b := range table.Batches {
		times = b.AppendTimes(times)
	}
	for _, at := range times {
		numbers = append(numbers, int((at-firstTime)/int64(time.Millisecond)))
	}
	slices.Sort(numbers)
	return numbers
}

// ReadFile reads all of a file's columns.
func ReadFile(t testing.TB, objects *bucket.Bucket, file *catalog.File) *column.Set {
	t.Helper()
	object := objects.Object(file.Path)
	opened, err := parquetfile.Open(context.Background(), object, file.Size)
	require.NoError(t, err)
	set, err := opened.ReadSet(context.Background(), object)
	require.NoError(t, err)
	require.Equal(t, file.Rows, set.Rows)
	return set
}

// Count is count(*) of a table.
func Count(table *view.Table) (rows int) {
	for _, file := range table.Files {
		rows += file.Rows
	}
	for _, b := range table.Batches {
		rows += b.Rows
	}
	return rows
}
