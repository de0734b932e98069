package series

import "slices"

// Share is one rule's part of the store. It knows which of its series to give up first.
type Share struct {
	all stack
	// counts holds the number of series of each source.
	counts map[uint64]int32
	// large lists the series of each source that has had over a hundredth of the store, and still has half of that.
	large     map[uint64]*stack
	hundredth int
	evicted   func()
}

// NewShare returns the share of a rule. evicted is called whenever it gives up a series for another.
func (s *Store) NewShare(evicted func()) *Share {
	return &Share{hundredth: s.settings.Limit / 100, evicted: evicted}
}

func (s *Store) charge(state *series) {
	share := state.share
	if share.counts == nil {
		share.counts, share.large = map[uint64]int32{}, map[uint64]*stack{}
		s.shares = append(s.shares, share)
	}
	share.all.push(state)
	share.counts[state.source]++
	if own := share.large[state.source]; own != nil {
		own.push(state)
	} else if int(share.counts[state.source]) > share.hundredth {
		own = &stack{}
		for _, other := range share.all.series {
			if other.source == state.source && !other.removed {
				own.push(other)
			}
		}
		share.large[state.source] = own
	}
}

func (share *Share) remove(state *series) {
	share.all.shrink()
	if share.counts[state.source]--; share.counts[state.source] == 0 {
		delete(share.counts, state.source)
	}
	if own := share.large[state.source]; own != nil {
		if own.shrink(); own.live <= share.hundredth/2 {
			delete(share.large, state.source)
		}
	}
}

// victim returns the series that gives way to a new one of a rule and the arrival's source, or nil if the new one does.
// The new one counts too, and loses a tie, so that nothing is evicted for a series that would be the next to go.
func (s *Store) victim(asker *Share) *series {
	fullest, most := asker, asker.all.live+1
	for _, share := range s.shares {
		if share.all.live > most {
			fullest, most = share, share.all.live
		}
	}
	most = fullest.hundredth
	if fullest == asker {
		most = max(most, int(asker.counts[s.sender.arrival.charged()])+1)
	}
	var largest *stack
	for _, own := range fullest.large {
		if own.live > most || largest != nil && own.live == most && own.newest().serial > largest.newest().serial {
			largest, most = own, own.live
		}
	}
	switch {
	case largest != nil:
		return largest.newest()
	case fullest != asker:
		return fullest.all.newest()
	}
	return nil
}

// stack lists series, the oldest first. Removed ones stay until they are at its top or make up half of it.
type stack struct {
	series []*series
	live   int
}

func (s *stack) push(state *series) {
	s.series = append(s.series, state)
	s.live++
}

func (s *stack) newest() *series { return s.series[len(s.series)-1] }

// shrink takes note that one of the series has been removed.
func (s *stack) shrink() {
	s.live--
	for len(s.series) > 0 && s.newest().removed {
		s.series = slices.Delete(s.series, len(s.series)-1, len(s.series))
	}
	if len(s.series) > 2*s.live {
		s.series = slices.DeleteFunc(s.series, func(state *series) bool { return state.removed })
	}
}
