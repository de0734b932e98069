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
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

const (
	// itemsNamed is the number of items that a problem names.
	itemsNamed = 10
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
	// Examples are filters, items, or the topics of the first Blocks, which Link lists in full.
	Examples []string
	Blocks   int
	Link     string
}

func connectionProblems(source *Source) (problems []problem) {
	connection := source.Connection()
	if !connection.Connected {
		problems = append(problems, problem{
			Level: outage, Title: "The receiver is not connected to the broker",
			Evidence: errorText(source.Health.Problem(health.Connection)),
			Then:     "It keeps trying by itself. No messages arrive until it gets through.",
		})
	}
	if len(connection.RefusedFilters) > 0 {
		problems = append(problems, problem{
			Level: outage, Title: "The broker refuses " + count(len(connection.RefusedFilters), "subscription"),
			Evidence: cmp.Or(errorText(source.Health.Problem(health.Subscriptions)), strings.Join(connection.RefusedFilters, ", ")),
			Advice: "Let this user read these topics in the broker's access rules, " +
				"or list filters that it may read under `subscriptions`.",
			Then: "The receiver keeps asking by itself.",
		})
	}
	return problems
}

func deliveryProblems(source *Source) (problems []problem) {
	now := source.Now()
	stall := source.Stall()
	if stall.Err != nil || !stall.Since.IsZero() && now.Sub(stall.Since) >= slowPipeline {
		problems = append(problems, problem{
			Level: outage, Title: "The pipeline has taken no data for " + span(now.Sub(stall.Since)), Evidence: errorText(stall.Err),
			Advice: "Check that the backend is up, and that the exporter's endpoint and login are right.",
			Then: "Meanwhile, messages at QoS 1 and 2 wait at the broker, as far as its queue allows. " +
				"Those at QoS 0 wait here until the buffer is full.",
		})
	}
	if err := source.Health.Problem(health.Storage); err != nil {
		problems = append(problems, problem{
			Level: warning, Title: "The state is not being saved", Evidence: errorText(err),
			Advice: "Make room on the disk of the `storage` extension, or raise its `max_size`.",
			Then:   "Delivery goes on, but a restart would lose the state.",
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

func fileProblems(source *Source) (problems []problem) {
	for _, failure := range source.failingFiles() {
		problems = append(problems, problem{
			Level:    warning,
			Title:    fmt.Sprintf("The file `%s` is wrong", failure.File),
			Evidence: errorText(failure.Err),
			Advice:   "Correct the file. `otelcol-mqtt validate` checks it too.",
			Then:     "Its last good version, if there is one, stays in use until then.",
		})
	}
	return problems
}

// birthProblems lasts only until the births come, unlike the note on what was skipped.
func birthProblems(source *Source) []problem {
	if source.UnbornNodes == nil {
		return nil
	}
	nodes := source.UnbornNodes()
	if nodes == 0 {
		return nil
	}
	return []problem{{
		Level: warning,
		Title: "Births are missing from " + count(nodes, "Sparkplug node"),
		Advice: "Restart the nodes, or set `sparkplug.request_rebirth: true`. " +
			"If that is set, check that the broker lets the receiver publish commands to them.",
		Then: "A node's data is skipped until it sends its birth.",
	}}
}

// failureProblems has what the counters tell of a rule and of items that have no block now.
func failureProblems(rule *state.RuleStats) (problems []problem) {
	for _, item := range rule.Items {
		if item.Gauges.BlockedTopics.Load() > 0 {
			continue
		}
		who := subject(rule.Rule, item.Label)
		// A full table may have forgotten the blocks that led to this.
		if item.Gauges.Deactivated.Load() > 0 {
			problems = append(problems, problem{
				Level: outage, Title: who + " is deactivated for all topics",
				Advice: "The log gives the cause.", Then: deactivationEnd(&rule.Policy, item.Label),
			})
			continue
		}
		for cause := range item.Failures {
			times := item.Failures[cause].Load()
			if times == 0 {
				continue
			}
			name := outcome.Cause(cause).String()
			problems = append(problems, problem{
				Level: note, Title: fmt.Sprintf("%s has had %s with the cause `%s`", who, count(times, "failure"), name),
				Advice: causeAdvice[name], Then: "It is not blocked on any topic now. The log names a topic on which it failed.",
			})
		}
	}
	return problems
}

// noDataProblems has one note for all the items of a rule that have had messages and never given a point.
func noDataProblems(rule *state.RuleStats) []problem {
	items := itemsWithoutData(rule)
	if len(items) == 0 {
		return nil
	}
	p := problem{
		Level: note,
		Advice: "Run a real message through `mqtt2otel try`. An item with `optional` gives nothing when its key is misspelt, " +
			"and so does one whose `where` is never true.",
		Then: "If the devices have not sent such a reading yet, all is well.",
	}
	which := "item `" + items[0] + "` has"
	if len(items) > 1 {
		which = count(len(items), "item") + " have"
		p.Examples = items[:min(len(items), itemsNamed)]
	}
	messages := count(rule.Messages.Load(), "message")
	p.Title = fmt.Sprintf("%s has matched %s, but %s never given a point", subject(rule.Rule, ""), messages, which)
	return []problem{p}
}

func skipProblems(rule *state.RuleStats) (problems []problem) {
	for reason := range rule.Skipped {
		skip, notable := skipAdvice[outcome.Reason(reason).String()]
		times := rule.Skipped[reason].Load()
		if notable && times > 0 {
			problems = append(problems, problem{
				Level: skip.level, Title: fmt.Sprintf("%s %s (%s)", subject(rule.Rule, ""), skip.what, count(times, "time")),
				Advice: skip.advice,
			})
		}
	}
	return problems
}

// silenceProblems has one note for all rules that have had no message.
func silenceProblems(rules []*state.RuleStats, own shard.Shard) []problem {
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
	p := problem{
		Level: note, Title: title,
		Advice: "If devices are publishing, compare their topics with the rule's `topics`. Letter case and a leading slash count. " +
			"`mqtt2otel capture` shows what is on the broker.",
	}
	if own.IsOneOfMany() {
		p.Then = "This page counts only the messages of " + own.Label() + ". A rule that cannot be divided runs on shard 0."
	}
	return []problem{p}
}

func subject(rule, item string) string {
	if item == "" {
		return "Rule `" + rule + "`"
	}
	return "Item `" + item + "` of rule `" + rule + "`"
}
