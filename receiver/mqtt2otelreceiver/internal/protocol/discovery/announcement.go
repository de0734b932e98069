// Package discovery is what the protocols share by which devices announce their own readings.
//
// A protocol turns its messages into announcements, and says how a payload is read. The catalog does the rest:
// it finds the entities of each topic, follows their availability, describes their devices, and ends their held values.
package discovery

import (
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Announcement is what one topic says of a device and its entities. It is saved as JSON, so its fields must keep their names.
// None of its texts may share memory with a message.
type Announcement struct {
	Device   Device
	Entities []Entity
	// MayGrow is true if further messages may be about to complete it. Values that came before it then wait for a moment.
	MayGrow bool `json:",omitzero"`
}

// maxNameLength keeps the attributes of a series within their limit.
const maxNameLength = 255

// NameOf makes a name or an ID from a text of a message. The result has memory of its own.
func NameOf(text string) string {
	return strings.Clone(value.Cut(strings.TrimSpace(text), maxNameLength))
}

// Device is as one announcement describes it. Another may add what this one leaves empty.
type Device struct {
	ID                                       string
	Name, Area, Manufacturer, Model, Version string `json:",omitzero"`
	// IsImplied is true if the announcement names no device, so that there is nothing to say in device.info.
	IsImplied bool `json:",omitzero"`
}

// Entity is a part of a device that is available or not as a whole.
type Entity struct {
	ID string
	// Name, Component and Category are only for expressions to read.
	Name, Component, Category string `json:",omitzero"`
	// Availability has sources that give true or false.
	Availability []Source `json:",omitzero"`
	Mode         Mode     `json:",omitzero"`
	Values       []Value  `json:",omitzero"`
}

// Mode says how several sources of availability combine. Those that have not been heard do not count.
type Mode uint8

// The modes.
const (
	Latest Mode = iota
	All
	Any
)

// Value is one reading of an entity.
type Value struct {
	Source Source
	Metric Metric
	// Class is only for expressions to read.
	Class      string           `json:",omitzero"`
	Conversion *unit.Conversion `json:",omitzero"`
	// States lists the words of a metric of the type State.
	States []string `json:",omitzero"`
	// Expiry is the silence on the topic after which the value ends, if that is announced.
	Expiry time.Duration `json:",omitzero"`
	// OffDelay is the time after a 1 at which the value turns 0.
	OffDelay time.Duration `json:",omitzero"`
}

// Source is a topic filter, and the way in which its payloads are read.
type Source struct {
	Topic  string
	Format Format
}

// Format is what a protocol needs to make a Reader. The catalog only compares and saves it.
type Format struct {
	Kind              string
	Template, On, Off string `json:",omitzero"`
}

// Reader gives an absent value for a payload that says nothing, and null for one that says that there is no reading.
// Its errors hold no text from the payload.
type Reader func(*Payload) (value.Value, error)

// The memory of the catalog's structures, beside their texts.
const (
	announcementSize = 450
	entitySize       = 250
	valueSize        = 500
	sourceSize       = 150
	// templateGrowth is about how much larger a compiled template is than its text.
	templateGrowth = 8
)

// size estimates the memory that the catalog needs for the announcement.
func (a *Announcement) size(topic string) int {
	d := &a.Device
	size := announcementSize + len(topic) + len(d.ID) + len(d.Name) + len(d.Area) + len(d.Manufacturer) + len(d.Model) + len(d.Version)
	for i := range a.Entities {
		e := &a.Entities[i]
		size += entitySize + len(e.ID) + len(e.Name) + len(e.Component) + len(e.Category)
		for _, source := range e.Availability {
			size += sourceSize + source.size()
		}
		for _, v := range e.Values {
			size += valueSize + len(topic) + len(e.ID) + v.Source.size() + 2*len(v.Metric.Name) + len(v.Metric.Unit) + len(v.Class)
			for _, state := range v.States {
				size += len(state) + 16
			}
		}
	}
	return size
}

func (s Source) size() int {
	return len(s.Topic) + templateGrowth*len(s.Format.Template) + len(s.Format.On) + len(s.Format.Off)
}
