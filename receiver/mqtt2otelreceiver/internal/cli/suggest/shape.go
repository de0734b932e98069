package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// level is one level of a topic pattern: a capture, or else fixed text.
type level struct{ text, capture string }

func fixed(texts ...string) []level {
	levels := make([]level, len(texts))
	for i, text := range texts {
		levels[i].text = text
	}
	return levels
}

func captured(names ...string) []level {
	levels := make([]level, len(names))
	for i, name := range names {
		levels[i].capture = name
	}
	return levels
}

// filter returns the levels as an MQTT filter.
func filter(levels []level) string {
	texts := make([]string, len(levels))
	for i, l := range levels {
		switch {
		case strings.HasSuffix(l.capture, "..."):
			texts[i] = "#"
		case l.capture != "":
			texts[i] = "+"
		default:
			texts[i] = l.text
		}
	}
	return strings.Join(texts, "/")
}

// layout is what the shapes of one rule have in common.
type layout struct {
	// id tells layouts apart, and name is the rule's.
	id, name string
	family   *family
	// namespace starts each metric's name.
	namespace  string
	where      string
	attributes []config.Attribute
	// loopDepth, if above 0, is the depth of the keys that name a device's parts. They become the attribute loopKey.
	loopDepth int
	loopKey   string
	// openKey, if set, is the attribute under which the rule also reads the tails that were not seen.
	openKey string
	// devices are some of the device's names, which no metric's name may hold.
	devices []string
	// hasDeviceLevel says that a level of the topic is taken for the device.
	hasDeviceLevel bool
}

// placement is where a topic belongs.
type placement struct {
	*layout
	// stem is the pattern up to its last capture, and tail the fixed levels after that.
	stem []level
	tail []string
	// naming holds the levels that name the reading.
	naming []string
	// noise, if set, is why the topics of stem and tail are left out.
	noise lexicon.Noise
}

func (p *placement) filter() string { return filter(slices.Concat(p.stem, fixed(p.tail...))) }

// namesDevice reports whether the level at an index is the device's name, or a part of it.
func (p *placement) namesDevice(index int) bool {
	if last := len(p.stem) - 1; last >= 0 && index >= last && strings.HasSuffix(p.stem[last].capture, "...") {
		return true
	}
	return index < len(p.stem) && slices.Contains([]string{"device", "group"}, p.stem[index].capture)
}

// shape is the topics that have the same placement and format.
type shape struct {
	placement
	format traffic.Format
	topics []*traffic.Topic
}

// isMeter reports whether each of the topics says that it is a meter's.
func (s *shape) isMeter() bool {
	return !slices.ContainsFunc(s.topics, func(t *traffic.Topic) bool { return !lexicon.Split(t.Name).NamesMeter() })
}

// maxShapes bounds the work on a broker whose topics have nothing in common.
const maxShapes = 20_000

// shapes places every topic, and returns the shapes in a fixed order.
func (a *analysis) shapes() []*shape {
	for _, t := range a.topics {
		levels := strings.Split(t.Name, "/")
		for _, f := range families {
			if f.recognize != nil {
				if n := f.recognize(levels); n > 0 {
					a.marks[mark{f.name, strings.Join(levels[:n], "/")}] = true
				}
			}
		}
	}
	type key struct {
		layout, filter string
		format         traffic.Format
	}
	shapes := map[key]*shape{}
	add := func(t *traffic.Topic, p placement) {
		k := key{p.id, p.filter(), t.Format}
		if shapes[k] == nil && len(shapes) < maxShapes {
			shapes[k] = &shape{placement: p, format: t.Format}
		}
		if s := shapes[k]; s != nil {
			s.topics = append(s.topics, t)
		} else {
			a.leftOut.add(pastLimit, "#", "topics of more than "+count(maxShapes, "kind"))
		}
	}
	var unknown []*traffic.Topic
	noisy := noisyTopics{}
	for _, t := range a.topics {
		levels := strings.Split(t.Name, "/")
		p, isKnown := a.placeInFamily(t, levels)
		switch reason, at := a.noiseOfLevels(t, levels, p); {
		case !a.keeps(reason):
			noisy.add(reason, levels, at)
		case !isKnown, p.noise != "" && a.keeps(p.noise):
			unknown = append(unknown, t)
		case p.noise != "":
			a.leftOut.add(p.noise, p.filter())
		default:
			add(t, p)
		}
	}
	noisy.report(a.leftOut)
	a.placeUnknown(unknown, add)
	return slices.SortedFunc(maps.Values(shapes), func(a, b *shape) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.topics[0].Name, b.topics[0].Name))
	})
}

// noiseOfLevels returns why a level rules a topic out, and which level that is. A family knows which of its levels
// name the device.
func (a *analysis) noiseOfLevels(t *traffic.Topic, levels []string, p placement) (reason lexicon.Noise, at int) {
	for i, text := range levels {
		isDevice := p.noise == "" && p.namesDevice(i)
		found := lexicon.OfLevel(text)
		if t.Retained && t.Messages == 1 && (text == "params" || text == "parameters") {
			found = lexicon.Setting
		} else if found == "" && i == len(levels)-1 && i > 1 && t.Messages == 1 && t.Format == traffic.JSON {
			found = lexicon.OfLastLevel(text, t.Retained)
		}
		switch {
		case a.survey.IsSecret(text), found == lexicon.Secret && !isDevice:
			return lexicon.Secret, i
		case i == 0 && (text == "$share" || strings.HasPrefix(text, "$") && isAwkward(text)):
			return unmatchable, i
		case t.Name == a.settings.DiscoveryPrefix+"/status":
			reason, at = lexicon.Metadata, i
		case isDevice || reason == lexicon.Command:
		case text == "rpc" && i == len(levels)-1 && (i == 0 || levels[i-1] != "events"):
			reason, at = lexicon.Command, i
		case found == lexicon.Command, found != "" && reason == "" && p.noise == "":
			reason, at = found, i
		}
	}
	return reason, at
}

// noisyTopics gathers the topics that one level rules out, as patterns.
type noisyTopics map[noisyKey]*noisyPattern

type noisyKey struct {
	reason lexicon.Noise
	at     int
	// word is the level that gave the reason, and root the first level unless the two are neighbors.
	word, root string
}

type noisyPattern struct {
	levels   []string
	isDeeper bool
}

func (n noisyTopics) add(reason lexicon.Noise, levels []string, at int) {
	key, shown := noisyKey{reason: reason, at: at, word: levels[at]}, levels[:at+1]
	if at > 1 {
		key.root = levels[0]
	}
	if reason == lexicon.Secret {
		key.word, shown = "", slices.Concat(levels[:at], []string{"…"})
	}
	pattern := n[key]
	if pattern == nil {
		pattern = &noisyPattern{levels: shown}
		n[key] = pattern
	}
	pattern.isDeeper = pattern.isDeeper || at+1 < len(levels) && reason != lexicon.Secret
	for i, text := range shown {
		if pattern.levels[i] != text {
			pattern.levels[i] = "+"
		}
	}
}

func (n noisyTopics) report(l leftOut) {
	for key, pattern := range n {
		if pattern.isDeeper {
			pattern.levels = append(pattern.levels, "#")
		}
		l.add(key.reason, strings.Join(pattern.levels, "/"))
	}
}

// unique returns name, with a number after it if it is taken, and takes that.
func unique(name string, taken map[string]bool) string {
	result := name
	for n := 2; taken[result]; n++ {
		result = name + "_" + strconv.Itoa(n)
	}
	taken[result] = true
	return result
}
