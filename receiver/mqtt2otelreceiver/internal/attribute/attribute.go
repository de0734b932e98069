// Package attribute holds attribute sets on their way to pdata, and encodes them as map keys.
package attribute

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Pair is one attribute.
type Pair struct {
	Key   string
	Value value.Value
}

// Set holds each key once, in the order in which keys were first put.
type Set []Pair

// Put sets a key, in place if there is room.
func (s Set) Put(key string, v value.Value) Set {
	v = v.Whole()
	switch v.Kind() {
	case value.Double:
		// Equal numbers must be equal values, however they were written.
		v = value.NewDouble(v.Float())
	case value.Time:
		v = value.NewText(v.Raw())
	}
	pair := Pair{Key: key, Value: v}
	for i := range s {
		if s[i].Key == key {
			s[i] = pair
			return s
		}
	}
	return append(s, pair)
}

// Remove deletes a key in place.
func (s Set) Remove(key string) Set {
	return slices.DeleteFunc(s, func(p Pair) bool { return p.Key == key })
}

// Get returns the value of a key, or an absent one.
func (s Set) Get(key string) value.Value {
	if i := slices.IndexFunc(s, func(p Pair) bool { return p.Key == key }); i >= 0 {
		return s[i].Value
	}
	return value.Value{}
}

// AppendClone appends copies of the pairs that keep no payload alive.
func (s Set) AppendClone(dest Set) Set {
	for i, pair := range s {
		// A run of sets has the same keys, and one copy serves them all.
		if before := len(dest) - len(s); before >= 0 && dest[before].Key == pair.Key {
			pair.Key = dest[before].Key
		} else {
			pair.Key = strings.Clone(pair.Key)
		}
		dest = append(dest, Pair{Key: pair.Key, Value: Clone(s[i].Value)})
	}
	return dest
}

// Clone returns v as an attribute or a body has it, in memory of its own.
func Clone(v value.Value) value.Value {
	switch v.Kind() {
	case value.Text, value.Time:
		return value.NewText(strings.Clone(v.Raw()))
	case value.Bytes:
		return value.NewBytes(strings.Clone(v.Raw()))
	case value.List, value.Map:
		return value.FromJSON(strings.Clone(v.Raw()))
	case value.Double:
		return value.NewDouble(v.Float())
	case value.Int:
		return value.NewInt(v.Int())
	}
	return v
}

// CopyTo fills an empty map.
func (s Set) CopyTo(dest pcommon.Map) {
	dest.EnsureCapacity(len(s))
	for i := range s {
		if pair := &s[i]; pair.Value.Kind() == value.Text {
			dest.PutStr(pair.Key, pair.Value.Raw())
		} else {
			pair.Value.CopyTo(dest.PutEmpty(pair.Key))
		}
	}
}

// Framing bounds what OTLP puts around an attribute.
const Framing = 12

// Size is an upper bound of the bytes that the set takes in OTLP.
func (s Set) Size() int {
	size := 0
	for i := range s {
		size += Framing + len(s[i].Key) + s[i].Value.Size()
	}
	return size
}

// Key is a set in a form that can be compared and kept. Equal sets have equal keys.
type Key string

func compareKeys(a, b Pair) int { return strings.Compare(a.Key, b.Key) }

// IsSorted reports whether the set is in the order of a Key.
func (s Set) IsSorted() bool { return len(s) < 2 || slices.IsSortedFunc(s, compareKeys) }

// AppendKey sorts the set, and appends the bytes of its Key to buf.
func (s Set) AppendKey(buf []byte) []byte {
	slices.SortFunc(s, compareKeys)
	return s.AppendEncoded(buf)
}

// AppendEncoded appends the set in its own order, in the form that Key.Set decodes. Saved state holds this form.
func (s Set) AppendEncoded(buf []byte) []byte {
	for _, pair := range s {
		buf = append(appendText(buf, pair.Key), byte(pair.Value.Kind()))
		switch v := pair.Value; v.Kind() {
		case value.Int:
			buf = binary.BigEndian.AppendUint64(buf, uint64(v.Int()))
		case value.Double:
			buf = binary.BigEndian.AppendUint64(buf, math.Float64bits(v.Float()))
		case value.Bool:
			buf = appendText(buf, v.String())
		default:
			buf = appendText(buf, v.Raw())
		}
	}
	return buf
}

// Set decodes the key into the memory of buf.
func (k Key) Set(buf Set) Set {
	set := buf[:0]
	for rest := string(k); rest != ""; {
		var pair Pair
		pair.Key, rest = cutText(rest)
		pair.Value, rest = cutValue(value.Kind(rest[0]), rest[1:])
		set = append(set, pair)
	}
	return set
}

func appendText(buf []byte, text string) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(text))), text...)
}

func cutText(encoded string) (text, rest string) {
	length, size := binary.Uvarint([]byte(encoded[:min(len(encoded), binary.MaxVarintLen32)]))
	return encoded[size:][:length], encoded[size:][length:]
}

func cutValue(kind value.Kind, encoded string) (v value.Value, rest string) {
	if kind == value.Int || kind == value.Double {
		bits := binary.BigEndian.Uint64([]byte(encoded[:8]))
		if kind == value.Int {
			return value.NewInt(int64(bits)), encoded[8:]
		}
		return value.NewDouble(math.Float64frombits(bits)), encoded[8:]
	}
	text, rest := cutText(encoded)
	switch kind {
	case value.Text, value.Time:
		return value.NewText(text), rest
	case value.Bytes:
		return value.NewBytes(text), rest
	}
	return value.FromJSON(text), rest
}
