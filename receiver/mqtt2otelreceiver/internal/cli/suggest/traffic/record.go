package traffic

import (
	"hash/maphash"
	"strings"
	"unsafe"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// field returns the topic's field at a path, and makes it if need be. It is nil past a limit.
func (w *walk) field(path *Path) *Field {
	fields := w.topic.Fields
	for n := range fields {
		if i := (w.next + n) % len(fields); fields[i].Path == path {
			w.next = i + 1
			return &fields[i]
		}
	}
	if len(fields) == cap(fields) {
		more := 1 + len(fields)/4
		if len(fields) >= maxFields || !w.reserve(more*int(unsafe.Sizeof(Field{}))) {
			w.topic.Truncated = true
			return nil
		}
		w.topic.Fields = append(make([]Field, 0, len(fields)+more), fields...)
	}
	w.topic.Fields = append(w.topic.Fields, Field{Path: path})
	return &w.topic.Fields[len(fields)]
}

func (w *walk) record(path *Path, v value.Value, from source) {
	f := w.field(path)
	if f == nil {
		return
	}
	kind, number, unit := classify(v)
	switch {
	case from.role == Quality:
		f.noteQuality(v)
	case kind == Quantity:
		f.setLabel(unit)
	case kind == Text && path.IsUnit(), path == w.root && isHomieAttribute(w.topic.Name):
		f.setLabel(v.String())
	case path.identity && kind != Null:
		w.noteIdentity(f, v)
	}
	if isClock(v, number, w.arrival) {
		f.Traits |= Clock
	} else {
		f.Traits |= NoClock
	}
	if kind.Has(Number | Quantity) {
		w.noteNumber(f, number, from)
	}
	f.Traits |= kind | from.role
	f.Count++
}

func isHomieAttribute(topic string) bool {
	return strings.HasSuffix(topic, "/$unit") || strings.HasSuffix(topic, "/$settable")
}

func (w *walk) noteIdentity(f *Field, v value.Value) {
	if isLink(v.String()) {
		f.Traits |= Link
	}
	if _, isKnown := w.exchange(f, w.mix(0, v.String()), 0); isKnown {
		f.Traits |= Recurred
	} else if f.Count > 0 {
		f.Traits |= Varied
	}
}

func (w *walk) noteNumber(f *Field, number float64, from source) {
	before, hasBefore := f.last, f.Traits.Has(Number|Quantity)
	if !hasBefore {
		f.Min, f.Max = number, number
	}
	f.Min, f.Max, f.last = min(f.Min, number), max(f.Max, number), number
	if from.element != 0 {
		before, hasBefore = w.exchange(f, from.element, number)
	}
	if hasBefore {
		f.Traits |= trend(before, number, Rose, Fell, Leapt)
	}
	if from.device != 0 {
		before, hasBefore = w.exchange(f, from.device+from.element, number)
	}
	if hasBefore {
		f.Traits |= trend(before, number, DeviceRose, DeviceFell, DeviceLeapt)
	}
}

// exchange stores a number for one source of a field, and returns the one before it.
func (w *walk) exchange(f *Field, source uint64, number float64) (before float64, ok bool) {
	type key struct {
		topic  *Topic
		path   *Path
		source uint64
	}
	hash := maphash.Comparable(w.seed, key{w.topic, f.Path, source})
	if before, ok = w.lastValues[hash]; ok || len(w.lastValues) < maxSources {
		w.lastValues[hash] = number
	}
	return before, ok
}
