package discovery

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// reading is the point at hand, as expressions read it. It implements protocol.Record.
type reading struct {
	point   protocol.Point
	device  *device
	channel *channel
}

// noChannel is that of a device's own points.
var noChannel = &channel{Value: &Value{}, entity: &entity{Entity: &Entity{}}}

// texts has the keys of element.value, but for value. What is not announced is empty, so that a comparison with it needs no guard.
var texts = map[string]func(*reading) string{
	"name":         func(r *reading) string { return r.point.Name },
	"unit":         func(r *reading) string { return r.point.Unit },
	"type":         func(r *reading) string { return r.point.Type.Name },
	"entity":       func(r *reading) string { return r.channel.entity.ID },
	"entity_name":  func(r *reading) string { return r.channel.entity.Name },
	"component":    func(r *reading) string { return r.channel.entity.Component },
	"category":     func(r *reading) string { return r.channel.entity.Category },
	"device_class": func(r *reading) string { return r.channel.Class },
	"topic":        func(r *reading) string { return r.channel.Source.Topic },
	"device":       func(r *reading) string { return cmp.Or(r.device.Name, r.device.ID) },
	"device_id":    func(r *reading) string { return r.device.ID },
	"area":         func(r *reading) string { return r.device.Area },
	"manufacturer": func(r *reading) string { return r.device.Manufacturer },
	"model":        func(r *reading) string { return r.device.Model },
	"version":      func(r *reading) string { return r.device.Version },
}

var textKeys = slices.Sorted(maps.Keys(texts))

func (r *reading) Get(key string, _ *value.Budget) (value.Value, error) {
	switch {
	case key == "value":
		return r.point.Value, nil
	case texts[key] == nil:
		return value.Value{}, nil
	}
	return value.NewText(texts[key](r)), nil
}

func (r *reading) Value(budget *value.Budget) (value.Value, error) {
	var b value.Builder
	b.Begin(value.Map)
	b.Put("value", r.point.Value)
	for _, key := range textKeys {
		b.Put(key, value.NewText(texts[key](r)))
	}
	b.End()
	return b.Value(), budget.Allocate(b.Len())
}
