package hivemq

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Status says how an ID relates to the extension configs.
type Status string

// The outcomes of a search for an ID.
const (
	NoConfigs Status = "no_configs"
	Found     Status = "found"
	Ambiguous Status = "ambiguous"
	NotFound  Status = "not_found"
)

// maxMatches bounds the entries that are listed for one ID.
const maxMatches = 20

// Entry is a place in an extension's config. It holds nothing secret.
type Entry struct {
	Origin
	// Type is mapping, route, transformer or bridge.
	Type string `json:"entry_type"`
	File string `json:"config_file"`
	// Line is that of the entry's id or name, and FilterLine that of Filter.
	Line       int `json:"config_line"`
	FilterLine int `json:"filter_line,omitempty"`
	// Filters is set for Kafka and Bridge, whose IDs stand for all filters of an entry.
	Filters []string `json:"topic_filters,omitempty"`
	// Target names the other end, as in "cluster-id cluster01".
	Target string `json:"target,omitempty"`
	// Disabled is set if the entry or its whole extension is off. DisabledBy is then the extension's DISABLED file, if it has one.
	Disabled   bool   `json:"disabled,omitempty"`
	DisabledBy string `json:"disabled_by,omitempty"`
	Copy       Copy   `json:"copy,omitempty"`

	matcher *topic.Trie
}

// Identity is all that is known about a consumer ID.
type Identity struct {
	Status Status `json:"status"`
	// Readings is what the ID alone can stand for.
	Readings []Origin `json:"readings,omitempty"`
	// Matches holds the entries that give this ID and are the most likely to have run. MatchCount includes those not listed.
	Matches    []*Entry `json:"matches,omitempty"`
	MatchCount int      `json:"match_count"`
	// PassedOver holds the other entries that give this ID: samples, and those that are disabled or backups.
	PassedOver []*Entry `json:"passed_over,omitempty"`
	// Nearest is, for an ID that was not found, an entry with its id but other filters.
	Nearest *Entry `json:"nearest,omitempty"`
}

// Explain says what is certain about the receiver of a drop. With nil Configs, it uses the line alone.
// Only an extension has an Identity, so a client that has a bridge's name is not taken for that bridge.
func (c *Configs) Explain(drop Drop) (*Identity, Origin) {
	switch drop.Kind {
	case KindConsumer:
		identity := c.resolve(drop.Consumer)
		return identity, identity.origin(drop.Topic)
	case KindSharedGroup:
		_, filter := drop.SharedGroup()
		return nil, Origin{Filter: filter}
	default:
		return nil, Origin{}
	}
}

func (c *Configs) resolve(id string) *Identity {
	decoded := decodeID(id)
	identity := &Identity{Status: NoConfigs, Readings: readings(id, decoded)}
	if c == nil {
		return identity
	}
	found := []*candidates{c.byID[id], c.byDecodedID[decoded]}
	found = slices.DeleteFunc(found, func(c *candidates) bool { return c == nil })
	for rank := running; rank <= neverRan; rank++ {
		isBest := identity.MatchCount == 0 && rank != neverRan
		for _, entries := range found {
			if isBest {
				identity.MatchCount += len(entries[rank])
				identity.Matches = appendFew(identity.Matches, entries[rank])
			} else {
				identity.PassedOver = appendFew(identity.PassedOver, entries[rank])
			}
		}
	}
	switch identity.MatchCount {
	case 0:
		identity.Status = NotFound
		identity.Nearest = c.nearest(identity.Readings)
	case 1:
		identity.Status = Found
	default:
		identity.Status = Ambiguous
	}
	return identity
}

// appendFew appends entries until the list has maxMatches.
func appendFew(list, entries []*Entry) []*Entry {
	return append(list, entries[:min(len(entries), maxMatches-len(list))]...)
}

func (c *Configs) nearest(readings []Origin) *Entry {
	for _, reading := range readings {
		if entry := c.byEntryID[reading.EntryID]; entry != nil && reading.Extension == PubSubOrKinesis {
			return entry
		}
	}
	return nil
}

// origin returns the parts on which all candidates agree: the matches, or else the readings.
func (i *Identity) origin(topicName string) Origin {
	var origins []Origin
	for _, entry := range i.Matches {
		origins = append(origins, entry.originOf(topicName))
	}
	if len(origins) == 0 {
		origins = i.Readings
	}
	if len(origins) == 0 {
		return Origin{}
	}
	common := origins[0]
	for _, other := range origins[1:] {
		common.Extension = commonExtension(common.Extension, other.Extension)
		if other.EntryID != common.EntryID {
			common.EntryID = ""
		}
		if other.Filter != common.Filter {
			common.Filter = ""
		}
	}
	return common
}

func commonExtension(a, b Extension) Extension {
	alike := []Extension{PubSub, Kinesis, PubSubOrKinesis}
	switch {
	case a == b:
		return a
	case slices.Contains(alike, a) && slices.Contains(alike, b):
		return PubSubOrKinesis
	}
	return ""
}

// originOf uses the topic of a dropped message to find which of the entry's Filters took it.
func (e *Entry) originOf(topicName string) Origin {
	origin := e.Origin
	if matched := e.matching(topicName); len(matched) == 1 && topicName != "" {
		origin.Filter = e.Filters[matched[0]]
	}
	return origin
}

// matching returns the positions of the Filters that match a topic.
func (e *Entry) matching(topicName string) (matched []int) {
	if e.matcher != nil {
		return e.matcher.Match(topicName, nil)
	}
	for i, filter := range e.Filters {
		if topic.Overlap(filter, topicName) && topic.ValidateFilter(filter) == nil {
			matched = append(matched, i)
		}
	}
	return matched
}
