package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homie"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// announce runs the announcements through a program, and returns what each protocol of discovery then knows.
func (a *analysis) announce(p *program.Program) map[string]protocol.PointCatalog {
	known := state.New(p.Limits, p.Delta)
	w := worker.New(p, known, worker.Settings{})
	for _, s := range a.samples {
		if p.IsAnnouncement(s.topic) {
			w.Process(forTrial(s.kept[len(s.kept)-1]))
			w.Flush()
		}
	}
	catalogs := map[string]protocol.PointCatalog{}
	for name, catalog := range known.Catalogs {
		if points, isDiscovery := catalog.(protocol.PointCatalog); isDiscovery {
			catalogs[name] = points
		}
	}
	return catalogs
}

// withoutAnnounced takes out the announcements and the topics that they describe, and turns on their protocols.
func (a *analysis) withoutAnnounced(samples []*sample) ([]*sample, error) {
	assistantPrefix := cmp.Or(strings.TrimSuffix(a.settings.DiscoveryPrefix, "/"), homeassistant.Protocol.DefaultPrefix)
	homiePrefix, hasHomie := a.homiePrefix()
	rules := config.Default()
	rules.Discovery.HomeAssistant = protocolKeys(assistantPrefix, homeassistant.Protocol.DefaultPrefix)
	rules.Discovery.Homie = protocolKeys(homiePrefix, homie.Protocol.DefaultPrefix)
	compiled, err := builtin.Compile(rules, program.Settings{})
	if err != nil {
		return nil, err
	}
	catalogs := a.announce(compiled)
	named := a.namedTopics(compiled)
	var homieSettings []string
	var rest []*sample
	for _, s := range samples {
		isAssistants := strings.HasPrefix(s.topic, assistantPrefix+"/")
		isAnnouncement := isAssistants && compiled.IsAnnouncement(s.topic) && s.lastLevel() == "config"
		switch {
		case catalogs[homeassistant.Protocol.Name].Reads(s.topic), isAnnouncement && s.format == formatJSON:
			a.discovery.HomeAssistant = rules.Discovery.HomeAssistant
		case catalogs[homie.Protocol.Name].Reads(s.topic):
			a.discovery.Homie = rules.Discovery.Homie
			if a.isHomieSetting(s) && !a.keeps(lexicon.Setting) {
				property := strings.Join(s.levels[len(s.levels)-2:], "/")
				homieSettings = append(homieSettings, property)
				a.leftOut.add(lexicon.Setting, homiePrefix+"/#", property)
			}
		case isAnnouncement, s.topic == assistantPrefix+"/status":
			// A removed entity, or Home Assistant's own last will.
		case named[s.topic] && !slices.ContainsFunc(s.levels, a.isSecret):
			a.leftOut.add(leftByDiscovery, s.topic)
		case hasHomie && strings.HasPrefix(s.topic, homiePrefix+"/") && a.isBelowHomieDevice(s):
			// What is left of a Homie device is its description, its settings and its commands.
		default:
			rest = append(rest, s)
		}
	}
	if len(homieSettings) > 0 {
		a.discovery.Homie.Where = allOf(noneOf(`element.value["entity"]`, homieSettings))
	}
	return rest, nil
}

// namedTopics returns all that announcements name, which includes those of commands and settings.
func (a *analysis) namedTopics(p *program.Program) map[string]bool {
	named := map[string]bool{}
	for _, s := range a.samples {
		if s.lastLevel() != "config" || !p.IsAnnouncement(s.topic) {
			continue
		}
		if data, ok := a.decoders.read(formatJSON, &s.kept[len(s.kept)-1]); ok && data.IsContainer() {
			collectTopics(data, "", named)
		}
	}
	return named
}

// collectTopics adds the topics of an announcement to a set. In them, a ~ stands for the base.
func collectTopics(object value.Value, base string, topics map[string]bool) {
	for key, v := range object.Members() {
		if key == "~" {
			base = v.String()
		}
	}
	for key, v := range object.Members() {
		switch {
		case v.IsContainer():
			collectTopics(v, base, topics)
		case strings.HasSuffix(key, "_t"), strings.HasSuffix(key, "_topic"):
			topics[strings.Replace(v.String(), "~", base, 1)] = true
		}
	}
}

// isHomieSetting reports whether a property is a number that controllers may set.
func (a *analysis) isHomieSetting(s *sample) bool {
	says := func(attribute string, texts ...string) bool {
		described := a.capture.topics[s.topic+"/"+attribute]
		return described != nil && slices.Contains(texts, described.kept[0].Payload)
	}
	return says("$settable", "true") && says("$datatype", "integer", "float")
}

func protocolKeys(prefix, usual string) *config.ProtocolKeys {
	if prefix == usual {
		return &config.ProtocolKeys{}
	}
	return &config.ProtocolKeys{Prefix: config.Text(prefix)}
}

// homiePrefix returns the levels above the first Homie device, or else the usual prefix.
func (a *analysis) homiePrefix() (prefix string, found bool) {
	for _, s := range a.samples {
		n := len(s.levels)
		switch {
		case slices.ContainsFunc(s.levels, isAwkward):
		case n > 2 && s.lastLevel() == "$homie":
			return strings.Join(s.levels[:n-2], "/"), true
		case n > 3 && s.lastLevel() == "$description" && s.levels[n-3] == "5":
			return strings.Join(s.levels[:n-3], "/"), true
		}
	}
	return homie.Protocol.DefaultPrefix, false
}

func (a *analysis) isBelowHomieDevice(s *sample) bool {
	return slices.ContainsFunc(s.prefixes(), func(prefix string) bool {
		return a.capture.topics[prefix+"/$homie"] != nil || a.capture.topics[prefix+"/$description"] != nil
	})
}
