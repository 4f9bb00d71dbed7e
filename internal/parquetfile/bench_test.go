package parquetfile

import (
	"io"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// measure reports the process's CPU time for each of the units that one call of work handles.
func measure(b *testing.B, units int, unit string, work func() error) {
	cpu := func() int64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	b.ReportAllocs()
	start := cpu()
	for b.Loop() {
		if err := work(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(cpu()-start)/float64(b.N*units), "cpu-ns/"+unit)
}

func BenchmarkFleet(b *testing.B) {
	set := fleetSet(b, 500_000)
	stored, info := write(b, set)
	file, ctx := stored.open(b), b.Context()

	b.Run("write", func(b *testing.B) {
		measure(b, set.Rows, "row", func() error {
			_, err := Write(io.Discard, set, "store", nil, nil)
			return err
		})
		b.ReportMetric(float64(len(stored))/float64(set.Rows), "B/row")
	})
	b.Run("open", func(b *testing.B) {
		measure(b, 1, "op", func() error {
			_, err := Open(ctx, stored, info.Size)
			return err
		})
	})
	b.Run("read all", func(b *testing.B) {
		measure(b, set.Rows, "row", func() error {
			_, err := file.ReadSet(ctx, stored)
			return err
		})
	})
	b.Run("fetch one row", func(b *testing.B) {
		row := set.Column(schema.TraceIDField.ID).Present[0].Start + 100
		measure(b, 1, "op", func() error {
			for _, field := range file.Fields {
				if !file.MayHaveValue(field.ID, []uint32{row}) {
					continue
				}
				chunk, err := file.Chunk(ctx, stored, field.ID)
				if err != nil {
					return err
				}
				next, _ := slices.BinarySearch(chunk.Pages, row+1)
				if _, err := chunk.Read(ctx, stored, next-1, next); err != nil {
					return err
				}
			}
			return nil
		})
	})
	for i, c := range set.Columns {
		if c.Count() < set.Rows/4 && c.Name != "app.field_1" && c.Name != "app.field_2" {
			continue
		}
		b.Run("write "+c.Name, func(b *testing.B) {
			alone := &column.Set{Rows: set.Rows, Columns: set.Columns[i : i+1]}
			if c.Field == schema.ObservedTimestamp {
				alone.Columns = []column.Column{set.Columns[0], c} // it cannot go without the timestamps
			}
			measure(b, set.Rows, "row", func() error {
				_, err := Write(io.Discard, alone, "store", nil, nil)
				return err
			})
			b.ReportMetric(float64(info.Columns[i].Bytes)/float64(set.Rows), "B/row")
		})
		b.Run("read "+c.Name, func(b *testing.B) {
			measure(b, set.Rows, "row", func() error {
				chunk, err := file.Chunk(ctx, stored, c.ID)
				if err == nil {
					_, err = chunk.Read(ctx, stored, 0, len(chunk.Pages)-1)
				}
				return err
			})
		})
	}
}
