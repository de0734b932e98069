package discovery

import (
	"cmp"
	"errors"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	// settleTime is how long an announcement that may grow must stay as it is.
	settleTime = 500 * time.Millisecond
	// In a full catalog, the devices that have been silent for evictableSilence give way. It looks for them once a sweepInterval.
	evictableSilence = 24 * time.Hour
	sweepInterval    = time.Minute
)

var errFull = errors.New("there is no room for the announcement; raise limits.discovery_memory")

// announcement is an Announcement with its links into the catalog.
type announcement struct {
	Announcement
	topic    string
	device   *device
	entities []entity
}

type entity struct {
	*Entity
	announcement *announcement
	beacons      []*beacon
	availability availability
	// wentAway is when it last became unavailable.
	wentAway time.Time
	channels []channel
}

// channel is a Value with its reader and its running state.
type channel struct {
	*Value
	entity *entity
	// reader is nil if the value cannot be read.
	reader Reader
	// held identifies the channel's held series in the store.
	held protocol.Device
	// offAt is when OffDelay is over, and is zero unless that runs.
	offAt time.Time
	// isBehind is true if the channel has yet to read the last message of its topic.
	isBehind bool
}

func (a *announcement) eachChannel(yield func(*channel) bool) {
	for i := range a.entities {
		for j := range a.entities[i].channels {
			if !yield(&a.entities[i].channels[j]) {
				return
			}
		}
	}
}

// Put replaces what a topic has announced before. Held values go on if their series stay the same.
func (c *Catalog) Put(topic string, announced Announcement) error {
	old := c.announcements[topic]
	if old != nil && reflect.DeepEqual(old.Announcement, announced) {
		c.repeat(old)
		return nil
	}
	growth := announced.size(topic)
	if old != nil {
		growth -= old.size(topic)
	}
	if !c.makeRoom(growth) {
		return errFull
	}
	// Making room may have removed the old one.
	old = c.announcements[topic]
	c.problems.clear(topic)
	a := c.add(topic, announced)
	for ch := range a.eachChannel {
		ch.isBehind = true
	}
	if old != nil {
		c.handOver(old, a)
		c.drop(old)
	}
	c.mergeDevice(a.device, announced.Device)
	c.claimTopics(a)
	if announced.MayGrow {
		c.unsettle(a, c.now.Add(settleTime))
	} else {
		c.settle(a)
	}
	return nil
}

// repeat takes an announcement that has not changed, as each one comes again at a restart.
func (c *Catalog) repeat(a *announcement) {
	c.problems.clear(a.topic)
	for i := range a.entities {
		c.reportUnreadable(&a.entities[i])
	}
	c.refresh(a.device)
}

// Remove forgets what a topic has announced, and ends its held values.
func (c *Catalog) Remove(topic string) {
	a := c.announcements[topic]
	if a == nil {
		return
	}
	for ch := range a.eachChannel {
		c.endHolds(&ch.held)
	}
	delete(c.announcements, a.topic)
	c.problems.clear(a.topic)
	c.unsaved.Note(announcementPrefix + a.topic)
	c.drop(a)
}

// add links an announcement into the catalog. It changes no series.
func (c *Catalog) add(topic string, announced Announcement) *announcement {
	a := &announcement{Announcement: announced, topic: strings.Clone(topic), entities: make([]entity, len(announced.Entities))}
	c.join(a)
	c.texts.share(a)
	for i := range a.entities {
		e := &a.entities[i]
		*e = entity{Entity: &a.Entities[i], announcement: a, channels: make([]channel, len(a.Entities[i].Values))}
		c.follow(e)
		for j := range e.channels {
			c.open(e, j)
		}
	}
	c.announcements[a.topic] = a
	c.memory += a.size(a.topic)
	c.unsaved.Note(announcementPrefix + a.topic)
	return a
}

func (c *Catalog) open(e *entity, index int) {
	ch := &e.channels[index]
	v := &e.Values[index]
	*ch = channel{Value: v, entity: e, held: protocol.Device{
		Source: sourceOf(e, v),
		Owner:  e.announcement.device.ID,
		Hold:   min(cmp.Or(v.Expiry, defaultHold), longestHold),
	}}
	ch.reader, _ = c.newReader(v.Source) // reportUnreadable tells of an error.
	if ch.reader != nil {
		r := c.readers.of(v.Source.Topic)
		r.channels = append(r.channels, ch)
		v.Source.Topic = r.filter
	}
}

// sourceOf stays the same from one announcement to the next, and differs from every topic, since none has a NUL.
func sourceOf(e *entity, v *Value) string {
	digest := fnv.New64a()
	digest.Write([]byte(e.ID + "\x00" + v.Metric.Name))
	return e.announcement.topic + "\x00" + string(digest.Sum(nil))
}

func (c *Catalog) newReader(source Source) (Reader, error) {
	if topic.ValidateFilter(source.Topic) != nil {
		return nil, errors.New("the topic that it names is not valid")
	}
	return c.dialect.NewReader(source.Format)
}

// drop undoes add, but for the entry in announcements.
func (c *Catalog) drop(a *announcement) {
	for ch := range a.eachChannel {
		delete(c.turningOff, ch)
		if ch.reader != nil {
			c.readers.removeChannel(ch)
		}
	}
	for i := range a.entities {
		c.unfollow(&a.entities[i])
	}
	delete(c.settling, a)
	c.leave(a)
	c.memory -= a.size(a.topic)
}

// handOver ends the held values of the old announcement that the new one would not give again.
func (c *Catalog) handOver(old, a *announcement) {
	successors := map[string]*channel{}
	for ch := range a.eachChannel {
		successors[ch.held.Source] = ch
	}
	for ch := range old.eachChannel {
		next := successors[ch.held.Source]
		if next == nil || next.reader == nil || a.device != old.device || next.Metric != ch.Metric || !slices.Equal(next.States, ch.States) {
			c.endHolds(&ch.held)
			continue
		}
		next.isBehind = ch.isBehind || next.Source != ch.Source
		if next.OffDelay > 0 {
			c.setOffAt(next, ch.offAt)
		}
	}
}

// claimTopics takes the topics of a new announcement from the profiles, and reads the availability that came before it.
func (c *Catalog) claimTopics(a *announcement) {
	for i := range a.entities {
		e := &a.entities[i]
		c.reportUnreadable(e)
		for _, b := range e.beacons {
			c.host.Claim(b.Topic)
			c.hearWaiting(b)
		}
		if e.availability == unavailable {
			c.endValues(e)
		}
	}
	for ch := range a.eachChannel {
		if ch.reader != nil {
			c.host.Claim(ch.Source.Topic)
			// Its failures may have come from the announcement before.
			c.host.Unblock(ch.Source.Topic)
		}
	}
}

// unsettle has an announcement wait for its further parts.
func (c *Catalog) unsettle(a *announcement, until time.Time) {
	c.settling[a] = until
	if !a.Device.IsImplied {
		a.device.isSettled = false
	}
}

func (c *Catalog) isSettling(a *announcement) bool {
	_, isSettling := c.settling[a]
	return isSettling
}

// settle reads the values that have waited for an announcement, and describes its device.
func (c *Catalog) settle(a *announcement) {
	delete(c.settling, a)
	c.unsaved.Note(announcementPrefix + a.topic)
	if !a.Device.IsImplied {
		a.device.isSettled = true
	}
	c.describe(a.device)
	for i := range a.entities {
		c.catchUp(&a.entities[i])
	}
}

// catchUp has the channels of an available entity read what they have missed.
func (c *Catalog) catchUp(e *entity) {
	if c.isSettling(e.announcement) || e.availability == unavailable {
		return
	}
	for i := range e.channels {
		if ch := &e.channels[i]; ch.isBehind && ch.reader != nil {
			c.replays = append(c.replays, ch)
		}
	}
}

func (c *Catalog) reportUnreadable(e *entity) {
	var sources []Source
	if len(e.beacons) < len(e.Availability) {
		sources = slices.Clone(e.Availability)
	}
	for _, ch := range e.channels {
		if ch.reader == nil {
			sources = append(sources, ch.Source)
		}
	}
	for _, source := range sources {
		_, err := c.newReader(source)
		if err == nil {
			continue
		}
		c.problems.add(protocol.Problem{Topic: e.announcement.topic, Entity: e.ID, Reason: err.Error()})
		c.failures = append(c.failures, &outcome.Failure{
			Cause:   outcome.CauseExpression,
			Summary: "an announced template or topic cannot be used; the status page lists it",
			Detail:  e.ID + ": " + err.Error(),
		})
	}
}

// makeRoom reports whether the catalog can grow, if need be at the cost of devices that have long been silent.
func (c *Catalog) makeRoom(growth int) bool {
	if c.memory+growth <= c.maxMemory || c.now.Before(c.nextSweep) {
		return growth <= 0 || c.memory+growth <= c.maxMemory
	}
	c.nextSweep = c.now.Add(sweepInterval)
	for _, topic := range slices.Sorted(maps.Keys(c.announcements)) {
		d := c.announcements[topic].device
		if d.heard.IsZero() {
			// It was restored, and its silence starts now.
			d.heard = c.now
		}
		if c.now.Sub(d.heard) > evictableSilence {
			c.Remove(topic)
		}
	}
	return c.makeRoom(growth)
}

func (c *Catalog) setOffAt(ch *channel, at time.Time) {
	if ch.offAt.Equal(at) {
		return
	}
	ch.offAt = at
	c.unsaved.Note(announcementPrefix + ch.entity.announcement.topic)
	if at.IsZero() {
		delete(c.turningOff, ch)
	} else {
		c.turningOff[ch] = struct{}{}
	}
}
