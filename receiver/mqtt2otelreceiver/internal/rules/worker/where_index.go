package worker

import (
	"fmt"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// whereIndex serves rules that share their topics, and are told apart by a where such as data["kind"] == "pump".
// Once one of a group has refused a message, those that want another kind are skipped without being run.
// Running them would cost mostly cache misses, and so more for each rule the more rules there are.
type whereIndex struct {
	// entries has one for each of the program's rules.
	entries []whereEntry
	// uncounted lists the entries whose skips are not yet in their rule's stats.
	uncounted []*whereEntry
}

// whereGroup is shared by rules that compare the same field. It holds the hash of that field, and the number of the message that gave it.
type whereGroup struct {
	message, hash uint64
}

// whereGroupKey is all that decides whether a rule's where is asked about a message, and what it then reads.
type whereGroupKey struct {
	topics                              string
	field                               expr.Field
	decoder                             int
	separators                          value.Separators
	acceptsRetained, readsBytes, yields bool
}

// whereEntry is all the memory that skipping a rule touches. Its group is nil if the rule is never skipped.
type whereEntry struct {
	group  *whereGroup
	wanted uint64
	// isIdle is true if the rule refused its last message and has no failures on record. One more refusal then changes only counters.
	isIdle bool
	// skips and lastSkip, in epoch nanoseconds, are yet to be counted.
	skips, lastSkip int64

	rule     *rule
	selector *expr.Selector
}

func newWhereIndex(p *program.Program, rules []*rule) whereIndex {
	patterns := make([][]topic.Pattern, len(rules))
	for _, route := range p.Routes {
		patterns[route.Rule] = append(patterns[route.Rule], route.Pattern)
	}
	index := whereIndex{entries: make([]whereEntry, len(rules))}
	groups := map[whereGroupKey]*whereGroup{}
	for i, r := range rules {
		selector := r.Where.Selector()
		if selector == nil || r.Protocol != nil || r.payload.Splits() {
			continue
		}
		key := whereGroupKey{
			topics: fmt.Sprintf("%#v", patterns[i]), field: selector.Field, decoder: r.Decoder, separators: r.Separators,
			acceptsRetained: r.AcceptsRetained, readsBytes: r.ReadsBytes, yields: r.Yields,
		}
		if groups[key] == nil {
			groups[key] = &whereGroup{}
		}
		index.entries[i] = whereEntry{group: groups[key], wanted: selector.Wanted, rule: r, selector: selector}
		r.indexed = &index.entries[i]
	}
	return index
}

// skip reports whether a rule is known to refuse the message at hand, and then notes that for count.
func (x *whereIndex) skip(rule int, r *run) bool {
	e := &x.entries[rule]
	msg := r.env.Message
	isRefused := e.isIdle && e.group.message == r.arrival.Message && e.group.hash != e.wanted
	// A replay is only for some of the rules, and Explain is to hear of each.
	if !isRefused || msg.Replayed || r.tally.explaining() {
		e.isIdle = false
		return false
	}
	if e.skips == 0 {
		x.uncounted = append(x.uncounted, e)
	}
	e.skips++
	e.lastSkip = msg.Received.UnixNano()
	return true
}

// noteRefusal is for a rule whose where is false for the message at hand.
func (e *whereEntry) noteRefusal(r *run) {
	e.isIdle = !slices.ContainsFunc(e.rule.subjects, func(s subject) bool { return s.Blocks.HasFailures() })
	if e.group.message == r.arrival.Message {
		return
	}
	if hash, ok := e.selector.Read(&r.env); ok {
		*e.group = whereGroup{message: r.arrival.Message, hash: hash}
	}
}

// count adds the skips to the stats, as if the rules had run.
func (x *whereIndex) count() {
	for _, e := range x.uncounted {
		stats := e.rule.stats
		stats.Messages.Add(e.skips)
		stats.Skipped[outcome.SkipWhere].Add(e.skips)
		stats.LastMessage.Store(max(stats.LastMessage.Load(), e.lastSkip))
		e.skips = 0
	}
	x.uncounted = x.uncounted[:0]
}
