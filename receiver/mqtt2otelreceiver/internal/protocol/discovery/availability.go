package discovery

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// availability is saved as its number.
type availability uint8

const (
	unheard availability = iota
	available
	unavailable
)

// beacon is a source of availability. Entities share it, as all devices of a bridge do with the bridge's last will.
type beacon struct {
	Source
	reader    Reader
	followers []*entity
	signal    signal
	// contested counts the followers for which a repeated signal matters, since it may overrule that of another beacon.
	contested int
}

// signal is what a beacon last said.
type signal struct {
	Availability availability
	At           time.Time
}

func (e *entity) isContested() bool { return e.Mode == Latest && len(e.Availability) > 1 }

func (c *Catalog) follow(e *entity) {
	for _, source := range e.Availability {
		b := c.beaconOf(source)
		if b == nil {
			continue
		}
		e.beacons = append(e.beacons, b)
		b.followers = append(b.followers, e)
		if e.isContested() {
			b.contested++
		}
	}
	e.announcement.device.entities[unheard]++
	e.updateAvailability()
}

// beaconOf returns nil for a source that cannot be read.
func (c *Catalog) beaconOf(source Source) *beacon {
	if b := c.beacons[source]; b != nil {
		return b
	}
	reader, err := c.newReader(source)
	if err != nil {
		return nil
	}
	b := &beacon{Source: source, reader: reader}
	c.beacons[source] = b
	r := c.readers.of(source.Topic)
	r.beacons = append(r.beacons, b)
	return b
}

func (c *Catalog) unfollow(e *entity) {
	e.announcement.device.entities[e.availability]--
	for _, b := range e.beacons {
		b.followers = without(b.followers, e)
		if e.isContested() {
			b.contested--
		}
		if len(b.followers) == 0 {
			delete(c.beacons, b.Source)
			c.readers.removeBeacon(b)
		}
	}
}

// combined returns what the entity's beacons say together.
func (e *entity) combined() signal {
	var result signal
	for _, b := range e.beacons {
		s := b.signal
		switch {
		case s.Availability == unheard:
		case e.Mode == All && s.Availability == unavailable, e.Mode == Any && s.Availability == available:
			return s
		case s.At.After(result.At) || result.Availability == unheard:
			result = s
		}
	}
	return result
}

// updateAvailability reports whether it has changed.
func (e *entity) updateAvailability() bool {
	now := e.combined()
	if now.Availability == e.availability {
		return false
	}
	counts := &e.announcement.device.entities
	counts[e.availability]--
	counts[now.Availability]++
	e.availability = now.Availability
	if e.availability == unavailable {
		e.wentAway = now.At
	}
	return true
}

// isOutdated reports whether a value is from before the entity last went away.
// A device may send a new one just before it says that it is back.
func (e *entity) isOutdated(w *waitingValue) bool {
	return !e.wentAway.IsZero() && (w.isRetained || w.at.Before(e.wentAway))
}

// hearWaiting has a new beacon read the message that came before its announcement.
func (c *Catalog) hearWaiting(b *beacon) {
	if b.signal.Availability != unheard {
		return
	}
	if w := c.waiting.get(b.Topic, c.now); w != nil {
		c.payload.reset(string(w.payload))
		c.hear(b, w.at)
	}
}

// hear has a beacon read the payload at hand. One that says neither yes nor no changes nothing.
func (c *Catalog) hear(b *beacon, at time.Time) {
	said, err := c.payload.read(b.reader, c.budget)
	if err != nil || said.Kind() != value.Bool {
		return
	}
	s := signal{Availability: unavailable, At: at}
	if said.Bool() {
		s.Availability = available
	}
	isNews := s.Availability != b.signal.Availability || b.contested > 0
	b.signal = s
	if !isNews {
		return
	}
	for _, e := range b.followers {
		c.unsaved.Note(announcementPrefix + e.announcement.topic)
		if !e.updateAvailability() {
			continue
		}
		c.describe(e.announcement.device)
		if e.availability == unavailable {
			c.endValues(e)
		}
		c.catchUp(e)
	}
}

func (c *Catalog) endValues(e *entity) {
	for i := range e.channels {
		c.endHolds(&e.channels[i].held)
		c.setOffAt(&e.channels[i], time.Time{})
	}
}
