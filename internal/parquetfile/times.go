package parquetfile

import (
	"context"
	"errors"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// A time is stored as its microseconds, which is all that Iceberg's timestamps hold, and the
// nanoseconds past them. Only the observed time is stored otherwise, as its delay after the row's
// timestamp: the two are mostly equal or close, and a time of its own would add a sixth to a log file.

const nanosPerMicro = 1000

var (
	delayField = schema.Field{
		ID:  schema.ObservedTimestamp.ID + schema.NanosOffset,
		Key: schema.Key{Place: schema.Builtin, Kind: schema.Int, Name: "observed_delay_nanos"},
	}

	// everyNanos is the dictionary of the nanoseconds of times that have none of their own. Its codes
	// take ten bits where deltas take over eleven, and a reader need not fetch it.
	everyNanos = func() (words [nanosPerMicro]int64) {
		for i := range words {
			words[i] = int64(i)
		}
		return words
	}()

	errNanos = errors.New("there are not as many nanoseconds as microseconds")
	errDelay = errors.New("a row has an observed time but no timestamp")
)

// splitTime rounds down, so that nanos is never negative.
func splitTime(time int64) (micros, nanos int64) {
	micros, nanos = time/nanosPerMicro, time%nanosPerMicro
	if nanos < 0 {
		return micros - 1, nanos + nanosPerMicro
	}
	return micros, nanos
}

// addNanos turns microseconds into times, with the pages of their nanoseconds: codes, or a
// dictionary that matches that of the microseconds.
func (d *decoder) addNanos(times []int64, l *storedLeaf, pages []page) error {
	for i := range pages {
		p, nanos := &pages[i], column.Vector{Present: d.spans[:0]}
		if p.values > len(times) {
			return l.damaged("page", p.offset, errNanos)
		}
		if !p.isDictionary() {
			d.codes = slices.Grow(d.codes, p.values)
			nanos.Words, nanos.Codes = everyNanos[:], d.codes
		}
		if err := d.decode(&nanos, l.leaf, p); err != nil {
			return l.damaged("page", p.offset, err)
		}
		for j := range times[:p.values] {
			times[j] = times[j]*nanosPerMicro + nanos.Words[nanos.Entry(j)]
		}
		times = times[p.values:]
	}
	if len(times) > 0 {
		return l.damaged("page", pages[0].offset, errNanos)
	}
	return nil
}

// delaysOf subtracts the timestamps, which every row has, from the observed times. It may wrap,
// and the reader's addition then wraps back.
func delaysOf(observed, timestamps *column.Column) *column.Column {
	delays := make([]int64, observed.Count())
	n := 0
	for _, span := range observed.Present {
		for row := span.Start; row < span.End; row++ {
			delays[n] = observed.Words[observed.Entry(n)] - timestamps.Words[timestamps.Entry(int(row))]
			n++
		}
	}
	return &column.Column{Field: delayField, Vector: column.Vector{Present: observed.Present, Words: delays}}
}

// addTimestamps turns delays into observed times.
func (c *Chunk) addTimestamps(ctx context.Context, r column.RangeReader, delays *column.Vector) error {
	pages := c.timestamps.Pages
	from, _ := slices.BinarySearch(pages, delays.Present[0].Start+1)
	to, _ := slices.BinarySearch(pages, delays.Present[len(delays.Present)-1].End)
	from--
	timestamps, err := c.timestamps.Read(ctx, r, from, to)
	if err != nil {
		return err
	}
	if timestamps.Count() != int(pages[to]-pages[from]) {
		return c.leaves[0].damaged("page", c.leaves[0].data, errDelay)
	}
	words := delays.Words
	for _, span := range delays.Present {
		first, run := int(span.Start-pages[from]), words[:span.End-span.Start]
		for i := range run {
			run[i] += timestamps.Words[timestamps.Entry(first+i)]
		}
		words = words[len(run):]
	}
	return nil
}
