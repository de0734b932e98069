package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homie"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// announce runs the announcements through a program, and returns what each protocol of discovery then knows.
func (a *survey) announce(p *program.Program) map[string]protocol.PointCatalog {
	known := state.New(p.Limits, p.Delta)
	w := worker.New(p, known, worker.Settings{})
	for _, s := range a.Samples {
		if p.IsAnnouncement(s.Topic) {
			w.Process(infer.ForTrial(s.Last()))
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
func (a *survey) withoutAnnounced(samples []*infer.Sample) ([]*infer.Sample, error) {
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
	var rest []*infer.Sample
	for _, s := range samples {
		isAssistants := strings.HasPrefix(s.Topic, assistantPrefix+"/")
		isAnnouncement := isAssistants && compiled.IsAnnouncement(s.Topic) && s.LastLevel() == "config"
		switch {
		case catalogs[homeassistant.Protocol.Name].Reads(s.Topic), isAnnouncement && a.JSON(s).IsContainer():
			a.discovery.HomeAssistant = rules.Discovery.HomeAssistant
		case catalogs[homie.Protocol.Name].Reads(s.Topic):
			a.discovery.Homie = rules.Discovery.Homie
			if a.isHomieSetting(s) && !a.Keeps(lexicon.Setting) {
				property := strings.Join(s.Levels[len(s.Levels)-2:], "/")
				homieSettings = append(homieSettings, property)
				a.LeftOut.Add(lexicon.Setting, homiePrefix+"/#", property)
			}
		case isAnnouncement, s.Topic == assistantPrefix+"/status":
			// A removed entity, or Home Assistant's own last will.
		case named[s.Topic] && !a.HasSecret(s):
			a.LeftOut.Add(leftByDiscovery, s.Topic)
		case hasHomie && strings.HasPrefix(s.Topic, homiePrefix+"/") && a.isBelowHomieDevice(s):
			// What is left of a Homie device is its description, its settings and its commands.
		default:
			rest = append(rest, s)
		}
	}
	if len(homieSettings) > 0 {
		a.discovery.Homie.Where = config.Expression(infer.NoneOf(`element.value["entity"]`, homieSettings))
	}
	return rest, nil
}

// namedTopics returns all that announcements name, which includes those of commands and settings.
func (a *survey) namedTopics(p *program.Program) map[string]bool {
	named := map[string]bool{}
	for _, s := range a.Samples {
		if s.LastLevel() == "config" && p.IsAnnouncement(s.Topic) && a.JSON(s).IsContainer() {
			collectTopics(a.JSON(s), "", named)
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
func (a *survey) isHomieSetting(s *infer.Sample) bool {
	says := func(attribute string, texts ...string) bool {
		described := a.capture.Sample(s.Topic + "/" + attribute)
		return described != nil && slices.Contains(texts, described.Last().Payload)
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
func (a *survey) homiePrefix() (prefix string, found bool) {
	for _, s := range a.Samples {
		n := len(s.Levels)
		switch {
		case topic.ValidateFilter(s.Topic) != nil, strings.ContainsAny(s.Topic, "+#"):
			// A message file may have a topic that no broker would take.
		case n > 2 && s.LastLevel() == "$homie":
			return strings.Join(s.Levels[:n-2], "/"), true
		case n > 3 && s.LastLevel() == "$description" && s.Levels[n-3] == "5":
			return strings.Join(s.Levels[:n-3], "/"), true
		}
	}
	return homie.Protocol.DefaultPrefix, false
}

func (a *survey) isBelowHomieDevice(s *infer.Sample) bool {
	return slices.ContainsFunc(s.Prefixes(), func(prefix string) bool {
		return a.capture.Sample(prefix+"/$homie") != nil || a.capture.Sample(prefix+"/$description") != nil
	})
}
