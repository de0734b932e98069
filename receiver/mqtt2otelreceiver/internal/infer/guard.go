package infer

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
func (a *Analysis) guard(rules []*Rule) error {
	if len(rules) == 0 {
		return nil
	}
	settings := config.Default()
	settings.Metrics = MetricRules(rules)
	compiled, err := builtin.Compile(settings, program.Settings{})
	if err != nil {
		return fmt.Errorf("the inferred rules are wrong; leave their topics out with --topic: %w", err)
	}
	owners := map[*Sample][]*Rule{}
	byName := map[string]*Rule{}
	for _, r := range rules {
		byName[r.Rule.Name] = r
		for _, s := range r.samples {
			owners[s] = append(owners[s], r)
		}
	}
	foreign := map[*Rule][]*Sample{}
	for _, s := range a.Samples {
		var intruders []*Rule
		for _, route := range compiled.Match(s.Topic, nil) {
			r := byName[compiled.Rules[compiled.Routes[route].Rule].Name]
			if len(r.levels) > 0 && !slices.Contains(owners[s], r) {
				intruders = append(intruders, r)
			}
		}
		if len(intruders) == 0 {
			continue
		}
		active := s.RulesWith(compiled, explain.Gave, explain.Failed)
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
func (a *Analysis) exclude(r *Rule, foreign []*Sample) {
	var ownTopics []string
	ownLevels := make([]map[string]bool, len(r.levels))
	for i := range ownLevels {
		ownLevels[i] = map[string]bool{}
	}
	for _, s := range r.samples {
		ownTopics = append(ownTopics, s.Topic)
		for i, text := range s.Levels {
			ownLevels[i][text] = true
		}
	}
	if slices.ContainsFunc(foreign, a.HasSecret) || len(foreign) > maxExcluded {
		r.require(oneOf("topic", ownTopics))
		r.comment += "\nIt reads only the topics that were seen, since others that fit must be left out. Add further devices to where."
		return
	}
	excluded := map[string][]string{}
	for _, s := range foreign {
		subject := "topic"
		text := s.Topic
		for i, l := range slices.Backward(r.levels) {
			if l.role == roleSource && !ownLevels[i][s.Levels[i]] {
				subject = captureOf(l.capture)
				text = s.Levels[i]
			}
		}
		excluded[subject] = append(excluded[subject], text)
	}
	for _, subject := range slices.Sorted(maps.Keys(excluded)) {
		r.require(NoneOf(subject, excluded[subject]))
	}
}
