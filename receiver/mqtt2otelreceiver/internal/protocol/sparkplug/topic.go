package sparkplug

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	// Namespace is the first level of all Sparkplug B topics.
	Namespace = "spBv1.0"
	// certificatePrefix comes before the topic of a birth that a Sparkplug-aware broker has retained.
	certificatePrefix = "$sparkplug/certificates/"
)

// MessageType is the third level of a topic.
type MessageType string

// The types of message that rules read.
const (
	NodeBirth   MessageType = "NBIRTH"
	NodeData    MessageType = "NDATA"
	NodeDeath   MessageType = "NDEATH"
	DeviceBirth MessageType = "DBIRTH"
	DeviceData  MessageType = "DDATA"
	DeviceDeath MessageType = "DDEATH"
)

var (
	nodeTypes   = []MessageType{NodeData, NodeBirth, NodeDeath}
	deviceTypes = []MessageType{DeviceData, DeviceBirth, DeviceDeath}
)

// Entity names an edge node or, if Device is set, one of its devices.
type Entity struct {
	Group, Node, Device string
}

func (e Entity) node() Entity { return Entity{Group: e.Group, Node: e.Node} }

func (e Entity) clone() Entity {
	return Entity{Group: strings.Clone(e.Group), Node: strings.Clone(e.Node), Device: strings.Clone(e.Device)}
}

// topic returns where e's messages of a type are published.
func (e Entity) topic(typ MessageType) string {
	name := Namespace + "/" + e.Group + "/" + string(typ) + "/" + e.Node
	if slices.Contains(deviceTypes, typ) {
		name += "/" + e.Device
	}
	return name
}

// Topic is the topic of a birth, of data or of a death.
type Topic struct {
	Group        string
	Type         MessageType
	Node, Device string
	// IsCertificate is true for the broker's copy of a birth.
	IsCertificate bool
}

func withoutCertificatePrefix(name string) string { return strings.TrimPrefix(name, certificatePrefix) }

// ParseTopic reports false for commands, STATE and all that is not Sparkplug B. It does not allocate.
func ParseTopic(name string) (Topic, bool) {
	name, isCertificate := strings.CutPrefix(name, certificatePrefix)
	rest, ok := strings.CutPrefix(name, Namespace+"/")
	if !ok {
		return Topic{}, false
	}
	group, rest, _ := strings.Cut(rest, "/")
	typ, rest, _ := strings.Cut(rest, "/")
	node, device, hasDevice := strings.Cut(rest, "/")
	if hasDevice {
		ok = slices.Contains(deviceTypes, MessageType(typ)) && device != "" && !strings.Contains(device, "/")
	} else {
		ok = slices.Contains(nodeTypes, MessageType(typ))
	}
	parsed := Topic{Group: group, Type: MessageType(typ), Node: node, Device: device, IsCertificate: isCertificate}
	if !ok || group == "" || node == "" || isCertificate && !parsed.IsBirth() {
		return Topic{}, false
	}
	return parsed, true
}

// Entity returns the node or device that the topic is about.
func (t Topic) Entity() Entity { return Entity{Group: t.Group, Node: t.Node, Device: t.Device} }

// IsBirth reports whether the type is NBIRTH or DBIRTH.
func (t Topic) IsBirth() bool { return t.Type == NodeBirth || t.Type == DeviceBirth }

// IsDeath reports whether the type is NDEATH or DDEATH.
func (t Topic) IsDeath() bool { return t.Type == NodeDeath || t.Type == DeviceDeath }

// replacesTable reports whether a table would be wrong if a message on the topic were lost. A certificate is only a copy.
func (t Topic) replacesTable() bool { return t.IsBirth() && !t.IsCertificate || t.IsDeath() }

// certificateFilters returns the filters that bring a Sparkplug-aware broker's copies of the births that the wanted ones need.
func certificateFilters(wanted []string) []string {
	var filters []string
	for _, filter := range Missing(wanted, nil) {
		e := entityPattern(filter)
		filters = append(filters, certificatePrefix+e.topic("+")+"/#")
	}
	plan, _ := topic.Plan(filters)
	return plan
}

// Filters returns the further filters that bring the births and deaths of all that the wanted ones cover.
func Filters(wanted []string) []string { return Missing(wanted, wanted) }

// Missing returns the filters of births and deaths that the wanted ones need and the subscribed ones do not cover.
func Missing(wanted, subscribed []string) []string {
	covered := newFilterSet(subscribed)
	var missing []string
	need := func(e Entity, types ...MessageType) {
		for _, typ := range types {
			if filter := e.topic(typ); !covered.covers(filter) {
				missing = append(missing, filter)
			}
		}
	}
	anyEntity := Entity{Group: "+", Node: "+", Device: "+"}
	for _, filter := range wanted {
		reaches := func(typ MessageType) bool { return topic.Overlap(filter, anyEntity.topic(typ)) }
		reachesDevices := slices.ContainsFunc(deviceTypes, reaches)
		if reachesDevices || slices.ContainsFunc(nodeTypes, reaches) {
			need(entityPattern(filter), NodeBirth, NodeDeath)
		}
		if reachesDevices {
			need(entityPattern(filter), DeviceBirth, DeviceDeath)
		}
	}
	// Filters that overlap would have some brokers send a birth twice.
	plan, _ := topic.Plan(missing)
	return plan
}

// entityPattern returns the levels of a filter that name a node or device, with + for those under a #.
func entityPattern(filter string) Entity {
	levels := strings.Split(filter, "/")
	level := func(i int) string {
		if i >= len(levels) || levels[i] == "#" {
			return "+"
		}
		return levels[i]
	}
	return Entity{Group: level(1), Node: level(3), Device: level(4)}
}

type filterSet struct {
	trie topic.Trie
}

func newFilterSet(filters []string) *filterSet {
	var s filterSet
	for i, filter := range filters {
		s.trie.Add(filter, i)
	}
	return &s
}

// covers takes a topic, or a filter without #: only a wildcard matches a level that is +.
func (s *filterSet) covers(name string) bool {
	var buf [8]int
	return len(s.trie.Match(name, buf[:])) > 0
}

// coversSequence reports whether every message that takes one of a node's sequence numbers is covered.
func (s *filterSet) coversSequence(node Entity) bool {
	node.Device = "+"
	for _, typ := range []MessageType{NodeBirth, NodeData, DeviceBirth, DeviceData, DeviceDeath} {
		if !s.covers(node.topic(typ)) {
			return false
		}
	}
	return true
}
