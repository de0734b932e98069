package sparkplug

import (
	"sync/atomic"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The attributes that name a node or device.
const (
	groupKey  = "group"
	nodeKey   = "node"
	deviceKey = "device"
)

// Catalog implements protocol.Catalog and state.Part.
// It turns what its tracker hears of births and deaths into changes of the held series.
type Catalog struct {
	tracker *Tracker
	online  onlineGauge
	gaps    atomic.Int64
	// document is the tracker's method. Binding it once saves an allocation for each message.
	document func(*value.Budget) (value.Value, error)

	// The rest is for the call at hand.
	host    protocol.Host
	message protocol.Message
	// born is true if the message gave a new table.
	born bool
}

func newCatalog(set Settings) *Catalog {
	c := &Catalog{online: newOnlineGauge()}
	set.Effects = c
	c.tracker = NewTracker(set)
	c.document = c.tracker.Document
	return c
}

// SequenceGaps returns the number of gaps in the nodes' sequence numbers. Any goroutine may call it.
func (c *Catalog) SequenceGaps() int64 { return c.gaps.Load() }

// UnbornNodes returns the number of nodes that send data, but whose birth was missed. Any goroutine may call it.
func (c *Catalog) UnbornNodes() int64 { return c.tracker.Unborn() }

// Changes implements state.Part.
func (c *Catalog) Changes(yield func(key string, record []byte)) { c.tracker.Changes(yield) }

// All implements state.Part.
func (c *Catalog) All(yield func(key string, record []byte)) { c.tracker.All(yield) }

// Restore implements state.Part.
func (c *Catalog) Restore(key string, record []byte) error { return c.tracker.Restore(key, record) }

// Tick sends the rebirth requests whose turn has come.
func (c *Catalog) Tick(host protocol.Host, now time.Time) {
	c.host = host
	c.tracker.SendRequests(now)
}

// Observe implements protocol.Catalog.
func (c *Catalog) Observe(host protocol.Host, msg *message.Message) *protocol.Message {
	topic, ok := ParseTopic(msg.Topic)
	if !ok {
		return nil
	}
	c.host = host
	c.born = false
	observed := c.tracker.Observe(msg, topic)

	clear(c.message.Readings)
	readings := c.message.Readings[:0]
	elements, _ := c.tracker.Elements() // With an error there are none.
	for i := range elements {
		readings = append(readings, &elements[i])
	}
	c.message = protocol.Message{
		Skip:       skipReason(observed.Verdict, msg),
		Err:        observed.Err,
		Device:     c.device(topic.Entity()),
		Attributes: appendAttributes(c.message.Attributes[:0], topic.Entity()),
		Readings:   readings,
		Unknown:    observed.Unknown,
		Document:   c.document,
	}
	return &c.message
}

func skipReason(verdict Verdict, msg *message.Message) outcome.Reason {
	switch {
	case verdict == Ignore && msg.Retained:
		return outcome.SkipRetained
	case verdict == Ignore || msg.Payload == "":
		return outcome.SkipNoReading
	case verdict == NoBirth:
		return outcome.SkipNoBirth
	}
	return outcome.NotSkipped
}

func appendAttributes(attributes []protocol.Attribute, e Entity) []protocol.Attribute {
	attributes = append(attributes,
		protocol.Attribute{Key: groupKey, Value: e.Group, Level: 1},
		protocol.Attribute{Key: nodeKey, Value: e.Node, Level: 3})
	if e.Device != "" {
		attributes = append(attributes, protocol.Attribute{Key: deviceKey, Value: e.Device, Level: 4})
	}
	return attributes
}

// device charges a device's series to its node, so that a node with countless devices is the first to give way.
func (c *Catalog) device(e Entity) protocol.Device {
	// The wildcard stands for the message type. No topic can have one.
	source := "spBv1.0/" + e.Group + "/+/" + e.Node + "/" + e.Device
	return protocol.Device{
		Source: source,
		Owner:  source[:len(source)-len(e.Device)],
		Online: c.tracker.Online(e),
	}
}

// Finish ends the held series whose metrics a birth lacks. The others go on, even if their rule has not read the birth.
func (c *Catalog) Finish(host protocol.Host, msg *protocol.Message) {
	if !c.born {
		return
	}
	store := host.Series(msg.Device)
	store.EndHolds(func(h series.Held) bool {
		if host.IsFresh(h) || c.online.owns(h) {
			return false
		}
		declared, _ := msg.Find(h.Leaf)
		return !declared
	})
	store.ExtendHolds()
}

// Items implements protocol.Catalog.
func (c *Catalog) Items() []*series.Options { return []*series.Options{&c.online.options} }

// Follow implements protocol.Follower.
func (c *Catalog) Follow(host protocol.Host, changed protocol.Plan) {
	c.host = host
	tracking := changed.(*plan).tracking
	c.tracker.SetFilters(tracking.Wanted, tracking.Subscribed)
	c.tracker.KeepNodes(func(node Entity) bool { return host.Owns(shardKey(node)) })
}

// Lost implements protocol.Catalog.
func (c *Catalog) Lost(host protocol.Host, topic string) {
	c.host = host
	c.tracker.Lost(topic)
}

// Born lifts the blocks of a node or device, since its failures may have come from the old table.
func (c *Catalog) Born(e Entity, retained bool) {
	c.born = true
	types := nodeTypes
	if e.Device != "" {
		types = deviceTypes
	}
	for _, typ := range types {
		c.host.Unblock(e.topic(typ))
	}
	if !retained {
		c.host.Record(c.device(e), c.online.reading(e, 1))
	}
}

// Alive sets sparkplug.online to 1, and holds the values of a retained birth for as long as it stays so.
func (c *Catalog) Alive(e Entity) {
	device := c.device(e)
	c.host.Record(device, c.online.reading(e, 1))
	c.host.Series(device).ExtendHolds()
}

// AliasesStale ends the held values, whose changes can no longer be read.
func (c *Catalog) AliasesStale(e Entity) { c.endValues(e) }

// endValues ends the held series of a node or device, except sparkplug.online.
func (c *Catalog) endValues(e Entity) {
	c.host.Series(c.device(e)).EndHolds(func(h series.Held) bool { return !c.online.owns(h) })
}

// Died implements Effects.
func (c *Catalog) Died(e Entity) {
	c.endValues(e)
	c.host.Record(c.device(e), c.online.reading(e, 0))
}

// Orphaned marks the device as offline only at the next repeat of its held series, since its own birth usually follows at once.
func (c *Catalog) Orphaned(e Entity) {
	device := c.device(e)
	c.host.Series(device).LapseHolds()
	offline := c.online.reading(e, 0)
	offline.Deferred = true
	c.host.Record(device, offline)
}

// Forgotten implements Effects.
func (c *Catalog) Forgotten(e Entity) {
	c.host.Series(c.device(e)).EndHolds(func(series.Held) bool { return true })
}

// Gap implements Effects.
func (c *Catalog) Gap() { c.gaps.Add(1) }

// NoBirth implements Effects.
func (c *Catalog) NoBirth(Entity) {
	c.host.Warn("A Sparkplug node sends data, but the receiver has missed its birth, so what needs the birth is skipped; " +
		"restart the node, or set sparkplug.request_rebirth: true to have the receiver ask for births")
}

// Publish implements Effects.
func (c *Catalog) Publish(topic string, payload []byte) { c.host.Publish(topic, payload) }
