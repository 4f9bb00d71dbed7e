package duck

import (
	"bytes"
	"fmt"
	"math"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"
)

const (
	secondsPerDay = 24 * 60 * 60
	microsecond   = 1_000_000 // in a second
	nanosecond    = 1_000_000_000

	// A TIME WITH TIME ZONE has microseconds above an offset, which is counted down from its largest.
	offsetBits    = 24
	largestOffset = 16*60*60 - 1
)

func (s scalar) appendTemporal(dst []byte) []byte {
	switch s.id {
	case api.TypeInterval:
		return appendInterval(dst, signed(s.bytes[:4]), signed(s.bytes[4:8]), signed(s.bytes[8:]))
	case api.TypeTime:
		return appendClock(dst, unsigned(s.bytes), microsecond)
	case api.TypeTimeNS:
		return appendClock(dst, unsigned(s.bytes), nanosecond)
	case api.TypeTimeTZ:
		word := unsigned(s.bytes)
		return appendOffset(appendClock(dst, word>>offsetBits, microsecond), largestOffset-int(word&(1<<offsetBits-1)))
	}

	count, infinity := signed(s.bytes), int64(math.MaxInt64)>>(64-8*len(s.bytes))
	var instant time.Time
	switch {
	case count == infinity:
		return append(dst, "infinity"...)
	case count == -infinity:
		return append(dst, "-infinity"...)
	case s.id == api.TypeDate:
		return time.Unix(count*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
	case s.id == api.TypeTimestampS:
		instant = time.Unix(count, 0)
	case s.id == api.TypeTimestampMS:
		instant = time.UnixMilli(count)
	case s.id == api.TypeTimestampNS || s.id == api.TypeTimestampTZNS:
		instant = time.Unix(0, count)
	default:
		instant = time.UnixMicro(count)
	}
	return instant.UTC().AppendFormat(dst, time.RFC3339Nano)
}

// appendClock writes ticks, perSecond of which make a second, as hours, minutes and seconds.
func appendClock(dst []byte, ticks, perSecond uint64) []byte {
	seconds, fraction := ticks/perSecond, ticks%perSecond
	dst = fmt.Appendf(dst, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if fraction == 0 {
		return dst
	}
	return bytes.TrimRight(fmt.Appendf(dst, ".%09d", fraction*(nanosecond/perSecond)), "0")
}

func appendOffset(dst []byte, seconds int) []byte {
	if seconds == 0 {
		return append(dst, 'Z')
	}
	sign := '+'
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = fmt.Appendf(dst, "%c%02d:%02d", sign, seconds/3600, seconds/60%60)
	if seconds%60 != 0 {
		dst = fmt.Appendf(dst, ":%02d", seconds%60)
	}
	return dst
}

// appendInterval writes an interval as DuckDB does, so that a query can take it back.
func appendInterval(dst []byte, months, days, micros int64) []byte {
	start := len(dst)
	for _, part := range [...]struct {
		count int64
		unit  string
	}{{months / 12, "year"}, {months % 12, "month"}, {days, "day"}} {
		switch part.count {
		case 0:
		case 1, -1:
			dst = fmt.Appendf(dst, "%d %s ", part.count, part.unit)
		default:
			dst = fmt.Appendf(dst, "%d %ss ", part.count, part.unit)
		}
	}
	switch {
	case micros == 0 && len(dst) > start:
		return dst[:len(dst)-1]
	case micros < 0:
		return appendClock(append(dst, '-'), -uint64(micros), microsecond)
	}
	return appendClock(dst, uint64(micros), microsecond)
}
