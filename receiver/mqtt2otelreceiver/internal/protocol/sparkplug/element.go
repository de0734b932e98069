package sparkplug

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// elementKeys are the keys of an Element, in the order in which they are written.
var elementKeys = [...]string{
	"name", "value", "text", "list", "type", "unit", "timestamp", "quality", "historical", "transient",
	"properties",
}

// Element is one metric of a message, joined with what its birth said of it. Rules read it as a map.
// A key's value is worked out when it is read, so an array costs nothing to a rule that passes over it.
type Element struct {
	table *table
	// properties are this message's own.
	properties []byte
	raw        rawValue
	inherited
	definition index
	datatype   datatype
}

// inherited is what a metric takes from its payload or its template instance, unless it has its own.
type inherited struct {
	timestamp uint64
	// quality is nil for a good one.
	quality                   *value.Value
	isHistorical, isTransient bool
}

// Leaf returns the name and unit that the birth gave the metric. It stays the same from one birth to the next.
func (e *Element) Leaf() string { return e.table.leaf(e.definition) }

// Name returns the name that the birth gave the metric.
func (e *Element) Name() string { return e.table.name(e.definition) }

// IsAmbiguous implements protocol.Reading.
func (e *Element) IsAmbiguous(unit string, isCounter bool) bool {
	return e.table.isAmbiguous(e.definition, suffixes{unit: unit, isCounter: isCounter})
}

// Historical reports whether the metric is backfill.
func (e *Element) Historical() bool { return e.isHistorical }

// Get returns the value of a key, which is null if the metric has none, and absent if there is no such key.
func (e *Element) Get(key string, budget *value.Budget) (value.Value, error) {
	switch key {
	case "name":
		return value.NewText(e.table.name(e.definition)), nil
	case "value":
		return e.raw.number(e.datatype), nil
	case "text":
		return e.raw.text(e.datatype), nil
	case "list":
		return e.list(budget)
	case "type":
		return textOrNull(datatypeNames[e.datatype]), nil
	case "unit":
		return e.unit(), budget.Spend(len(e.properties))
	case "timestamp":
		return timeOrNull(e.timestamp), nil
	case "quality":
		if e.quality != nil {
			return *e.quality, nil
		}
		return value.NewDouble(goodQuality), nil
	case "historical":
		return value.NewBool(e.isHistorical), nil
	case "transient":
		return value.NewBool(e.isTransient || e.table.definitions[e.definition].isTransient), nil
	case "properties":
		return e.allProperties(budget)
	}
	return value.Value{}, nil
}

// Value returns the map of all keys.
func (e *Element) Value(budget *value.Budget) (value.Value, error) { return build(budget, e.write) }

func (e *Element) write(w *writer) {
	w.Begin(value.Map)
	for i := 0; i < len(elementKeys) && w.proceed(); i++ {
		v, err := e.Get(elementKeys[i], w.budget)
		w.fail(err)
		w.Put(elementKeys[i], v)
	}
	w.End()
}

func (e *Element) list(budget *value.Budget) (value.Value, error) {
	var write func(*writer)
	switch {
	case e.datatype.isArray() && e.raw.slot == bytesSlot:
		write = func(w *writer) { w.writeArray(e.raw.content, e.datatype) }
	case e.datatype == typeDataSet && e.raw.slot == dataSetSlot:
		write = func(w *writer) { w.writeDataSet(e.raw.content) }
	default:
		return value.NewNull(), nil
	}
	if err := budget.Spend(len(e.raw.content)); err != nil {
		return value.Value{}, err
	}
	return build(budget, write)
}

func (e *Element) unit() value.Value {
	unit := e.table.unit(e.definition)
	if len(e.properties) > 0 {
		_ = eachProperty(e.properties, func(p property) error { // The decoder has checked them.
			if string(p.key) == unitKey {
				unit = p.raw.scalar(p.datatype).String()
			}
			return nil
		})
	}
	return textOrNull(unit)
}

func (e *Element) allProperties(budget *value.Budget) (value.Value, error) {
	span := e.table.definitions[e.definition].properties
	if span.start == span.end && len(e.properties) == 0 {
		return value.NewNull(), nil
	}
	return build(budget, func(w *writer) { w.writeProperties(e.table.properties[span.start:span.end], e.properties) })
}
