package timestamp

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var (
	arrival = time.Date(2026, 3, 14, 9, 27, 0, 0, time.UTC)
	berlin  = config.Timestamp{Location: "Europe/Berlin"}
)

func parse(tb testing.TB, cfg config.Timestamp, v value.Value, at time.Time) (string, error) {
	tb.Helper()
	parser, err := NewParser(cfg)
	require.NoError(tb, err)
	t, err := parser.Parse(v, at)
	return t.UTC().Format("15:04:05.999999999"), err
}

func TestForms(t *testing.T) {
	for json, want := range map[string]string{
		`1773480400`:                    "09:26:40",
		`1773480400.123456789`:          "09:26:40.123456789",
		`1.7734804e9`:                   "09:26:40",
		`"1773480400123"`:               "09:26:40.123",
		`1773480400123.5`:               "09:26:40.1235",
		`1773480400123456`:              "09:26:40.123456",
		`1773480400123456789`:           "09:26:40.123456789",
		`"2026-03-14T10:26:40"`:         "09:26:40",
		`" 2026-03-14 10:26:40,123 "`:   "09:26:40.123",
		`"2026-03-14t09:26z"`:           "09:26:00",
		`"2026-03-14T04:26:40.5-05:00"`: "09:26:40.5",
		`"2026-03-14 14:56:40 +0530"`:   "09:26:40",
		`"2026-03-14T11:26+02"`:         "09:26:00",
	} {
		got, err := parse(t, berlin, value.FromJSON(json), arrival)
		require.NoError(t, err, json)
		assert.Equal(t, want, got, json)
	}
}

func TestEpochsWithoutDigitsReadAsThoseWithThem(t *testing.T) {
	for _, epoch := range []float64{1773480400, 1773480400.5, 1773480400123, 1773480400123456, 0, -5, 99999999999, 1e30} {
		for _, cfg := range []config.Timestamp{{}, {Unit: "ms"}} {
			want, wantErr := parse(t, cfg, value.FromJSON(strconv.FormatFloat(epoch, 'f', -1, 64)), arrival)
			got, err := parse(t, cfg, value.NewDouble(epoch), arrival)
			assert.Equal(t, want, got, epoch)
			assert.Equal(t, wantErr, err, epoch)
		}
	}
}

func TestLayoutAndUnit(t *testing.T) {
	got, err := parse(t, config.Timestamp{Layout: "%d.%m.%Y %H:%M:%S.%L", Location: "Europe/Berlin"},
		value.NewText("14.03.2026 10:26:40.250"), arrival)
	require.NoError(t, err)
	assert.Equal(t, "09:26:40.25", got)
	got, err = parse(t, config.Timestamp{Layout: "%Y%m%d%H%M%S"}, value.FromJSON("20260314092640"), arrival)
	require.NoError(t, err)
	assert.Equal(t, "09:26:40", got)
	_, err = parse(t, config.Timestamp{Unit: "ms"}, value.FromJSON("1773480400"), arrival)
	assert.ErrorIs(t, err, ErrImplausible)
}

func TestRepeatedHourFollowsTheArrival(t *testing.T) {
	for _, hour := range []int{0, 1} {
		at := time.Date(2026, 10, 25, hour, 30, 1, 0, time.UTC)
		got, err := parse(t, berlin, value.NewText("2026-10-25T02:30:00"), at)
		require.NoError(t, err)
		assert.Equal(t, "0"+strconv.Itoa(hour)+":30:00", got)
	}
	summerBacklog, err := parse(t, berlin, value.NewText("2025-07-01T12:00:00"), arrival)
	require.NoError(t, err)
	assert.Equal(t, "10:00:00", summerBacklog)
}

func TestRefusals(t *testing.T) {
	for _, json := range []string{`0`, `-5`, `"1999-12-31T23:59:59Z"`, `"2026-03-15T09:27:01Z"`, `99999999999`, `1e30`} {
		_, err := parse(t, berlin, value.FromJSON(json), arrival)
		assert.ErrorIs(t, err, ErrImplausible, json)
	}
	for _, json := range []string{`"03/04/2026 10:00"`, `"2026-03-14"`, `"2026-13-14T10:00"`, `"2026-13-14T10:00 CET"`, `true`, `"12x34"`} {
		_, err := parse(t, berlin, value.FromJSON(json), arrival)
		assert.ErrorContains(t, err, "timestamp.layout", json)
	}
}

func TestLayoutsWithGapsAndZones(t *testing.T) {
	newYear := time.Date(2027, 1, 1, 0, 0, 5, 0, time.UTC)
	for _, test := range []struct {
		layout, location, text string
		at                     time.Time
		want                   string
	}{
		{"%b %e %H:%M:%S", "", "Mar 14 09:26:40", arrival, "2026-03-14T09:26:40Z"},
		{"%b %e %H:%M:%S", "", "Dec 31 23:59:50", newYear, "2026-12-31T23:59:50Z"},
		{"%d.%m. %H:%M", "", "01.01. 00:00", newYear.Add(-time.Minute), "2027-01-01T00:00:00Z"},
		{"%d.%m. %H:%M", "", "29.02. 12:00", newYear.AddDate(2, 2, 0), "2028-02-29T12:00:00Z"},
		{"%j %H:%M", "", "073 09:00", arrival, "2026-03-14T09:00:00Z"},
		{"%d%H%MZ", "", "312350Z", newYear, "2026-12-31T23:50:00Z"},
		{"%H:%M days", "", "23:59 days", newYear, "2026-12-31T23:59:00Z"},
		{"%T", "Asia/Tokyo", "09:00:00", newYear, "2027-01-01T00:00:00Z"},
		{"%R%z", "", "18:59-0500", newYear, "2026-12-31T23:59:00Z"},
		{"%c", "", "Mon Feb 16 08:00:00 2026", arrival, "2026-02-16T08:00:00Z"},
		{"%F %R %Z", "Asia/Shanghai", "2026-03-14 17:26 CST", arrival, "2026-03-14T09:26:00Z"},
		{"%F %R %Z", "Europe/Berlin", "2026-03-14 09:26 UTC", arrival, "2026-03-14T09:26:00Z"},
		{"%F %R %Z", "Europe/London", "2026-07-01 09:26 GMT", newYear, "2026-07-01T09:26:00Z"},
		{"%F %R %Z", "Europe/Berlin", "2026-10-25 02:30 CEST", newYear, "2026-10-25T00:30:00Z"},
		{"%F %R %Z", "Europe/Berlin", "2026-10-25 02:30 CET", newYear, "2026-10-25T01:30:00Z"},
		{"%F %R %Z", "", "2026-03-14 12:26 +03", arrival, "2026-03-14T09:26:00Z"},
		{"%F %R %z %Z", "", "2026-03-14 17:26 +0800 CST", arrival, "2026-03-14T09:26:00Z"},
		{"%F %R %Z", "", "2026-03-14 17:26 CST", arrival, "set location"},
		{"%R %Z", "Europe/Berlin", "17:26 EST", arrival, "set location"},
		{"%+", "", "Sat Mar 14 17:26:40 CST 2026", arrival, "set location"},
	} {
		parser, err := NewParser(config.Timestamp{Layout: test.layout, Location: test.location})
		require.NoError(t, err)
		if got, err := parser.Parse(value.NewText(test.text), test.at); err != nil {
			assert.ErrorContains(t, err, test.want, test.text)
		} else {
			assert.Equal(t, test.want, got.UTC().Format(time.RFC3339), test.text)
		}
	}
}

func TestMaxAheadAndMaxBehind(t *testing.T) {
	near := config.Timestamp{MaxAhead: new(time.Minute), MaxBehind: new(time.Hour)}
	for offset, want := range map[time.Duration]error{
		time.Minute: nil, time.Minute + 1: ErrImplausible, -time.Hour: nil, -time.Hour - 1: ErrImplausible,
	} {
		_, err := parse(t, near, value.NewTime(arrival.Add(offset)), arrival)
		assert.Equal(t, want, err, offset)
	}
	far := config.Timestamp{MaxBehind: new(100 * 365 * 24 * time.Hour)}
	for text, want := range map[string]error{"1985-01-01T00:00Z": nil, "1969-01-01T00:00Z": ErrImplausible} {
		_, err := parse(t, far, value.NewText(text), arrival)
		assert.Equal(t, want, err, text)
	}
	_, err := NewParser(config.Timestamp{MaxBehind: new(-time.Hour)})
	assert.ErrorContains(t, err, "max_behind: ")
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1773480400.5", "2026-03-14 10:26:40,123", "2026-03-14T10:26+01", "2026-03-14 -----", "1e400"} {
		f.Add(seed)
	}
	parser, err := NewParser(berlin)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parser.Parse(value.NewText(text), arrival)
		if err != nil {
			return
		}
		require.WithinRange(t, got, earliest, arrival.Add(24*time.Hour))
		if want, err := time.Parse(time.RFC3339Nano, text); err == nil {
			require.True(t, want.Equal(got))
		}
	})
}
