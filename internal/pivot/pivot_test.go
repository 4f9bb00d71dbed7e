package pivot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/jsontext"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/schema"
)

const sentAt = 1_790_000_000_000_000_000

func open[Request any](t *testing.T, encode func(Request) ([]batch.Encoded, error), requests ...Request) (batches []*batch.Batch) {
	t.Helper()
	var next int64
	for _, request := range requests {
		encoded, err := encode(request)
		require.NoError(t, err)
		b, err := batch.Open(encoded[0].Payload, batch.Origin{Dataset: schema.DefaultDataset, FirstID: next, ReceivedAt: sentAt + next})
		require.NoError(t, err)
		batches, next = append(batches, b), next+int64(b.Rows)
	}
	return batches
}

// addRecords adds so many records under a new resource, whose attributes are keys and values in turn.
func addRecords(logs plog.Logs, count int, fill func(int, plog.LogRecord), resource ...string) {
	around := logs.ResourceLogs().AppendEmpty()
	for pair := range slices.Chunk(resource, 2) {
		around.Resource().Attributes().PutStr(pair[0], pair[1])
	}
	records := around.ScopeLogs().AppendEmpty().LogRecords()
	for i := range count {
		records.AppendEmpty().SetTimestamp(sentAt)
		fill(i, records.At(i))
	}
}

func blank(int, plog.LogRecord) {}

func attribute(kind schema.Kind, name string) schema.Key {
	return schema.Key{Place: schema.Record, Kind: kind, Name: name}
}

// texts spells the value of each row, with "" for NULL, and checks the rules of a vector.
func texts(t *testing.T, s *Selection, key schema.Key) []string {
	t.Helper()
	return spell(t, s.Column(key), key.Kind, s.Rows())
}

func spell(t *testing.T, v *column.Vector, kind schema.Kind, rows int) []string {
	t.Helper()
	spelled := make([]string, rows)
	if v == nil {
		return spelled
	}
	covered := 0
	for i, span := range v.Present {
		require.True(t, span.Start < span.End && (i == 0 || v.Present[i-1].End < span.Start), "span %d", i)
		covered += int(span.End - span.Start)
	}
	require.Equal(t, covered, v.Count())
	for row, entry := range v.All {
		spelled[row] = string(jsontext.AppendValue(nil, v, kind, entry))
	}
	return spelled
}

func rowIDs(s *Selection) []int64 { return s.Column(schema.RowID.Key).Words }

func TestLogsGoByServiceThenHostThenArrival(t *testing.T) {
	first, second := plog.NewLogs(), plog.NewLogs()
	addRecords(first, 2, blank, "service.name", "web", "host.name", "b")
	addRecords(first, 1, blank, "service.name", "db")
	addRecords(first, 1, blank, "service.name", "web", "host.name", "a", "k8s.pod.name", "z")
	addRecords(second, 2, func(i int, r plog.LogRecord) { r.SetTimestamp(pcommon.Timestamp(sentAt - 1 - i)) }, "service.name", "web", "host.name", "b")
	addRecords(second, 1, blank, "service.name", "web")
	addRecords(second, 1, blank, "service.name", "web", "k8s.pod.name", "y")
	files := Split(open(t, batch.EncodeLogs, first, second))
	require.Len(t, files, 1)
	assert.Equal(t, []int64{2, 6, 7, 3, 0, 1, 4, 5}, rowIDs(files[0]))
	assert.Equal(t, []string{"db", "web"}, files[0].Services())
}

func TestMetricsGoByNameSeriesAndTime(t *testing.T) {
	g := otlptest.New(1)
	g.OddTimes = false
	files := Split(open(t, batch.EncodeMetrics, g.Metrics(300), g.Metrics(300)))
	require.Len(t, files, 1)
	names, series := files[0].Column(schema.Name.Key), files[0].Column(schema.SeriesID.Key)
	times, ids := files[0].Column(schema.Timestamp.Key).Words, rowIDs(files[0])
	for row := 1; row < files[0].Rows(); row++ {
		require.Negative(t, cmp.Or(
			cmp.Compare(names.Text.String(names.Entry(row-1)), names.Text.String(names.Entry(row))),
			cmp.Compare(series.Words[series.Entry(row-1)], series.Words[series.Entry(row)]),
			cmp.Compare(times[row-1], times[row]), cmp.Compare(ids[row-1], ids[row])), "row %d", row)
	}
}

func TestManyMetricNamesShareAFile(t *testing.T) {
	metrics := pmetric.NewMetrics()
	list := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics()
	for i := range 10_000 {
		list.AppendEmpty().SetName(fmt.Sprint("metric.", i))
		list.At(i).SetEmptyGauge().DataPoints().AppendEmpty().SetIntValue(1)
	}
	files := Split(open(t, batch.EncodeMetrics, metrics))
	require.Len(t, files, 1)
	assert.Equal(t, 10_000, files[0].Column(schema.Name.Key).Entries())
}

func TestAFileHoldsOneDataset(t *testing.T) {
	g := otlptest.NewFleet(1)
	batches := open(t, batch.EncodeLogs, g.Logs(1), g.Logs(2), g.Logs(4))
	batches[1].Dataset = "other"
	files := Split(batches)
	require.Len(t, files, 2)
	assert.ElementsMatch(t, []int64{0, 3, 4, 5, 6}, rowIDs(files[0]))
	assert.Equal(t, "other", files[1].Dataset())
	assert.Equal(t, []string{`"other"`, `"other"`}, texts(t, files[1], schema.Dataset.Key))
}

// timeRanges splits records with these ages, and gives the time that each file spans.
func timeRanges(t *testing.T, count int, age func(i int) time.Duration) (ranges []time.Duration) {
	logs := plog.NewLogs()
	addRecords(logs, count, func(i int, r plog.LogRecord) { r.SetTimestamp(pcommon.Timestamp(sentAt - age(i))) })
	var rows int
	var last int64
	for _, file := range Split(open(t, batch.EncodeLogs, logs)) {
		times := file.Column(schema.Timestamp.Key).Words
		require.Greater(t, slices.Min(times), last, "files overlap")
		rows, last = rows+file.Rows(), slices.Max(times)
		ranges = append(ranges, time.Duration(last-slices.Min(times)))
	}
	require.Equal(t, count, rows)
	return ranges
}

func TestFilesAreCutByTime(t *testing.T) {
	const day = 24 * time.Hour
	assert.Len(t, timeRanges(t, 1000, func(i int) time.Duration { return time.Duration(i) * time.Minute }), 1)

	spread := timeRanges(t, 400, func(i int) time.Duration { return time.Duration(i*7%400) * day })
	assert.Len(t, spread, maxPeriods)
	assert.LessOrEqual(t, slices.Max(spread), 400*day/maxPeriods)

	strays := map[int]time.Duration{10: 20 * day, 500: -365 * day}
	assert.Equal(t, []time.Duration{0, 0, 0}, timeRanges(t, 1000, func(i int) time.Duration { return strays[i] }))
}

func TestFilesAreCutBeforeATextColumnIsTooLong(t *testing.T) {
	const limit = 20_000
	g := otlptest.New(1)
	batches := open(t, batch.EncodeTraces, g.Traces(200), g.Traces(200))
	files := split(batches, limit)
	require.Greater(t, len(files), maxPeriods)
	var ids []int64
	for _, file := range files {
		ids = append(ids, rowIDs(file)...)
		for _, c := range file.Set(nil).Columns {
			assert.LessOrEqual(t, len(c.Text.Data), limit, c.Name)
		}
	}
	assert.ElementsMatch(t, rowIDs(All(batches)), ids)
}

// A row reads the same one column at a time or in a set, sorted or not, in whichever file it is.
func TestEveryWayToAColumnAgrees(t *testing.T) {
	g := otlptest.New(2)
	for _, batches := range [][]*batch.Batch{
		open(t, batch.EncodeLogs, g.Logs(300), g.Logs(1), g.Logs(100)),
		open(t, batch.EncodeTraces, g.Traces(100), g.Traces(64)),
		open(t, batch.EncodeMetrics, g.Metrics(300), g.Metrics(100)),
	} {
		all := All(batches)
		for _, file := range split(batches, 200_000) {
			set, ids := file.Set(idsFor(file)), rowIDs(file)
			require.True(t, slices.IsSortedFunc(set.Columns, func(a, b column.Column) int { return cmp.Compare(a.ID, b.ID) }))
			require.Nil(t, set.Column(schema.Overflow.ID))
			for _, c := range set.Columns {
				arrived, want := texts(t, all, c.Key), make([]string, len(ids))
				for row, id := range ids {
					want[row] = arrived[id]
				}
				require.Equal(t, want, spell(t, &c.Vector, c.Kind, set.Rows), c.Key)
				require.Equal(t, want, texts(t, file, c.Key), c.Key)
			}
			for _, use := range file.Keys() {
				require.Equal(t, file.Column(use.Key).Count(), use.Rows, use.Key)
			}
		}
	}
}

func TestAKeyBelongsToTheServiceThatBroughtIt(t *testing.T) {
	logs := plog.NewLogs()
	withKey := func(i int, r plog.LogRecord) {
		if i > 0 {
			r.Attributes().PutInt("n", 1)
		}
	}
	addRecords(logs, 3, withKey, "service.name", "web")
	addRecords(logs, 2, withKey, "service.name", "db")
	assert.Contains(t, Split(open(t, batch.EncodeLogs, logs))[0].Keys(), KeyUse{attribute(schema.Int, "n"), "web", 3})
}

func TestOnlyValuesThatRepeatGetADictionary(t *testing.T) {
	logs := plog.NewLogs()
	addRecords(logs, 2*textTrial, func(i int, r plog.LogRecord) {
		r.Body().SetStr("the same")
		r.SetTraceID(pcommon.TraceID{1, byte(i / 4), byte(i / 4 >> 8)})
		r.SetSpanID(pcommon.SpanID{1})
		r.Attributes().PutStr("label", fmt.Sprint(i%10))
		r.Attributes().PutStr("unique", fmt.Sprint(i))
		r.Attributes().PutStr("long", fmt.Sprint(strings.Repeat("x", idBytes), i*9/10))
		r.Attributes().PutInt("code", int64(i%10))
		r.Attributes().PutInt("counter", int64(i))
	})
	all := All(open(t, batch.EncodeLogs, logs))
	for key, want := range map[schema.Key]bool{
		schema.Service.Key: true, schema.TraceIDField.Key: true, attribute(schema.String, "label"): true, attribute(schema.Int, "code"): true,
		schema.Timestamp.Key: false, schema.BodyText.Key: false, schema.SpanIDField.Key: false,
		attribute(schema.String, "unique"): false, attribute(schema.String, "long"): false, attribute(schema.Int, "counter"): false,
	} {
		assert.Equal(t, want, all.Column(key).Codes != nil, key)
		assert.Equal(t, all.Rows(), all.Column(key).Count(), key)
	}
}

func TestResourceColumnsThatChangeTogetherHoldOneListOfCodes(t *testing.T) {
	file := Split(fleetBatches(t, 3))[0]
	ids := idsFor(file)
	set := file.Set(ids)
	uid := schema.Key{Place: schema.Resource, Kind: schema.String, Name: "k8s.pod.uid"}
	assert.Same(t, &set.Column(ids[podKey]).Codes[0], &set.Column(ids[uid]).Codes[0])
}

func TestKeyExplosionsOverflow(t *testing.T) {
	const narrow, wide = 20_000, 11_000
	logs := plog.NewLogs()
	addRecords(logs, narrow, func(i int, r plog.LogRecord) { r.Attributes().PutInt(fmt.Sprint("own", i), int64(i)) })
	addRecords(logs, 1, func(_ int, r plog.LogRecord) {
		keys := map[string]any{}
		for i := range wide {
			keys[fmt.Sprint("wide", i)] = "x"
		}
		require.NoError(t, r.Attributes().FromRaw(keys))
	})
	addRecords(logs, 1, func(_ int, r plog.LogRecord) { r.Attributes().PutStr("ordinary", "v") })
	file := Split(open(t, batch.EncodeLogs, logs))[0]
	require.Len(t, file.Keys(), narrow+wide+1)
	assert.Equal(t, "12345", texts(t, file, attribute(schema.Int, "own12345"))[12345])

	set := file.Set(map[schema.Key]schema.FieldID{attribute(schema.String, "ordinary"): schema.FirstAttributeID})
	assert.Less(t, len(set.Columns), 12)
	assert.Equal(t, 1, set.Column(schema.FirstAttributeID).Count())
	assert.LessOrEqual(t, len(set.Derived), maxSetDerived)
	assert.True(t, set.MoreDerived)
	overflow := spell(t, &set.Column(schema.Overflow.ID).Vector, schema.JSON, set.Rows)
	assert.Equal(t, `{"attr:int:own12345":12345}`, overflow[12345])
	var members map[string]string
	require.NoError(t, json.Unmarshal([]byte(overflow[narrow]), &members))
	assert.Len(t, members, wide)
	assert.Empty(t, overflow[narrow+1])
}

func TestASetListsTheKeysThatHaveNoColumn(t *testing.T) {
	logs := plog.NewLogs()
	addRecords(logs, 100, func(_ int, r plog.LogRecord) { r.Body().SetStr(`{"n":1}`) }, "zone", "a")
	set := All(open(t, batch.EncodeLogs, logs)).Set(nil)
	assert.Equal(t, "[resource:string:zone body:int:n]", fmt.Sprint(set.Derived))
	assert.False(t, set.MoreDerived)
	assert.Equal(t, 1, set.Column(schema.Overflow.ID).Entries(), "rows share their resource's overflow")
}

func TestNoBatchesGiveNothing(t *testing.T) {
	assert.Empty(t, Split(nil))
	assert.Nil(t, All(nil).Column(schema.Timestamp.Key))
	assert.Empty(t, All(nil).Keys())
	assert.Empty(t, All(nil).Set(nil).Columns)
}

func TestASelectionServesSeveralGoroutines(t *testing.T) {
	batches := open(t, batch.EncodeLogs, otlptest.NewFleet(1).Logs(500))
	all, sets := All(batches), make([]*column.Set, 4)
	var group sync.WaitGroup
	for i := range sets {
		group.Go(func() { sets[i] = all.Set(idsFor(all)) })
	}
	group.Wait()
	for _, set := range sets[1:] {
		assert.Equal(t, sets[0], set)
	}
}
