package suggest

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
)

// triedMessages is how many messages of a topic are run to see what reads it.
const triedMessages = 8

// triedOfEach returns triedMessages, or fewer on a broker with very many topics.
func (a *analysis) triedOfEach() int {
	const inAll = 100_000
	return min(triedMessages, max(1, inAll/len(a.samples)))
}

// coverage is what reads topics without an inferred rule. With a user's config, it holds only what that lacks.
type coverage struct {
	profiles  []config.Profile
	discovery config.Discovery
	sparkplug []*sample
	// profileTopics counts those that the profiles read.
	profileTopics int

	// alreadyRead counts the topics that the user's config reads. partlyRead holds those of which it leaves some numbers.
	alreadyRead int
	partlyRead  map[*sample]bool
}

// builtIn names the profiles and the protocols of discovery.
func (c *coverage) builtIn() []string {
	var names []string
	if c.discovery.HomeAssistant != nil {
		names = append(names, "Home Assistant discovery")
	}
	if c.discovery.Homie != nil {
		names = append(names, "Homie discovery")
	}
	for _, p := range c.profiles {
		names = append(names, string(p.Name))
	}
	return slices.Compact(names)
}

// cover fills in the coverage, and returns the samples that are left for inference.
func (a *analysis) cover() ([]*sample, error) {
	families, err := a.findFamilies()
	if err != nil {
		return nil, err
	}
	rest, err := a.withoutAnnounced(a.withoutAlreadyRead(a.samples))
	if err != nil {
		return nil, err
	}
	return a.withoutFamilies(a.withoutSparkplug(rest), families), nil
}

// withoutAlreadyRead takes out the topics of which the user's config leaves no number.
func (a *analysis) withoutAlreadyRead(samples []*sample) []*sample {
	rest := slices.Clone(samples)
	a.partlyRead = map[*sample]bool{}
	for _, receiver := range a.settings.Existing {
		catalogs := a.announce(receiver.Program)
		rest = slices.DeleteFunc(rest, func(s *sample) bool {
			for _, catalog := range catalogs {
				if catalog.Reads(s.topic) || receiver.Program.IsAnnouncement(s.topic) {
					return true
				}
			}
			isRead, isWhole := readsOf(receiver, s)
			a.partlyRead[s] = a.partlyRead[s] || isRead
			return isWhole
		})
	}
	a.alreadyRead = len(samples) - len(rest)
	return rest
}

// readsOf reports whether a receiver's rules read a topic, and whether they leave nothing of it to infer.
func readsOf(receiver explain.Receiver, s *sample) (isRead, isWhole bool) {
	p := receiver.Program
	routes := p.Match(s.topic, nil)
	if len(routes) == 0 {
		return false, false
	}
	giving := rulesWith(explain.Gave, receiver, s)
	for _, route := range routes {
		r := p.Rules[p.Routes[route].Rule]
		// A profile leaves keys out on purpose. Sparkplug gives nothing until a birth has come.
		if r.IsOfProfile && giving[r.Name] || r.Protocol != nil && !r.Protocol.IsStandalone {
			return true, true
		}
	}
	if len(giving) == 0 {
		return false, false
	}
	for _, msg := range s.first(triedMessages) {
		if len(unreadKeys(p, msg)) > 0 {
			return true, false
		}
	}
	return true, true
}

// rulesWith returns the names of the rules that have a step with some result on the first messages of a topic.
func rulesWith(result explain.Result, receiver explain.Receiver, s *sample) map[string]bool {
	names := map[string]bool{}
	trial := explain.NewTrial(receiver)
	for _, msg := range s.first(triedMessages) {
		// A rule that ignores retained messages still reads the next one.
		msg.Retained = false
		for _, section := range trial.Send(forTrial(msg)).Sections {
			if slices.ContainsFunc(section.Steps, func(step explain.Step) bool { return step.Result == result }) {
				names[section.Rule] = true
			}
		}
	}
	return names
}

// withoutSparkplug takes out the topics of Sparkplug B, which one rule reads.
func (a *analysis) withoutSparkplug(samples []*sample) []*sample {
	var rest []*sample
	for _, s := range samples {
		switch {
		case s.levels[0] != "spBv1.0":
			rest = append(rest, s)
		case len(s.levels) < 4 || s.levels[1] == "STATE":
			a.leftOut.add(lexicon.Metadata, "spBv1.0/STATE/#")
		case strings.HasSuffix(s.levels[2], "CMD"):
			a.leftOut.add(lexicon.Command, "spBv1.0/+/"+s.levels[2]+"/#")
		default:
			a.sparkplug = append(a.sparkplug, s)
		}
	}
	return rest
}
