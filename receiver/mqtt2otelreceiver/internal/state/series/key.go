package series

import (
	"hash/maphash"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// seed is secret, so that no device can make up a series with the hash of another.
var seed = maphash.MakeSeed()

// Name is the hash of a metric's name.
type Name uint64

// NameOf hashes a metric's name.
func NameOf(name string) Name { return Name(maphash.String(seed, name)) }

// encodedSet spares the readings of one message the sorting, encoding and hashing of equal attributes.
type encodedSet struct {
	given, sorted attribute.Set
	key           []byte
	hash          uint64
	known         bool
}

func (e *encodedSet) forget() {
	if e.known {
		e.known, e.given, e.sorted = false, output.Reused(e.given), output.Reused(e.sorted)
	}
}

func (e *encodedSet) encode(set attribute.Set) uint64 {
	if !e.known || !slices.Equal(e.given, set) {
		e.forget()
		e.known, e.given, e.sorted = true, append(e.given, set...), append(e.sorted, set...)
		e.key = e.sorted.AppendKey(e.key[:0])
		e.hash = maphash.Bytes(seed, e.key)
	}
	return e.hash
}

func keyOf(name uint64, origin output.Origin, attributes uint64) uint64 {
	type parts struct {
		name, attributes uint64
		origin           output.Origin
	}
	return maphash.Comparable(seed, parts{name, attributes, origin})
}

// withUnit tells apart the series that a backend does, which adds the unit to the name.
func withUnit(key uint64, unit string) uint64 { return key ^ maphash.String(seed, unit) }
