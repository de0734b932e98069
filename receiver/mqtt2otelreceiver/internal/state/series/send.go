package series

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

const (
	millisecond = instant(time.Millisecond)
	// maxMove is the age up to which a reading is current, and may move past a repeat.
	maxMove = instant(5 * time.Minute)
	// clockSkew is how far a device's clock may lag, and its reading still be newer than one that got the arrival time.
	clockSkew = instant(5 * time.Second)
)

// sender gives each point of the arrival at hand its time and its journal.
type sender struct {
	out     *output.Journals
	arrival Arrival
	// offline is the time spent disconnected.
	offline instant

	clock  topicClock
	owed   []owed
	behind []behind
	// attributes are those last looked up, and decoded those last read from a series.
	attributes encodedSet
	decoded    attribute.Set
}

// behind is a new value whose time a repeat has passed. Its place is settled once the message's last is known.
type behind struct {
	series      *series
	start, time instant
	value       output.Number
}

func isLaterMillisecond(t, than instant) bool { return t/millisecond > than/millisecond }

// sendPlain exports a reading that has no state.
func (s *sender) sendPlain(r *Reading) {
	point := output.Point{Attributes: r.Attributes, Time: r.Time, Value: output.NumberOf(r.Value)}
	if r.Backfill {
		s.out.Apart.Add(&r.Metric, &point)
		return
	}
	stamp := s.stamp(r.Time, r.OwnTime)
	point.Time = stamp.at
	point.SharesMillisecond = stamp.shared
	s.journalFor(point.Time).Add(&r.Metric, &point)
}

func (s *sender) sendSamples(samples []output.Sample, attributes attribute.Set, at instant, ownTime bool) {
	stamp := s.stamp(at, ownTime)
	s.journalFor(stamp.at).AddSamples(samples, attributes, stamp.at, stamp.shared)
}

func (s *sender) journalFor(t instant) *output.Metrics { return s.out.MetricsAt(t, s.arrival.Time) }

// isLate reports whether a newer reading has come before this one.
func (s *sender) isLate(state *series, r *Reading) bool {
	if r.OwnTime && r.Time <= s.arrival.Time {
		return r.Backfill || r.Time < state.read
	}
	return r.Backfill || s.arrival.Time < state.seen
}

// update makes a number the series' value, and exports it.
func (s *sender) update(state *series, r *Reading, number output.Number) {
	at, now := r.Time, s.arrival.Time
	state.value, state.ended = number, false
	trusted := r.OwnTime && at <= now
	if trusted {
		state.read = at
	} else {
		at, state.read = now, max(state.read, now-min(now, clockSkew))
	}
	switch {
	case r.Deferred:
	case isLaterMillisecond(at, state.sent) || !trusted:
		state.repeated = false
		s.sendReading(state, at)
	case state.repeated:
		s.behind = append(s.behind, behind{series: state, start: state.start, time: at, value: number})
	default:
		s.sendReading(state, at)
	}
}

// placeBehind exports the readings that repeats had passed.
func (s *sender) placeBehind() {
	for _, b := range s.behind {
		state, now := b.series, s.arrival.Time
		isNewest := b.time == state.read && b.value == state.value && !state.ended && !state.removed
		if isNewest && b.time+maxMove > now {
			s.send(state, b.time)
			continue
		}
		point := s.point(state, b.time)
		point.Start, point.Value = min(b.start, b.time), b.value
		if s.add(&s.out.Apart, state, point); isNewest {
			s.send(state, now)
		}
	}
	if len(s.behind) > 0 {
		s.behind = output.Reused(s.behind)
	}
}

func (s *sender) sendApart(state *series, at instant, number output.Number) {
	point := s.readingPoint(state, at)
	point.Value = number
	s.add(&s.out.Apart, state, point)
}

// send exports the series' value at a time or, if that is taken, just after its last point.
func (s *sender) send(state *series, at instant) { s.place(state, s.point(state, at)) }

// sendReading is send for the series that was just looked up, whose attributes are at hand.
func (s *sender) sendReading(state *series, at instant) { s.place(state, s.readingPoint(state, at)) }

func (s *sender) place(state *series, point output.Point) {
	// An end, a reset and the point of a delta must not be lost in a shared millisecond.
	mayShare := !point.Value.IsNone() && state.start <= state.sent && !state.identity.Value().typ.Accumulates
	point.Time, point.SharesMillisecond = s.out.Reserve(&state.sent, point.Time, s.arrival.Time, mayShare)
	point.Start = min(state.start, point.Time)
	s.add(s.journalFor(point.Time), state, point)
}

func (s *sender) point(state *series, at instant) output.Point {
	point := s.readingPoint(state, at)
	s.decoded = state.attributes.Set(s.decoded)
	point.Attributes = s.decoded
	return point
}

func (s *sender) readingPoint(state *series, at instant) output.Point {
	return output.Point{Attributes: s.attributes.sorted, Start: min(state.start, at), Time: at, Value: state.value}
}

func (s *sender) add(journal *output.Metrics, state *series, point output.Point) {
	metric := state.identity.Value().Metric
	if metric.Form == output.Histogram {
		point.Distribution = state.behavior.(distributed).distribution()
	}
	journal.Add(&metric, &point)
}
