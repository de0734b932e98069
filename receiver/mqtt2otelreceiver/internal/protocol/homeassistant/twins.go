package homeassistant

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
)

// maxCompared bounds the announcements of one device among which a twin is looked for.
const maxCompared = 1000

// put adds an announcement. If another entity of its device would feed the same series, both get the levels of their topic as ID.
func (d *dialect) put(catalog *discovery.Catalog, topic, objectID string, announced discovery.Announcement) error {
	end := "/" + objectID + "/config"
	compared := 0
	for otherTopic, other := range catalog.OfDevice(announced.Device.ID) {
		compared++
		if compared > maxCompared {
			break
		}
		if otherTopic == topic || !strings.HasSuffix(otherTopic, end) || !d.isOfEntity(otherTopic) || !d.isOfEntity(topic) {
			continue
		}
		if areTwins(other, &announced) {
			if err := catalog.Put(otherTopic, d.withLongID(otherTopic, *other)); err != nil {
				return err
			}
			return catalog.Put(topic, d.withLongID(topic, announced))
		}
	}
	return catalog.Put(topic, announced)
}

func (d *dialect) isOfEntity(topic string) bool { return !strings.HasPrefix(topic, d.start+"device/") }

// areTwins reports whether two entities give one metric from different sources.
// With another device name or other availability, one of them is only what a renamed device has left on the broker.
func areTwins(a, b *discovery.Announcement) bool {
	isRenamed := a.Device.Name != b.Device.Name && a.Device.Name != "" && b.Device.Name != ""
	if isRenamed || !slices.Equal(a.Entities[0].Availability, b.Entities[0].Availability) {
		return false
	}
	for _, v := range a.Entities[0].Values {
		collides := func(w discovery.Value) bool { return v.Metric == w.Metric && v.Source != w.Source }
		if slices.ContainsFunc(b.Entities[0].Values, collides) {
			return true
		}
	}
	return false
}

func (d *dialect) withLongID(topic string, announced discovery.Announcement) discovery.Announcement {
	entity := announced.Entities[0]
	entity.ID = discovery.NameOf(strings.TrimSuffix(strings.TrimPrefix(topic, d.start), "/config"))
	announced.Entities = []discovery.Entity{entity}
	return announced
}
