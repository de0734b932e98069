// Package timestamp reads the times that devices send.
package timestamp

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Minimal images have no zone files.

	"github.com/itchyny/timefmt-go"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// ErrImplausible marks a time that comes from a clock that was never set, or is far ahead.
var ErrImplausible = errors.New("the time is before 2000 or over a day ahead")

var earliest = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Parser reads times that are written in one way.
type Parser struct {
	layout   string
	location *time.Location
	// unit is 0 if an epoch's size decides.
	unit time.Duration
}

// NewParser checks cfg. An error starts with the key at fault.
func NewParser(cfg config.Timestamp) (*Parser, error) {
	location, err := time.LoadLocation(cfg.Location)
	if err != nil {
		return nil, fmt.Errorf("location: %q is not a time zone such as Europe/Berlin", cfg.Location)
	}
	unit, known := map[string]time.Duration{
		"": 0, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
	}[cfg.Unit]
	if !known {
		return nil, fmt.Errorf("unit: %q is not one of s, ms, us, ns", cfg.Unit)
	}
	// %L is how the rest of the Collector spells milliseconds.
	p := &Parser{layout: strings.ReplaceAll(cfg.Layout, "%L", "%f"), location: location, unit: unit}
	if p.layout == "" {
		return p, nil
	}
	if unit != 0 {
		return nil, errors.New("unit: is for epochs, and cannot stand beside layout")
	}
	if _, err := timefmt.Parse(timefmt.Format(earliest, p.layout), p.layout); err != nil || !strings.Contains(p.layout, "%") {
		return nil, fmt.Errorf("layout: %q is not a strptime layout such as %q", cfg.Layout, "%d.%m.%Y %H:%M:%S")
	}
	return p, nil
}

// Parse reads a time from a message that arrived at the given time.
func (p *Parser) Parse(v value.Value, arrival time.Time) (time.Time, error) {
	text := strings.TrimSpace(v.Digits())
	var t time.Time
	var err error
	switch {
	case v.IsContainer():
		return t, fmt.Errorf("%s is not a time", v.Kind())
	case p.layout != "" && v.Kind() != value.Time:
		t, err = timefmt.ParseInLocation(text, p.layout, p.location)
		if err == nil && !strings.ContainsAny(p.layout, "zZs") {
			t = p.nearArrival(t, arrival)
		}
	case looksLikeDate(text):
		t, err = p.parseISO(text, arrival)
	default:
		t, err = parseEpoch(text, p.unit)
	}
	if err == nil && (t.Before(earliest) || t.Sub(arrival) > 24*time.Hour) {
		err = ErrImplausible
	}
	return t, err
}

// nearArrival settles a wall time in the hour that repeats when summer time
// ends: if the offset in force at arrival fits, it is meant.
func (p *Parser) nearArrival(t, arrival time.Time) time.Time {
	_, offset := t.Zone()
	_, arrivalOffset := arrival.In(p.location).Zone()
	if offset == arrivalOffset {
		return t
	}
	other := t.Add(time.Duration(offset-arrivalOffset) * time.Second)
	if _, otherOffset := other.Zone(); otherOffset == arrivalOffset {
		return other
	}
	return t
}

func looksLikeDate(text string) bool {
	return len(text) >= len("2006-01-02T15:04") && text[4] == '-' && text[7] == '-'
}

func (p *Parser) parseISO(text string, arrival time.Time) (time.Time, error) {
	const dateLength = len("2006-01-02")
	wall, offset := text, ""
	if i := strings.IndexAny(text[dateLength+1:], "Zz+- "); i >= 0 {
		wall, offset = text[:dateLength+1+i], strings.TrimSpace(text[dateLength+1+i:])
	}
	if wall[dateLength] == ' ' || wall[dateLength] == 't' {
		wall = wall[:dateLength] + "T" + wall[dateLength+1:]
	}
	// Package time takes a fraction, after a point or a comma, wherever seconds end.
	layout := "2006-01-02T15:04:05"
	if strings.Count(wall, ":") == 1 {
		layout = "2006-01-02T15:04"
	}
	if offset != "" {
		offset = strings.ReplaceAll(strings.ToUpper(offset), ":", "")
		if len(offset) == len("+01") {
			offset += "00"
		}
		wall, layout = wall+offset, layout+"Z0700"
	}
	t, err := time.ParseInLocation(layout, wall, p.location)
	switch {
	case err != nil:
		return t, errUnreadable(text)
	case offset == "":
		return p.nearArrival(t, arrival), nil
	}
	return t, nil
}

func errUnreadable(text string) error {
	return fmt.Errorf("%.80q is neither an epoch nor an ISO 8601 time; for other forms set timestamp.layout", text)
}
