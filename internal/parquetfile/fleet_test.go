package parquetfile

import (
	"encoding/binary"
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/schema"
)

var loghub = flag.String("loghub", "", "a folder of Loghub samples, from which the benchmarks take half of their messages")

const (
	fleetServices  = 32
	podsPerService = 6
	// A request holds this many records from each of this many pods.
	recordsPerPod, podsPerRequest = 50, 20
)

// fleet makes the logs of a Kubernetes cluster: half free text, half structured.
type fleet struct {
	rng      *rand.Rand
	users    *rand.Zipf
	messages [][]string
	now      int64
	trace    pcommon.TraceID
	user     string
}

// fleetSet takes a fleet's logs to columns by the path that ingest does.
func fleetSet(t testing.TB, rows int) *column.Set {
	rng := rand.New(rand.NewPCG(1, 1))
	f := fleet{rng: rng, users: rand.NewZipf(rng, 1.05, 50, 1_000_000), messages: loadMessages(t), now: 1_800_000_000e9}
	var batches []*batch.Batch
	for row := 0; row < rows; row += recordsPerPod * podsPerRequest {
		encoded, err := batch.EncodeLogs(f.request())
		require.NoError(t, err)
		opened, err := batch.Open(encoded[0].Payload, batch.Origin{
			Dataset: schema.DefaultDataset, FirstID: schema.Stream(1).RowID(uint64(row)), ReceivedAt: f.now,
		})
		require.NoError(t, err)
		batches = append(batches, opened)
	}
	selection, ids := pivot.Split(batches)[0], map[schema.Key]schema.FieldID{}
	for i, use := range selection.Keys() {
		ids[use.Key] = schema.FirstAttributeID + schema.FieldID(i)
	}
	return selection.Set(ids)
}

// loadMessages gives the messages of each program that logs free text.
func loadMessages(t testing.TB) (messages [][]string) {
	if *loghub == "" {
		return [][]string{{
			"Accepted connection from 10.12.41.203:52114", "Slow query took 1204 ms on shard 17",
			"Block 88120457712 of 67108864 bytes written to /data/4", "Session 0x51f2a9 expired",
		}}
	}
	paths, err := filepath.Glob(filepath.Join(*loghub, "*", "*_structured.csv"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		lines, err := csv.NewReader(file).ReadAll()
		require.NoError(t, err)
		require.NoError(t, file.Close())
		var contents []string
		for _, line := range lines[1:] {
			contents = append(contents, line[slices.Index(lines[0], "Content")])
		}
		messages = append(messages, contents)
	}
	return messages
}

func (f *fleet) request() plog.Logs {
	const gap = 360_000 // nanoseconds between the fleet's records, at 10 million an hour
	logs := plog.NewLogs()
	for range podsPerRequest {
		service, pod := int(f.rng.ExpFloat64()*10)%fleetServices, f.rng.IntN(podsPerService)
		resource := logs.ResourceLogs().AppendEmpty()
		attributes := resource.Resource().Attributes()
		attributes.PutStr("service.name", fmt.Sprint("service-", service))
		attributes.PutStr("service.version", fmt.Sprint("1.", service%7, ".0"))
		attributes.PutStr("k8s.namespace.name", fmt.Sprint("team-", service%5))
		attributes.PutStr("k8s.pod.name", fmt.Sprintf("service-%d-7d9f8b6c5-%05x", service, pod*7919))
		attributes.PutStr("host.name", fmt.Sprint("node-", (service+pod*5)%40))
		attributes.PutStr("cloud.region", "eu-west-1")
		scope := resource.ScopeLogs().AppendEmpty()
		scope.Scope().SetName("app")
		at := f.now
		for range recordsPerPod {
			at += f.rng.Int64N(2 * gap * podsPerRequest)
			record := scope.LogRecords().AppendEmpty()
			record.SetTimestamp(pcommon.Timestamp(at))
			record.SetObservedTimestamp(pcommon.Timestamp(at))
			level := min(int(f.rng.ExpFloat64()/2), 2)
			record.SetSeverityNumber(plog.SeverityNumberInfo + 4*plog.SeverityNumber(level))
			record.SetSeverityText([]string{"INFO", "WARN", "ERROR"}[level])
			if service%2 == 0 {
				f.freeText(record, service/2)
			} else {
				f.structured(record, service/2)
			}
		}
	}
	f.now += gap * recordsPerPod * podsPerRequest
	return logs
}

// freeText varies the last two digits of each number that has three or more.
func (f *fleet) freeText(record plog.LogRecord, service int) {
	message := []byte(pick(f.rng, f.messages[service%len(f.messages)]...) + " ")
	digits := 0
	for i, c := range message {
		if '0' <= c && c <= '9' {
			digits++
			continue
		}
		if digits >= 3 {
			message[i-1], message[i-2] = '0'+byte(f.rng.IntN(10)), '0'+byte(f.rng.IntN(10))
		}
		digits = 0
	}
	record.Body().SetStr(string(message[:len(message)-1]))
	record.Attributes().PutStr("log.iostream", "stdout")
}

func (f *fleet) structured(record plog.LogRecord, service int) {
	if f.trace.IsEmpty() || f.rng.IntN(5) == 0 {
		binary.LittleEndian.PutUint64(f.trace[:], f.rng.Uint64())
		binary.LittleEndian.PutUint64(f.trace[8:], f.rng.Uint64())
		f.user = fmt.Sprint("user-", f.users.Uint64())
	}
	var span pcommon.SpanID
	binary.LittleEndian.PutUint64(span[:], f.rng.Uint64())
	record.SetTraceID(f.trace)
	record.SetSpanID(span)
	record.Body().SetStr(pick(f.rng, "request completed", "request completed", "cache miss", "calling upstream", "payment authorised"))

	attributes := record.Attributes()
	attributes.PutStr("http.route", fmt.Sprintf("/api/v1/service-%d/action-%d", service, int(f.rng.ExpFloat64()*3)))
	attributes.PutStr("http.request.method", pick(f.rng, "GET", "GET", "GET", "POST"))
	attributes.PutInt("http.response.status_code", []int64{200, 404, 500}[min(int(f.rng.ExpFloat64()/3), 2)])
	attributes.PutDouble("duration_ms", math.Round(math.Exp(3+f.rng.NormFloat64())*100)/100)
	attributes.PutStr("user.id", f.user)
	for range 2 {
		key := 12*service + f.rng.IntN(12)
		if name := fmt.Sprint("app.field_", key); key%2 == 0 {
			attributes.PutInt(name, f.rng.Int64N(1000))
		} else {
			attributes.PutStr(name, fmt.Sprint("value-", f.rng.IntN(20)))
		}
	}
}
