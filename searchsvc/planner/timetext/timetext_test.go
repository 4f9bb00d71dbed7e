package timetext

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var instants = map[string]string{
	"2027-01-02":                          "2027-01-02T00:00:00Z",
	" 2027-01-02 12:30 ":                  "2027-01-02T12:30:00Z",
	"2027-01-02T12":                       "2027-01-02T12:00:00Z",
	"2027-01-02t12:00:00z":                "2027-01-02T12:00:00Z",
	"2027-01-02 12:00:00 UTC":             "2027-01-02T12:00:00Z",
	"2027-01-02T12:00:00.000000001+05:30": "2027-01-02T06:30:00.000000001Z",
	"2027-01-02 12:00:00,5 -0800":         "2027-01-02T20:00:00.5Z",
	"2027-01-02T00:00+01":                 "2027-01-01T23:00:00Z",
	"20270102T120000+0530":                "2027-01-02T06:30:00Z",
	"2027-02-30":                          "",
	"2027-01-02X12:00":                    "",
	"2027-01-02 12:00:00 Asia/Tokyo":      "",
	"yesterday":                           "",
	"":                                    "",
}

func TestInstant(t *testing.T) {
	for text, want := range instants {
		got, ok := Instant(text)
		if assert.Equal(t, want != "", ok, text) && ok {
			assert.Equal(t, want, got.Format(time.RFC3339Nano), text)
		}
	}
}

func TestNanosStopsAtTheEndsOfItsRange(t *testing.T) {
	nanos, fits := Nanos(time.Unix(1, 2))
	assert.True(t, fits)
	assert.Equal(t, int64(1_000_000_002), nanos)

	nanos, fits = Nanos(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
	assert.False(t, fits)
	assert.Equal(t, int64(math.MaxInt64-1), nanos)

	nanos, fits = Nanos(time.Time{})
	assert.False(t, fits)
	assert.Equal(t, 1677, time.Unix(0, nanos).Year())
}

func TestInterval(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"5 minutes": 5 * time.Minute, "1h": time.Hour, " 2 WEEKS ": 14 * 24 * time.Hour, "10ms": 10 * time.Millisecond,
		"1 month": 0, "1.5 hours": 0, "1 day 2 hours": 0, "minute": 0, "5": 0, "2000000000 weeks": 0,
	} {
		got, ok := Interval(text)
		assert.Equal(t, want != 0, ok, text)
		assert.Equal(t, want, got, text)
	}
}

func FuzzInstant(f *testing.F) {
	for text := range instants {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if length, ok := Interval(text); ok {
			require.GreaterOrEqual(t, length, time.Duration(0))
		}
		if instant, ok := Instant(text); ok && instant.Year() >= 0 && instant.Year() <= 9999 {
			again, ok := Instant(instant.Format(time.RFC3339Nano))
			require.True(t, ok)
			require.Equal(t, instant, again)
		}
	})
}
