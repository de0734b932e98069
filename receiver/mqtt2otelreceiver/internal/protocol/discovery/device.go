package discovery

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// refreshInterval keeps the repeated announcements of one device from each giving its own points again.
const refreshInterval = time.Minute

// device is what all announcements with one device ID say together.
type device struct {
	Device
	announcements []*announcement
	// entities counts those of each availability.
	entities [3]int
	// heard is the time of its last announcement or value.
	heard time.Time

	// info and online identify the series device.info and device.online in the store.
	info, online protocol.Device
	// isSettled is true once an announcement that describes it is complete.
	isSettled bool
	// hasInfo is true while device.info is held, and shown is the value of device.online. described is when either was last exported.
	hasInfo   bool
	shown     availability
	described time.Time
	isQueued  bool
}

// availability is that of the device as a whole, which is online while any entity is known to be available.
func (d *device) availability() availability {
	switch {
	case d.entities[available] > 0:
		return available
	case d.entities[unavailable] > 0:
		return unavailable
	}
	return unheard
}

// owns reports whether this shard exports a device. Every shard follows the announcements and the availability of all.
func (c *Catalog) owns(d *device) bool { return c.host.Owns(shard.Whole.With(d.ID)) }

// appendAttributes appends them in the order of their keys, which spares the store sorting them.
func (d *device) appendAttributes(set attribute.Set) attribute.Set {
	if d.Area != "" {
		set = append(set, attribute.Pair{Key: areaKey, Value: value.NewText(d.Area)})
	}
	return append(set,
		attribute.Pair{Key: deviceKey, Value: value.NewText(cmp.Or(d.Name, d.ID))},
		attribute.Pair{Key: deviceIDKey, Value: value.NewText(d.ID)})
}

// OfDevice yields the announcements of a device with their topics. The caller must not change them.
func (c *Catalog) OfDevice(id string) iter.Seq2[string, *Announcement] {
	return func(yield func(string, *Announcement) bool) {
		d := c.devices[id]
		for i := 0; d != nil && i < len(d.announcements); i++ {
			if !yield(d.announcements[i].topic, &d.announcements[i].Announcement) {
				return
			}
		}
	}
}

func (c *Catalog) join(a *announcement) {
	d := c.devices[a.Device.ID]
	if d == nil {
		source := "\x00" + c.plan.protocol.Name + "\x00" + a.Device.ID
		d = &device{
			Device: a.Device,
			info:   protocol.Device{Source: source + "\x00info", Owner: a.Device.ID, Online: true},
			online: protocol.Device{Source: source + "\x00online", Owner: a.Device.ID, Online: true},
		}
		c.devices[d.ID] = d
	}
	d.announcements = append(d.announcements, a)
	d.heard = c.now
	a.device = d
}

func (c *Catalog) leave(a *announcement) {
	d := a.device
	d.announcements = without(d.announcements, a)
	if len(d.announcements) > 0 {
		c.describe(d)
		return
	}
	c.endOwnSeries(d)
	delete(c.devices, d.ID)
}

func without[T comparable](list []T, gone T) []T {
	index := slices.Index(list, gone)
	return slices.Delete(list, index, index+1)
}

// mergeDevice takes what an announcement says of its device, and ends the series whose attributes that changes.
func (c *Catalog) mergeDevice(d *device, announced Device) {
	old := d.Device
	if len(d.announcements) > 1 {
		announced = Device{
			ID:           old.ID,
			Name:         cmp.Or(announced.Name, old.Name),
			Area:         cmp.Or(announced.Area, old.Area),
			Manufacturer: cmp.Or(announced.Manufacturer, old.Manufacturer),
			Model:        cmp.Or(announced.Model, old.Model),
			Version:      cmp.Or(announced.Version, old.Version),
			IsImplied:    announced.IsImplied && old.IsImplied,
		}
	}
	if announced == old {
		return
	}
	d.Device = announced
	for _, a := range d.announcements {
		c.unsaved.Note(announcementPrefix + a.topic)
	}
	c.endHolds(&d.info)
	d.hasInfo = false
	if announced.Name != old.Name || announced.Area != old.Area {
		c.relabel(d, old.Name != "" && announced.Name != old.Name)
	}
}

// relabel ends all series of a device. Unless it was renamed, its description was only completed, and its last values are read again.
func (c *Catalog) relabel(d *device, isRenamed bool) {
	c.endOwnSeries(d)
	for _, a := range d.announcements {
		for i := range a.entities {
			c.endValues(&a.entities[i])
		}
		if isRenamed {
			continue
		}
		for ch := range a.eachChannel {
			ch.isBehind = true
		}
		for i := range a.entities {
			c.catchUp(&a.entities[i])
		}
	}
}

func (c *Catalog) endOwnSeries(d *device) {
	c.endHolds(&d.info)
	c.endHolds(&d.online)
	d.hasInfo = false
	d.shown = unheard
}

// refresh gives the device's own points again, since the rule's attributes may have changed since they were last given.
func (c *Catalog) refresh(d *device) {
	d.heard = c.now
	if c.now.Sub(d.described) >= refreshInterval {
		d.hasInfo = false
		if d.availability() != unheard {
			d.shown = unheard
		}
		c.describe(d)
	}
}

// describe has the next run of the rule bring the device's own series up to date.
func (c *Catalog) describe(d *device) {
	if !d.isQueued {
		d.isQueued = true
		c.undescribed = append(c.undescribed, d)
	}
}
