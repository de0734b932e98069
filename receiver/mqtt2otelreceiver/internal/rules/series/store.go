// Package series turns readings into points that a backend such as Prometheus takes and reads rightly,
// and keeps the state that this needs.
package series

import (
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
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
	out      *output.Journals
	arrival  Arrival

	// series is keyed by a hash of resource, scope, name and attributes.
	series map[uint64]*series
	// names counts the series of each name's hash, which lets the plain gauges of other names skip the store.
	names  map[uint64]int
	count  atomic.Int64
	serial uint64
	shares []*Share
	// lastPoints remembers when removed series had their last point, in case they come back.
	lastPoints recent[instant]

	clock    topicClock
	holds    holds
	owed     []owed
	behind   []behind
	replaced int

	// offline is the time spent disconnected.
	offline, lastTick, lastSweep instant

	seed maphash.Seed
	// attributes are those last looked up, and decoded those last read from a series.
	attributes encodedSet
	decoded    attribute.Set
	// expanded is the memory of the readings that one stands for.
	expanded Reading
}

// identity is what many series share.
type identity struct {
	output.Metric
	typ *Type
}

type series struct {
	identity   unique.Handle[identity]
	attributes attribute.Key
	behavior   behavior
	hold       *hold
	// share and source say who is charged for the series.
	share  *Share
	source uint64
	// serial counts up as series are created.
	serial uint64

	value output.Number
	// read is the device's time of the newest reading, seen its arrival, and sent the time of the last point.
	start, read, seen, sent instant
	// repeated is set if the last point was no reading, or came after one that was none.
	repeated bool
	// ended is set from the end of a hold to the next value.
	ended bool
	// unsent marks a sum that owes a point.
	unsent, removed bool
}

// encodedSet spares the readings of one message the sorting, encoding and hashing of equal attributes.
type encodedSet struct {
	given, sorted attribute.Set
	key           []byte
	hash          uint64
	known         bool
}

func (e *encodedSet) forget() {
	if e.known {
		e.known, e.given, e.sorted = false, output.Reused(e.given), output.Reused(e.sorted)
	}
}

// NewStore returns a Store that adds its points to out.
func NewStore(out *output.Journals, set Settings) *Store {
	s := &Store{settings: set, out: out, series: map[uint64]*series{}, names: map[uint64]int{}, seed: maphash.MakeSeed()}
	s.holds.bySource = map[uint64]*hold{}
	return s
}

// Len returns the number of series. It may be called from any goroutine.
func (s *Store) Len() int64 { return s.count.Load() }

// Begin says where and when the readings up to the next Finish came in.
func (s *Store) Begin(arrival Arrival) { s.arrival, s.replaced = arrival, 0 }

// Finish ends an arrival. After it the store points into no payload.
func (s *Store) Finish() {
	s.placeBehind()
	s.attributes.forget()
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

// Name is the hash of a metric's name.
type Name uint64

// NameOf hashes a metric's name.
func (s *Store) NameOf(name string) Name { return Name(maphash.String(s.seed, name)) }

// KeepsState reports whether any series of that name does.
func (s *Store) KeepsState(name Name) bool { return len(s.names) > 0 && s.names[uint64(name)] > 0 }

func (s *Store) record(r *Reading) error {
	keepsState := !r.Type.Stateless || r.Options.Hold > 0
	var state *series
	var name, key uint64
	if keepsState || len(s.names) > 0 {
		if name = maphash.String(s.seed, r.Metric.Name); keepsState || s.names[name] > 0 {
			key = s.keyOf(name, r.Metric.Origin, s.encode(r.Attributes))
			state = s.series[key]
		}
	}
	switch {
	case r.Value.IsNil():
		if state != nil && state.hold != nil && !r.Backfill {
			s.endHold(state, s.arrival.Time)
		}
		return nil
	case r.Metric.Monotonic && r.Value.Float() < 0:
		return ErrNegative
	case state == nil && (!keepsState || r.Backfill):
		s.sendPlain(r)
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
	if fixed.typ != r.Type || fixed.Unit != r.Metric.Unit || fixed.Monotonic != r.Metric.Monotonic || string(state.attributes) != string(s.attributes.key) {
		return ErrConflict
	}
	return state.behavior.check(state, r)
}

func (s *Store) apply(state *series, r *Reading) {
	late := s.isLate(state, r)
	state.behavior.record(s, state, r)
	state.seen = max(state.seen, s.arrival.Time)
	if r.Options.Hold > 0 && (!late || r.Type.Accumulates) {
		s.renewHold(state, r)
	}
}

func (s *Store) encode(set attribute.Set) uint64 {
	if e := &s.attributes; !e.known || !slices.Equal(e.given, set) {
		e.forget()
		e.known, e.given, e.sorted = true, append(e.given, set...), append(e.sorted, set...)
		e.key = e.sorted.AppendKey(e.key[:0])
		e.hash = maphash.Bytes(s.seed, e.key)
	}
	return s.attributes.hash
}

func (s *Store) keyOf(name uint64, origin output.Origin, attributes uint64) uint64 {
	type parts struct {
		name, attributes uint64
		origin           output.Origin
	}
	return maphash.Comparable(s.seed, parts{name, attributes, origin})
}

func (s *Store) create(r *Reading, name, key uint64) error {
	if len(s.attributes.key)+r.Metric.Size() > maxKeySize {
		return ErrKeySize
	}
	if len(s.series) >= s.settings.Limit && s.victim(r.Options.Share) == nil {
		return ErrFull
	}
	state := &series{
		identity: unique.Make(identity{r.Metric, r.Type}), attributes: attribute.Key(s.attributes.key),
		behavior: r.Type.start(r), share: r.Options.Share, source: s.arrival.charged(),
	}
	if err := state.behavior.check(state, r); err != nil {
		return err
	}
	if len(s.series) >= s.settings.Limit {
		victim := s.victim(state.share)
		s.evict(victim)
		victim.share.evicted()
	}
	state.sent, state.repeated = s.lastPoints.get(s.withUnit(key, r.Metric.Unit))
	s.serial++
	state.serial, s.series[key] = s.serial, state
	s.names[name]++
	s.count.Add(1)
	s.charge(state)
	s.apply(state, r)
	return nil
}

// withUnit tells apart the series that a backend does, which adds the unit to the name.
func (s *Store) withUnit(key uint64, unit string) uint64 { return key ^ maphash.String(s.seed, unit) }

// evict removes a series once it has sent what it owes.
func (s *Store) evict(state *series) {
	if s.sendOwed(state); state.hold != nil {
		s.endHold(state, s.arrival.Time)
	}
	s.remove(state)
}

func (s *Store) remove(state *series) {
	if state.removed {
		return
	}
	metric := state.identity.Value()
	name := maphash.String(s.seed, metric.Name)
	key := s.keyOf(name, metric.Origin, maphash.String(s.seed, string(state.attributes)))
	delete(s.series, key)
	if s.names[name]--; s.names[name] == 0 {
		delete(s.names, name)
	}
	s.count.Add(-1)
	s.lastPoints.put(s.withUnit(key, metric.Unit), state.sent)
	state.removed = true
	state.share.remove(state)
}

// Tick repeats and ends held values, and forgets idle series.
// While the receiver is not connected it cannot know that a value still stands, so none is repeated.
func (s *Store) Tick(now instant, connected bool) {
	if !connected && s.lastTick > 0 && now > s.lastTick {
		s.offline += now - s.lastTick
	}
	s.lastTick, s.arrival = now, Arrival{Time: now}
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
