package worker

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// NewReplayer returns a Worker for the messages that must run again after a crash. It counts and reports nothing.
// It blocks nothing either, since a message that it skipped would take a counter below what was exported.
func NewReplayer(p *program.Program, st *state.State) *Worker {
	lasting := st.Rules
	st.Rules = map[string]*state.RuleStats{}
	defer func() { st.Rules = lasting }()
	for _, r := range p.Rules {
		policy := r.Policy
		policy.BlockTopics = false
		stats := state.NewRuleStats(r.Name, r.Signal, policy, r.Labels, p.Limits.BlockedTopics)
		stats.Version = r.Version
		st.Rules[r.Name] = stats
	}
	return New(p, st, Settings{})
}

// Excuse says that no message could reach the rules between two times, as when the receiver did not run.
// That time counts neither towards the timeout of a presence nor towards that of a span.
func (w *Worker) Excuse(from, to time.Time) {
	if !to.After(from) {
		return
	}
	w.state.Series.ExcuseSilence(pcommon.NewTimestampFromTime(from), pcommon.NewTimestampFromTime(to))
	w.state.Spans.Postpone(to.Sub(from))
}
