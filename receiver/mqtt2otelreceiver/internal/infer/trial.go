package infer

import (
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// triedMessages is how many messages of a topic are run to see what reads it.
const triedMessages = 8

// TriedOfEach returns how many messages of a topic are worth a trial. That is fewer on a broker with very many topics.
func (a *Analysis) TriedOfEach() int {
	const inAll = 100_000
	return min(triedMessages, max(1, inAll/len(a.Samples)))
}

// RulesWith runs the topic's first messages, and returns the names of the rules that have a step with one of the results.
func (s *Sample) RulesWith(p *program.Program, results ...explain.Result) map[string]bool {
	names := map[string]bool{}
	trial := explain.NewTrial(explain.Receiver{Program: p})
	for _, msg := range s.First(triedMessages) {
		// A rule that ignores retained messages still reads the next one.
		msg.Retained = false
		for _, section := range trial.Send(ForTrial(msg)).Sections {
			if slices.ContainsFunc(section.Steps, func(step explain.Step) bool { return slices.Contains(results, step.Result) }) {
				names[section.Rule] = true
			}
		}
	}
	return names
}

// HasUnread reports whether a program leaves any number in the topic's first messages.
func (s *Sample) HasUnread(p *program.Program) bool {
	return slices.ContainsFunc(s.First(triedMessages), func(msg message.Message) bool { return len(unreadKeys(p, msg)) > 0 })
}

// isUnread reports whether no receiver of the user's config reads one value of a payload.
func (a *Analysis) isUnread(r *reading, one cell) bool {
	path := r.column.keys
	for at := one.row; at.parent != nil; at = at.parent {
		path = slices.Concat(at.table.keys, []string{at.key}, path)
	}
	return all(a.settings.Existing, func(p *program.Program) bool {
		return slices.Contains(unreadKeys(p, *one.row.msg), strings.Join(path, "."))
	})
}

func unreadKeys(p *program.Program, msg message.Message) []string {
	const patience = 10 * time.Second
	var paths []string
	for _, key := range explain.Unread(p, *ForTrial(msg), time.Now().Add(patience)) {
		paths = append(paths, key.String())
	}
	return paths
}

// ForTrial gives a message the arrival time that a trial needs.
func ForTrial(msg message.Message) *message.Message {
	if msg.Received.IsZero() {
		msg.Received = time.Now()
	}
	return &msg
}
