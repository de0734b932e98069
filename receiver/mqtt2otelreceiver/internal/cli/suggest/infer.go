package suggest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// defaultNamespace starts the names of metrics whose topics have no word to offer but the device's name.
const defaultNamespace = "mqtt"

// maxValues bounds the values that are kept of a variable level.
const maxValues = 50

var (
	apiVersion = regexp.MustCompile(`^v\d$`)
	// plural matches a word such as "tanks", below which come the names of devices.
	plural = regexp.MustCompile(`^[a-z]{2,}[^aiosu]s$`)
)

// isService reports whether a first level names the broker or a program, although it may look like a device.
func isService(root string) bool { return strings.HasPrefix(root, "$") || root == "rtl_433" }

// stemGroup is the topics that are equal up to their last variable level, but for the variable levels.
type stemGroup struct {
	// levels has the anonymous capture "?" at each variable level.
	levels []level
	values [][]string
	topics []*traffic.Topic
	roles  [][]role
}

// placeUnknown infers which levels name the device and which the reading.
func (a *analysis) placeUnknown(topics []*traffic.Topic, add func(*traffic.Topic, placement)) {
	groups := map[string]*stemGroup{}
	for n, roles := range a.allRoles(topics) {
		t := topics[n]
		texts := strings.Split(t.Name, "/")
		stem := fixed(texts[0])
		for i, r := range roles {
			if r == variable {
				stem = append(append(stem[:min(i, len(stem))], fixed(texts[min(i, len(stem)):i]...)...), level{capture: "?"})
			}
		}
		key := filter(stem)
		if roles[0] == variable {
			// Nothing but the fixed levels tells these kinds of device apart.
			end := len(texts)
			if roles[end-1] == naming {
				end--
			}
			key += "\x00" + strings.Join(texts[len(stem):max(len(stem), end)], "/")
		}
		g := groups[key]
		if g == nil {
			g = &stemGroup{levels: stem, values: make([][]string, len(stem))}
			groups[key] = g
		}
		for i, values := range g.values {
			if len(values) < maxValues && !slices.Contains(values, texts[i]) {
				g.values[i] = append(values, texts[i])
			}
		}
		g.topics, g.roles = append(g.topics, t), append(g.roles, roles)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		g := groups[key]
		l := g.settle(key)
		for i, t := range g.topics {
			texts := strings.Split(t.Name, "/")
			p := placement{layout: l, stem: g.levels, tail: texts[len(g.levels):]}
			for j, r := range g.roles[i] {
				if r == naming {
					p.naming = append(p.naming, texts[j])
				}
			}
			add(t, a.withAvailability(t, p))
		}
	}
}

// settle captures the variable levels that do vary, and keeps the others as they are.
func (g *stemGroup) settle(id string) *layout {
	l := &layout{id: id, family: &noFamily}
	device, weight := -1, 0
	for i, values := range g.values {
		if w := deviceWeight(values); g.levels[i].capture != "" && w > 0 && w >= weight {
			device, weight = i, w
		}
	}
	// In cars/1 and cars/2 the number is the device, and no channel.
	if device >= 0 && device+1 < len(g.values) && len(g.values[device]) == 1 && plural.MatchString(g.values[device][0]) &&
		g.levels[device+1].capture != "" {
		g.levels[device] = level{text: g.values[device][0]}
		device++
	}
	taken := map[string]bool{}
	for i, values := range g.values {
		if g.levels[i].capture == "" {
			continue
		}
		key := unique(g.attributeKey(i, device), taken)
		if len(values) > 1 || lexicon.IsSerial(values[0]) || lexicon.IsChannel(values[0]) {
			g.levels[i].capture = key
			continue
		}
		// With one device there is no telling which level names it, so each is kept.
		isInDoubt := len(g.values[max(device, 0)]) == 1
		if g.levels[i] = (level{text: values[0]}); i == device || isInDoubt || lexicon.IsNumbered(values[0]) {
			l.attributes = append(l.attributes, config.Attribute{Key: key, Literal: values[0]})
		}
	}
	root := cmp.Or(g.values[0][0], g.values[min(1, len(g.values)-1)][0])
	switch words := lexicon.Split(root); {
	case device < 0 && len(taken) == 0 && !words.IsStructure() && !words.IsQuantity() && !isService(root) &&
		slices.ContainsFunc(g.roles, func(roles []role) bool { return roles[0] == form }):
		l.name, l.devices = metricWord(words), []string{root}
		l.attributes = append(l.attributes, config.Attribute{Key: "device", Literal: root})
	case g.roles[0][0] == form && g.values[0][0] != "" && !apiVersion.MatchString(root):
		l.namespace = metricWord(words)
	case device >= 0 && !slices.Contains(g.values[device], commonWord(g.values[device])):
		l.namespace = commonWord(g.values[device])
	}
	if device >= 0 {
		l.devices, l.hasDeviceLevel = g.values[device], true
	}
	if g.roles[0][0] == naming {
		l.name = cmp.Or(l.name, metricWord(lexicon.Split(root)))
	}
	l.name = cmp.Or(l.name, l.namespace, "devices")
	l.namespace = cmp.Or(l.namespace, defaultNamespace)
	return l
}

// deviceWeight says how much a level with these values looks like the one that names the device. A channel has 0.
func deviceWeight(values []string) int {
	weight := 1
	switch {
	case !slices.ContainsFunc(values, func(v string) bool { return !lexicon.IsChannel(v) && !lexicon.IsPhase(v) }):
		return 0
	case slices.ContainsFunc(values, lexicon.IsSerial):
		weight += 4
	case slices.ContainsFunc(values, lexicon.IsNumbered):
		weight += 2
	case len(values) > 1 && commonWord(values) != "":
		weight++
	}
	if len(values) > 1 {
		weight += 3
	}
	return weight
}

func (g *stemGroup) attributeKey(i, device int) string {
	switch values := g.values[i]; {
	case i == device:
		return "device"
	case lexicon.IsPhase(values[0]):
		return "phase"
	case lexicon.IsChannel(values[0]):
		return "channel"
	case commonWord(values) != "" && lexicon.IsNumbered(values[0]):
		return commonWord(values)
	case i < device:
		return "group"
	}
	return "part"
}

// commonWord returns the word that all of some numbered names start with, as line1 and line2 do, or nothing.
func commonWord(names []string) string {
	first := func(name string) string {
		if words := lexicon.Split(name); len(words) > 0 && (len(words) > 1 || lexicon.IsNumbered(name)) {
			return strings.TrimRight(words[0], "0123456789")
		}
		return ""
	}
	word := first(names[0])
	if len(word) < 3 || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" || slices.ContainsFunc(names, func(name string) bool { return first(name) != word }) {
		return ""
	}
	return word
}
