package infer

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
)

const (
	// clockSkew is how far a right clock may be from the arrival. The receiver allows as much for a time with no zone.
	clockSkew = 20 * time.Minute
	// maxDelay is how long before its arrival a single reading may have been taken.
	maxDelay = 24 * time.Hour
)

var (
	timeKeys   = lexicon.SetOf("time_keys")
	otherTimes = lexicon.SetOf("other_times")

	dateAndTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
)

// clock is where a table's rows have their time. Without a column, the arrival time is used.
type clock struct {
	column   *column
	location string
	// note is a comment for the rule.
	note string
}

func (c *column) isTimeKey() bool {
	bare, _ := c.words.CutUnit(lexicon.Words{"time"})
	if bare.Last() == "utc" || bare.Last() == "ns" || bare.Last() == "ms" {
		bare = bare[:len(bare)-1]
	}
	return timeKeys[bare.String()] && len(c.keys) <= 2
}

// looksLikeTime tells a time from a temperature under the key t, and from a duration under the key time.
func (c *column) looksLikeTime() bool {
	return c.isTimeKey() && slices.ContainsFunc(c.cells, func(one cell) bool {
		return one.kind.has(kindText) || lexicon.IsEpoch(one.number)
	})
}

// ticks reports whether a key of any name has a new time in every row, as only that of the measurement would.
func (c *column) ticks() bool {
	if len(c.keys) == 0 || len(c.keys) > 2 || c.words.Has(otherTimes) {
		return false
	}
	isTime := func(one cell) bool {
		seen := lexicon.Range{Min: one.number, Max: one.number}
		return dateAndTime.MatchString(one.text()) || lexicon.IsEpoch(one.number) && c.words.OfKey(nil, seen) == lexicon.Timestamp
	}
	return all(c.cells, isTime) && c.history().steps > 0 && c.history().changes == c.history().steps
}

// clockOf returns the table's own clock, or else that of the object around it.
func (a *Analysis) clockOf(t *table) clock {
	var found clock
	for _, isCandidate := range []func(*column) bool{(*column).looksLikeTime, (*column).ticks} {
		for _, c := range t.columns {
			if found.column == nil && isCandidate(c) {
				found = a.judgeClock(c)
			}
		}
	}
	if found.column == nil && t.parent != nil && (t.parent.clock.column != nil || found.note == "") {
		return t.parent.clock
	}
	return found
}

func (a *Analysis) judgeClock(c *column) clock {
	name := shown(c.String())
	lags, isZoneless, isReadable := c.lags("")
	isNear := func(lag time.Duration) bool { return lag.Abs() <= clockSkew }
	isPast := func(lag time.Duration) bool { return lag >= -clockSkew && (lag <= maxDelay || c.table.parent != nil) }
	h := c.history()
	switch {
	case !isReadable:
		return clock{note: fmt.Sprintf("Points get the arrival time. To use %s, add timestamp with a layout.", name)}
	case h.steps > 1 && h.changes == 0 && !all(lags, isNear):
		// A time that stands still is that of some event.
		return clock{}
	case !isZoneless && all(lags, isPast):
		return clock{column: c}
	case !isZoneless:
		return clock{note: fmt.Sprintf("Points get the arrival time, since %s was far from it.", name)}
	case len(lags) > 0 && all(lags, isNear):
		return clock{column: c, note: name + " has no zone, and agreed with UTC. If it is local time, set timestamp.location."}
	}
	// An offset alone does not tell when summer time begins, so only a named zone will do.
	zone := a.settings.TimeZone
	lags, _, _ = c.lags(zone)
	if zone != "" && len(lags) > 0 && all(lags, isNear) {
		return clock{column: c, location: zone, note: fmt.Sprintf("Guess: %s has no zone, and agreed with that of this machine.", name)}
	}
	return clock{note: fmt.Sprintf("Points get the arrival time, since %s has no zone. "+
		"To use it, add timestamp and set its location to the zone of the device.", name)}
}

// lags returns how long before its arrival each live message has its newest time.
func (c *column) lags(location string) (lags []time.Duration, isZoneless, isReadable bool) {
	parser, err := timestamp.NewParser(config.Timestamp{Location: location})
	if err != nil {
		return nil, false, false
	}
	newest := map[*message.Message]time.Time{}
	for _, one := range c.cells {
		if one.kind.has(kindNull) {
			continue
		}
		msg := one.row.msg
		at, err := parser.ParseAny(one.raw, msg.Received)
		if err != nil {
			return nil, false, false
		}
		isZoneless = isZoneless || timestamp.AssumedUTC(at)
		if !msg.Retained && !msg.Received.IsZero() && at.After(newest[msg]) {
			newest[msg] = at
		}
	}
	for msg, at := range newest {
		lags = append(lags, msg.Received.Sub(at))
	}
	return lags, isZoneless, true
}

// timestamp returns the key for a rule that loops down to a table.
func (c clock) timestamp(t *table) config.Timestamp {
	if c.column == nil {
		return config.Timestamp{}
	}
	value := "Coalesce([" + c.column.expression(t) + ", received_time])"
	return config.Timestamp{Value: config.Expression(value), Location: c.location}
}
