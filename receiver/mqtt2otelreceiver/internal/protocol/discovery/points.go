package discovery

import (
	"errors"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Points implements protocol.PointCatalog.
func (c *Catalog) Points(budget *value.Budget, yield func(*protocol.Point) bool) {
	for _, failure := range c.failures {
		if !yield(&protocol.Point{Failure: failure}) {
			return
		}
	}
	if c.turnedOff != nil && !yield(c.pointOf(c.turnedOff, value.NewBool(false))) {
		return
	}
	if c.readMessage(budget, yield) && c.readWaiting(budget, yield) {
		c.describeDevices(yield)
	}
}

func (c *Catalog) readMessage(budget *value.Budget, yield func(*protocol.Point) bool) bool {
	if len(c.read) == 0 {
		return true
	}
	c.payload.reset(c.received.Payload)
	for _, ch := range c.read {
		ch.entity.announcement.device.heard = c.now
		// A broker sends retained messages in any order, so the rest of the announcement may be about to come.
		ch.isBehind = ch.entity.availability == unavailable || c.received.Retained && c.isSettling(ch.entity.announcement)
		if !ch.isBehind && !yield(c.readPayload(ch, c.now, budget)) {
			return false
		}
	}
	return true
}

func (c *Catalog) readWaiting(budget *value.Budget, yield func(*protocol.Point) bool) bool {
	var loaded *waitingValue
	for _, ch := range c.replays {
		if !ch.isBehind || ch.entity.availability == unavailable || !c.owns(ch.entity.announcement.device) {
			continue
		}
		ch.isBehind = false
		w := c.waiting.get(ch.Source.Topic, c.now)
		if w == nil || ch.entity.isOutdated(w) || c.now.Sub(w.at) >= ch.held.Hold {
			continue
		}
		if w != loaded {
			loaded = w
			c.payload.reset(string(w.payload))
		}
		if !yield(c.readPayload(ch, w.at, budget)) {
			return false
		}
	}
	return true
}

// readPayload has a channel read the payload at hand, which arrived at a time.
func (c *Catalog) readPayload(ch *channel, at time.Time, budget *value.Budget) *protocol.Point {
	v, err := c.payload.read(ch.reader, budget)
	if ch.Metric.Type == State && v.Kind() == value.Text && !slices.Contains(ch.States, v.Raw()) {
		v = value.Value{}
	}
	if v.Kind() == value.Absent && ch.Expiry > 0 {
		// Any message on the topic shows that the device is there.
		c.host.Series(ch.held).ExtendHolds()
	}
	if v.Kind() != value.Absent && ch.OffDelay > 0 {
		v = c.delayOff(ch, v, at)
	}
	if v.IsNumber() && ch.Conversion != nil {
		v = value.NewDouble(ch.Conversion.Apply(v.Float()))
	}
	point := c.pointOf(ch, v)
	if err != nil {
		point.Failure = &outcome.Failure{Cause: outcome.CauseExpression, Summary: err.Error(), Detail: "in the entity " + ch.entity.ID}
		if errors.Is(err, ErrNotNumeric) {
			point.Failure.Cause = outcome.CauseNotNumeric
		}
	}
	return point
}

// delayOff starts or stops a channel's OffDelay, and returns the value that holds now.
func (c *Catalog) delayOff(ch *channel, v value.Value, at time.Time) value.Value {
	offAt := at.Add(ch.OffDelay)
	if v.Bool() && offAt.After(c.now) {
		c.setOffAt(ch, offAt)
		return v
	}
	c.setOffAt(ch, time.Time{})
	if v.IsNil() {
		return v
	}
	return value.NewBool(false)
}

func (c *Catalog) pointOf(ch *channel, v value.Value) *protocol.Point {
	p := c.newPoint(ch.entity.announcement.device, ch.Metric.Name, ch.Metric.Type.series(), v, &ch.held)
	p.Label = ch.entity.ID
	p.Unit = ch.Metric.Unit
	p.MayFall = ch.Metric.Type == Sum
	p.States = ch.States
	p.Attributes = append(p.Attributes, attribute.Pair{Key: entityKey, Value: value.NewText(ch.entity.ID)})
	c.reading.channel = ch
	return p
}

func (c *Catalog) newPoint(d *device, name string, typ *series.Type, v value.Value, held *protocol.Device) *protocol.Point {
	r := &c.reading
	r.device = d
	r.channel = noChannel
	attributes := d.appendAttributes(r.point.Attributes[:0])
	r.point = protocol.Point{Label: d.ID, Name: name, Type: typ, Value: v, Attributes: attributes, Device: held, Entity: r}
	return &r.point
}

func (c *Catalog) describeDevices(yield func(*protocol.Point) bool) {
	for len(c.undescribed) > 0 {
		d := c.undescribed[0]
		c.undescribed = c.undescribed[1:]
		d.isQueued = false
		if len(d.announcements) == 0 || !c.owns(d) {
			continue
		}
		if !d.hasInfo && d.isSettled && !d.IsImplied && !yield(c.infoPoint(d)) {
			return
		}
		if d.shown != d.availability() && !yield(c.onlinePoint(d)) {
			return
		}
	}
}

func (c *Catalog) infoPoint(d *device) *protocol.Point {
	d.hasInfo = true
	d.described = c.now
	p := c.newPoint(d, "device.info", infoType, value.NewInt(1), &d.info)
	for _, pair := range [][2]string{{"manufacturer", d.Manufacturer}, {"model", d.Model}, {"version", d.Version}} {
		if pair[1] != "" {
			p.Attributes = p.Attributes.Put(pair[0], value.NewText(pair[1]))
		}
	}
	return p
}

func (c *Catalog) onlinePoint(d *device) *protocol.Point {
	d.shown = d.availability()
	d.described = c.now
	v := value.NewBool(d.shown == available)
	if d.shown == unheard {
		// Its last entity with availability is gone.
		v = value.NewNull()
	}
	return c.newPoint(d, "device.online", series.Gauge, v, &d.online)
}
