package series

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Availability is 1 or 0, as a last will gives it. At 0 it ends the held values of its device, which are those with all of its attributes.
var Availability = &Type{
	Name: "availability", Keys: []string{"value"}, Hold: 30 * 24 * time.Hour, Stateless: true, Notation: "%s = %s (availability)",
	Parse: parseAvailability, start: startGauge, restore: restoreGauge,
}

var (
	upWords   = []string{"online", "true", "on", "yes", "up", "connected", "available", "alive", "ready", "running"}
	downWords = []string{"offline", "false", "off", "no", "down", "disconnected", "unavailable", "dead", "lost", "stopped"}
)

func parseAvailability(v value.Value) (value.Value, error) {
	word := strings.TrimSpace(v.String())
	isWord := func(other string) bool { return strings.EqualFold(word, other) }
	number, isNumber := value.Separators{}.Digits(word)
	switch {
	case v.IsNoReading():
		return value.NewNull(), nil
	case slices.ContainsFunc(upWords, isWord) || isNumber && number.Float() != 0:
		return value.NewDouble(1), nil
	case slices.ContainsFunc(downWords, isWord) || isNumber:
		return value.NewDouble(0), nil
	}
	return value.Value{}, fmt.Errorf("%.80q is no word such as online or offline; give a comparison as the value", word)
}

// maxDeviceIndexes bounds the different sets of attribute keys that availability series have. Those past it end nothing.
const maxDeviceIndexes = 64

// devices finds the held series that an availability speaks for, at a cost that does not grow with other devices.
type devices struct {
	// indexes is empty until an availability is held, so that a store without one pays nothing.
	indexes []*deviceIndex
	// offline holds the availabilities that the message at hand has set to 0, and retained the values that a retained one has set.
	offline, retained []*hold
}

// deviceIndex groups held series by their values for the attribute keys of some availability.
type deviceIndex struct {
	keys   []string
	groups map[uint64]*deviceGroup
}

type deviceGroup struct {
	// availabilities have exactly the keys of the index.
	availabilities []*hold
	values         map[*hold]struct{}
}

func (h *hold) typ() *Type { return h.series.identity.Value().typ }

func (h *hold) isEndable() bool { return h.typ().isMeasured }

// labels returns the series' attributes and those of its resource, either of which may name its device.
func (h *hold) labels() attribute.Set {
	resource := h.series.identity.Value().Origin.Value().Resource
	return append(h.series.attributes.Set(nil), resource.Set(nil)...)
}

// hash returns false for labels that lack a key.
func (x *deviceIndex) hash(labels attribute.Set) (hash uint64, hasKeys bool) {
	chosen := make(attribute.Set, len(x.keys))
	for i, key := range x.keys {
		chosen[i] = attribute.Pair{Key: key, Value: labels.Get(key)}
		if chosen[i].Value.Kind() == value.Absent {
			return 0, false
		}
	}
	return maphash.Bytes(seed, chosen.AppendEncoded(nil)), true
}

// update calls change with the group that some labels belong to, if there is one.
func (x *deviceIndex) update(labels attribute.Set, change func(*deviceGroup)) {
	hash, hasKeys := x.hash(labels)
	if !hasKeys {
		return
	}
	group := x.groups[hash]
	if group == nil {
		group = &deviceGroup{values: map[*hold]struct{}{}}
		x.groups[hash] = group
	}
	change(group)
	if len(group.availabilities)+len(group.values) == 0 {
		delete(x.groups, hash)
	}
}

// updateOwn calls change with the group of an availability. The first one with its keys makes their index.
func (l *holds) updateOwn(h *hold, change func(*deviceGroup)) {
	labels := h.labels()
	keys := make([]string, len(labels))
	for i, pair := range labels {
		keys[i] = pair.Key
	}
	at := slices.IndexFunc(l.devices.indexes, func(x *deviceIndex) bool { return slices.Equal(x.keys, keys) })
	if at >= 0 {
		l.devices.indexes[at].update(labels, change)
		return
	}
	if len(l.devices.indexes) == maxDeviceIndexes {
		return
	}
	x := &deviceIndex{keys: keys, groups: map[uint64]*deviceGroup{}}
	l.devices.indexes = append(l.devices.indexes, x)
	for other := range ofAll.each(l.all) {
		if other.isEndable() {
			x.update(other.labels(), func(g *deviceGroup) { g.values[other] = struct{}{} })
		}
	}
	x.update(labels, change)
}

// updateAll calls change with each group of a value.
func (l *holds) updateAll(h *hold, change func(*deviceGroup)) {
	if len(l.devices.indexes) == 0 || !h.isEndable() {
		return
	}
	labels := h.labels()
	for _, x := range l.devices.indexes {
		x.update(labels, change)
	}
}

func (l *holds) joinDevice(h *hold) {
	if h.typ() == Availability {
		l.updateOwn(h, func(g *deviceGroup) { g.availabilities = append(g.availabilities, h) })
	}
	l.updateAll(h, func(g *deviceGroup) { g.values[h] = struct{}{} })
}

func (l *holds) leaveDevice(h *hold) {
	if h.typ() == Availability {
		l.updateOwn(h, func(g *deviceGroup) {
			g.availabilities = slices.DeleteFunc(g.availabilities, func(other *hold) bool { return other == h })
		})
	}
	l.updateAll(h, func(g *deviceGroup) { delete(g.values, h) })
}

// noteForAvailability follows the renewal of a hold.
func (s *Store) noteForAvailability(h *hold) {
	d := &s.holds.devices
	switch {
	case len(d.indexes) == 0:
	case h.typ() == Availability:
		d.offline = append(d.offline, h)
	case s.arrival.Retained:
		d.retained = append(d.retained, h)
	}
}

// ends reports whether an availability says that a value of its group is over.
func (h *hold) ends(other *hold) bool {
	isOffline := h.series.hold == h && h.series.value.Float() == 0
	return isOffline && h.series.item.Scope == other.series.item.Scope && h.message != other.message
}

// ApplyAvailability ends the held values of the devices that are offline. It follows all rules of a message.
func (s *Store) ApplyAvailability() {
	d := &s.holds.devices
	if len(d.offline)+len(d.retained) == 0 {
		return
	}
	ended := map[*hold]struct{}{}
	for _, h := range d.offline {
		s.holds.updateOwn(h, func(g *deviceGroup) {
			if h.series.value.Float() != 0 {
				return
			}
			for other := range g.values {
				if h.ends(other) {
					ended[other] = struct{}{}
				}
			}
		})
	}
	for _, other := range d.retained {
		s.holds.updateAll(other, func(g *deviceGroup) {
			if other.series.hold == other && slices.ContainsFunc(g.availabilities, func(h *hold) bool { return h.ends(other) }) {
				ended[other] = struct{}{}
			}
		})
	}
	d.offline = nil
	d.retained = nil
	for _, h := range slices.SortedFunc(maps.Keys(ended), func(a, b *hold) int { return cmp.Compare(a.series.serial, b.series.serial) }) {
		s.endHold(h.series)
	}
}
