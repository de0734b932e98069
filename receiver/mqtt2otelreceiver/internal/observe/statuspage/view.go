package statuspage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// view is what the page's template is given.
type view struct {
	Receiver, Shard string
	Started, Now    time.Time
	Connection      mqtt.State
	// Problems has the worst first.
	Problems      []problem
	Rules         []ruleRow
	Consumers     []intake.ConsumerState
	Announcements []unusable

	Selection selection
	Blocks    *blockList
	// Deactivations are those that may cover a topic that the reader is looking for.
	Deactivations   []deactivation
	Unmatched       unmatchedList
	SubscribesToAll bool
	HasWorkbench    bool

	// anyPoint is true if any item has given a point.
	anyPoint bool
}

// deactivation is a rule or an item that is off for all topics under its rule's filters.
type deactivation struct {
	Subject string
	Filters []string
}

type ruleRow struct {
	Name, Signal string
	Messages     int64
	LastMessage  time.Time
	// Deactivated is for the rule itself, and PartlyDeactivated for any of its items.
	Deactivated, PartlyDeactivated bool
	Blocks, ItemsWithoutData       int
	Link                           string
	// Skips has the count of each reason that has one.
	Skips map[string]int64
}

func newView(source *Source, selected selection) *view {
	wanted := newSearch(selected.Topic)
	v := &view{
		Receiver:        source.Receiver,
		Shard:           source.Shard.Label(),
		Started:         source.Started,
		Now:             source.Now(),
		Connection:      source.Connection(),
		Consumers:       source.Consumers(),
		Announcements:   unusableAnnouncements(source),
		Selection:       selected,
		Blocks:          &blockList{selection: selected, search: wanted},
		Unmatched:       source.Unmatched.list(wanted.fits),
		SubscribesToAll: source.SubscribesToAll,
		HasWorkbench:    source.Workbench != nil,
	}
	v.Problems = slices.Concat(connectionProblems(source), deliveryProblems(source), fileProblems(source), birthProblems(source))
	// Without a broker or a pipeline, silence needs no further explanation.
	flowing := !slices.ContainsFunc(v.Problems, func(p problem) bool { return p.Level == outage })

	rules := source.Rules()
	var ofRules []problem
	for _, rule := range rules {
		ofRules = append(ofRules, v.addRule(rule)...)
	}
	v.Blocks.finish()
	slices.SortStableFunc(ofRules, func(a, b problem) int { return cmp.Compare(b.Blocks, a.Blocks) })
	v.Problems = append(v.Problems, ofRules...)
	if flowing {
		v.Problems = append(v.Problems, silenceProblems(rules, source.Shard)...)
	}
	slices.SortStableFunc(v.Problems, func(a, b problem) int { return cmp.Compare(a.Level, b.Level) })

	if selected.Topic != "" {
		v.Deactivations = deactivationsOver(wanted, rules, v.Consumers)
	}
	return v
}

// addRule adds a rule's row and its blocks, and returns its problems.
func (v *view) addRule(rule *state.RuleStats) []problem {
	row := newRuleRow(rule)
	var groups blockGroups
	for b := range rule.Blocks() {
		row.Blocks++
		groups.add(&b)
		v.Blocks.add(rule, &b)
	}
	v.Rules = append(v.Rules, row)
	v.anyPoint = v.anyPoint || slices.ContainsFunc(rule.Items, func(item *state.ItemStats) bool { return item.GavePoint.Load() })
	problems := slices.Concat(groups.problems(rule), failureProblems(rule), skipProblems(rule))
	return append(problems, noDataProblems(rule)...)
}

func newRuleRow(rule *state.RuleStats) ruleRow {
	skips := map[string]int64{}
	for reason := range rule.Skipped {
		times := rule.Skipped[reason].Load()
		if times > 0 {
			skips[outcome.Reason(reason).String()] = times
		}
	}
	itself, items := deactivations(rule)
	return ruleRow{
		Name:              rule.Rule,
		Signal:            rule.Signal.String(),
		Messages:          rule.Messages.Load(),
		LastMessage:       lastMessage(rule),
		Deactivated:       itself,
		PartlyDeactivated: len(items) > 0,
		ItemsWithoutData:  len(itemsWithoutData(rule)),
		Link:              selection{Rule: rule.Rule}.link(),
		Skips:             skips,
	}
}

// deactivationsOver finds what stops the wanted topics although they have no block of their own.
func deactivationsOver(wanted *search, rules []*state.RuleStats, consumers []intake.ConsumerState) (found []deactivation) {
	filters := map[string][]string{}
	for _, consumer := range consumers {
		rule, filter, _ := strings.Cut(consumer.Name, "|")
		if wanted.couldFit(filter) {
			filters[rule] = append(filters[rule], filter)
		}
	}
	for _, rule := range rules {
		for _, item := range rule.Items {
			if item.Gauges.Deactivated.Load() > 0 && filters[rule.Rule] != nil {
				found = append(found, deactivation{Subject: subject(rule.Rule, item.Label), Filters: filters[rule.Rule]})
			}
		}
	}
	return found
}

// verdict sums the page up. Tone is the class that gives it its color.
type verdict struct {
	Text, Tone string
}

// Verdict is the page's headline.
func (v *view) Verdict() verdict {
	serious := 0
	for _, p := range v.Problems {
		if p.Level != note {
			serious++
		}
	}
	var messages int64
	withoutData := 0
	for _, rule := range v.Rules {
		messages += rule.Messages
		withoutData += rule.ItemsWithoutData
	}
	switch {
	case serious > 0:
		text := count(serious, "problem") + agree(serious, " needs", " need") + " attention"
		return verdict{Text: text, Tone: v.Problems[0].Level.String()}
	case messages == 0:
		return verdict{Text: "Waiting for the first message", Tone: "idle"}
	case withoutData > 0 && !v.anyPoint:
		return verdict{Text: "Messages arrive, but no item has given a point", Tone: "idle"}
	case withoutData > 0:
		text := "The receiver is working, but " + count(withoutData, "item") + agree(withoutData, " has", " have") + " no data yet"
		return verdict{Text: text, Tone: "idle"}
	default:
		return verdict{Text: "The receiver is working", Tone: "good"}
	}
}
