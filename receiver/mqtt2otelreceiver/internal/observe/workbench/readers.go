package workbench

import (
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// readers finds the rules that read a topic. It serves one request.
type readers struct {
	Rules
	// announced has the topics that each protocol without written rules reads now, by the index of its rule.
	announced topic.Trie
	deadline  time.Time
	matches   []int
}

func newReaders(rules Rules) *readers {
	r := &readers{Rules: rules, deadline: time.Now().Add(viewTime)}
	for _, used := range rules.Program.Protocols {
		catalog, ok := rules.Catalogs[used.Format].(protocol.PointCatalog)
		if !ok {
			continue
		}
		for _, filter := range catalog.Filters() {
			r.announced.Add(filter, rules.Program.Routes[used.Route].Rule)
		}
	}
	return r
}

// of returns the indexes of the rules that read a topic, in the order of the config. They are valid until the next call.
func (r *readers) of(name string) []int {
	announced := r.announced.Match(name, nil)
	r.matches = r.Program.Match(name, r.matches)
	rules := r.matches[:0]
	for _, route := range r.matches {
		index := r.Program.Routes[route].Rule
		rule := r.Program.Rules[index]
		if !rule.IsStandalone() && (!rule.Yields || len(announced) == 0) {
			rules = append(rules, index)
		}
	}
	rules = append(rules, announced...)
	// A protocol also reads the announcements that none of its rules match.
	for _, used := range r.Program.Protocols {
		if len(rules) == 0 && !used.IsStandalone && used.Plan.Observes(name) {
			rules = append(rules, r.Program.Routes[used.Route].Rule)
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// otherShard returns the index of the shard that runs a rule for a topic, or nil if this one does.
func (r *readers) otherShard(rule int, name string) *int {
	for _, index := range r.Program.Match(name, nil) {
		route := &r.Program.Routes[index]
		if route.Rule != rule {
			continue
		}
		if r.Program.DutyFor(route, name) == program.Run {
			return nil
		}
		return new(r.Program.KeyOf(route, name).Among(r.Program.Shard.Count))
	}
	return nil
}

// unread lists none for a topic that a protocol reads, since that does not tell which keys it takes.
func (r *readers) unread(t *recent.Topic) []explain.Key {
	if !t.IsWhole() || r.isLate() || r.anyOf(t.Topic, func(rule *program.Rule) bool { return rule.Protocol != nil }) {
		return nil
	}
	return explain.Unread(r.Program, t.Message, time.Now().Add(viewTime/2))
}

func (r *readers) anyOf(name string, fits func(*program.Rule) bool) bool {
	return slices.ContainsFunc(r.of(name), func(index int) bool { return fits(r.Program.Rules[index]) })
}

func (r *readers) isLate() bool { return time.Now().After(r.deadline) }
