package suggest

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// The reasons for leaving out a topic that a profile or a protocol knows.
const (
	leftByProfile   lexicon.Noise = "Topics of a known family that its profile does not read"
	leftByDiscovery lexicon.Noise = "Topics that an announcement names, but of which discovery makes no reading"
)

// survey is one run of suggest. It notes what reads topics without an inferred rule, unless the user's config already has that.
type survey struct {
	*Suggester
	*infer.Analysis

	profiles  []config.Profile
	discovery config.Discovery
	// profileTopics counts those that the profiles read.
	profileTopics int

	// alreadyRead counts the topics that the user's config reads.
	alreadyRead int
}

// builtIn names the profiles and the protocols of discovery.
func (a *survey) builtIn() []string {
	var names []string
	if a.discovery.HomeAssistant != nil {
		names = append(names, "Home Assistant discovery")
	}
	if a.discovery.Homie != nil {
		names = append(names, "Homie discovery")
	}
	for _, p := range a.profiles {
		names = append(names, string(p.Name))
	}
	return slices.Compact(names)
}

// cover finds the profiles and protocols that fit, and returns the samples that are left for inference.
func (a *survey) cover() ([]*infer.Sample, error) {
	families, err := a.findFamilies()
	if err != nil {
		return nil, err
	}
	rest, err := a.withoutAnnounced(a.withoutAlreadyRead(a.Samples))
	if err != nil {
		return nil, err
	}
	return a.withoutFamilies(rest, families), nil
}

// withoutAlreadyRead takes out the topics of which the user's config leaves no number.
func (a *survey) withoutAlreadyRead(samples []*infer.Sample) []*infer.Sample {
	rest := slices.Clone(samples)
	for _, p := range a.settings.Existing {
		catalogs := a.announce(p)
		rest = slices.DeleteFunc(rest, func(s *infer.Sample) bool {
			for _, catalog := range catalogs {
				if catalog.Reads(s.Topic) || p.IsAnnouncement(s.Topic) {
					return true
				}
			}
			isRead, isWhole := readsOf(p, s)
			s.IsPartlyRead = s.IsPartlyRead || isRead
			return isWhole
		})
	}
	a.alreadyRead = len(samples) - len(rest)
	return rest
}

// readsOf reports whether a receiver's rules read a topic, and whether they leave nothing of it to infer.
func readsOf(p *program.Program, s *infer.Sample) (isRead, isWhole bool) {
	routes := p.Match(s.Topic, nil)
	if len(routes) == 0 {
		return false, false
	}
	giving := s.RulesWith(p, explain.Gave)
	for _, route := range routes {
		r := p.Rules[p.Routes[route].Rule]
		// A profile leaves keys out on purpose. Sparkplug gives nothing until a birth has come.
		if r.IsOfProfile && giving[r.Name] || r.Protocol != nil && !r.Protocol.IsStandalone {
			return true, true
		}
	}
	isRead = len(giving) > 0
	return isRead, isRead && !s.HasUnread(p)
}
