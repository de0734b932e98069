package discovery

import (
	"cmp"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// reading is the point at hand, as expressions read it. It implements protocol.Record.
type reading struct {
	point  protocol.Point
	device *device
	// channel is nil for a point of the device itself.
	channel *channel
}

// readingKeys lists the keys of element.value, but for value.
var readingKeys = []string{
	"name", "unit", "type", "entity", "entity_name", "component", "device_class", "category", "topic",
	"device", "device_id", "area", "manufacturer", "model", "version",
}

// Get gives an empty text for what is not announced, so that a comparison with it needs no guard.
func (r *reading) Get(key string, _ *value.Budget) (value.Value, error) {
	if key == "value" {
		return r.point.Value, nil
	}
	text, found := r.text(key)
	if !found {
		return value.Value{}, nil
	}
	return value.NewText(text), nil
}

// noChannel has the keys that a device's own points lack.
var noChannel = &channel{Value: &Value{}, entity: &entity{Entity: &Entity{}}}

func (r *reading) text(key string) (text string, found bool) {
	ch := cmp.Or(r.channel, noChannel)
	switch key {
	case "name":
		return r.point.Name, true
	case "unit":
		return r.point.Unit, true
	case "type":
		return r.point.Type.Name, true
	case "entity":
		return ch.entity.ID, true
	case "entity_name":
		return ch.entity.Name, true
	case "component":
		return ch.entity.Component, true
	case "device_class":
		return ch.Class, true
	case "category":
		return ch.entity.Category, true
	case "topic":
		return ch.Source.Topic, true
	case "device":
		return cmp.Or(r.device.Name, r.device.ID), true
	case "device_id":
		return r.device.ID, true
	case "area":
		return r.device.Area, true
	case "manufacturer":
		return r.device.Manufacturer, true
	case "model":
		return r.device.Model, true
	case "version":
		return r.device.Version, true
	}
	return "", false
}

func (r *reading) Value(budget *value.Budget) (value.Value, error) {
	var b value.Builder
	b.Begin(value.Map)
	b.Put("value", r.point.Value)
	for _, key := range readingKeys {
		text, _ := r.text(key)
		b.Put(key, value.NewText(text))
	}
	b.End()
	return b.Value(), budget.Allocate(b.Len())
}
