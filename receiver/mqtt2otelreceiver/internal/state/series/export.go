package series

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

const (
	// maxMove is the age up to which a late reading still counts as current, and moves to just after the last repeat.
	maxMove = instant(5 * time.Minute)
	// clockSkew is how far a device's clock may lag, and its reading still be newer than one that got the arrival time.
	clockSkew = instant(5 * time.Second)
)

// lateValue is a new reading that is older than the last repeat of its series.
// It waits for Finish, because only the newest one of a message may move.
type lateValue struct {
	series      *series
	start, time instant
	value       telemetry.Number
}

// exportPlain exports a reading that has no state.
func (s *Store) exportPlain(r *Reading) {
	point := telemetry.Point{Attributes: r.Attributes, Value: telemetry.NumberOf(r.Value), OutOfOrder: r.Backfill}
	if r.Backfill {
		point.Time = r.Time
	} else {
		point.Stamp = s.Stamp(r.Time, r.OwnTime)
	}
	s.sink.AddPoint(r.Metric, point, s.arrival.Time)
}

// isOutOfOrder reports whether a newer reading of the series has come before this one.
func (s *Store) isOutOfOrder(state *series, r *Reading) bool {
	if r.OwnTime && r.Time <= s.arrival.Time {
		return r.Backfill || r.Time < state.read
	}
	return r.Backfill || s.arrival.Time < state.seen
}

// update makes a number the value of the series that was just looked up, and exports it.
func (s *Store) update(state *series, r *Reading, number telemetry.Number) {
	state.value = number
	state.ended = false
	now := s.arrival.Time
	at := now
	usesOwnTime := r.OwnTime && r.Time <= now
	if usesOwnTime {
		at = r.Time
		state.read = at
	} else {
		state.read = max(state.read, now-min(now, clockSkew))
	}
	switch {
	case r.Deferred:
	case state.repeated && usesOwnTime && !s.sink.IsFree(state.sent, at):
		s.late = append(s.late, lateValue{series: state, start: state.start, time: at, value: number})
	default:
		state.repeated = false
		s.exportWith(state, s.attributes.sorted, at)
	}
}

func (s *Store) exportLate() {
	now := s.arrival.Time
	for _, late := range s.late {
		state := late.series
		isNewest := late.time == state.read && late.value == state.value && !state.ended && !state.removed
		if isNewest && late.time+maxMove > now {
			s.export(state, late.time)
			continue
		}
		s.exportOutOfOrder(state, s.attributesOf(state), late.start, late.time, late.value)
		if isNewest {
			s.export(state, now)
		}
	}
	s.late = telemetry.Reused(s.late)
}

// exportOutOfOrder exports a past value at its own time.
func (s *Store) exportOutOfOrder(state *series, attributes attribute.Set, start, at instant, number telemetry.Number) {
	if state.isMuted() {
		return
	}
	point := telemetry.Point{Attributes: attributes, Start: min(start, at), Value: number, OutOfOrder: true}
	point.Time = at
	s.sink.AddPoint(state.identity.Value().Metric, point, s.arrival.Time)
}

// export exports the series' value at a time or, if that is taken, just after its last point.
func (s *Store) export(state *series, at instant) {
	s.exportWith(state, s.attributesOf(state), at)
	s.noteChange(state)
}

func (s *Store) exportWith(state *series, attributes attribute.Set, at instant) {
	if state.isMuted() {
		return
	}
	id := state.identity.Value()
	// An end point, the first point after a reset and the point of a delta must not be lost in a shared millisecond.
	mayShare := !state.value.IsNone() && state.start <= state.sent && !id.typ.Accumulates
	stamp := s.sink.Reserve(&state.sent, at, s.arrival.Time, mayShare)
	point := telemetry.Point{Attributes: attributes, Start: min(state.start, stamp.Time), Stamp: stamp, Value: state.value}
	if id.Form == telemetry.Histogram {
		point.Distribution = &state.behavior.(*buckets).counts
	}
	s.sink.AddPoint(id.Metric, point, s.arrival.Time)
}

// attributesOf is valid until its next call.
func (s *Store) attributesOf(state *series) attribute.Set {
	s.decoded = state.attributes.Set(s.decoded)
	return s.decoded
}
