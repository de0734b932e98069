package hivemq

import (
	"slices"
	"strings"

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
	File string `json:"config_file"`
	// Line is that of the entry's id or name, and FilterLine that of Filter.
	Line       int `json:"config_line"`
	FilterLine int `json:"filter_line,omitempty"`
	// Filters is set for Kafka and Bridge, whose IDs stand for all filters of an entry.
	Filters []string `json:"topic_filters,omitempty"`
	// Target names the other end, as in "cluster-id cluster01".
	Target   string `json:"target,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`

	matcher *topic.Trie
}

// Identity is all that is known about a consumer ID.
type Identity struct {
	Status Status `json:"status"`
	// Readings is what the ID alone can stand for.
	Readings []Origin `json:"readings,omitempty"`
	// Matches holds the first entries that give this ID, of MatchCount.
	Matches    []*Entry `json:"matches,omitempty"`
	MatchCount int      `json:"match_count"`
	// Nearest is, for an ID that was not found, an entry with its id but other filters.
	Nearest *Entry `json:"nearest,omitempty"`
}

// Explain says what is certain about the receiver of a drop; on nil Configs, what the line alone
// can tell. Only an extension has an Identity: a client that bears a bridge's name is no bridge.
func (c *Configs) Explain(drop Drop) (*Identity, Origin) {
	switch drop.Kind {
	case KindConsumer:
		identity := c.resolve(drop.Consumer)
		return identity, identity.origin(drop.Topic)
	case KindSharedGroup:
		_, filter, _ := strings.Cut(drop.Consumer, "/") // <share name>/<filter>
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
	for _, entries := range [][]*Entry{c.byID[id], c.byDecodedID[decoded]} {
		identity.MatchCount += len(entries)
		identity.Matches = append(identity.Matches, entries[:min(len(entries), maxMatches-len(identity.Matches))]...)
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
	candidates := i.Readings
	if len(i.Matches) > 0 {
		candidates = nil
	}
	for _, entry := range i.Matches {
		candidates = append(candidates, entry.originOf(topicName))
	}
	if len(candidates) == 0 {
		return Origin{}
	}
	common := candidates[0]
	for _, other := range candidates[1:] {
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

// originOf tells by a dropped message's topic which filter of a Kafka mapping or bridge took it.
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
