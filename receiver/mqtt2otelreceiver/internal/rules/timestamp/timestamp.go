// Package timestamp reads the times that devices send.
package timestamp

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Minimal images have no zone files.

	"github.com/itchyny/timefmt-go"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// ErrImplausible marks a time that comes from a clock that was never set, or is far off.
var ErrImplausible = errors.New("the time is past timestamp.max_ahead or timestamp.max_behind")

const (
	defaultMaxAhead = 24 * time.Hour
	// maxLength bounds the text of a time.
	maxLength = 256
)

// earliest is the oldest time that is believed unless max_behind is set.
var earliest = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// assumedUTC is the zone of a time that has none, where no location is set. Its address tells such times apart.
var assumedUTC = time.FixedZone("UTC", 0)

// locations lets the rules that name one zone share its table. Its keys come from configs.
var locations sync.Map

func loadLocation(name string) (*time.Location, error) {
	if known, isKnown := locations.Load(name); isKnown {
		return known.(*time.Location), nil
	}
	location, err := time.LoadLocation(name)
	if err == nil {
		locations.Store(name, location)
	}
	return location, err
}

// Parser reads times that are written in one way.
type Parser struct {
	// layout is nil for epochs and ISO 8601.
	layout   *layout
	location *time.Location
	// unit is 0 if an epoch's size decides.
	unit      time.Duration
	maxAhead  time.Duration
	maxBehind *time.Duration
}

// NewParser checks cfg. An error starts with the key at fault.
func NewParser(cfg config.Timestamp) (*Parser, error) {
	location, err := loadLocation(cfg.Location)
	if err != nil {
		return nil, fmt.Errorf("location: %q is not a time zone such as Europe/Berlin", cfg.Location)
	}
	unit, known := map[string]time.Duration{
		"": 0, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond,
	}[cfg.Unit]
	if !known {
		return nil, fmt.Errorf("unit: %q is not one of s, ms, us, ns", cfg.Unit)
	}
	if cfg.Location == "" {
		location = assumedUTC
	}
	p := &Parser{location: location, unit: unit, maxAhead: defaultMaxAhead, maxBehind: cfg.MaxBehind}
	if cfg.MaxAhead != nil {
		p.maxAhead = *cfg.MaxAhead
	}
	switch {
	case p.maxAhead < 0:
		return nil, errors.New("max_ahead: must not be negative")
	case p.maxBehind != nil && *p.maxBehind < 0:
		return nil, errors.New("max_behind: must not be negative")
	case cfg.Layout == "":
		return p, nil
	case unit != 0:
		return nil, errors.New("unit: is for epochs, and cannot stand beside layout")
	}
	p.layout = newLayout(cfg.Layout)
	if _, err := timefmt.Parse(timefmt.Format(earliest, p.layout.text), p.layout.text); err != nil || !strings.Contains(cfg.Layout, "%") {
		return nil, fmt.Errorf("layout: %q is not a strptime layout such as %q", cfg.Layout, "%d.%m.%Y %H:%M:%S")
	}
	return p, nil
}

// Location returns the zone of the times that have no offset.
func (p *Parser) Location() *time.Location { return p.location }

// AssumedUTC reports whether a time from Parse had no zone, and was read as UTC only because no location is set.
func AssumedUTC(t time.Time) bool { return t.Location() == assumedUTC }

// Parse reads the time of a message that arrived at the given time.
// What a layout leaves out of the date is taken so that the time is nearest to the arrival.
func (p *Parser) Parse(v value.Value, arrival time.Time) (time.Time, error) {
	t, err := p.parse(v, arrival, false)
	if err == nil && !p.isPlausible(t, arrival) {
		err = ErrImplausible
	}
	return t, err
}

// ParseAny reads a time that a message speaks of. It may be however far off, and without a date it is on the day of arrival.
func (p *Parser) ParseAny(v value.Value, arrival time.Time) (time.Time, error) {
	t, err := p.parse(v, arrival, true)
	if errors.Is(err, ErrImplausible) {
		err = errors.New("the epoch is before 1970 or after 2262")
	}
	return t, err
}

func (p *Parser) parse(v value.Value, arrival time.Time, keepsDay bool) (time.Time, error) {
	if v.IsContainer() || v.Kind() == value.Bytes {
		return time.Time{}, fmt.Errorf("%s is not a time", v.Kind())
	}
	// A binary format sends no digits, and printing them only to read them again is slow.
	if whole := v.Whole(); p.layout == nil && v.Len() == 0 && whole.Kind() == value.Int {
		return epochTime(whole.Int(), "", p.unit)
	}
	text := strings.TrimSpace(v.Digits())
	switch {
	case len(text) > maxLength && v.Kind() == value.Text:
		return time.Time{}, fmt.Errorf("a text of over %d bytes is not a time", maxLength)
	case v.IsZoneless() && looksLikeDate(text):
		wall, _ := cutOffset(text)
		return p.parseISO(wall, arrival)
	case p.layout != nil && v.Kind() != value.Time:
		return p.layout.parse(text, p.location, arrival, keepsDay)
	case looksLikeDate(text):
		return p.parseISO(text, arrival)
	default:
		return parseEpoch(text, p.unit)
	}
}

func (p *Parser) isPlausible(t, arrival time.Time) bool {
	ahead := t.Sub(arrival)
	if p.maxBehind == nil {
		return ahead <= p.maxAhead && !t.Before(earliest)
	}
	// OTLP has no time before 1970, and 0 there means that none is set.
	return ahead <= p.maxAhead && ahead >= -*p.maxBehind && t.After(time.Unix(0, 0))
}

func looksLikeDate(text string) bool {
	return len(text) >= len("2006-01-02T15:04") && text[4] == '-' && text[7] == '-'
}

const dateLength = len("2006-01-02")

// cutOffset splits a text that looks like a date before its offset or the name of its zone.
func cutOffset(text string) (wall, offset string) {
	i := strings.IndexAny(text[dateLength+1:], "Zz+- ")
	if i < 0 {
		return text, ""
	}
	return text[:dateLength+1+i], strings.TrimSpace(text[dateLength+1+i:])
}

func (p *Parser) parseISO(text string, arrival time.Time) (time.Time, error) {
	wall, offset := cutOffset(text)
	if wall[dateLength] == ' ' || wall[dateLength] == 't' {
		wall = wall[:dateLength] + "T" + wall[dateLength+1:]
	}
	// Package time takes a fraction, after a point or a comma, wherever seconds end.
	layout := "2006-01-02T15:04:05"
	if strings.Count(wall, ":") == 1 {
		layout = "2006-01-02T15:04"
	}
	if len(offset) >= len("UTC") && strings.Trim(offset, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		t, err := time.Parse(layout, wall)
		if err != nil {
			return t, errUnreadable(text)
		}
		return inNamedZone(t, offset, p.location)
	}
	if offset != "" {
		offset = strings.ReplaceAll(strings.ToUpper(offset), ":", "")
		if len(offset) == len("+01") {
			offset += "00"
		}
		wall += offset
		layout += "Z0700"
	}
	t, err := time.ParseInLocation(layout, wall, p.location)
	switch {
	case err != nil:
		return t, errUnreadable(text)
	case offset == "":
		return nearArrival(t, arrival), nil
	}
	return withOwnZone(t), nil
}

// withOwnZone is for a time that came with an offset. Parsers give it their default zone if the offset fits that.
func withOwnZone(t time.Time) time.Time {
	if t.Location() == assumedUTC {
		return t.UTC()
	}
	return t
}

func errUnreadable(text string) error {
	return value.Advise(fmt.Errorf("%.80q is neither an epoch nor an ISO 8601 time", text), "for other forms set timestamp.layout")
}
