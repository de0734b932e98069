// Package program compiles rules. A Program is immutable, so any number of workers may share one.
package program

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Program is the rules of one receiver, compiled. It leaves out those whose signal has no pipeline.
type Program struct {
	Limits config.Limits
	Shard  shard.Shard
	// Delta is the temporality of counters and histograms.
	Delta bool
	Rules []*Rule
	// Routes is in config order.
	Routes []Route
	// Decoders has one entry for each way of decoding. Rules that share one decode a payload once.
	Decoders  []*decode.Decoder
	Protocols []*Protocol
	// TickInterval is how often held values and timeouts need a look. It is 0 if no rule keeps state.
	TickInterval time.Duration

	// WhyWhole has the reason for each rule that shards cannot divide, by its name. It is empty if there are no other shards.
	WhyWhole map[string]string

	// trie holds the indexes of Routes.
	trie topic.Trie
}

// Route is one entry of a rule's topics.
type Route struct {
	// Rule is an index of Program.Rules.
	Rule    int
	Pattern topic.Pattern
	Vars    map[string]string
	placement
}

// Protocol is one that some rule reads.
type Protocol struct {
	protocol.Defaults
	Plan protocol.Plan
	// Route is the first of its rules. It is charged for the messages that only the catalog reads.
	Route int
	// IsStandalone is true for a protocol.Standalone, and isOn if the config turns that on.
	IsStandalone, isOn bool
	// OwnsSeries is for those that the catalog gives by itself. It is nil if there are no other shards.
	OwnsSeries series.Ownership
	// isWhole is true if its rules cannot be divided.
	isWhole bool
}

// RuleFilter is a rule and one of its filters.
type RuleFilter struct {
	Rule, Filter string
}

func (f RuleFilter) String() string { return f.Rule + "|" + f.Filter }

// Filters describes each of Routes.
func (p *Program) Filters() []RuleFilter {
	filters := make([]RuleFilter, len(p.Routes))
	for i, route := range p.Routes {
		filters[i] = RuleFilter{Rule: p.Rules[route.Rule].Name, Filter: route.Pattern.Filter}
	}
	return filters
}

// FiltersAddedTo lists the Filters that an older program lacks.
func (p *Program) FiltersAddedTo(older *Program) []RuleFilter {
	had := map[RuleFilter]bool{}
	for _, filter := range older.Filters() {
		had[filter] = true
	}
	return slices.DeleteFunc(p.Filters(), func(filter RuleFilter) bool { return had[filter] })
}

// OptionalSubscriptions lists the filters that the protocols can do without.
func (p *Program) OptionalSubscriptions() []string {
	var filters []string
	for _, used := range p.Protocols {
		filters = append(filters, used.Plan.OptionalSubscriptions()...)
	}
	return filters
}

func (p *Program) ruleFilters() []string {
	filters := make([]string, len(p.Routes))
	for i, route := range p.Routes {
		filters[i] = route.Pattern.Filter
	}
	return filters
}

// Signals returns those that the rules make.
func (p *Program) Signals() []pipeline.Signal {
	var signals []pipeline.Signal
	for _, rule := range p.Rules {
		if !slices.Contains(signals, rule.Signal) {
			signals = append(signals, rule.Signal)
		}
	}
	return signals
}

// Match returns the indexes of the routes that match a topic, in rising order. It uses the memory of buf.
func (p *Program) Match(name string, buf []int) []int { return p.trie.Match(name, buf) }

// Route returns the index of the route that is charged for a topic's messages, or false if nothing needs them.
// The index is Elsewhere if only other shards do.
func (p *Program) Route(name string) (route int, ok bool) {
	if p.Shard.IsOneOfMany() {
		return p.routeInShard(name)
	}
	if first, found := p.trie.First(name); found {
		return first, true
	}
	for _, used := range p.Protocols {
		if used.Plan.Observes(name) {
			return used.Route, true
		}
	}
	return 0, false
}

// IsOrdered reports whether a topic is among those whose messages must not overtake each other.
func (p *Program) IsOrdered(name string) bool {
	return slices.ContainsFunc(p.Protocols, func(used *Protocol) bool { return used.Plan.Observes(name) })
}

// IsAnnouncement reports whether a worker must be told when a message on the topic is dropped.
func (p *Program) IsAnnouncement(name string) bool {
	return slices.ContainsFunc(p.Protocols, func(used *Protocol) bool { return used.Plan.Announces(name) })
}

// CheckSharing reports the rules that would give wrong results if a broker divided the messages among replicas.
func (p *Program) CheckSharing(sharedGroup string) error {
	if sharedGroup == "" {
		return nil
	}
	if p.Shard.Count > 0 {
		return errors.New("shard: cannot stand beside shared_group, since each shard needs every message; remove shared_group")
	}
	const wayOut = "use shard in place of shared_group, or run that rule in a receiver of its own"
	var errs []error
	for _, r := range p.Rules {
		if r.unshareable != "" {
			errs = append(errs, fmt.Errorf("shared_group: cannot stand beside rule %q: %s; %s", r.Name, r.unshareable, wayOut))
		}
	}
	return errors.Join(errs...)
}

// KeepsState reports whether any rule remembers something from one message to the next.
func (p *Program) KeepsState() bool {
	fillsTable := func(r *Rule) bool { return r.Feed != nil }
	return p.TickInterval > 0 || len(p.Protocols) > 0 || slices.ContainsFunc(p.Rules, fillsTable)
}
