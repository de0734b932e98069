package series

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// binding is what ties the series to the items of a program that may change.
type binding struct {
	// restored is nil unless records have been restored since the last Bind.
	restored *restored
	// outdated counts the series that are. While there are any, given holds what the arrival has given.
	outdated int
	given    map[itemLeaf]struct{}
}

type itemLeaf struct {
	item *Options
	leaf string
}

// Bind hands the series to the items of a program, by their IDs. It must follow Restore, and each change of the program.
// The series of an item that is gone, or whose Shape has changed, get their end points and are removed.
// Those that now belong to another shard are removed with no end point.
func (s *Store) Bind(items []*Options, now pcommon.Timestamp) {
	all := s.inOrder(anySeries)
	if s.binding.restored != nil {
		s.resume(all, now)
	}
	s.Begin(Arrival{Time: now})
	// A new worker counts its messages from the start.
	s.topics.message = 0

	byID := make(map[ItemID]*Options, len(items))
	for _, item := range items {
		byID[item.ID] = item
	}
	for _, state := range all {
		s.bindSeries(state, byID[state.item.ID], now)
	}
	s.shrinkToLimit()
}

// bindSeries takes a nil item for one that is gone.
func (s *Store) bindSeries(state *series, item *Options, now instant) {
	id := state.identity.Value()
	if item != nil && !item.isShared(id.typ) && !item.Owns.includes(state) {
		s.disown(state)
		return
	}
	if item == nil || item.Shape != state.item.Shape || id.typ.Accumulates && id.Delta != s.settings.Delta {
		s.end(state)
		return
	}
	if item.Naming != state.item.Naming {
		s.setOutdated(state, true)
	}
	state.item = item
	if state.hold != nil {
		s.bindHold(state.hold, now)
	}
}

// bindHold keeps a hold within the times of its new item.
func (s *Store) bindHold(h *hold, now instant) {
	item := h.series.item
	if item.Hold == 0 {
		s.endHold(h.series)
		return
	}
	h.message = 0
	h.nextRepeat = min(h.nextRepeat, now+instant(item.HoldInterval))
	if h.end != never {
		h.end = min(h.end, now+instant(item.Hold))
	}
}

// Outdate says that an item may give other attributes since a time, as after a change of a table that it reads.
// It concerns the held series of the arrival's source.
func (s *Store) Outdate(item *Options, since pcommon.Timestamp) {
	for h := range s.heldBySource() {
		if h.series.item == item && h.series.seen < since {
			s.setOutdated(h.series, true)
		}
	}
}

// ForgetCounts removes all counters and histograms, so that each starts again with its zero point. It must follow Bind.
func (s *Store) ForgetCounts() {
	for _, state := range s.inOrder(func(state *series) bool { return state.identity.Value().typ.Accumulates }) {
		s.end(state)
	}
}

func (s *Store) setOutdated(state *series, outdated bool) {
	if state.outdated == outdated {
		return
	}
	state.outdated = outdated
	s.noteChange(state)
	if outdated {
		s.binding.outdated++
	} else {
		s.binding.outdated--
	}
}

func (s *Store) noteGiven(r *Reading) {
	if r.Options.Hold == 0 {
		return
	}
	if s.binding.given == nil {
		s.binding.given = map[itemLeaf]struct{}{}
	}
	s.binding.given[itemLeaf{r.Options, record.Shorten(r.Leaf)}] = struct{}{}
}

// endOutdated ends the held series from before a change whose item has just given other series from the same source.
// It spares the leaves that the message left out, since a device may report only what has changed.
func (s *Store) endOutdated() {
	for h := range s.heldBySource() {
		_, wasGiven := s.binding.given[itemLeaf{h.series.item, h.leaf}]
		if wasGiven && h.series.outdated {
			s.setOutdated(h.series, false)
			s.endHold(h.series)
		}
	}
	// Clearing a map takes as long as its largest size, so one that a large message has blown up is dropped.
	const maxReused = 256
	if len(s.binding.given) > maxReused {
		s.binding.given = nil
	}
	clear(s.binding.given)
}
