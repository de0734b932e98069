package infer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// group is the topics that one pattern reads in one format.
type group struct {
	levels  []level
	format  format
	samples []*Sample
	isWill  bool
	// isPartlyRead is true if the user's config reads some of their numbers.
	isPartlyRead bool
}

// maxGroups bounds the work on a broker whose topics have nothing in common.
const maxGroups = 20_000

const deviceKey = "device"

var apiVersion = regexp.MustCompile(`^v\d$`)

func filterOf(levels []level) string {
	texts := make([]string, len(levels))
	for i, l := range levels {
		texts[i] = l.text
		if l.role == roleSource {
			texts[i] = "+"
		}
	}
	return strings.Join(texts, "/")
}

func (g *group) filter() string { return filterOf(g.levels) }

// groups sorts the topics that may hold readings by their pattern, and notes the others as left out.
func (a *Analysis) groups(samples []*Sample) []*group {
	type key struct {
		filter               string
		format               format
		isWill, isPartlyRead bool
	}
	byKey := map[key]*group{}
	var groups []*group
	devices := a.devicesWithWills(samples)
	for _, s := range samples {
		isWill := a.IsWill(s)
		levels := a.levelsOf(s, devices[s.Levels[0]])
		reason, at := a.screen(s)
		if !a.Keeps(reason) {
			a.LeftOut.Add(reason, shownUpTo(s, levels, at, reason))
			continue
		}
		k := key{filterOf(levels), s.format, isWill, s.IsPartlyRead}
		if byKey[k] == nil && len(groups) == maxGroups {
			a.LeftOut.Add(pastLimit, "#", "topics of more than "+Count(maxGroups, "kind"))
			continue
		}
		if byKey[k] == nil {
			byKey[k] = &group{levels: levels, format: s.format, isWill: isWill, isPartlyRead: k.isPartlyRead}
			groups = append(groups, byKey[k])
		}
		byKey[k].samples = append(byKey[k].samples, s)
	}
	groups = joinLookalikes(groups)
	for _, g := range groups {
		g.nameCaptures(devices)
	}
	return groups
}

// shownUpTo returns the pattern of a topic as far as the level that rules it out. It shows no secret.
func shownUpTo(s *Sample, levels []level, at int, reason lexicon.Noise) string {
	shown := slices.Clone(levels[:at+1])
	shown[0] = level{text: s.Levels[0]}
	switch {
	case reason == lexicon.Secret:
		shown[at] = level{text: "…"}
	case at+1 < len(levels):
		shown[at] = level{text: s.Levels[at] + "/#"}
	default:
		shown[at] = level{text: s.Levels[at]}
	}
	return filterOf(shown)
}

// joinLookalikes gives a group the topics that its pattern also fits, but whose device has the name of a reading, such as "wind".
func joinLookalikes(groups []*group) []*group {
	var trie topic.Trie
	for i, g := range groups {
		trie.Add(g.filter(), i)
	}
	var kept []*group
	for _, g := range groups {
		matches := trie.Match(g.samples[0].Topic, nil)
		i := slices.IndexFunc(matches, func(i int) bool { return len(groups[i].samples) > 0 && groups[i].takesIn(g) })
		if i < 0 {
			kept = append(kept, g)
			continue
		}
		wider := groups[matches[i]]
		wider.samples = append(wider.samples, g.samples...)
		g.samples = nil
	}
	return kept
}

func (g *group) takesIn(other *group) bool {
	if g == other || g.format != other.format || g.isWill != other.isWill || g.isPartlyRead != other.isPartlyRead {
		return false
	}
	last := len(g.levels) - 1
	hasNoDevice := !slices.ContainsFunc(other.levels[1:], func(l level) bool { return l.role == roleSource })
	for i, l := range other.levels {
		isDeviceName := l.role == roleName && g.levels[i].role == roleSource && i > 0 && (i < last || g.format != formatText)
		isOwnRoot := i == 0 && hasNoDevice && g.levels[0].role != roleSource
		if l != g.levels[i] && !isDeviceName && !isOwnRoot {
			return false
		}
	}
	return true
}

// devicesWithWills returns the start of each last will's topic, up to the level that names its device.
// That level is the device in other topics too, so that the will ends their held values.
func (a *Analysis) devicesWithWills(samples []*Sample) map[string]bool {
	devices := map[string]bool{}
	for _, s := range samples {
		if !a.tellsAvailability(s) {
			continue
		}
		for i, l := range slices.Backward(a.levelsOf(s, false)) {
			if l.role == roleSource {
				devices[strings.Join(s.Levels[:i+1], "/")] = true
				break
			}
		}
	}
	return devices
}

// nameCaptures gives each captured level its attribute.
func (g *group) nameCaptures(devicesWithWills map[string]bool) {
	device := g.deviceLevel(devicesWithWills)
	taken := map[string]bool{}
	for i := range g.levels {
		if g.levels[i].role == roleSource {
			g.levels[i].capture = unique(g.attributeKey(i, device), taken)
		}
	}
}

// deviceLevel returns the captured level that looks most like a device's name, or -1. Of equals it takes the last.
func (g *group) deviceLevel(devicesWithWills map[string]bool) int {
	device := -1
	best := 0
	for i, l := range g.levels {
		if l.role != roleSource {
			continue
		}
		hasWill := func(s *Sample) bool { return devicesWithWills[strings.Join(s.Levels[:i+1], "/")] }
		names := g.namesAt(i)
		weight := 2
		switch {
		case slices.ContainsFunc(g.samples, hasWill):
			weight = 5
		case all(names, isPart) && i > 0 && lexicon.Split(g.samples[0].Levels[i-1]).IsPlural():
			// In cars/1 the number is the device, and no channel.
		case all(names, isPart):
			weight = 1
		case all(names, lexicon.IsSerial):
			weight = 4
		}
		if weight >= best {
			device = i
			best = weight
		}
	}
	return device
}

// namesAt returns the different texts that the group's topics have at a level.
func (g *group) namesAt(index int) []string {
	names := map[string]bool{}
	for _, s := range g.samples {
		names[s.Levels[index]] = true
	}
	return slices.Sorted(maps.Keys(names))
}

func (g *group) attributeKey(index, device int) string {
	names := g.namesAt(index)
	switch {
	case index == device:
		return deviceKey
	case all(names, lexicon.IsPhase):
		return "phase"
	case all(names, lexicon.IsChannel):
		return "channel"
	case index < device:
		return "group"
	}
	return "part"
}

// namespace starts the names of the group's metrics. It is the first level, unless that names a device or a reading.
func (g *group) namespace() string {
	var word string
	if root := g.levels[0]; root.role == roleForm && !apiVersion.MatchString(root.text) {
		word = strings.TrimLeft(metricWord(lexicon.Split(root.text)), "0123456789_")
	}
	return cmp.Or(word, "mqtt")
}

// isAwkward reports whether a pattern cannot hold a level as fixed text.
func isAwkward(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return strings.ContainsRune("{}+#", r) || !strconv.IsPrint(r) })
}
