package timestamp

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// year is what the uptime command counts as one.
	year = 365 * day
)

// unitNames has the spellings of each unit. A month is left out, since it has no fixed length.
var unitNames = map[string]time.Duration{
	"y": year, "yr": year, "yrs": year, "year": year, "years": year,
	"w": week, "wk": week, "wks": week, "week": week, "weeks": week,
	"d": day, "day": day, "days": day,
	"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"m": time.Minute, "mn": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"ms": time.Millisecond, "msec": time.Millisecond, "millisecond": time.Millisecond, "milliseconds": time.Millisecond,
	"us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond,
	"microsecond": time.Microsecond, "microseconds": time.Microsecond,
	"ns": time.Nanosecond, "nanosecond": time.Nanosecond, "nanoseconds": time.Nanosecond,
}

var (
	// amountPattern is a number and its unit, with what may stand between it and the next.
	amountPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-zµμ]+)(?:\(s\))?\.?[ ,:]*(?:and )?`)
	// clockPattern is h:mm or h:mm:ss, perhaps after the days, as in 3T04:05:06, 3.04:05:06 and 3-04:05:06.
	clockPattern = regexp.MustCompile(`^(?:(\d+)[t.+ -])?(\d+):([0-5]?\d)(?::([0-5]?\d(?:\.\d+)?))?$`)
	// longClockPattern is d:hh:mm:ss.
	longClockPattern = regexp.MustCompile(`^(\d+):(\d\d?):([0-5]?\d):([0-5]?\d(?:\.\d+)?)$`)
	// isoPattern is ISO 8601. It takes years and months only if they are 0.
	isoPattern  = regexp.MustCompile(`^p(?:0+y)?(?:0+m)?((?:[\d.]+[wd])*)(?:t((?:[\d.]+[hms])+))?$`)
	barePattern = regexp.MustCompile(`^\d+(?:\.\d+)?$`)
)

var (
	errNoDuration = errors.New("is not a duration such as 1h30m, 3T04:05:06, 4 days, 2:15 or PT90S")
	errNoUnit     = value.Advise(errors.New("does not say its unit"), `name the unit of the first number, as in Duration(x, "h")`)
	errTooLong    = errors.New("is longer than 292 years")
)

// ParseDuration reads the usual ways to write an uptime. firstUnit is the unit of a bare number, or of the first number in
// a bare 2:15. If it is 0, those two are errors, since devices differ in what they mean by them.
func ParseDuration(text string, firstUnit time.Duration) (time.Duration, error) {
	if len(text) > maxLength {
		return 0, fmt.Errorf("a text of over %d bytes is not a duration", maxLength)
	}
	if d, err := time.ParseDuration(text); err == nil {
		return d, nil
	}
	plain := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	plain, isNegative := strings.CutPrefix(plain, "-")
	plain, isUptime := strings.CutPrefix(plain, "up ")
	if isNegative && strings.Contains(plain, ",") {
		// Python writes minus one second as -1 day, 23:59:59, where others mean the sign for the whole.
		return 0, fmt.Errorf("%.80q %w", text, errNoDuration)
	}
	if isUptime && strings.Contains(plain, ":") {
		// The uptime command writes hours and minutes.
		firstUnit = time.Hour
	}
	if iso := isoPattern.FindStringSubmatch(plain); iso != nil {
		plain = iso[1] + iso[2]
	}
	var sum durationSum
	if err := sum.read(plain, firstUnit); err != nil {
		return 0, fmt.Errorf("%.80q %w", text, err)
	}
	if isNegative {
		return -sum.total, nil
	}
	return sum.total, nil
}

// durationSum adds up the parts of a duration.
type durationSum struct {
	total time.Duration
	// lastUnit is 0 before the first part.
	lastUnit time.Duration
	err      error
}

// read takes any amounts with their units, and then perhaps a clock.
func (s *durationSum) read(text string, firstUnit time.Duration) error {
	if barePattern.MatchString(text) {
		if firstUnit == 0 {
			return errNoUnit
		}
		s.add(text, firstUnit)
		return s.err
	}
	for {
		amount := amountPattern.FindStringSubmatch(text)
		if amount == nil || unitNames[amount[2]] == 0 {
			break
		}
		s.add(amount[1], unitNames[amount[2]])
		text = text[len(amount[0]):]
	}
	if s.err != nil || text == "" && s.lastUnit != 0 {
		return s.err
	}
	return s.readClock(text, firstUnit)
}

func (s *durationSum) readClock(text string, firstUnit time.Duration) error {
	clock := clockPattern.FindStringSubmatch(text)
	if clock == nil {
		clock = longClockPattern.FindStringSubmatch(text)
	}
	if clock == nil {
		return errNoDuration
	}
	s.add(clock[1], day)
	unit := time.Hour
	if s.lastUnit == 0 && clock[4] == "" {
		// With no days before it, 2:15 may be hours and minutes, or minutes and seconds.
		if firstUnit != time.Hour && firstUnit != time.Minute {
			return errNoUnit
		}
		unit = firstUnit
	}
	s.add(clock[2], unit)
	s.add(clock[3], unit/60)
	s.add(clock[4], time.Second)
	return s.err
}

// add adds an amount, unless it is empty. Units must get smaller, and minutes cannot follow years,
// so that the M of 2M 3d or 1y 2M is never taken for minutes.
func (s *durationSum) add(amount string, unit time.Duration) {
	if amount == "" || s.err != nil {
		return
	}
	// The patterns let only digits through.
	number, _ := strconv.ParseFloat(amount, 64)
	whole, fraction := math.Modf(number)
	switch {
	case s.lastUnit != 0 && unit >= s.lastUnit, s.lastUnit == year && unit == time.Minute:
		s.err = errNoDuration
	case float64(s.total)+number*float64(unit) >= math.MaxInt64:
		s.err = errTooLong
	default:
		s.total += time.Duration(whole)*unit + time.Duration(math.Round(fraction*float64(unit)))
		s.lastUnit = unit
	}
}
