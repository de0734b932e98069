package series

import (
	"hash/maphash"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// seed is secret, so that no device can make up a series with the hash of another. No hash is ever saved.
var seed = maphash.MakeSeed()

// Name is the hash of a metric's name.
type Name uint64

// NameOf hashes a metric's name.
func NameOf(name string) Name { return Name(maphash.String(seed, name)) }

// encodedSet spares the readings of one message the sorting, encoding and hashing of equal attributes.
type encodedSet struct {
	// sorted is given itself if that is in order, and otherwise reordered.
	given, sorted, reordered attribute.Set
	key                      []byte
	hash                     uint64
	known                    bool
}

func (e *encodedSet) forget() {
	if !e.known {
		return
	}
	e.known = false
	e.given = telemetry.Reused(e.given)
	if len(e.reordered) > 0 {
		e.reordered = telemetry.Reused(e.reordered)
	}
}

func (e *encodedSet) encode(set attribute.Set) uint64 {
	if e.known && slices.Equal(e.given, set) {
		return e.hash
	}
	e.forget()
	e.known = true
	e.given = append(e.given, set...)
	if set.IsSorted() {
		e.sorted = e.given
		e.key = set.AppendEncoded(e.key[:0])
	} else {
		e.reordered = append(e.reordered, set...)
		e.sorted = e.reordered
		e.key = e.sorted.AppendKey(e.key[:0])
	}
	e.hash = maphash.Bytes(seed, e.key)
	return e.hash
}

func indexOf(name Name, origin telemetry.Origin, attributes uint64) uint64 {
	type parts struct {
		name       Name
		attributes uint64
		origin     telemetry.Origin
	}
	return maphash.Comparable(seed, parts{name, attributes, origin})
}

// index returns the series' keys in Store.names and Store.series.
func (s *series) index() (Name, uint64) {
	metric := s.identity.Value()
	name := NameOf(metric.Name)
	return name, indexOf(name, metric.Origin, maphash.String(seed, string(s.attributes)))
}

// key names the series in every process.
func (s *series) key() string {
	metric := s.identity.Value()
	w := append(make(record.Writer, 0, 256), seriesPrefix...)
	w.Text(metric.Name)
	w.Text(string(s.attributes))
	w.Origin(metric.Origin)
	return string(w)
}

// lastPointKey includes the unit, because a backend adds that to the name, and so has a series for each unit.
func (s *series) lastPointKey() string {
	return record.Shorten(s.key() + s.identity.Value().Unit)
}
