package discovery

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// The starts of the records' keys.
const (
	announcementPrefix = "announcement/"
	factPrefix         = "fact/"
)

func factKey(group, key string) string { return factPrefix + group + "\x00" + key }

// saved is the record of an announcement.
type saved struct {
	Announcement Announcement
	// Device is what all announcements say of it together.
	Device Device
	// SettlesAt is set while the announcement waits for further parts.
	SettlesAt time.Time `json:",omitzero"`
	// Signals has an entry for each beacon of each entity, and OffAt one for each channel.
	Signals []signal    `json:",omitzero"`
	OffAt   []time.Time `json:",omitzero"`
}

// Changes implements state.Part.
func (c *Catalog) Changes(yield func(key string, record []byte)) {
	keys, isFirst := c.unsaved.Take()
	if isFirst {
		c.All(yield)
	}
	for key := range keys {
		yield(key, c.record(key))
	}
}

// All implements state.Part.
func (c *Catalog) All(yield func(key string, record []byte)) {
	save := func(key string) { yield(key, c.record(key)) }
	for topic := range c.announcements {
		save(announcementPrefix + topic)
	}
	for group, facts := range c.facts {
		for key := range facts {
			save(factKey(group, key))
		}
	}
}

// record returns nil for a key that the catalog no longer has.
func (c *Catalog) record(key string) []byte {
	var text string
	if fact, isFact := strings.CutPrefix(key, factPrefix); isFact {
		group, name, _ := strings.Cut(fact, "\x00")
		text = c.facts[group][name]
	} else if a := c.announcements[strings.TrimPrefix(key, announcementPrefix)]; a != nil {
		text = c.encode(a)
	}
	if text == "" {
		return nil
	}
	w := record.New()
	w.Text(text)
	return w.Seal(key)
}

func (c *Catalog) encode(a *announcement) string {
	s := saved{Announcement: a.Announcement, Device: a.device.Device, SettlesAt: c.settling[a]}
	for _, e := range a.entities {
		for _, b := range e.beacons {
			s.Signals = append(s.Signals, b.signal)
		}
	}
	for ch := range a.eachChannel {
		s.OffAt = append(s.OffAt, ch.offAt)
	}
	encoded, _ := json.Marshal(s) // It has no value that JSON lacks.
	return string(encoded)
}

// Restore implements state.Part.
func (c *Catalog) Restore(key string, sealed []byte) error {
	r, err := record.Open(key, sealed)
	if err != nil {
		return err
	}
	text := r.Text()
	if err := r.Close(); err != nil {
		return err
	}
	if fact, isFact := strings.CutPrefix(key, factPrefix); isFact {
		group, name, _ := strings.Cut(fact, "\x00")
		if !c.isOwn(group) {
			text = ""
		}
		c.storeFact(group, name, text)
		return nil
	}
	var s saved
	topic, isAnnouncement := strings.CutPrefix(key, announcementPrefix)
	if !isAnnouncement || json.Unmarshal([]byte(text), &s) != nil || c.announcements[topic] != nil {
		return record.ErrDamaged
	}
	c.restore(topic, &s)
	return nil
}

// isOwn is false for a topic that was saved under another prefix.
func (c *Catalog) isOwn(topic string) bool { return strings.HasPrefix(topic, c.plan.prefix+"/") }

func (c *Catalog) restore(topic string, s *saved) {
	a := c.add(topic, s.Announcement)
	if !c.isOwn(topic) || c.memory > c.maxMemory {
		c.unwanted = append(c.unwanted, a.topic)
	}
	a.device.Device = s.Device
	if !s.SettlesAt.IsZero() {
		c.unsettle(a, s.SettlesAt)
	} else if !a.Device.IsImplied {
		a.device.isSettled = true
		a.device.hasInfo = true
	}
	for i := range a.entities {
		e := &a.entities[i]
		c.reportUnreadable(e)
		for _, b := range e.beacons[:min(len(e.beacons), len(s.Signals))] {
			b.restore(s.Signals[0])
			s.Signals = s.Signals[1:]
		}
	}
	c.failures = nil
	a.device.shown = a.device.availability()
	for ch := range a.eachChannel {
		if len(s.OffAt) > 0 {
			c.setOffAt(ch, s.OffAt[0])
			s.OffAt = s.OffAt[1:]
		}
	}
}

func (b *beacon) restore(s signal) {
	if !s.At.After(b.signal.At) || s.Availability > unavailable {
		return
	}
	b.signal = s
	for _, e := range b.followers {
		e.updateAvailability()
		e.announcement.device.shown = e.announcement.device.availability()
	}
}
