package parquetfile

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/openwit/openwit/internal/column"
	"github.com/openwit/openwit/internal/schema"
)

// A time is stored as its microseconds, which is all that Iceberg's timestamps hold, and the
// nanoseconds past them. Only the observed time is stored otherwise, as one number that is either
// the time or its delay after the row's timestamp. An SDK stamps both at once, which makes the delay
// free; an agent stamps many lines at once, which makes the time so. Either alone would add up to a
// sixth to a log file.

const (
	nanosPerMicro = 1000
	// A stored observed time is a delay if it is below leastTime, which as a time is in 2001.
	leastTime = 1e18
	// switchBits is about what it costs to change between times and delays: a wider block of deltas.
	switchBits = 1024
)

var (
	observedField = schema.Field{
		ID:  schema.ObservedTimestamp.ID + schema.NanosOffset,
		Key: schema.Key{Place: schema.Builtin, Kind: schema.Int, Name: "observed_nanos"},
	}

	// everyNanos is the dictionary of the nanoseconds of times that have none of their own. Its codes
	// take ten bits where deltas take over eleven, and a reader need not fetch it.
	everyNanos = func() (words [nanosPerMicro]int64) {
		for i := range words {
			words[i] = int64(i)
		}
		return words
	}()

	errNanos     = errors.New("there are not as many nanoseconds as microseconds")
	errEarlyTime = errors.New("an observed time cannot be stored beside a time before 1970")
	errDelay     = errors.New("a row has an observed time but no timestamp")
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

// storeObserved gives each observed time in the form that has the smaller deltas around its row.
// Every row has a timestamp.
func storeObserved(observed, timestamps *column.Column) (*column.Column, error) {
	stored := make([]int64, observed.Count())
	// Both forms of the rows from undecided on are in hand, and the other would have saved regret bits.
	var form, undecided, regret, n int
	var previous [2]int64
	var others []int64
	for _, span := range observed.Present {
		for row := span.Start; row < span.End; row, n = row+1, n+1 {
			time := observed.Words[observed.Entry(n)]
			forms := [2]int64{time - timestamps.Words[timestamps.Entry(int(row))], time}
			switch {
			case time < leastTime && forms[0] >= leastTime:
				return nil, errEarlyTime
			case time < leastTime:
				forms[1] = forms[0]
			case forms[0] >= leastTime:
				forms[0] = time
			}
			own, other := forms[form&1], forms[1-form&1]
			regret += deltaBits(own-previous[form&1]) - deltaBits(other-previous[1-form&1])
			stored[n], others, previous = own, append(others, other), forms
			if regret > switchBits {
				copy(stored[undecided:], others)
				form, regret = 1-form, 0
			}
			if regret <= 0 {
				undecided, regret, others = n+1, 0, others[:0]
			}
		}
	}
	return &column.Column{Field: observedField, Vector: column.Vector{Present: observed.Present, Words: stored}}, nil
}

func deltaBits(delta int64) int { return bits.Len64(uint64(delta ^ delta>>63)) }

// addTimestamps turns the delays among stored observed times into times.
func (c *Chunk) addTimestamps(ctx context.Context, r column.RangeReader, delays, spare *column.Vector) error {
	if slices.Min(delays.Words) >= leastTime {
		return nil
	}
	pages := c.timestamps.Pages
	from, _ := slices.BinarySearch(pages, delays.Present[0].Start+1)
	to, _ := slices.BinarySearch(pages, delays.Present[len(delays.Present)-1].End)
	from--
	timestamps, err := c.timestamps.ReadReusing(ctx, r, from, to, spare)
	if err != nil {
		return err
	}
	if timestamps.Codes == nil && 8*cap(timestamps.Words) <= maxPooledBytes {
		*spare = *timestamps
	}
	if timestamps.Count() != int(pages[to]-pages[from]) {
		return c.leaves[0].damaged("page", c.leaves[0].data, errDelay)
	}
	words := delays.Words
	for _, span := range delays.Present {
		first, run := int(span.Start-pages[from]), words[:span.End-span.Start]
		for i := range run {
			if run[i] < leastTime {
				run[i] += timestamps.Words[timestamps.Entry(first+i)]
			}
		}
		words = words[len(run):]
	}
	return nil
}
