// Package series turns readings into the points of metric series, and keeps the state that this needs.
package series

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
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

// Sink takes the points, and knows at which times a backend accepts them.
type Sink interface {
	// IsFree reports whether a point at t may follow one at last.
	IsFree(last, t pcommon.Timestamp) bool
	// Reserve returns wanted or, if that is taken, the next time after *last. It advances *last.
	// In a long burst, a point that mayShare can get a time that not every backend stores.
	Reserve(last *pcommon.Timestamp, wanted, now pcommon.Timestamp, mayShare bool) telemetry.Stamp
	// AddPoint copies a point.
	AddPoint(metric telemetry.Metric, point telemetry.Point, now pcommon.Timestamp)
	// Message returns the number of the message that points are credited to, and Credit sets it.
	Message() int
	Credit(message int)
}

// Store holds the series that keep state. One goroutine drives it.
type Store struct {
	// Evicted, if set, is called with the name of a rule that has lost a series to make room for another.
	Evicted func(rule string)

	settings Settings
	sink     Sink

	// series is indexed by a hash of resource, scope, name and attributes. Each series keeps those as text, and is saved under them.
	series map[uint64]*series
	// names counts the series of each name, which lets the plain gauges of other names skip the store.
	names  map[Name]int
	count  atomic.Int64
	serial uint64
	holds  holds
	// dirty lists the counters and histograms that have changed since the last Flush.
	dirty    []dirtySum
	eviction eviction
	// lastPoints remembers when removed series had their last point, in case they come back.
	lastPoints recent[instant]
	topics     topicClock
	clock      clock
	binding    binding
	// unsaved lists the series that have changed since the last Changes. It is nil before the first, and costs nothing then.
	unsaved    []*series
	savedClock clock
	// withheld has the totals whose readings have all been redeliveries so far. It is nil unless those are expected.
	withheld map[*series]struct{}

	// The rest is for the arrival at hand.
	arrival Arrival
	// keptSource is a copy of the arrival's source, which its new series and holds share.
	keptSource string
	// keptAttributes are those of the last new series. The next one mostly has the same, and shares their memory.
	keptAttributes attribute.Key
	// expected is the series that the next reading is likely of, or nil.
	expected *series
	late     []lateValue
	// attributes are those last looked up, and decoded those last read from a series.
	attributes encodedSet
	decoded    attribute.Set
	// expanded is the memory for the readings of each state.
	expanded Reading
}

// NewStore returns a Store that hands its points to sink.
func NewStore(sink Sink, set Settings) *Store {
	return &Store{
		settings: set,
		sink:     sink,
		series:   map[uint64]*series{},
		names:    map[Name]int{},
		holds:    holds{bySource: map[string]*hold{}},
	}
}

// Len returns the number of series. It may be called from any goroutine.
func (s *Store) Len() int64 { return s.count.Load() }

// KeepsState reports whether any series of that name does.
func (s *Store) KeepsState(name Name) bool { return len(s.names) > 0 && s.names[name] > 0 }

// Begin says where and when the readings up to the next Finish came in.
func (s *Store) Begin(arrival Arrival) {
	s.arrival = arrival
	s.arrival.Source = record.Shorten(arrival.Source)
	s.clock.latest = max(s.clock.latest, arrival.Time)
}

// Finish ends an arrival. After it the store points into no payload.
func (s *Store) Finish() {
	if len(s.late) > 0 {
		s.exportLate()
	}
	if len(s.binding.given) > 0 {
		s.endOutdated()
	}
	s.expected = nil
	s.attributes.forget()
	if s.expanded.Type != nil {
		s.expanded = Reading{Attributes: telemetry.Reused(s.expanded.Attributes)}
	}
}

// Record takes a reading. A refused one changes nothing. Readings must come in the order of their times.
func (s *Store) Record(r *Reading) (Outcome, error) {
	r.Metric.Form = r.Type.form
	r.Metric.Delta = r.Type.Accumulates && s.settings.Delta
	r.Metric.Monotonic = r.IsMonotonicSum()
	r.Backfill = r.Backfill && !r.Type.Live
	if r.Type.expand != nil {
		return Outcome{}, r.Type.expand(s, r)
	}
	return s.record(r)
}

func (s *Store) record(r *Reading) (Outcome, error) {
	keepsState := !r.Type.Stateless || r.Options.Hold > 0
	var state *series
	if keepsState || len(s.names) > 0 {
		state = s.find(r, keepsState)
	}
	if s.binding.outdated > 0 && !r.Backfill {
		s.noteGiven(r)
	}
	switch {
	case r.Value.IsNil():
		if state != nil && state.hold != nil && !r.Backfill {
			s.endHold(state)
		}
		return Outcome{}, nil
	case r.Metric.Monotonic && r.Value.Float() < 0:
		return Outcome{}, ErrNegative
	case state == nil && (!keepsState || r.Backfill):
		s.exportPlain(r)
		return Outcome{}, nil
	case state == nil:
		return s.create(r)
	case r.Options.FollowsUnit && !r.Backfill && state.isReplacedBy(r):
		s.end(state)
		return s.create(r)
	}
	if err := s.checkAgainst(state, r); err != nil {
		return Outcome{}, err
	}
	return s.apply(state, r), nil
}

// isReplacedBy reports whether a reading has another unit or, after an edit of the rules or their tables, another type.
func (s *series) isReplacedBy(r *Reading) bool {
	fixed := s.identity.Value()
	return fixed.Unit != r.Metric.Unit || s.outdated && fixed.typ != r.Type
}

// find returns the series of a reading, or nil.
func (s *Store) find(r *Reading, keepsState bool) *series {
	if s.expected != nil && s.isOf(s.expected, r) {
		return s.expected
	}
	name := NameOf(r.Metric.Name)
	if !keepsState && s.names[name] == 0 {
		return nil
	}
	return s.series[indexOf(name, r.Metric.Origin, s.attributes.encode(r.Attributes))]
}

// isOf reports whether a reading is of a series. That costs far less than a lookup.
func (s *Store) isOf(state *series, r *Reading) bool {
	fixed := state.identity.Value()
	if state.removed || fixed.Name != r.Metric.Name || fixed.Origin != r.Metric.Origin {
		return false
	}
	s.attributes.encode(r.Attributes)
	return string(state.attributes) == string(s.attributes.key)
}

func (s *Store) checkAgainst(state *series, r *Reading) error {
	fixed := state.identity.Value()
	if fixed.typ != r.Type || fixed.Unit != r.Metric.Unit || fixed.Monotonic != r.Metric.Monotonic {
		return ErrConflict
	}
	// This rules out two series that share a hash.
	if string(state.attributes) != string(s.attributes.key) {
		return ErrConflict
	}
	return state.behavior.check(state, r)
}

func (s *Store) apply(state *series, r *Reading) Outcome {
	isCurrent := r.Type.Accumulates || !s.isOutOfOrder(state, r)
	if state.outdated && isCurrent {
		// The item was edited, and its description may have changed with it.
		state.identity = unique.Make(identity{r.Metric, r.Type})
		s.setOutdated(state, false)
	}
	outcome := state.behavior.record(s, state, r)
	state.seen = max(state.seen, s.arrival.Time)
	if r.Options.Hold > 0 && isCurrent {
		s.renewHold(state, r)
	} else if state.hold == nil {
		s.setItem(state, r.Options)
	}
	s.noteChange(state)
	return outcome
}

func (s *Store) create(r *Reading) (Outcome, error) {
	if len(s.attributes.key)+r.Metric.Size() > maxKeySize {
		return Outcome{}, ErrKeySize
	}
	behavior := r.Type.start(r)
	if err := behavior.check(&newSeries, r); err != nil {
		return Outcome{}, err
	}
	if !s.makeRoom(r.Options.ID.Rule) {
		return Outcome{}, ErrFull
	}
	if string(s.keptAttributes) != string(s.attributes.key) {
		s.keptAttributes = attribute.Key(s.attributes.key)
	}
	s.serial++
	state := &series{
		identity:   unique.Make(identity{r.Metric, r.Type}),
		attributes: s.keptAttributes,
		behavior:   behavior,
		item:       r.Options,
		owner:      s.keep(s.arrival.owner()),
		serial:     s.serial,
	}
	if !s.lastPoints.isEmpty() {
		if last := s.lastPoints.get(state.lastPointKey()); last != nil {
			state.sent = last.value
			state.repeated = true
		}
	}
	s.insert(state)
	return s.apply(state, r), nil
}

// keep returns a source or an owner in memory of its own.
func (s *Store) keep(name string) string {
	if name == s.keptSource {
		return s.keptSource
	}
	if h := s.holds.bySource[name]; h != nil {
		return h.source
	}
	s.keptSource = strings.Clone(name)
	return s.keptSource
}

func (s *Store) insert(state *series) {
	name, index := state.index()
	s.series[index] = state
	s.names[name]++
	s.count.Add(1)
	s.eviction.add(state)
}

// end removes a series, after its pending sum and the end point of its hold.
func (s *Store) end(state *series) {
	s.exportIfDirty(state)
	if state.hold != nil {
		s.endHold(state)
	}
	s.remove(state)
}

func (s *Store) remove(state *series) {
	if state.removed {
		return
	}
	state.removed = true
	name, index := state.index()
	delete(s.series, index)
	s.names[name]--
	if s.names[name] == 0 {
		delete(s.names, name)
	}
	s.count.Add(-1)
	s.lastPoints.use(state.lastPointKey()).value = state.sent
	s.setOutdated(state, false)
	s.eviction.remove(state)
	s.noteChange(state)
}

// inOrder returns the chosen series, the oldest first, so that work on all of them is the same in every run.
func (s *Store) inOrder(chosen func(*series) bool) []*series {
	// Sorting by a copy of the serial spares each comparison two reads of distant memory.
	type ranked struct {
		serial uint64
		series *series
	}
	ranking := make([]ranked, 0, len(s.series))
	for _, state := range s.series {
		if chosen(state) {
			ranking = append(ranking, ranked{state.serial, state})
		}
	}
	slices.SortFunc(ranking, func(a, b ranked) int { return cmp.Compare(a.serial, b.serial) })
	list := make([]*series, len(ranking))
	for i := range ranking {
		list[i] = ranking[i].series
	}
	return list
}

func anySeries(*series) bool { return true }
