package suggest

import (
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
)

// family is a kind of device whose topics and units are known.
type family struct {
	// name starts the names of its rules and metrics, and title is for people.
	name, title string
	// note is advice for the comment on its rules.
	note string
	// recognize returns how many levels of a topic are a start that marks the family's topics, or 0.
	recognize func(levels []string) int
	// place reports whether a topic is the family's.
	place func(*site) (placement, bool)
	// facts are by the words of a reading's name, less its channel or phase.
	facts map[string]fact
	// refine may correct a reading, or make several of it.
	refine func(reading) []reading
	// staples are the keys that its rules read even if no device has sent them yet, by the rule's name.
	staples map[string][][]string
	// hold bridges the time between two reports.
	hold time.Duration
}

// fact is what a family's maker says of a reading.
type fact struct {
	// name is that of the metric, less the family's. If it is empty, the key's words are used.
	name, unit string
	total      bool
	noise      lexicon.Noise
}

// families are asked in this order.
var families = []*family{&sparkplug, &zigbee2MQTT, &homieFamily, &victron, &tasmota, &shellyGen1, &shellyGen2, &openDTU, &espHome}

// noFamily is that of the topics which no family claims.
var noFamily = family{}

// familyUnits hold in every family, by the last word that names a quantity.
var familyUnits = map[string]string{
	"power": "W", "voltage": "V", "current": "A", "frequency": "Hz", "freq": "Hz", "uptime": "s", "humidity": "%",
}

func familyUnit(words lexicon.Words, seen lexicon.Range) string {
	switch unit := familyUnits[words.Quantities().Last()]; {
	case unit == "W" && slices.Contains(words, "apparent"):
		return "VA"
	case unit == "W" && slices.Contains(words, "reactive"):
		return "var"
	case unit == "V" && seen.Min >= 1000:
		return "mV"
	default:
		return unit
	}
}

// mark is the start of topics that belong to a family.
type mark struct{ family, prefix string }

// site is a topic, as a family looks at it.
type site struct {
	*analysis
	family *family
	topic  *traffic.Topic
	levels []string
}

func (a *analysis) placeInFamily(t *traffic.Topic, levels []string) (placement, bool) {
	s := &site{analysis: a, topic: t, levels: levels}
	for _, s.family = range families {
		if p, ok := s.family.place(s); ok {
			return a.withAvailability(t, p), true
		}
	}
	return placement{}, false
}

// marked returns the number of levels in the start of the topic that the family has marked, or 0.
func (s *site) marked() int {
	end := -1
	for i, text := range s.levels {
		if end += len(text) + 1; s.marks[mark{s.family.name, s.topic.Name[:end]}] {
			return i + 1
		}
	}
	return 0
}

// back returns the level n places before the last, or nothing.
func back(levels []string, n int) string {
	if n >= len(levels) {
		return ""
	}
	return levels[len(levels)-1-n]
}

// at places the topic in one of the family's rules. The levels after the stem are its tail.
func (s *site) at(rule string, stem ...[]level) placement {
	name := strings.TrimSuffix(s.family.name+"_"+rule, "_")
	p := placement{layout: &layout{id: name, name: name, family: s.family, namespace: s.family.name}, stem: slices.Concat(stem...)}
	p.tail = s.levels[min(len(p.stem), len(s.levels)):]
	return p
}

// named is at for a topic whose tail names the reading.
func (s *site) named(rule string, stem ...[]level) placement {
	p := s.at(rule, stem...)
	p.naming = p.tail
	return p
}

func leaveOut(reason lexicon.Noise, pattern ...[]level) (placement, bool) {
	return placement{layout: &layout{}, stem: slices.Concat(pattern...), noise: reason}, true
}

// devicePrefix returns the pattern for levels of the user's choosing, of which the last names the device.
func devicePrefix(texts []string) []level {
	levels, taken := captured(texts...), map[string]bool{}
	for i, text := range texts {
		switch {
		case i == 0 && (len(texts) > 1 || strings.HasPrefix(text, "$")):
			levels[i] = level{text: text}
		case i < len(texts)-1:
			levels[i].capture = unique("group", taken)
		default:
			levels[i].capture = "device"
		}
	}
	return levels
}

var (
	availability       = family{name: "availability", title: "Last wills and other signs of life", hold: 720 * time.Hour}
	availabilityLevels = lexicon.NewSet("online lwt availability available connected")
)

// withAvailability moves a topic that only says whether its device is online to the one rule for those.
func (a *analysis) withAvailability(t *traffic.Topic, p placement) placement {
	f := t.Field(a.survey.Root())
	if p.noise != "" || f == nil || t.Format != traffic.PlainText || len(p.tail) == 0 || len(p.attributes) > 0 || p.where != "" ||
		!slices.Contains(p.stem, level{capture: "device"}) {
		return p
	}
	if f.Traits.Has(traffic.Presence) || f.Traits.Has(traffic.Switch) && availabilityLevels[strings.ToLower(back(p.tail, 0))] {
		online := &layout{id: availability.name, name: availability.name, family: &availability, namespace: defaultNamespace}
		return placement{layout: online, stem: slices.Concat(p.stem, fixed(p.tail...)), naming: []string{"online"}}
	}
	return p
}
