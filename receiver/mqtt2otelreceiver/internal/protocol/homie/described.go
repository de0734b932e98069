package homie

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
)

// describedDevice is one of version 5, which describes itself in one JSON document.
type describedDevice struct {
	catalog *discovery.Catalog
	// start is that of the topics of all such devices.
	start, id string
}

type description struct {
	Name, Type string
	// Root is the ID of the device that holds the connection, if that is another.
	Root  string
	Nodes map[string]struct {
		Properties map[string]property
	}
}

var errDescription = errors.New("the description is not a JSON object as Homie 5 defines it, so the one before it stays")

func (d describedDevice) take(attribute, payload string) error {
	topic := d.start + d.id + "/$description"
	switch {
	case payload == "" && (attribute == "$description" || attribute == "$state"):
		d.catalog.Remove(topic)
		return nil
	case attribute != "$description":
		return nil
	}
	var described description
	err := json.Unmarshal([]byte(payload), &described)
	// A field of the wrong type costs only itself.
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	if err != nil && (!isMismatch || mismatch.Field == "") {
		return errDescription
	}
	return d.catalog.Put(topic, d.announcement(&described))
}

func (d describedDevice) announcement(described *description) discovery.Announcement {
	availability := []discovery.Source{stateOf(d.start + d.id)}
	if described.Root != "" {
		// Only the root has a last will.
		availability = append(availability, stateOf(d.start+discovery.NameOf(described.Root)))
	}
	announced := discovery.Announcement{
		Device: discovery.Device{
			ID:    discovery.NameOf(d.id),
			Name:  discovery.NameOf(described.Name),
			Model: discovery.NameOf(described.Type),
		},
		// This entity lets a device with no numbers be online too.
		Entities: []discovery.Entity{{Availability: availability, Mode: discovery.All}},
	}
	for _, node := range slices.Sorted(maps.Keys(described.Nodes)) {
		properties := described.Nodes[node].Properties
		for _, id := range slices.Sorted(maps.Keys(properties)) {
			if e, gives := properties[id].entity(d.start+d.id, node, id); gives {
				e.Availability = availability
				e.Mode = discovery.All
				announced.Entities = append(announced.Entities, e)
			}
		}
	}
	return announced
}
