package sparkplug

import (
	"cmp"
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	unitKey    = "engUnit"
	qualityKey = "Quality"
	// goodQuality is the code of OPC DA, which Sparkplug took over.
	goodQuality = 192
)

// property is one key of a property set, with its value.
type property struct {
	key      []byte
	raw      rawValue
	datatype datatype
}

// eachProperty visits the members of a property set, whose keys and values travel as two lists.
func eachProperty(set []byte, visit func(property) error) error {
	keys := reader{rest: set}
	values := reader{rest: set}
	for {
		hasKey := keys.seek(propertySetKeys)
		hasValue := values.seek(propertySetValues)
		if !hasKey || !hasValue {
			if err := cmp.Or(keys.err, values.err); err != nil || hasKey == hasValue {
				return err
			}
			return fmt.Errorf("%w: a property set does not have one value for each key", errMalformed)
		}
		p := property{key: keys.bytes()}
		if err := p.parseValue(values.bytes()); err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
	}
}

func (p *property) parseValue(encoded []byte) error {
	isNull := false
	r := reader{rest: encoded}
	for r.next() {
		switch r.number {
		case propertyDatatype:
			p.datatype = newDatatype(r.varint())
		case propertyIsNull:
			isNull = r.varint() != 0
		default:
			p.raw.read(&r, propertyValues, propertyListSlot)
		}
	}
	if isNull {
		p.raw = rawValue{}
	}
	return r.err
}

// eachSet visits the property sets that p holds: none, one, or a list.
func (p *property) eachSet(visit func(set []byte) error) error {
	switch p.raw.slot {
	case propertySetSlot:
		return visit(p.raw.content)
	case propertyListSlot:
		r := reader{rest: p.raw.content}
		for r.seek(propertyListSets) {
			if err := visit(r.bytes()); err != nil {
				return err
			}
		}
		return r.err
	}
	return nil
}

// knownProperties are those that have a meaning of their own. Each is absent if the set does not have it.
type knownProperties struct {
	unit, quality value.Value
}

// scanProperties checks a property set, which may nest depth levels including its own.
func scanProperties(set []byte, depth int) (known knownProperties, err error) {
	if len(set) == 0 {
		return known, nil
	}
	if depth <= 0 {
		return known, value.ErrTooDeep
	}
	err = eachProperty(set, func(p property) error {
		switch string(p.key) {
		case unitKey:
			known.unit = p.raw.scalar(p.datatype)
		case qualityKey:
			known.quality = p.raw.scalar(p.datatype)
		}
		return p.eachSet(func(inner []byte) error {
			_, err := scanProperties(inner, depth-1)
			return err
		})
	})
	return known, err
}

// writeProperties writes sets that scanProperties has passed as one map. Of equal keys, the last counts.
func (w *writer) writeProperties(sets ...[]byte) {
	const entrySize = 160
	var merged []property
	positions := map[string]int{}
	for _, set := range sets {
		w.fail(w.budget.Spend(len(set)))
		w.fail(eachProperty(set, func(p property) error {
			if i, seen := positions[string(p.key)]; seen {
				merged[i] = p
			} else {
				positions[string(p.key)] = len(merged)
				merged = append(merged, p)
			}
			return w.budget.Allocate(entrySize)
		}))
	}
	w.Begin(value.Map)
	for i := 0; i < len(merged) && w.proceed(); i++ {
		w.writeProperty(&merged[i])
	}
	w.End()
}

func (w *writer) writeProperty(p *property) {
	w.Key(validText(p.key))
	switch p.raw.slot {
	case propertySetSlot:
		w.writeProperties(p.raw.content)
	case propertyListSlot:
		w.Begin(value.List)
		w.fail(p.eachSet(func(set []byte) error {
			w.writeProperties(set)
			w.proceed()
			return w.err
		}))
		w.End()
	default:
		w.Add(p.raw.scalar(p.datatype))
	}
}
