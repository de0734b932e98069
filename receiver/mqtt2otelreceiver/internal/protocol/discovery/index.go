package discovery

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// readers are all that read one topic filter.
type readers struct {
	filter   string
	channels []*channel
	beacons  []*beacon
}

func (r *readers) isEmpty() bool { return len(r.channels)+len(r.beacons) == 0 }

// index finds the readers of a topic.
type index struct {
	// mutex guards the changes of byFilter against filters, which is all that other goroutines call.
	mutex    sync.Mutex
	byFilter map[string]*readers
	// trie holds indexes of wildcards, which has the filters with + or #. It is built anew once half of them are out of use.
	trie      topic.Trie
	wildcards []*readers
	unused    int

	ids     []int
	matched []*readers
}

func hasWildcard(filter string) bool { return strings.ContainsAny(filter, "+#") }

// of returns the readers of a filter, to which the caller must add one.
func (x *index) of(filter string) *readers {
	r := x.byFilter[filter]
	if r != nil {
		return r
	}
	r = &readers{filter: filter}
	x.mutex.Lock()
	x.byFilter[filter] = r
	x.mutex.Unlock()
	if hasWildcard(filter) {
		x.addWildcard(r)
	}
	return r
}

func (x *index) addWildcard(r *readers) {
	x.trie.Add(r.filter, len(x.wildcards))
	x.wildcards = append(x.wildcards, r)
}

func (x *index) removeChannel(ch *channel) {
	r := x.byFilter[ch.Source.Topic]
	r.channels = without(r.channels, ch)
	x.prune(r)
}

func (x *index) removeBeacon(b *beacon) {
	r := x.byFilter[b.Topic]
	r.beacons = without(r.beacons, b)
	x.prune(r)
}

func (x *index) prune(r *readers) {
	if !r.isEmpty() {
		return
	}
	x.mutex.Lock()
	delete(x.byFilter, r.filter)
	x.mutex.Unlock()
	if !hasWildcard(r.filter) {
		return
	}
	x.unused++
	if 2*x.unused <= len(x.wildcards) {
		return
	}
	inUse := slices.DeleteFunc(x.wildcards, (*readers).isEmpty)
	x.trie = topic.Trie{}
	x.wildcards = nil
	x.unused = 0
	for _, kept := range inUse {
		x.addWildcard(kept)
	}
}

// match returns a list that is valid until its next call.
func (x *index) match(name string) []*readers {
	x.matched = x.matched[:0]
	if r := x.byFilter[name]; r != nil {
		x.matched = append(x.matched, r)
	}
	if len(x.wildcards) == 0 {
		return x.matched
	}
	x.ids = x.trie.Match(name, x.ids)
	for _, id := range x.ids {
		if r := x.wildcards[id]; !r.isEmpty() {
			x.matched = append(x.matched, r)
		}
	}
	return x.matched
}

func (x *index) filters() []string {
	x.mutex.Lock()
	filters := slices.Collect(maps.Keys(x.byFilter))
	x.mutex.Unlock()
	slices.Sort(filters)
	return filters
}
