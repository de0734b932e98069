package traffic

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var (
	// tagKeys may hold the name of a tag. The first that an object has counts.
	tagKeys   = strings.Fields("metric measurement parameter param variable tag tagname tag_name name n key point register type id sensor label")
	valueKeys = lexicon.NewSet("value v val reading")
	// besideV are the numbers that may stand beside a value whose key is v.
	besideV  = lexicon.NewSet("v t ts time timestamp q quality s status id seq bt bver")
	unitKeys = lexicon.NewSet("unit units u uom measurement")
	// collections are the keys of maps whose own keys name devices.
	collections = lexicon.NewSet("devices rooms zones probes nodes meters inverters channels machines stations tanks")
	qualityKeys = lexicon.NewSet("quality q qual good valid ok status statuscode")
)

// IsUnit reports whether the path is a key such as "unit" or "TempUnit".
func (p *Path) IsUnit() bool { return p.Kind == Key && unitKeys[p.Words.Last()] }

// walk records one payload in its topic.
type walk struct {
	*Survey
	topic   *Topic
	arrival time.Time
	// next is where the next field is looked for first, since payloads keep their order.
	next int
	// members is a stack of the members of the objects that are being read.
	members []member
}

type member struct {
	key   string
	value value.Value
}

// source tells apart the series that share a field: by the element of a loop, and by the device that the payload names.
type source struct {
	element, device uint64
	// role is Value or Quality for such a member, and else 0.
	role Traits
}

func (w *walk) mix(hash uint64, text string) uint64 {
	return maphash.Comparable(w.seed, [2]uint64{hash, maphash.String(w.seed, text)})
}

func (w *walk) visit(path *Path, v value.Value, from source, depth int) {
	switch {
	case path == nil || depth > maxDepth:
		w.topic.Truncated = true
	case path.Secret:
		w.noteSecret(v)
		w.field(path)
	case v.Kind() == value.Map:
		w.visitMap(path, v, from, depth)
	case v.Kind() == value.List:
		w.visitList(path, v, from, depth)
	default:
		w.record(path, v, from)
	}
}

func (w *walk) visitList(path *Path, list value.Value, from source, depth int) {
	i := 0
	for _, v := range list.Members() {
		switch {
		case v.Kind() == value.Map:
			w.visit(w.child(path, Step{Kind: Element}), v, source{element: w.mix(from.element, strconv.Itoa(i)), device: from.device}, depth+1)
		case i <= MaxIndex:
			w.visit(w.child(path, Step{Kind: Index, Name: strconv.Itoa(i)}), v, source{element: from.element, device: from.device}, depth+1)
		}
		i++
	}
}

func (w *walk) visitMap(path *Path, object value.Value, from source, depth int) {
	start := len(w.members)
	defer func() { w.members = w.members[:start] }()
	for key, v := range object.Members() {
		if len(w.members)-start == maxFields {
			w.topic.Truncated = true
			break
		}
		w.members = append(w.members, member{key, v})
	}
	members := w.members[start:]
	if isCollection(path, members) {
		for _, m := range members {
			w.visit(w.child(path, Step{Kind: Member}), m.value, source{element: w.mix(from.element, m.key), device: from.device}, depth+1)
		}
		return
	}
	valueAt := valueIndex(members)
	var tag Step
	if valueAt >= 0 {
		tag = tagOf(members, path.Kind == Element)
	}
	isTag := tag.Kind == Tag
	if isTag {
		if path = w.child(path, tag); path == nil || path.Secret {
			w.visit(path, value.NewNull(), from, depth)
			return
		}
		// Tags come in any order.
		from.element = 0
	}
	roleOf := func(i int) Traits {
		switch {
		case i == valueAt:
			return Value
		case valueAt >= 0 && qualityKeys[strings.ToLower(members[i].key)]:
			return Quality
		}
		return 0
	}
	// Beside a MAC or the like, a plain id is that of the message.
	hasUnique := slices.ContainsFunc(members, func(m member) bool {
		child := w.child(path, Step{Name: m.key})
		return child != nil && child.unique
	})
	for i, m := range members {
		if roleOf(i) == Quality {
			// What a bad value does says nothing of the good ones.
			from.device = w.mix(from.device, m.value.String())
		} else if !hasUnique || m.key != "id" {
			from.device = w.identify(from.device, w.child(path, Step{Name: m.key}), m.value)
		}
	}
	for i, m := range members {
		if from.role = roleOf(i); !isTag || m.key != tag.TagKey {
			w.visit(w.child(path, Step{Name: m.key}), m.value, from, depth+1)
		}
	}
}

// valueIndex returns the place of a member such as "value", or -1. Beside an i or a p, a v is a voltage.
func valueIndex(members []member) int {
	i := slices.IndexFunc(members, func(m member) bool {
		return len(m.key) <= len("reading") && valueKeys[strings.ToLower(m.key)] && !m.value.IsContainer()
	})
	if i >= 0 && len(members[i].key) == 1 && slices.ContainsFunc(members, func(m member) bool {
		return m.value.IsNumber() && !besideV[strings.ToLower(m.key)]
	}) {
		return -1
	}
	return i
}

// identify adds to a hash what a member says of the device that its object is about.
func (w *walk) identify(device uint64, path *Path, v value.Value) uint64 {
	switch {
	case path == nil:
	case !v.IsContainer() && path.identity:
		return w.mix(device, v.String())
	case v.Kind() == value.Map && path.holdsIdentity():
		for key, member := range v.Members() {
			if !member.IsContainer() {
				device = w.identify(device, w.child(path, Step{Name: key}), member)
			}
		}
	}
	return device
}

// isCollection reports whether the keys of a map name devices.
func isCollection(path *Path, members []member) bool {
	isNamedSo := path.Kind == Key && collections[path.Words.Last()]
	return len(members) > 0 && !slices.ContainsFunc(members, func(m member) bool {
		return (!isNamedSo || m.value.Kind() != value.Map) && !lexicon.IsSerial(m.key)
	})
}

// tagOf returns the step for an object with a value, if that also holds a name.
func tagOf(members []member, inList bool) Step {
	for _, key := range tagKeys {
		for _, m := range members {
			if strings.EqualFold(m.key, key) && m.value.Kind() == value.Text && (inList || isTagName(key, m.value.String())) {
				return Step{Kind: Tag, Name: m.value.String(), TagKey: m.key}
			}
		}
	}
	return Step{}
}

// isTagName tells the name of a tag from the id of a device or a message, and from a key that is a secret.
func isTagName(key, name string) bool {
	switch key {
	case "id":
		return !lexicon.IsSerial(name) || strings.ContainsAny(name, "./")
	case "key":
		return lexicon.Split(name).NamesReading()
	}
	return true
}
