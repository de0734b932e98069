package worker

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// rule ties a compiled rule to its state, and to the scratch memory of one worker.
type rule struct {
	*program.Rule
	stats *state.RuleStats
	// subjects is indexed by program.Subject.
	subjects []subject
	emitter  emitter
	payload  *payload
	// catalog is nil unless the rule reads a protocol.
	catalog *catalog
	// indexed is nil unless the whereIndex can skip the rule.
	indexed *whereEntry
	// expectsReplay is true if the retained messages of some of the rule's topics are yet to come.
	expectsReplay bool
	// literalOrigin is set at its first use if OriginIsLiteral.
	literalOrigin telemetry.Origin
	// hasMessageNames is true if a message can give the name of a metric.
	hasMessageNames bool
	// follower runs in place of the rule for the devices of other shards. It is made at its first use.
	follower   *rule
	isFollower bool
}

func (w *Worker) newRule(compiled *program.Rule) *rule {
	stats := w.state.Rules[compiled.Name]
	if stats == nil || stats.Version != compiled.Version {
		if stats != nil {
			stats.Reset()
		}
		stats = state.NewRuleStats(compiled.Name, compiled.Signal, compiled.Policy, compiled.Labels, w.program.Limits.BlockedTopics)
		stats.Version = compiled.Version
		w.state.Rules[compiled.Name] = stats
	}
	r := &rule{Rule: compiled, stats: stats, subjects: make([]subject, len(stats.Subjects)), payload: w.payloads[compiled.Decoder]}
	for i, kept := range stats.Subjects {
		r.subjects[i].Subject = kept
	}
	for _, it := range compiled.Items {
		r.subjects[it.Subject].Stats.MakesPoints.Store(true)
	}
	switch {
	case r.Encoded != nil:
		r.emitter = &encodedEmitter{Encoded: r.Encoded, journal: w.encodedJournal(r.Signal)}
	case r.Feed != nil:
		r.emitter = &feedEmitter{TableFeed: r.Feed}
	case r.Log != nil:
		r.emitter = &logEmitter{Log: r.Log}
	case r.Trace != nil:
		r.emitter = newSpanEmitter(r)
	default:
		r.emitter = w.newMetricEmitter(r)
	}
	return r
}

// whole returns the subject of the rule itself.
func (r *rule) whole() *subject { return &r.subjects[program.WholeRule] }
