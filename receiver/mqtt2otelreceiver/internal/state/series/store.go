// Package series turns readings into points that a backend such as Prometheus takes and reads rightly,
// and keeps the state that this needs.
package series

import (
	"errors"
	"fmt"
	"hash/maphash"
	"sync/atomic"
	"time"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// maxKeySize bounds the attributes of a series that keeps state.
const maxKeySize = 4096

// The reasons for which Record refuses a reading of any type.
var (
	ErrConflict = errors.New("the series already has another type, unit, buckets or wraps_at")
	ErrNegative = errors.New("the value is negative; for a sum that can fall, set monotonic: false")
	ErrKeySize  = fmt.Errorf("the attributes of a series that keeps state take more than %d bytes", maxKeySize)
	ErrFull     = errors.New("limits.series is reached")
)

// Settings are the receiver's keys that concern all series.
type Settings struct {
	Limit int
	Idle  time.Duration
	// Delta is the temporality of counters and histograms.
	Delta bool
}

// Store holds the series that keep state.
type Store struct {
	settings Settings
	sender   sender

	// series is keyed by a hash of resource, scope, name and attributes.
	series map[uint64]*series
	// names counts the series of each name's hash, which lets the plain gauges of other names skip the store.
	names  map[uint64]int
	count  atomic.Int64
	serial uint64
	shares []*Share
	// lastPoints remembers when removed series had their last point, in case they come back.
	lastPoints recent[instant]

	holds               holds
	lastTick, lastSweep instant
	// expanded is the memory of the readings that one stands for.
	expanded Reading
}

// NewStore returns a Store that adds its points to out.
func NewStore(out *output.Journals, set Settings) *Store {
	s := &Store{settings: set, sender: sender{out: out}, series: map[uint64]*series{}, names: map[uint64]int{}}
	s.holds.bySource = map[uint64]*hold{}
	return s
}

// Len returns the number of series. It may be called from any goroutine.
func (s *Store) Len() int64 { return s.count.Load() }

// Begin says where and when the readings up to the next Finish came in.
func (s *Store) Begin(arrival Arrival) { s.sender.arrival = arrival }

// Finish ends an arrival. After it the store points into no payload.
func (s *Store) Finish() {
	s.sender.placeBehind()
	s.sender.attributes.forget()
	if s.expanded.Type != nil {
		s.expanded = Reading{Attributes: output.Reused(s.expanded.Attributes)}
	}
}

// Record takes a reading. A refused one changes nothing. Readings must come in the order of their times.
func (s *Store) Record(r *Reading) error {
	r.Metric.Form, r.Metric.Delta = r.Type.form, r.Type.Accumulates && s.settings.Delta
	r.Metric.Monotonic = r.Metric.Monotonic && r.Type.form == output.Sum
	r.Backfill = r.Backfill && !r.Type.Live
	if r.Type.expand != nil {
		return r.Type.expand(s, r)
	}
	return s.record(r)
}

// RecordSamples is Record for gauges whose names keep no state, and that share their attributes and time.
func (s *Store) RecordSamples(samples []output.Sample, attributes attribute.Set, at instant, ownTime bool) {
	s.sender.sendSamples(samples, attributes, at, ownTime)
}

// Replaced returns 0, since no point replaces another.
func (*Store) Replaced() int { return 0 }

// KeepsState reports whether any series of that name does.
func (s *Store) KeepsState(name Name) bool { return len(s.names) > 0 && s.names[uint64(name)] > 0 }

func (s *Store) record(r *Reading) error {
	keepsState := !r.Type.Stateless || r.Options.Hold > 0
	var state *series
	var name, key uint64
	if keepsState || len(s.names) > 0 {
		if name = maphash.String(seed, r.Metric.Name); keepsState || s.names[name] > 0 {
			key = keyOf(name, r.Metric.Origin, s.sender.attributes.encode(r.Attributes))
			state = s.series[key]
		}
	}
	switch {
	case r.Value.IsNil():
		if state != nil && state.hold != nil && !r.Backfill {
			s.endHold(state, s.sender.arrival.Time)
		}
		return nil
	case r.Metric.Monotonic && r.Value.Float() < 0:
		return ErrNegative
	case state == nil && (!keepsState || r.Backfill):
		s.sender.sendPlain(r)
		return nil
	case state != nil && r.Options.FollowsUnit && !r.Backfill && state.identity.Value().Unit != r.Metric.Unit:
		s.evict(state)
		fallthrough
	case state == nil:
		return s.create(r, name, key)
	}
	if err := s.checkAgainst(state, r); err != nil {
		return err
	}
	s.apply(state, r)
	return nil
}

func (s *Store) checkAgainst(state *series, r *Reading) error {
	fixed := state.identity.Value()
	// Comparing the attributes also rules out two series that share a hash.
	if fixed.typ != r.Type || fixed.Unit != r.Metric.Unit || fixed.Monotonic != r.Metric.Monotonic || string(state.attributes) != string(s.sender.attributes.key) {
		return ErrConflict
	}
	return state.behavior.check(state, r)
}

func (s *Store) apply(state *series, r *Reading) {
	late := s.sender.isLate(state, r)
	state.behavior.record(&s.sender, state, r)
	state.seen = max(state.seen, s.sender.arrival.Time)
	if r.Options.Hold > 0 && (!late || r.Type.Accumulates) {
		s.renewHold(state, r)
	}
}

func (s *Store) create(r *Reading, name, key uint64) error {
	if len(s.sender.attributes.key)+r.Metric.Size() > maxKeySize {
		return ErrKeySize
	}
	if len(s.series) >= s.settings.Limit && s.victim(r.Options.Share) == nil {
		return ErrFull
	}
	state := &series{
		identity: unique.Make(identity{r.Metric, r.Type}), attributes: attribute.Key(s.sender.attributes.key),
		behavior: r.Type.start(r), share: r.Options.Share, source: s.sender.arrival.charged(),
	}
	if err := state.behavior.check(state, r); err != nil {
		return err
	}
	if len(s.series) >= s.settings.Limit {
		victim := s.victim(state.share)
		s.evict(victim)
		victim.share.evicted()
	}
	state.sent, state.repeated = s.lastPoints.get(withUnit(key, r.Metric.Unit))
	s.serial++
	state.serial, s.series[key] = s.serial, state
	s.names[name]++
	s.count.Add(1)
	s.charge(state)
	s.apply(state, r)
	return nil
}

// evict removes a series once it has sent what it owes.
func (s *Store) evict(state *series) {
	if s.sender.sendOwed(state); state.hold != nil {
		s.endHold(state, s.sender.arrival.Time)
	}
	s.remove(state)
}

func (s *Store) remove(state *series) {
	if state.removed {
		return
	}
	metric := state.identity.Value()
	name := maphash.String(seed, metric.Name)
	key := keyOf(name, metric.Origin, maphash.String(seed, string(state.attributes)))
	delete(s.series, key)
	if s.names[name]--; s.names[name] == 0 {
		delete(s.names, name)
	}
	s.count.Add(-1)
	s.lastPoints.put(withUnit(key, metric.Unit), state.sent)
	state.removed = true
	state.share.remove(state)
}

// Tick repeats and ends held values, and forgets idle series.
// While the receiver is not connected it cannot know that a value still stands, so none is repeated.
func (s *Store) Tick(now instant, connected bool) {
	if !connected && s.lastTick > 0 && now > s.lastTick {
		s.sender.offline += now - s.lastTick
	}
	s.lastTick, s.sender.arrival = now, Arrival{Time: now}
	s.tickHolds(now, connected)
	// A sweep visits every series, so it runs far less often than ticks do.
	if now < s.lastSweep+instant(min(s.settings.Idle/10, time.Minute)) {
		return
	}
	s.lastSweep = now
	for _, state := range s.series {
		if state.hold == nil && !state.unsent && now >= state.seen+instant(s.settings.Idle) {
			s.remove(state)
		}
	}
}
