package suggest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// maxExcluded is the most names that a rule's condition leaves out. Past it, the condition lists the rule's own topics.
const maxExcluded = 1000

// guard keeps each rule off the foreign topics that its pattern also fits, such as a command or what a profile reads.
// It runs the rules to see which of those they would read.
func (a *analysis) guard(rules []*rule) error {
	if len(rules) == 0 {
		return nil
	}
	settings := config.Default()
	settings.Metrics = metricRules(rules)
	compiled, err := builtin.Compile(settings, program.Settings{})
	if err != nil {
		return fmt.Errorf("the inferred rules are wrong; leave their topics out with --topic: %w", err)
	}
	receiver := explain.Receiver{Program: compiled}
	owners := map[*sample][]*rule{}
	byName := map[string]*rule{}
	for _, r := range rules {
		byName[r.Rule.Name] = r
		for _, s := range r.samples {
			owners[s] = append(owners[s], r)
		}
	}
	foreign := map[*rule][]*sample{}
	for _, s := range a.samples {
		var intruders []*rule
		for _, route := range compiled.Match(s.topic, nil) {
			r := byName[compiled.Rules[compiled.Routes[route].Rule].Name]
			if len(r.levels) > 0 && !slices.Contains(owners[s], r) {
				intruders = append(intruders, r)
			}
		}
		if len(intruders) == 0 {
			continue
		}
		active := rulesWith(explain.Gave, receiver, s)
		maps.Copy(active, rulesWith(explain.Failed, receiver, s))
		for _, r := range intruders {
			if active[r.Rule.Name] {
				foreign[r] = append(foreign[r], s)
			}
		}
	}
	for r, samples := range foreign {
		a.exclude(r, samples)
	}
	return nil
}

// exclude adds conditions that no foreign topic meets. They name a captured level of it where that will do, but never a secret.
func (a *analysis) exclude(r *rule, foreign []*sample) {
	var ownTopics []string
	ownLevels := make([]map[string]bool, len(r.levels))
	for i := range ownLevels {
		ownLevels[i] = map[string]bool{}
	}
	for _, s := range r.samples {
		ownTopics = append(ownTopics, s.topic)
		for i, text := range s.levels {
			ownLevels[i][text] = true
		}
	}
	hasSecret := func(s *sample) bool { return slices.ContainsFunc(s.levels, a.isSecret) }
	if slices.ContainsFunc(foreign, hasSecret) || len(foreign) > maxExcluded {
		r.require(oneOf("topic", ownTopics))
		r.comment += "\nIt reads only the topics that were seen, since others that fit must be left out. Add further devices to where."
		return
	}
	excluded := map[string][]string{}
	for _, s := range foreign {
		subject := "topic"
		text := s.topic
		for i, l := range slices.Backward(r.levels) {
			if l.role == roleSource && !ownLevels[i][s.levels[i]] {
				subject = captureOf(l.capture)
				text = s.levels[i]
			}
		}
		excluded[subject] = append(excluded[subject], text)
	}
	for _, subject := range slices.Sorted(maps.Keys(excluded)) {
		r.require(noneOf(subject, excluded[subject]))
	}
}
