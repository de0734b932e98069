package timestamp

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParseDuration(t *testing.T) {
	for want, texts := range map[time.Duration][]string{
		3*day + 4*time.Hour + 5*time.Minute + 6*time.Second: {
			"76h5m6s", "3T04:05:06", "3.04:05:06", "3-04:05:06", "3 04:05:06", "003+04:05:06.000", "3:04:05:06", "76:05:06",
			"3 days, 4:05:06", "3d 04:05:06", "3d04:05:06", "3d4h5m6s", "3d 4h 5m 6s", "3d:04h:05m:06s", "P3DT4H5M6S", "P0Y0M3DT4H5M6S",
			"3 Days 4 Hours 5 Minutes and 6 Seconds", "3 day(s), 4 hrs, 5 mins, 6 secs", " 273906 seconds\n",
		},
		4*day + 9*time.Minute:             {"4 days,  9 min", "4 days, 0:09", "up 4 days, 9 minutes", "4T00:09"},
		2*time.Hour + 15*time.Minute:      {"up  2:15", "2.25 h", "PT2H15M", "02:15:00"},
		year + 2*week + 3*day + time.Hour: {"up 1 year, 2 weeks, 3 days, 1 hour", "54w4d01:00:00"},
		-90 * time.Second:                 {"-1m30s", "-00:01:30", "-PT90S"},
		1500 * time.Millisecond:           {"1.5s", "0:00:01.500000", "1 s 500 ms", "1 s 500000 μs"},
	} {
		for _, text := range texts {
			got, err := ParseDuration(text, 0)
			assert.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestParseDurationRefusesWhatItWouldHaveToGuess(t *testing.T) {
	for text, want := range map[string]error{
		"2:15": errNoUnit, "3600": errNoUnit, "400 years": errTooLong,
		"": errNoDuration, "soon": errNoDuration, "P": errNoDuration, "P1M": errNoDuration, "2 months": errNoDuration,
		"1y 2M 3d": errNoDuration, "1:75:00": errNoDuration, "3 days 5": errNoDuration, "2h 01:00:00": errNoDuration,
		"2026-03-14": errNoDuration, "PT1.2.3S": errNoDuration, "1y 2M": errNoDuration, "-1 day, 23:59:59": errNoDuration,
	} {
		_, err := ParseDuration(text, 0)
		assert.ErrorIs(t, err, want, text)
	}
}

func TestParseDurationWithAUnit(t *testing.T) {
	for _, c := range []struct {
		text       string
		unit, want time.Duration
	}{
		{"2:15", time.Hour, 135 * time.Minute},
		{"2:15", time.Minute, 135 * time.Second},
		{"1500", time.Millisecond, 1500 * time.Millisecond},
		{"9 min", time.Hour, 9 * time.Minute},
	} {
		got, err := ParseDuration(c.text, c.unit)
		assert.NoError(t, err, c.text)
		assert.Equal(t, c.want, got, c.text)
	}
}
