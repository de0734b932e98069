package series

import (
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
)

// hold repeats the latest value of a series. It is live while that series points back to it.
type hold struct {
	Held
	series          *series
	source          uint64
	nextRepeat, end instant
}

// Held says where a held value came from.
type Held struct {
	Options *Options
	Leaf    uint64
	// Message is the last one that gave the value.
	Message uint64
	// Exclusive is that of the series' type.
	Exclusive bool
}

// holds keeps those that have ended until the next Tick.
type holds struct {
	// all is in the order of their start, so that repeats come in a fixed order.
	all      []*hold
	bySource map[uint64][]*hold
}

func (h *hold) ended() bool { return h.series.hold != h }

func (s *Store) renewHold(state *series, r *Reading) {
	arrival, h := &s.arrival, state.hold
	if h == nil || h.source != arrival.Source {
		h = &hold{series: state, source: arrival.Source}
		state.hold, s.holds.all = h, append(s.holds.all, h)
		s.holds.bySource[h.source] = append(s.holds.bySource[h.source], h)
	}
	h.Held = Held{Options: r.Options, Leaf: r.Leaf, Message: arrival.Message, Exclusive: r.Type.Exclusive}
	if !r.Deferred || h.nextRepeat == 0 {
		h.nextRepeat = arrival.Time + instant(r.Options.HoldInterval)
	}
	if h.end = arrival.Time + instant(r.Options.Hold); arrival.Ageless {
		h.end = math.MaxUint64
	}
}

// EndHolds ends the chosen ones among the held series whose latest value came from the arrival's source.
func (s *Store) EndHolds(chosen func(Held) bool) {
	s.endChosen(s.holds.bySource[s.arrival.Source], chosen)
}

// EndHoldsEverywhere ends the chosen held series, whatever their source.
func (s *Store) EndHoldsEverywhere(chosen func(Held) bool) { s.endChosen(s.holds.all, chosen) }

func (s *Store) endChosen(holds []*hold, chosen func(Held) bool) {
	for _, h := range holds {
		if !h.ended() && chosen(h.Held) {
			s.endHold(h.series, s.arrival.Time)
		}
	}
}

// LapseHolds has the held series of the arrival's source end in place of their next repeat, unless a reading comes first.
func (s *Store) LapseHolds() {
	for _, h := range s.holds.bySource[s.arrival.Source] {
		h.end = min(h.end, h.nextRepeat)
	}
}

func (s *Store) endHold(state *series, now instant) {
	s.sendOwed(state)
	last := state.value
	state.value = output.Number{}
	s.send(state, now)
	state.value, state.hold, state.repeated = last, nil, true
	// A sum stays, to go on counting or to tell whether its next value is a reset.
	if state.identity.Value().Form == output.Gauge {
		s.remove(state)
	}
}

func (s *Store) tickHolds(now instant, connected bool) {
	var ended map[uint64]bool
	for _, h := range s.holds.all {
		if !h.ended() && now >= h.end {
			s.endHold(h.series, now)
		}
		switch {
		case h.ended() && ended == nil:
			ended = map[uint64]bool{h.source: true}
		case h.ended():
			ended[h.source] = true
		case connected:
			s.repeatIfDue(h, now)
		}
	}
	if ended == nil {
		return
	}
	s.holds.all = slices.DeleteFunc(s.holds.all, (*hold).ended)
	for source := range ended {
		if s.holds.bySource[source] = slices.DeleteFunc(s.holds.bySource[source], (*hold).ended); len(s.holds.bySource[source]) == 0 {
			delete(s.holds.bySource, source)
		}
	}
}

func (s *Store) repeatIfDue(h *hold, now instant) {
	state := h.series
	if h.Options.Timeout > 0 {
		if t, ok := state.behavior.(timed); ok && t.tick(s, state, now) {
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
	s.send(state, now)
	state.repeated = true
}
