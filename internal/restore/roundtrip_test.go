package restore

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/openwit/openwit/internal/batch"
	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/otlptest"
	"github.com/openwit/openwit/internal/parquetfile"
	"github.com/openwit/openwit/internal/pivot"
	"github.com/openwit/openwit/internal/schema"
	"github.com/openwit/openwit/internal/validate"
)

type request interface {
	plog.Logs | ptrace.Traces | pmetric.Metrics
}

// signal is one signal's way into columns and back.
type signal[Request request] struct {
	draw     func(*otlptest.Generator, int) Request
	validate func(Request, validate.Limits) validate.Outcome
	encode   func(Request) ([]batch.Encoded, error)
	restore  func(*column.Set) (Request, error)
}

var (
	logs    = signal[plog.Logs]{(*otlptest.Generator).Logs, validate.Logs, batch.EncodeLogs, Logs}
	traces  = signal[ptrace.Traces]{(*otlptest.Generator).Traces, validate.Traces, batch.EncodeTraces, Traces}
	metrics = signal[pmetric.Metrics]{(*otlptest.Generator).Metrics, validate.Metrics, batch.EncodeMetrics, Metrics}
)

func (s signal[Request]) open(t testing.TB, requests ...Request) (batches []*batch.Batch) {
	t.Helper()
	var next int64
	for _, request := range requests {
		require.Zero(t, s.validate(request, validate.DefaultLimits()))
		encoded, err := s.encode(request)
		require.NoError(t, err)
		require.Len(t, encoded, 1)
		b, err := batch.Open(encoded[0].Payload, batch.Origin{Dataset: schema.DefaultDataset, FirstID: next, ReceivedAt: 1.8e18 + next})
		require.NoError(t, err)
		batches, next = append(batches, b), next+int64(b.Rows)
	}
	return batches
}

func (s signal[Request]) records(t testing.TB, set *column.Set) []string {
	t.Helper()
	restored, err := s.restore(set)
	require.NoError(t, err)
	return otlptest.Records(restored)
}

// setOf gives a column to the keys that earn one. The others overflow.
func setOf(selection *pivot.Selection, earns func() bool) *column.Set {
	ids := map[schema.Key]schema.FieldID{}
	for i, use := range selection.Keys() {
		if earns() {
			ids[use.Key] = schema.FirstAttributeID + schema.FieldID(i)
		}
	}
	return selection.Set(ids)
}

func always() bool { return true }

type storedFile []byte

func (o storedFile) ReadRange(_ context.Context, dst []byte, offset int64) error {
	_, err := bytes.NewReader(o).ReadAt(dst, offset)
	return err
}

func throughParquet(t *testing.T, set *column.Set) *column.Set {
	t.Helper()
	var written bytes.Buffer
	_, err := parquetfile.Write(&written, set, "store", nil, nil)
	require.NoError(t, err)
	stored := storedFile(written.Bytes())
	file, err := parquetfile.Open(t.Context(), stored, int64(len(stored)))
	require.NoError(t, err)
	read, err := file.ReadSet(t.Context(), stored)
	require.NoError(t, err)
	return read
}

// survives takes requests to columns, both as a query and as a flush does, and back.
func (s signal[Request]) survives(t *testing.T, earns func() bool, requests ...Request) {
	t.Helper()
	want, batches := otlptest.Records(requests...), s.open(t, requests...)
	unflushed := s.records(t, setOf(pivot.All(batches), earns))
	otlptest.RequireSame(t, want, unflushed)
	require.Equal(t, want, unflushed, "unflushed rows keep their order")

	flushed := make([]string, len(want))
	for _, selection := range pivot.Split(batches) {
		set := throughParquet(t, setOf(selection, earns))
		records := s.records(t, set)
		for row, entry := range set.Column(schema.RowID.ID).All {
			flushed[set.Column(schema.RowID.ID).Words[entry]] = records[row]
		}
	}
	otlptest.RequireSame(t, want, flushed)
	require.Equal(t, want, flushed, "each row keeps its id")
}

func (s signal[Request]) testRandomRequests(t *testing.T) {
	for seed := range uint64(36) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g, r := otlptest.New(seed), rand.New(rand.NewPCG(seed, 0))
			g.OddTimes = seed%2 == 0
			requests := make([]Request, 1+r.IntN(8))
			for i := range requests {
				requests[i] = s.draw(g, 1+r.IntN(1+r.IntN(150)))
			}
			// No key, half of them or all of them overflow.
			s.survives(t, func() bool { return r.Uint64N(2) >= seed%3 }, requests...)
		})
	}
}

func TestEveryFieldSurvives(t *testing.T) {
	t.Run("logs", logs.testRandomRequests)
	t.Run("traces", traces.testRandomRequests)
	t.Run("metrics", metrics.testRandomRequests)
}

// Only many rows reach the trials after which a dictionary is given up.
func TestAFleetSurvives(t *testing.T) {
	fleet, requests := otlptest.NewFleet(1), make([]plog.Logs, 40)
	for i := range requests {
		requests[i] = fleet.Logs(1000)
	}
	logs.survives(t, always, requests...)
}
