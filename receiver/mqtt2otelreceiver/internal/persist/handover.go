package persist

import (
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
)

// handoverTime is how long the state of a stopped receiver waits for a new one.
const handoverTime = time.Minute

// offers has the stores of stopped receivers. It is global because a reload replaces the factories too.
var (
	offersMu sync.Mutex
	offers   = map[component.ID]*offered{}
)

type offered struct {
	store  *Store
	expiry *time.Timer
}

// offer does no work on the state, since the process may just as well be ending.
func offer(s *Store) {
	id := s.set.Receiver
	claim(id)
	offersMu.Lock()
	defer offersMu.Unlock()
	o := &offered{store: s}
	o.expiry = time.AfterFunc(handoverTime, func() {
		offersMu.Lock()
		defer offersMu.Unlock()
		if offers[id] == o {
			delete(offers, id)
		}
	})
	offers[id] = o
}

// claim takes the store of the last receiver with an ID, or returns nil.
func claim(id component.ID) *Store {
	offersMu.Lock()
	defer offersMu.Unlock()
	o := offers[id]
	if o == nil {
		return nil
	}
	delete(offers, id)
	o.expiry.Stop()
	store := o.store
	// The runtime may keep a stopped timer for a while, and with it all that its function points to.
	o.store = nil
	return store
}
