package statuspage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

const (
	// examplesShown is the number of topics that a problem names.
	examplesShown = 3
	// slowPipeline is how long the pipeline may take over a batch before that is a problem.
	slowPipeline = 5 * time.Second
)

// level is how bad a problem is. The worst sorts first.
type level int

const (
	// outage keeps data of all topics from the backend, at least for one item.
	outage level = iota
	// warning costs, or has cost, some data.
	warning
	// note may be quite all right.
	note
)

func (l level) String() string { return [...]string{"outage", "warning", "note"}[l] }

// problem is something that an operator should know, and what to do about it.
type problem struct {
	Level level
	// Title, Advice and Then hold no text from a message.
	Title, Advice string
	// Then says how the problem ends.
	Then string
	// Evidence is an error as it was given.
	Evidence string
	// Examples are filters, or the topics of the first Blocks, which Link lists in full.
	Examples []string
	Blocks   int
	Link     string
}

func connectionProblems(source *Source) (problems []problem) {
	state := source.Connection()
	if !state.Connected {
		problems = append(problems, problem{
			Level: outage, Title: "The receiver is not connected to the broker", Evidence: errorText(source.Health.Problem(health.Connection)),
			Then: "It keeps trying by itself. No messages arrive until it gets through.",
		})
	}
	if refused := len(state.RefusedFilters); refused > 0 {
		problems = append(problems, problem{
			Level: outage, Title: "The broker refuses " + count(refused, "subscription"),
			Evidence: cmp.Or(errorText(source.Health.Problem(health.Subscriptions)), strings.Join(state.RefusedFilters, ", ")),
			Advice:   "Let this user read these topics in the broker's access rules, or list filters that it may read under `subscriptions`.",
			Then:     "The receiver keeps asking by itself.",
		})
	}
	return problems
}

func deliveryProblems(source *Source) (problems []problem) {
	now := source.Now()
	if stall := source.Stall(); stall.Err != nil || !stall.Since.IsZero() && now.Sub(stall.Since) >= slowPipeline {
		problems = append(problems, problem{
			Level: outage, Title: "The pipeline has taken no data for " + span(now.Sub(stall.Since)), Evidence: errorText(stall.Err),
			Advice: "Check that the backend is up, and that the exporter's endpoint and login are right.",
			Then:   "Meanwhile, messages at QoS 1 and 2 wait at the broker, as far as its queue allows. Those at QoS 0 wait here until the buffer is full.",
		})
	}
	for _, consumer := range source.Consumers() {
		rule, filter, _ := strings.Cut(consumer.Name, "|")
		for _, reason := range slices.Sorted(maps.Keys(consumer.DroppedBy)) {
			drop := dropAdvice[reason]
			problems = append(problems, problem{
				Level: warning, Advice: drop.advice, Examples: []string{filter},
				Title: fmt.Sprintf("Rule `%s` has lost %s %s", rule, count(consumer.DroppedBy[reason], "message"), drop.why),
			})
		}
	}
	return problems
}

// blockProblems has one problem for each item and cause, however many topics are blocked.
func blockProblems(rule *state.RuleStats, blocks []blocking.Block) (problems []problem) {
	type kind struct {
		item, cause string
	}
	var kinds []kind
	byKind := map[kind][]*blocking.Block{}
	for i := range blocks {
		k := kind{blocks[i].Item, blocks[i].Why.Cause}
		if byKind[k] == nil {
			kinds = append(kinds, k)
		}
		byKind[k] = append(byKind[k], &blocks[i])
	}
	for _, k := range kinds {
		problems = append(problems, blockProblem(rule, byKind[k]))
	}
	return problems
}

// blockProblem describes blocks of one item and cause.
func blockProblem(rule *state.RuleStats, blocks []*blocking.Block) problem {
	first := blocks[0]
	p := problem{
		Level: warning, Evidence: explain(first), Advice: adviceFor(first.Why), Blocks: len(blocks),
		Link: selection{Rule: rule.Rule, Item: first.Item, Cause: first.Why.Cause}.link(),
		Then: "Blocks last until the Collector reloads, unless you set `error_handling.retry_after`.",
	}
	if wait := rule.Policy.RetryAfter; wait > 0 {
		p.Then = "A message is tried again after " + span(wait) + ". If it works, the block is lifted."
	}
	topics := map[string]bool{}
	for _, b := range blocks {
		if !topics[b.Topic] && len(p.Examples) < examplesShown {
			p.Examples = append(p.Examples, b.Topic)
		}
		topics[b.Topic] = true
	}
	who := subject(rule.Rule, first.Item)
	if first.Leaf != "" {
		who = "Part of " + strings.ToLower(who[:1]) + who[1:]
	}
	p.Title = who + " is blocked on " + count(len(topics), "topic")
	if slices.ContainsFunc(blocks, func(b *blocking.Block) bool { return b.Deactivated }) {
		key := "deactivate_items"
		if first.Item == "" {
			key = "deactivate_rules"
		}
		p.Level, p.Title = outage, who+" is deactivated for all topics"
		p.Then = fmt.Sprintf("It was deactivated for failing on more than %s. If only those devices are at fault, set `error_handling.%s: false`. %s",
			count(rule.Policy.BlockedTopicLimit, "topic"), key, p.Then)
	}
	return p
}

// itemProblems has what the counters tell of a rule and of items that have no block to speak for them.
func itemProblems(rule *state.RuleStats) (problems []problem) {
	for _, item := range rule.Items {
		if item.Gauges.BlockedTopics.Load() > 0 {
			continue
		}
		who := subject(rule.Rule, item.Label)
		// A full table may have forgotten the blocks that led to this.
		if item.Gauges.Deactivated.Load() > 0 {
			problems = append(problems, problem{
				Level: outage, Title: who + " is deactivated for all topics", Advice: "The log gives the cause. Mend that, and reload the Collector.",
			})
			continue
		}
		for cause := range item.Failures {
			if failures := item.Failures[cause].Load(); failures > 0 {
				name := outcome.Cause(cause).String()
				problems = append(problems, problem{
					Level: note, Title: fmt.Sprintf("%s has had %s with the cause `%s`", who, count(failures, "failure"), name),
					Advice: causeAdvice[name], Then: "It is not blocked on any topic now. The log names a topic on which it failed.",
				})
			}
		}
	}
	return problems
}

func skipProblems(rule *state.RuleStats) (problems []problem) {
	for reason := range rule.Skipped {
		skip, notable := skipAdvice[outcome.Reason(reason).String()]
		if times := rule.Skipped[reason].Load(); notable && times > 0 {
			problems = append(problems, problem{
				Level: skip.level, Title: fmt.Sprintf("%s %s (%s)", subject(rule.Rule, ""), skip.what, count(times, "time")), Advice: skip.advice,
			})
		}
	}
	return problems
}

// silenceProblems has one note for all rules that have had no message.
func silenceProblems(rules []*state.RuleStats) []problem {
	var names []string
	for _, rule := range rules {
		if rule.Messages.Load() == 0 {
			names = append(names, rule.Rule)
		}
	}
	if len(names) == 0 {
		return nil
	}
	title := subject(names[0], "") + " has had no message yet"
	if len(names) > 1 {
		title = count(len(names), "rule") + " have had no message yet"
	}
	return []problem{{
		Level: note, Title: title,
		Advice: "If devices are publishing, compare their topics with the rule's `topics`. Letter case and a leading slash count. " +
			"`mqtt2otel capture` shows what is on the broker.",
	}}
}

func subject(rule, item string) string {
	if item == "" {
		return "Rule `" + rule + "`"
	}
	return "Item `" + item + "` of rule `" + rule + "`"
}
