package timestamp

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var directive = regexp.MustCompile(`%:*.`)

// gap is the part of the date that a layout leaves out.
type gap uint8

const (
	noGap gap = iota
	lacksYear
	lacksMonth
	lacksDate
)

// layout is a strptime layout, and what it says nothing of.
type layout struct {
	text string
	gap  gap
	// hasOffset is also set for an epoch, which needs none.
	hasOffset, hasZoneName bool
	hasDayOfMonth          bool
}

func newLayout(text string) *layout {
	var letters strings.Builder
	l := &layout{text: directive.ReplaceAllStringFunc(text, func(found string) string {
		letters.WriteString(found[len(found)-1:])
		if found == "%L" { // This is how the rest of the Collector spells milliseconds.
			return "%f"
		}
		return found
	})}
	has := func(wanted string) bool { return strings.ContainsAny(letters.String(), wanted) }
	l.hasOffset = has("zs")
	l.hasZoneName = has("Z+")
	l.hasDayOfMonth = has("de")
	switch {
	case has("YyGgCFDxcv+s"):
	case has("mbBhjUWV"):
		l.gap = lacksYear
	case l.hasDayOfMonth:
		l.gap = lacksMonth
	default:
		l.gap = lacksDate
	}
	return l
}

// InNearestYear moves a time to the year that brings it nearest to the arrival.
func InNearestYear(t, arrival time.Time) time.Time {
	best := t
	for step := -1; step <= 1; step++ {
		moved := t.AddDate(arrival.Year()+step-t.Year(), 0, 0)
		if moved.Day() == t.Day() && moved.Sub(arrival).Abs() < best.Sub(arrival).Abs() {
			best = moved
		}
	}
	return best
}

// parse fills the layout's gap so that the time is nearest to the arrival.
// With keepsDay, a time without a date is on the day of arrival.
func (l *layout) parse(text string, location *time.Location, arrival time.Time, keepsDay bool) (time.Time, error) {
	if l.gap == noGap {
		return l.parseAfter("", "", text, location, arrival)
	}
	// The library gives a better error without a date in front, and fills in a January, which has every day.
	written, err := timefmt.ParseInLocation(text, l.text, location)
	if err != nil {
		return written, err
	}
	if l.gap == lacksYear && l.hasDayOfMonth {
		written, _ = timefmt.ParseInLocation("2000 "+text, "%Y "+l.text, location)
	}
	var best time.Time
	year, month, day := arrival.In(location).Date()
	// Two steps each way reach a leap year, and a month of 31 days.
	for step := -2; step <= 2; step++ {
		start := time.Date(year, month, day+step, 0, 0, 0, 0, time.UTC)
		prefix := "%F "
		switch l.gap {
		case lacksYear:
			start = time.Date(year+step, 1, 1, 0, 0, 0, 0, time.UTC)
			prefix = "%Y "
		case lacksMonth:
			start = time.Date(year, month+time.Month(step), 1, 0, 0, 0, 0, time.UTC)
			prefix = "%Y-%m "
		}
		t, stepErr := l.parseAfter(timefmt.Format(start, prefix), prefix, text, location, arrival)
		switch {
		case stepErr != nil:
			err = stepErr
		case l.hasDayOfMonth && t.Day() != written.Day():
			err = fmt.Errorf("%.80q is no day near the arrival", text)
		case keepsDay && l.gap == lacksDate && t.Day() == arrival.In(t.Location()).Day():
			return t, nil
		case best.IsZero() || t.Sub(arrival).Abs() < best.Sub(arrival).Abs():
			best = t
		}
	}
	if best.IsZero() {
		return best, err
	}
	return best, nil
}

// parseAfter reads text as if date, which is written by dateLayout, stood before it.
func (l *layout) parseAfter(date, dateLayout, text string, location *time.Location, arrival time.Time) (time.Time, error) {
	if l.hasZoneName && !l.hasOffset {
		// In UTC the library keeps the name as it was written, and gives it no offset.
		wall, err := timefmt.ParseInLocation(date+text, dateLayout+l.text, time.UTC)
		if err != nil {
			return wall, err
		}
		name, _ := wall.Zone()
		return inNamedZone(wall, name, location)
	}
	t, err := timefmt.ParseInLocation(date+text, dateLayout+l.text, location)
	if err != nil || l.hasOffset {
		return withOwnZone(t), err
	}
	return nearArrival(t, arrival), nil
}

// inNamedZone gives a wall time the offset of its zone's name.
// An abbreviation alone is ambiguous: CST is used in Chicago, Havana and Shanghai.
func inNamedZone(wall time.Time, name string, location *time.Location) (time.Time, error) {
	withOffset := func(offset int) time.Time {
		return wall.Add(-time.Duration(offset) * time.Second).In(time.FixedZone(name, offset))
	}
	if name == "UTC" || name == "GMT" {
		return withOffset(0), nil
	}
	if numeric, err := timefmt.Parse(name, "%z"); err == nil {
		_, offset := numeric.Zone()
		return withOffset(offset), nil
	}
	for _, months := range []int{0, -3, 3, -6, 6} {
		if own, offset := wall.AddDate(0, months, 0).In(location).Zone(); own == name {
			return withOffset(offset), nil
		}
	}
	err := fmt.Errorf("%.10q is not a zone of the location %s", name, location)
	return time.Time{}, value.Advise(err, "set location to a place that uses the time's zone")
}

// nearArrival settles a wall time in the hour that repeats when summer time
// ends: if the offset in force at arrival fits, it is meant.
func nearArrival(t, arrival time.Time) time.Time {
	_, offset := t.Zone()
	_, arrivalOffset := arrival.In(t.Location()).Zone()
	if offset == arrivalOffset {
		return t
	}
	other := t.Add(time.Duration(offset-arrivalOffset) * time.Second)
	if _, otherOffset := other.Zone(); otherOffset == arrivalOffset {
		return other
	}
	return t
}
