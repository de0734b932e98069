package discovery

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The values that wait for an announcement get one part in waitingShare of limits.discovery_memory.
const waitingShare = 8

// Catalog implements protocol.PointCatalog and state.Part.
type Catalog struct {
	plan    *plan
	dialect Dialect

	// announcements is keyed by topic, and devices by ID.
	announcements map[string]*announcement
	devices       map[string]*device
	beacons       map[Source]*beacon
	facts         map[string]map[string]string
	readers       index
	texts         sharedTexts
	waiting       waitingRoom
	problems      problemList
	// memory is the estimated size of the announcements and facts.
	memory, maxMemory int
	nextSweep         time.Time
	// stamp is the arrival time of the last message. It always increases, so that it orders messages that arrive together.
	stamp time.Time
	// turningOff holds the channels whose OffDelay runs, and settling the announcements that may still grow.
	turningOff map[*channel]struct{}
	settling   map[*announcement]time.Time
	// unwanted lists the restored announcements that are of another prefix or past the limit. The next tick removes them.
	unwanted []string
	// undescribed lists the devices whose own points are due.
	undescribed []*device
	unsaved     record.Changed[string]

	// The rest is for the message at hand.
	host    protocol.Host
	now     time.Time
	message protocol.Message
	// received is set for a message with values. read lists the channels of its topic.
	received *message.Message
	read     []*channel
	// replays lists the channels that are to read a value from the waiting room. turnedOff is a channel whose OffDelay has just ended.
	replays   []*channel
	turnedOff *channel
	failures  []*outcome.Failure
	payload   Payload
	// budget is for availability, which is followed even while the rule is blocked.
	budget  *value.Budget
	reading reading
}

func newCatalog(p *plan) *Catalog {
	forWaiting := p.limits.DiscoveryMemory / waitingShare
	return &Catalog{
		plan:          p,
		dialect:       p.protocol.NewDialect(p.prefix),
		announcements: map[string]*announcement{},
		devices:       map[string]*device{},
		beacons:       map[Source]*beacon{},
		facts:         map[string]map[string]string{},
		readers:       index{byFilter: map[string]*readers{}},
		waiting:       waitingRoom{byTopic: map[string]*waitingValue{}, maxMemory: forWaiting},
		maxMemory:     p.limits.DiscoveryMemory - forWaiting,
		turningOff:    map[*channel]struct{}{},
		settling:      map[*announcement]time.Time{},
		payload:       Payload{maxDepth: p.limits.PayloadDepth},
		budget:        value.NewBudget(p.limits.PayloadSize),
	}
}

func (c *Catalog) begin(host protocol.Host, now time.Time) {
	c.host = host
	c.now = now
	c.message = protocol.Message{}
	c.budget.Renew()
}

// Observe implements protocol.Catalog.
func (c *Catalog) Observe(host protocol.Host, msg *message.Message) *protocol.Message {
	topics := &c.plan.topics
	if !strings.HasPrefix(msg.Topic, topics.Values) {
		return nil
	}
	c.begin(host, msg.Received)
	c.stamp = c.stamp.Add(1)
	if msg.Received.After(c.stamp) {
		c.stamp = msg.Received
	}
	isAnnouncement := topics.Announces(msg.Topic)
	if isAnnouncement {
		c.announce(msg)
	} else {
		c.Keep(msg)
	}
	if !c.receive(msg) && !isAnnouncement {
		return nil
	}
	return &c.message
}

// Keep has the message at hand wait for announcements of its topic. A Dialect calls it for a message that is also a value.
func (c *Catalog) Keep(msg *message.Message) { c.waiting.put(msg, c.stamp) }

// ErrIgnored marks the error of a Dialect for a message that the protocol says to pass over. It is listed, and is no failure.
var ErrIgnored = errors.New("the announcement is ignored")

func (c *Catalog) announce(msg *message.Message) {
	c.problems.clear(msg.Topic)
	c.host.Unblock(msg.Topic)
	c.message.Note = "this is an announcement"
	err := c.dialect.Announce(c, msg)
	if err == nil {
		return
	}
	c.problems.add(protocol.Problem{Topic: msg.Topic, Reason: err.Error()})
	c.message.Note = ""
	switch {
	case errors.Is(err, ErrIgnored):
		c.message.Note = err.Error()
	case errors.Is(err, errFull):
		c.failures = append(c.failures, &outcome.Failure{Cause: outcome.CauseLimit, Summary: err.Error()})
	default:
		c.failures = append(c.failures, &outcome.Failure{Cause: outcome.CauseDecode, Summary: err.Error()})
	}
}

// receive hands a message to the beacons and channels of its topic, and reports whether there are any.
func (c *Catalog) receive(msg *message.Message) bool {
	matched := c.readers.match(msg.Topic)
	if len(matched) == 0 {
		return false
	}
	c.received = msg
	// Availability comes first, since one message may bring an entity back and give its value.
	for _, r := range matched {
		if len(r.beacons) > 0 {
			c.payload.reset(msg.Payload)
		}
		for _, b := range r.beacons {
			c.hear(b, c.stamp)
		}
		c.read = append(c.read, r.channels...)
	}
	channels := len(c.read)
	c.read = slices.DeleteFunc(c.read, func(ch *channel) bool { return !c.owns(ch.entity.announcement.device) })
	if channels > 0 && len(c.read) == 0 {
		c.message.Note = "its device belongs to another shard"
	}
	return true
}

// Finish forgets the message at hand.
func (c *Catalog) Finish(protocol.Host, *protocol.Message) {
	c.received = nil
	c.read = c.read[:0]
	c.replays = nil
	c.turnedOff = nil
	c.failures = nil
}

// Lost implements protocol.Catalog.
func (*Catalog) Lost(host protocol.Host, _ string) {
	host.Warn("An announcement was dropped, so its entities are not known until the device sends it again or the receiver restarts")
}

// Items implements protocol.Catalog. All points go through the rule.
func (*Catalog) Items() []*series.Options { return nil }

// Reads implements protocol.PointCatalog.
func (c *Catalog) Reads(topic string) bool { return len(c.readers.match(topic)) > 0 }

// Filters implements protocol.PointCatalog.
func (c *Catalog) Filters() []string {
	if c.plan.topics.Values != "" {
		return []string{c.plan.topics.Values + "#"}
	}
	return slices.Concat(c.plan.topics.Filters, c.readers.filters())
}

// Problems implements protocol.PointCatalog.
func (c *Catalog) Problems() []protocol.Problem { return c.problems.all() }

// Tick implements protocol.Catalog.
func (c *Catalog) Tick(_ protocol.Host, now time.Time) { c.waiting.expire(now) }

// RunDue implements protocol.PointCatalog.
func (c *Catalog) RunDue(host protocol.Host, now time.Time, isLast bool, run func(*message.Message, *protocol.Message)) {
	c.begin(host, now)
	for _, topic := range c.unwanted {
		c.Remove(topic)
	}
	c.unwanted = nil
	for _, ch := range c.dueToTurnOff() {
		at := ch.offAt
		c.setOffAt(ch, time.Time{})
		if c.owns(ch.entity.announcement.device) {
			c.turnedOff = ch
			run(&message.Message{Topic: ch.Source.Topic, Received: at}, &c.message)
		}
	}
	for _, a := range c.dueToSettle(isLast) {
		c.settle(a)
		c.message.Note = "the announcement is complete"
		run(&message.Message{Topic: a.topic, Received: now}, &c.message)
	}
}

func (c *Catalog) dueToTurnOff() []*channel {
	var due []*channel
	for ch := range c.turningOff {
		if !ch.offAt.After(c.now) {
			due = append(due, ch)
		}
	}
	slices.SortFunc(due, func(a, b *channel) int {
		return cmp.Or(a.offAt.Compare(b.offAt), cmp.Compare(a.held.Source, b.held.Source))
	})
	return due
}

func (c *Catalog) dueToSettle(isLast bool) []*announcement {
	var due []*announcement
	for a, until := range c.settling {
		if isLast || !until.After(c.now) {
			due = append(due, a)
		}
	}
	slices.SortFunc(due, func(a, b *announcement) int { return cmp.Compare(a.topic, b.topic) })
	return due
}

// endHolds ends the held series of a channel, or one of a device's own.
func (c *Catalog) endHolds(held *protocol.Device) {
	c.host.Series(*held).EndHolds(func(series.Held) bool { return true })
}
