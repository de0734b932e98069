package sparkplug

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

// table is what one birth says of its metrics. It is a few flat arrays, because a plant has
// millions of metrics: a map entry and a string for each would take three times the memory.
type table struct {
	// text holds the names and units, and properties the property sets as they were sent.
	text       string
	properties []byte
	// definitions is in the birth's order, in which the members of a template instance follow it.
	definitions []definition
	// byName holds the indexes of the definitions, sorted by their names.
	byName  []index
	aliases []alias
	// textSize is the memory under text, which the allocator has rounded up.
	textSize int

	// compressed is the birth's payload, which is what gets saved. timestamp is that payload's, or 0.
	compressed []byte
	timestamp  uint64
	birthFlags
	// merged has, for the suffixes that rules have asked about, a bit for each definition that they make ambiguous.
	merged map[suffixes]*big.Int
}

// birthFlags is what later messages have shown of a birth. It is stored with its fields in this order.
type birthFlags struct {
	// IsOnline is false for a retained birth until data follows it.
	IsOnline bool
	// IsStale is true if a later birth was probably missed. The aliases are then not used.
	IsStale bool
}

// payload returns the birth as the node sent it.
func (t *table) payload() string {
	payload, _ := s2.Decode(nil, t.compressed) // It was encoded by this process.
	return string(payload)
}

// leafSeparator stands between a name and its unit.
const leafSeparator = "\x00"

// index is a position in a table's definitions.
type index int32

// none is the parent of a metric that is in no template, and the result of a search that finds nothing.
const none index = -1

type span struct {
	start, end uint32
}

type definition struct {
	name, unit, properties span
	// end is the index after the definition and its members.
	end         index
	datatype    datatype
	isTransient bool
	// isAmbiguous is true if Prometheus could not tell the name from another.
	isAmbiguous bool
	// hasNamesake is true if that depends on the unit and the type that a rule gives the metric.
	hasNamesake bool
}

type alias struct {
	number uint64
	// parent keeps apart the members of different instances, which some nodes give the same aliases.
	parent, target index
}

func compareAliases(a, b alias) int {
	if a.number != b.number {
		return cmp.Compare(a.number, b.number)
	}
	return cmp.Compare(a.parent, b.parent)
}

func (t *table) name(i index) string {
	name := t.definitions[i].name
	return t.text[name.start:name.end]
}

func (t *table) unit(i index) string {
	at := t.definitions[i].unit
	return t.text[at.start:at.end]
}

// leaf returns a key that changes whenever the metric's series would: its name, its unit and whether it may need mqtt.name.
// The unit follows the name in text, so this usually needs no copy.
func (t *table) leaf(i index) string {
	d := &t.definitions[i]
	leaf := t.text[d.name.start:d.unit.end]
	switch {
	case d.isAmbiguous:
		return leafSeparator + leaf
	case d.hasNamesake:
		return leaf + leafSeparator
	}
	return leaf
}

func (t *table) findName(name []byte) index {
	at, found := slices.BinarySearchFunc(t.byName, name, func(i index, name []byte) int {
		// The operators compare without a copy of name, which strings.Compare would need.
		candidate := t.name(i)
		switch {
		case candidate < string(name):
			return -1
		case candidate == string(name):
			return 0
		}
		return 1
	})
	if !found {
		return none
	}
	return t.byName[at]
}

func (t *table) findAlias(number uint64, parent index) index {
	if t.IsStale {
		return none
	}
	at, found := slices.BinarySearchFunc(t.aliases, alias{number: number, parent: parent}, compareAliases)
	has := func(at int) bool { return at < len(t.aliases) && t.aliases[at].number == number }
	// A member may also be sent outside its instance, if its alias is its alone.
	if found || parent == none && has(at) && !has(at+1) {
		return t.aliases[at].target
	}
	return none
}

// size returns the bytes of memory that t takes.
func (t *table) size() int {
	arrays := arraySize(t.properties) + arraySize(t.definitions) + arraySize(t.byName) + arraySize(t.aliases)
	return int(unsafe.Sizeof(*t)) + t.textSize + arraySize(t.compressed) + arrays
}

func arraySize[T any](array []T) int { return cap(array) * int(unsafe.Sizeof(array[0])) }

// tableBuilder collects the metrics of a birth.
type tableBuilder struct {
	text, properties []byte
	definitions      []definition
	aliases          []alias
	// seen has the first definition with each property set. Most metrics of a birth share theirs.
	seen map[string]index
}

func (b *tableBuilder) add(name string, m *metric, engUnit string, parent index) index {
	i := index(len(b.definitions))
	d := definition{name: appendSpan(&b.text, name), end: i + 1, datatype: m.datatype, isTransient: m.isTransient}
	if engUnit != "" {
		b.text = append(b.text, leafSeparator...)
	}
	d.unit = appendSpan(&b.text, engUnit)
	if first, isShared := b.seen[string(m.properties)]; isShared {
		d.properties = b.definitions[first].properties
	} else {
		d.properties = appendSpan(&b.properties, m.properties)
		b.seen[string(m.properties)] = i
	}
	b.definitions = append(b.definitions, d)
	if m.alias.isSet {
		b.aliases = append(b.aliases, alias{number: m.alias.value, parent: parent, target: i})
	}
	return i
}

func appendSpan[T string | []byte](to *[]byte, content T) span {
	start := len(*to)
	*to = append(*to, content...)
	return span{start: uint32(start), end: uint32(len(*to))}
}

// closeInstance makes members of all that was added since the instance.
func (b *tableBuilder) closeInstance(instance index) {
	b.definitions[instance].end = index(len(b.definitions))
	b.definitions[instance].datatype = typeTemplate
}

// size returns the least that the table will take.
func (b *tableBuilder) size() int {
	return len(b.text) + len(b.properties) + arraySize(slices.Clip(b.definitions))
}

// finish copies everything to arrays with no room to spare.
func (b *tableBuilder) finish(payload []byte) table {
	var text strings.Builder
	text.Write(b.text)
	t := table{
		text:        text.String(),
		textSize:    text.Cap(),
		properties:  slices.Clone(b.properties),
		definitions: slices.Clone(b.definitions),
		compressed:  slices.Clone(s2.Encode(nil, payload)),
		byName:      make([]index, len(b.definitions)),
	}
	for i := range t.byName {
		t.byName[i] = index(i)
	}
	slices.SortFunc(t.byName, func(i, j index) int { return cmp.Or(strings.Compare(t.name(i), t.name(j)), cmp.Compare(i, j)) })
	t.aliases = t.distinctAliases(b.aliases)
	t.compareNames()
	return t
}

// distinctAliases returns each alias once, in sorted order. One that two metrics claim names neither.
func (t *table) distinctAliases(aliases []alias) []alias {
	slices.SortFunc(aliases, compareAliases)
	distinct := aliases[:0]
	for _, a := range aliases {
		if len(distinct) == 0 || compareAliases(distinct[len(distinct)-1], a) != 0 {
			distinct = append(distinct, a)
			continue
		}
		last := &distinct[len(distinct)-1]
		if last.target != none && t.name(last.target) != t.name(a.target) {
			last.target = none
		}
	}
	return slices.Clone(distinct)
}
