package series

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// hold repeats the latest value of a series.
type hold struct {
	Held
	series          *series
	source          uint64
	nextRepeat, end instant
	links           [ringCount]links
}

// Held says where a held value came from.
type Held struct {
	Options *Options
	Leaf    uint64
	// Message is the last one that gave the value.
	Message uint64
	// Exclusive and Live are those of the series' type.
	Exclusive, Live bool
}

// holds lists all that have not ended, in the order of their start, so that repeats come in a fixed order.
type holds struct {
	all      *hold
	bySource map[uint64]*hold
}

func (l *holds) joinSource(h *hold, source uint64) {
	h.source, l.bySource[source] = source, ofSource.add(l.bySource[source], h)
}

func (l *holds) leaveSource(h *hold) {
	if first := ofSource.remove(l.bySource[h.source], h); first != nil {
		l.bySource[h.source] = first
	} else {
		delete(l.bySource, h.source)
	}
}

func (s *Store) renewHold(state *series, r *Reading) {
	arrival, h := &s.sender.arrival, state.hold
	if h == nil {
		h = &hold{series: state}
		state.hold, s.holds.all = h, ofAll.add(s.holds.all, h)
		s.holds.joinSource(h, arrival.Source)
	} else if h.source != arrival.Source {
		s.holds.leaveSource(h)
		s.holds.joinSource(h, arrival.Source)
	}
	h.Held = Held{Options: r.Options, Leaf: r.Leaf, Message: arrival.Message, Exclusive: r.Type.Exclusive, Live: r.Type.Live}
	if !r.Deferred || h.nextRepeat == 0 {
		h.nextRepeat = arrival.Time + instant(r.Options.HoldInterval)
	}
	h.extend(arrival)
}

func (h *hold) extend(from *Arrival) {
	if h.end = from.Time + instant(h.Options.Hold); from.Ageless {
		h.end = math.MaxUint64
	}
}

// ExtendHolds has the held series of the arrival's source last as if their values had just come again.
func (s *Store) ExtendHolds() {
	for h := range ofSource.each(s.holds.bySource[s.sender.arrival.Source]) {
		h.extend(&s.sender.arrival)
	}
}

// EndHolds ends the chosen ones among the held series whose latest value came from the arrival's source.
func (s *Store) EndHolds(chosen func(Held) bool) {
	s.endChosen(ofSource, s.holds.bySource[s.sender.arrival.Source], chosen)
}

// EndHoldsEverywhere ends the chosen held series, whatever their source.
func (s *Store) EndHoldsEverywhere(chosen func(Held) bool) { s.endChosen(ofAll, s.holds.all, chosen) }

func (s *Store) endChosen(list ring, first *hold, chosen func(Held) bool) {
	for h := range list.each(first) {
		if chosen(h.Held) {
			s.endHold(h.series, s.sender.arrival.Time)
		}
	}
}

// LapseHolds has the held series of the arrival's source end in place of their next repeat, unless a reading comes first.
func (s *Store) LapseHolds() {
	for h := range ofSource.each(s.holds.bySource[s.sender.arrival.Source]) {
		h.end = min(h.end, h.nextRepeat)
	}
}

func (s *Store) endHold(state *series, now instant) {
	s.sender.sendOwed(state)
	last := state.value
	state.value = output.Number{}
	s.sender.send(state, now)
	s.holds.all = ofAll.remove(s.holds.all, state.hold)
	s.holds.leaveSource(state.hold)
	state.value, state.hold, state.repeated, state.ended = last, nil, true, true
	// A sum stays, to go on counting or to tell whether its next value is a reset.
	if state.identity.Value().Form == output.Gauge {
		s.remove(state)
	}
}

func (s *Store) tickHolds(now instant, connected bool) {
	for h := range ofAll.each(s.holds.all) {
		if now >= h.end {
			s.endHold(h.series, now)
		} else if connected {
			s.repeatIfDue(h, now)
		}
	}
}

func (s *Store) repeatIfDue(h *hold, now instant) {
	state := h.series
	if h.Options.Timeout > 0 {
		if t, ok := state.behavior.(timed); ok && t.tick(&s.sender, state, now) {
			h.nextRepeat = now
		}
	}
	// A repeat waits rather than take a later time, which a waiting message may need.
	if now < h.nextRepeat || state.unsent || !isLaterMillisecond(now, state.sent) {
		return
	}
	// Whole steps from the arrival, so that late ticks do not add up.
	interval := instant(h.Options.HoldInterval)
	h.nextRepeat += ((now-h.nextRepeat)/interval + 1) * interval
	s.sender.send(state, now)
	state.repeated = true
}
