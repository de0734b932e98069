package series

import (
	"cmp"
	"iter"
	"math"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

const (
	// never is the end of an ageless hold.
	never instant = math.MaxUint64
	// maxTickPoints bounds the repeats and end points of one tick, at about a batch.
	maxTickPoints = 8192
)

// hold repeats the latest value of a series.
type hold struct {
	series *series
	// source, leaf and message say where the value came from.
	source, leaf    string
	message         uint64
	nextRepeat, end instant
	links           [ringCount]links
}

// Held says where a held value came from.
type Held struct {
	Options *Options
	// Leaf is that of the reading, after record.Shorten.
	Leaf string
	// Message is the last one that gave the value, or 0 if that came before Bind.
	Message uint64
	// Exclusive and Live are those of the series' type.
	Exclusive, Live bool
}

func (h *hold) held() Held {
	typ := h.series.identity.Value().typ
	return Held{Options: h.series.item, Leaf: h.leaf, Message: h.message, Exclusive: typ.Exclusive, Live: typ.Live}
}

// holds lists all that have not ended, in the order of their start, so that repeats come in a fixed order.
type holds struct {
	all      *hold
	bySource map[string]*hold
	devices  devices
	// unticked is the first that the last tick did not get to, or nil.
	unticked *hold
}

func (l *holds) add(h *hold) {
	l.all = ofAll.add(l.all, h)
	l.joinSource(h)
	l.joinDevice(h)
}

func (l *holds) remove(h *hold) {
	if l.unticked == h {
		l.unticked = nil
	}
	l.all = ofAll.remove(l.all, h)
	l.leaveSource(h)
	l.leaveDevice(h)
}

func (l *holds) joinSource(h *hold) { l.bySource[h.source] = ofSource.add(l.bySource[h.source], h) }

func (l *holds) leaveSource(h *hold) {
	first := ofSource.remove(l.bySource[h.source], h)
	if first == nil {
		delete(l.bySource, h.source)
	} else {
		l.bySource[h.source] = first
	}
}

func (s *Store) renewHold(state *series, r *Reading) {
	h := state.hold
	if h == nil {
		h = &hold{series: state, source: s.keepSource(state)}
		state.hold = h
		s.holds.add(h)
	} else if h.source != s.arrival.Source {
		s.holds.leaveSource(h)
		h.source = s.keepSource(state)
		s.holds.joinSource(h)
	}
	s.setItem(state, r.Options)
	h.setLeaf(record.Shorten(r.Leaf))
	h.message = s.arrival.Message
	if !r.Deferred || h.nextRepeat == 0 {
		h.nextRepeat = s.arrival.Time + instant(r.Options.HoldInterval)
	}
	h.extend(&s.arrival)
	s.noteForAvailability(h)
	// A device gives its readings in the same order each time, which is the order in which their holds began.
	s.expected = h.links[ofSource].next.series
}

// keepSource needs no copy for a source that is the series' owner, as most are.
func (s *Store) keepSource(state *series) string {
	if s.arrival.Source == state.owner {
		return state.owner
	}
	return s.keep(s.arrival.Source)
}

// setLeaf needs no copy for a leaf that is the metric's name, as most are.
func (h *hold) setLeaf(leaf string) {
	if leaf == h.leaf {
		return
	}
	h.leaf = h.series.identity.Value().Name
	if leaf != h.leaf {
		h.leaf = strings.Clone(leaf)
	}
}

func (h *hold) extend(from *Arrival) {
	h.end = from.Time + instant(cmp.Or(from.Hold, h.series.item.Hold))
	if from.Ageless {
		h.end = never
	}
}

// heldBySource yields the holds whose latest value came from the arrival's source.
func (s *Store) heldBySource() iter.Seq[*hold] {
	return ofSource.each(s.holds.bySource[s.arrival.Source])
}

// ExtendHolds has the held series of the arrival's source last as if their values had just come again.
func (s *Store) ExtendHolds() {
	for h := range s.heldBySource() {
		h.extend(&s.arrival)
		s.noteChange(h.series)
	}
}

// LapseHolds has the held series of the arrival's source end in place of their next repeat, unless a reading comes first.
func (s *Store) LapseHolds() {
	for h := range s.heldBySource() {
		h.end = min(h.end, h.nextRepeat)
		s.noteChange(h.series)
	}
}

// EndHolds ends the chosen ones among the held series whose latest value came from the arrival's source.
func (s *Store) EndHolds(chosen func(Held) bool) {
	for h := range s.heldBySource() {
		if chosen(h.held()) {
			s.endHold(h.series)
		}
	}
}

// endHold exports the end point of a held series, at the time of the arrival.
func (s *Store) endHold(state *series) {
	s.exportIfDirty(state)
	last := state.value
	state.value = telemetry.Number{}
	s.export(state, s.arrival.Time)
	state.value = last

	s.holds.remove(state.hold)
	state.hold = nil
	state.repeated = true
	state.ended = true
	// A sum stays, to go on counting or to tell whether its next value is a reset.
	if state.identity.Value().Form == telemetry.Gauge {
		s.remove(state)
	}
}

func (s *Store) tickHolds(now instant, connected bool) {
	start := cmp.Or(s.holds.unticked, s.holds.all)
	s.holds.unticked = nil
	points := 0
	for h := range ofAll.eachFrom(s.holds.all, start) {
		switch {
		case points == maxTickPoints:
			s.holds.unticked = h
			return
		case now >= h.end:
			s.endHold(h.series)
			points++
		case connected:
			points += s.repeatIfDue(h, now)
		}
	}
}

// HasMoreDue reports whether the last Tick stopped at a batch's worth of points. A further one then goes on from there.
func (s *Store) HasMoreDue() bool { return s.holds.unticked != nil }

// repeatIfDue returns the number of points that it gave.
func (s *Store) repeatIfDue(h *hold, now instant) int {
	state := h.series
	if s.hasTimedOut(state, now) {
		state.value = state.value.Like(0)
		h.nextRepeat = now
		s.noteChange(state)
	}
	// A repeat waits rather than take a later time, which a waiting message may need.
	if now < h.nextRepeat || state.dirty || !s.sink.IsFree(state.sent, now) {
		return 0
	}
	// Repeats are whole intervals after the arrival, so that late ticks do not add up.
	interval := instant(state.item.HoldInterval)
	h.nextRepeat += ((now-h.nextRepeat)/interval + 1) * interval
	s.export(state, now)
	state.repeated = true
	return 1
}
