package series

import (
	"cmp"
	"errors"
	"strings"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// The first byte of a record's key says what the record is of.
const (
	clockKey        = "c"
	seriesPrefix    = "s"
	topicPrefix     = "t"
	lastPointPrefix = "l"
)

// restored is what the records have in common, from Restore to Bind.
type restored struct {
	// items stand in for those of the program that saved the records.
	items  map[savedItem]*Options
	bounds map[string]*[]float64
	// hasClock is false if the clock's record is missing or damaged.
	hasClock bool
}

type savedItem struct {
	id            ItemID
	shape, naming string
}

// All yields every record.
func (s *Store) All(yield func(key string, record []byte)) { s.save(false, yield) }

// Changes yields the records that have changed since its last call, with nil for one that was removed. Its first call yields all.
func (s *Store) Changes(yield func(key string, record []byte)) { s.save(true, yield) }

func (s *Store) save(onlyChanges bool, yield func(string, []byte)) {
	s.saveClock(onlyChanges, yield)
	s.topics.times.save(topicPrefix, onlyChanges, writeTopicTimes, yield)
	s.lastPoints.save(lastPointPrefix, onlyChanges, (*record.Writer).Time, yield)
	if onlyChanges {
		changed := s.unsaved
		s.unsaved = []*series{}
		for _, state := range changed {
			state.unsaved = false
			s.saveChange(state, yield)
		}
		if changed != nil {
			return
		}
	}
	for _, state := range s.series {
		s.saveChange(state, yield)
	}
}

// noteChange runs for every reading, where a record.Changed would cost a lookup.
func (s *Store) noteChange(state *series) {
	if s.unsaved != nil && !state.unsaved {
		state.unsaved = true
		s.unsaved = append(s.unsaved, state)
	}
}

func (s *Store) saveChange(state *series, yield func(string, []byte)) {
	key := state.key()
	if !state.removed {
		yield(key, state.write().Seal(key))
		return
	}
	// A series that has come back has a change of its own.
	if _, index := state.index(); s.series[index] == nil {
		yield(key, nil)
	}
}

// saveClock writes nothing while there are no series, since only they need it.
func (s *Store) saveClock(onlyChanges bool, yield func(string, []byte)) {
	if len(s.series) == 0 || onlyChanges && s.clock == s.savedClock {
		return
	}
	if onlyChanges {
		s.savedClock = s.clock
	}
	w := record.New()
	w.Time(s.clock.latest)
	w.Time(s.clock.lastSweep)
	w.Time(s.clock.deaf)
	w.Time(s.clock.resumed)
	yield(clockKey, w.Seal(clockKey))
}

func (s *series) write() *record.Writer {
	id := s.identity.Value()
	w := record.New()
	w.Text(id.typ.Name)
	w.Text(id.Unit)
	w.Text(id.Description)
	w.Flags(id.Monotonic, id.Delta, s.repeated, s.ended, s.dirty, s.outdated, s.hold != nil)
	w.Text(s.item.ID.Rule)
	w.Text(s.item.ID.Item)
	w.Text(s.item.Shape)
	w.Text(s.item.Naming)
	w.Text(s.owner)
	w.Uint(s.serial)
	w.Uint(uint64(s.readings))
	w.Number(s.value)
	w.Time(s.seen)
	w.TimeNear(s.seen, s.start)
	w.TimeNear(s.seen, s.read)
	w.TimeNear(s.seen, s.sent)
	s.behavior.save(w)
	if h := s.hold; h != nil {
		w.Text(h.source)
		w.Text(h.leaf)
		w.TimeNear(s.seen, h.nextRepeat)
		w.TimeNear(s.seen, h.end)
	}
	return w
}

// Restore takes back one record, into a store that has had no reading. Records may come in any order, and Bind must follow the last.
func (s *Store) Restore(key string, saved []byte) error {
	r, err := record.Open(key, saved)
	if err != nil {
		return err
	}
	if s.binding.restored == nil {
		s.binding.restored = &restored{items: map[savedItem]*Options{}, bounds: map[string]*[]float64{}}
	}
	switch {
	case key == clockKey:
		return s.restoreClock(r)
	case strings.HasPrefix(key, seriesPrefix):
		return s.restoreSeries(record.Fields(key[len(seriesPrefix):]), r)
	case strings.HasPrefix(key, topicPrefix):
		return s.topics.times.restore(key[len(topicPrefix):], r, readTopicTimes)
	case strings.HasPrefix(key, lastPointPrefix):
		return s.lastPoints.restore(key[len(lastPointPrefix):], r, (*record.Reader).Time)
	}
	return record.ErrDamaged
}

func (s *Store) restoreClock(r *record.Reader) error {
	saved := clock{latest: r.Time(), lastSweep: r.Time(), deaf: r.Time(), resumed: r.Time()}
	if err := r.Close(); err != nil {
		return err
	}
	s.clock = saved
	s.binding.restored.hasClock = true
	return nil
}

func (s *Store) restoreSeries(key, r *record.Reader) error {
	var id identity
	state := &series{}
	id.Name = key.Text()
	state.attributes = attribute.Key(strings.Clone(key.Text()))
	id.Origin = key.Origin()
	id.typ = TypeNamed(r.Text())
	if id.typ == nil {
		return record.ErrDamaged
	}
	id.Form = id.typ.form
	id.Unit = r.Text()
	id.Description = r.Text()
	var isHeld bool
	r.Flags(&id.Monotonic, &id.Delta, &state.repeated, &state.ended, &state.dirty, &state.outdated, &isHeld)
	state.identity = unique.Make(id)
	state.item = s.binding.restored.itemOf(savedItem{id: ItemID{Rule: r.Text(), Item: r.Text()}, shape: r.Text(), naming: r.Text()})
	state.owner = s.keep(r.Text())
	state.serial = r.Uint()
	state.readings = uint8(r.Uint())
	state.value = r.Number()
	state.seen = r.Time()
	state.start = r.TimeNear(state.seen)
	state.read = r.TimeNear(state.seen)
	state.sent = r.TimeNear(state.seen)
	state.behavior = id.typ.restore(s, r)
	if isHeld {
		state.hold = &hold{series: state, source: s.keep(r.Text())}
		state.hold.setLeaf(r.Text())
		state.hold.nextRepeat = r.TimeNear(state.seen)
		state.hold.end = r.TimeNear(state.seen)
	}
	if err := cmp.Or(key.Close(), r.Close()); err != nil {
		return err
	}
	if _, index := state.index(); s.series[index] != nil {
		return errors.New("the series has been restored already")
	}
	s.insert(state)
	return nil
}

func (r *restored) itemOf(saved savedItem) *Options {
	item := r.items[saved]
	if item == nil {
		item = &Options{ID: saved.id, Shape: saved.shape, Naming: saved.naming}
		r.items[saved] = item
	}
	return item
}

// resume starts the holds of the restored series, and leaves the time since they were saved out of their presence timeouts.
func (s *Store) resume(all []*series, now instant) {
	hasClock := s.binding.restored.hasClock
	s.binding.restored = nil
	if hasClock {
		s.ExcuseSilence(s.clock.latest, now)
	}
	s.clock.lastTick = now
	for _, state := range all {
		s.serial = max(s.serial, state.serial)
		if state.hold != nil {
			s.holds.add(state.hold)
		}
		if state.dirty {
			s.dirty = append(s.dirty, dirtySum{series: state, message: s.sink.Message()})
		}
		if state.outdated {
			s.binding.outdated++
		}
		// Without the clock, the time of the last message means nothing, so the timeout starts again.
		if p, isPresence := state.behavior.(*signOfLife); isPresence && !hasClock {
			p.heard = s.clock.listening(now)
			s.noteChange(state)
		}
	}
}
