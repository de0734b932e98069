package suggest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// fence is one pattern of a rule, and the topics that it matches although they are not the rule's.
type fence struct {
	*rule
	pattern   []level
	strangers []*traffic.Topic
}

// guard keeps each rule from reading the topics that its patterns match but that are noise, or another rule's.
func (a *analysis) guard(rules []*rule) {
	var trie topic.Trie
	var fences []*fence
	owners := map[*traffic.Topic]*shape{}
	for _, r := range rules {
		for _, s := range r.shapes {
			for _, t := range s.topics {
				owners[t] = s
			}
		}
		// A family's own condition, and Sparkplug's decoder, do this already.
		if r.where == "" && r.family != &sparkplug {
			for _, pattern := range r.patterns() {
				trie.Add(filter(pattern), len(fences))
				fences = append(fences, &fence{rule: r, pattern: pattern})
			}
		}
	}
	var matches []int
	for _, t := range a.topics {
		matches = trie.Match(t.Name, matches)
		for _, i := range matches {
			if f := fences[i]; !slices.Contains(f.shapes, owners[t]) {
				// The stranger may have no time where the rule looks for it.
				f.timestamp, f.strangers = "", append(f.strangers, t)
			}
		}
	}
	for _, f := range fences {
		f.strangers = slices.DeleteFunc(f.strangers, f.passesOver())
		f.conditions = append(f.conditions, a.exclusions(f)...)
	}
}

// passesOver returns a test for the topics of which the rule's items would read nothing anyway.
func (f *fence) passesOver() func(*traffic.Topic) bool {
	type key struct {
		tail string
		path *traffic.Path
	}
	read := map[key]bool{}
	for _, r := range f.readings {
		read[key{strings.Join(r.shape.tail, "/"), r.path}] = true
	}
	t := f.tails()
	stem := len(f.pattern) - len(t.before) - len(t.capture) - len(t.after)
	return func(stranger *traffic.Topic) bool {
		levels := strings.Split(stranger.Name, "/")
		tail := strings.Join(levels[min(stem, len(levels)):], "/")
		return !slices.ContainsFunc(stranger.Fields, func(field traffic.Field) bool {
			return field.Traits.Has(traffic.Number|traffic.Switch|traffic.Quantity) && read[key{tail, field.Path}]
		})
	}
}

// exclusions returns conditions that no stranger meets. They name a level of the stranger, unless that may be a secret.
func (a *analysis) exclusions(f *fence) []string {
	if len(f.strangers) == 0 {
		return nil
	}
	own := make([]map[string]bool, len(f.pattern))
	for i := range own {
		own[i] = map[string]bool{}
	}
	var ownTopics []string
	for _, s := range f.shapes {
		for _, t := range s.topics {
			ownTopics = append(ownTopics, t.Name)
			for i, text := range strings.Split(t.Name, "/") {
				if i < len(own) {
					own[i][text] = true
				}
			}
		}
	}
	excluded := map[string][]string{}
	for _, t := range f.strangers {
		subject, text := "topic", t.Name
		for i, level := range slices.Backward(strings.Split(t.Name, "/")) {
			if a.survey.IsSecret(level) || lexicon.Split(level).IsSecret() {
				return []string{oneOf("topic", ownTopics)}
			}
			if i < len(own) && !own[i][level] && f.pattern[i].capture != "" && !strings.HasSuffix(f.pattern[i].capture, "...") {
				subject, text = captureOf(f.pattern[i].capture), level
			}
		}
		excluded[subject] = append(excluded[subject], text)
	}
	var conditions []string
	for _, subject := range slices.Sorted(maps.Keys(excluded)) {
		conditions = append(conditions, noneOf(subject, excluded[subject]))
	}
	return conditions
}

func captureOf(name string) string { return "captures[" + strconv.Quote(name) + "]" }
