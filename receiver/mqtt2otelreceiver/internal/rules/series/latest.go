package series

import (
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// hold repeats the latest value of a series. It is live while that series points back to it.
type hold struct {
	series          *series
	topic           string
	options         *Options
	nextRepeat, end pcommon.Timestamp
}

func (h *hold) ended() bool { return h.series.hold != h }

// replace takes a reading of a total or a held gauge.
func (s *Store) replace(state *series, r *Reading, arrival Arrival) {
	if r.Time < state.newest {
		s.emit(state, min(state.start, r.Time), r.Time, r.Value)
		return
	}
	switch dip := state.value.dipTo(r.Value); {
	case !r.Metric.Monotonic || dip <= 0:
		state.value = numberOf(r.Value)
	case dip > r.Options.ResetTolerance:
		state.value, state.start = numberOf(r.Value), max(state.newest, state.start)+1
	}
	state.newest = r.Time
	s.emit(state, state.start, max(r.Time, state.start), state.value.value())
	if r.Options.Hold > 0 {
		s.renewHold(state, r.Options, arrival)
	}
}

func (s *Store) renewHold(state *series, options *Options, arrival Arrival) {
	if state.hold == nil || state.hold.topic != arrival.Topic {
		state.hold = &hold{series: state}
		if others := s.holds[arrival.Topic]; len(others) > 0 {
			state.hold.topic = others[0].topic
		} else {
			state.hold.topic = strings.Clone(arrival.Topic)
		}
		s.holds[state.hold.topic] = append(s.holds[state.hold.topic], state.hold)
	}
	state.hold.options = options
	state.hold.nextRepeat = arrival.Time + pcommon.Timestamp(options.HoldInterval)
	state.hold.end = arrival.Time + pcommon.Timestamp(options.Hold)
}

// EndHolds ends the held series whose latest value came from the arrival's topic.
func (s *Store) EndHolds(arrival Arrival) {
	for _, h := range s.holds[arrival.Topic] {
		if !h.ended() {
			s.endHold(h.series, arrival.Time)
		}
	}
	delete(s.holds, arrival.Topic)
}

func (s *Store) endHold(state *series, now pcommon.Timestamp) {
	s.emit(state, state.start, max(now, state.newest+1), value.NewNull())
	state.hold = nil
	// A total stays, to tell whether its next value is a reset.
	if state.metric.Value().Type == output.Gauge {
		s.remove(state)
	}
}

func (s *Store) tickHolds(now pcommon.Timestamp) {
	for topic, holds := range s.holds {
		for _, h := range holds {
			switch state := h.series; {
			case h.ended():
			case now >= h.end:
				s.endHold(state, now)
			case now >= h.nextRepeat:
				// Whole steps from the arrival, so that late ticks do not add up.
				interval := pcommon.Timestamp(h.options.HoldInterval)
				h.nextRepeat += ((now-h.nextRepeat)/interval + 1) * interval
				s.emit(state, state.start, max(now, state.newest+1), state.value.value())
			}
		}
		if live := slices.DeleteFunc(holds, (*hold).ended); len(live) == 0 {
			delete(s.holds, topic)
		} else if len(live) < len(holds) {
			s.holds[topic] = live
		}
	}
}
