package series

import (
	"cmp"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/fairshare"
)

const (
	// In a full store, a series that has been idle for evictableIdle is the first to give way.
	evictableIdle = time.Hour
	// idleSearchInterval limits how often a full store is searched for such series, since a search visits them all.
	idleSearchInterval = instant(time.Minute)
)

// eviction knows which series to give up first. It is built when the store is first full, so that most stores never pay for it.
type eviction struct {
	// shares is keyed by the rule's name, and is nil until then.
	shares map[string]*share
	rules  fairshare.Table[*share]
	// allowance is the number of series that an owner may have without being singled out.
	allowance int

	// idle lists the series that the last search found idle, the longest idle first.
	idle       []*series
	nextSearch instant
}

// share is the series of one rule, by their owners.
type share struct {
	entry  *fairshare.Entry[*share]
	owners fairshare.Table[*series]
}

func (e *eviction) add(state *series) {
	if e.shares == nil {
		return
	}
	rule := state.item.ID.Rule
	own := e.shares[rule]
	if own == nil {
		own = &share{owners: fairshare.Table[*series]{Allowance: e.allowance}}
		own.entry = e.rules.Add(rule, own, 0)
		e.shares[rule] = own
	}
	state.charge = own.owners.Add(state.owner, state, 1)
	own.entry.Resize(own.owners.Weight())
}

func (e *eviction) remove(state *series) {
	if e.shares == nil {
		return
	}
	rule := state.item.ID.Rule
	own := e.shares[rule]
	state.charge.Remove()
	state.charge = nil
	own.entry.Resize(own.owners.Weight())
	if own.owners.Weight() == 0 {
		own.entry.Remove()
		delete(e.shares, rule)
	}
}

// victim returns the series that gives way to a new one of a rule and an owner, or nil if the new one does.
// The new one counts too, and loses a tie, so that nothing is evicted for a series that would be the next to go.
func (e *eviction) victim(rule, owner string) *series {
	fullest := e.rules.Largest()
	if fullest.Weight() > e.rules.Group(rule).Weight()+1 {
		return fullest.Newest().owners.Largest().Newest()
	}
	own := e.shares[rule]
	if own == nil {
		return nil
	}
	largest := own.owners.Largest()
	if largest.Weight() > max(e.allowance, own.owners.Group(owner).Weight()+1) {
		return largest.Newest()
	}
	return nil
}

// setItem moves a series to another item, and so perhaps into the share of another rule.
func (s *Store) setItem(state *series, item *Options) {
	if state.item == item || state.item.ID.Rule == item.ID.Rule {
		state.item = item
		return
	}
	s.eviction.remove(state)
	state.item = item
	s.eviction.add(state)
}

// makeRoom reports whether there is room for a new series of a rule, after an eviction if need be.
func (s *Store) makeRoom(rule string) bool {
	if len(s.series) < s.settings.Limit {
		return true
	}
	if idle := s.longestIdle(); idle != nil {
		s.remove(idle)
		return true
	}
	s.buildEviction()
	victim := s.eviction.victim(rule, s.arrival.owner())
	if victim == nil {
		return false
	}
	s.evict(victim)
	return true
}

// shrinkToLimit evicts what a lower limit has no room for.
func (s *Store) shrinkToLimit() {
	for len(s.series) > s.settings.Limit {
		if idle := s.longestIdle(); idle != nil {
			s.remove(idle)
			continue
		}
		s.buildEviction()
		s.evict(s.eviction.rules.Largest().Newest().owners.Largest().Newest())
	}
}

func (s *Store) evict(state *series) {
	s.end(state)
	if s.Evicted != nil {
		s.Evicted(state.item.ID.Rule)
	}
}

func (s *Store) buildEviction() {
	e := &s.eviction
	if e.shares != nil {
		return
	}
	e.shares = map[string]*share{}
	e.allowance = s.settings.Limit / 100
	for _, state := range s.inOrder(anySeries) {
		e.add(state)
	}
}

// longestIdle returns nil if no series has been idle for long enough to give way.
func (s *Store) longestIdle() *series {
	e := &s.eviction
	now := s.arrival.Time
	isIdle := func(state *series) bool { return !state.removed && state.isIdle(now, evictableIdle) }
	// A listed series may have had a reading since.
	for len(e.idle) > 0 && !isIdle(e.idle[0]) {
		e.idle[0] = nil
		e.idle = e.idle[1:]
	}
	if len(e.idle) == 0 && now >= e.nextSearch {
		e.nextSearch = now + idleSearchInterval
		e.idle = s.inOrder(isIdle)
		slices.SortStableFunc(e.idle, func(a, b *series) int { return cmp.Compare(a.seen, b.seen) })
	}
	if len(e.idle) == 0 {
		return nil
	}
	return e.idle[0]
}
