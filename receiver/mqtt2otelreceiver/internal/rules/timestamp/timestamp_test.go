package timestamp

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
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

func TestLayoutAndUnit(t *testing.T) {
	got, err := parse(t, config.Timestamp{Layout: "%d.%m.%Y %H:%M:%S.%L", Location: "Europe/Berlin"}, value.NewText("14.03.2026 10:26:40.250"), arrival)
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
	for _, json := range []string{`"03/04/2026 10:00"`, `"2026-03-14"`, `"2026-13-14T10:00"`, `"2026-03-14T10:00 CET"`, `true`, `"12x34"`} {
		_, err := parse(t, berlin, value.FromJSON(json), arrival)
		assert.ErrorContains(t, err, "timestamp.layout", json)
	}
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
