// Package timetext reads the common spellings of times and intervals, so that planning needs no
// round trip to DuckDB for them. What it does not recognise is left to DuckDB.
package timetext

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Instant reads an ISO 8601 date, or date and time with an optional offset. With none it is UTC.
func Instant(text string) (time.Time, bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	const dateLength = len(time.DateOnly)
	if len(text) >= len("20060102T150405") && text[len("20060102")] == 'T' {
		text = text[:4] + "-" + text[4:6] + "-" + text[6:11] + ":" + text[11:13] + ":" + text[13:]
	}
	if len(text) <= dateLength {
		date, err := time.Parse(time.DateOnly, text)
		return date, err == nil
	}
	if text[dateLength] != 'T' && text[dateLength] != ' ' {
		return time.Time{}, false
	}
	clock, zone := text[dateLength+1:], ""
	if i := strings.IndexAny(clock, "Z+- "); i >= 0 {
		clock, zone = clock[:i], strings.TrimSpace(clock[i:])
	}
	if len(clock) == len("15") {
		clock += ":00"
	}
	if len(clock) == len("15:04") {
		clock += ":00"
	}
	switch {
	case zone == "" || zone == "UTC":
		zone = "Z"
	case len(zone) == len("+07"):
		zone += ":00"
	case len(zone) == len("+0700"):
		zone = zone[:3] + ":" + zone[3:]
	}
	instant, err := time.Parse(time.RFC3339Nano, text[:dateLength]+"T"+clock+zone)
	return instant.UTC(), err == nil
}

// Nanos is an instant as nanoseconds since 1970. One that does not fit gives the nearest that
// does, short of the two values that DuckDB keeps for the infinities.
func Nanos(instant time.Time) (nanos int64, fits bool) {
	const limit = math.MaxInt64 - 1
	// DuckDB cannot convert the first day of its own range.
	const earliest = -limit + int64(48*time.Hour)
	switch {
	case instant.After(time.Unix(0, limit)):
		return limit, false
	case instant.Before(time.Unix(0, earliest)):
		return earliest, false
	}
	return instant.UnixNano(), true
}

// Unit is the length of a unit such as "minute" or "ms". Months and years have none. A day is 24
// hours, as it always is in UTC.
func Unit(name string) (time.Duration, bool) {
	switch strings.ToLower(name) {
	case "microsecond", "microseconds", "us":
		return time.Microsecond, true
	case "millisecond", "milliseconds", "ms":
		return time.Millisecond, true
	case "second", "seconds", "sec", "secs", "s":
		return time.Second, true
	case "minute", "minutes", "min", "mins", "m":
		return time.Minute, true
	case "hour", "hours", "hr", "hrs", "h":
		return time.Hour, true
	case "day", "days", "d":
		return 24 * time.Hour, true
	case "week", "weeks", "w":
		return 7 * 24 * time.Hour, true
	}
	return 0, false
}

// Times is count units, unless that overflows.
func Times(count int64, unit time.Duration) (time.Duration, bool) {
	if limit := math.MaxInt64 / int64(unit); count > limit || count < -limit {
		return 0, false
	}
	return time.Duration(count) * unit, true
}

// Interval reads a whole number and a unit, such as "5 minutes" or "1h".
func Interval(text string) (time.Duration, bool) {
	text = strings.Trim(text, " ")
	name := strings.TrimLeft(text, "0123456789")
	count, err := strconv.ParseInt(text[:len(text)-len(name)], 10, 32)
	unit, known := Unit(strings.TrimLeft(name, " "))
	if err != nil || !known {
		return 0, false
	}
	return Times(count, unit)
}
