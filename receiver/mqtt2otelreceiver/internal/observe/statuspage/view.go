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
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// view is what the page's template is given.
type view struct {
	Receiver     string
	Started, Now time.Time
	Connection   mqtt.State
	// Problems has the worst first.
	Problems  []problem
	Rules     []ruleRow
	Consumers []intake.ConsumerState

	Selection selection
	// Blocks is one page of the selected blocks.
	Blocks                    []blockRow
	SelectedBlocks, AllBlocks int
	Pages                     int
	// Deactivations are those that may cover a topic that the reader is looking for.
	Deactivations   []deactivation
	Unmatched       unmatchedList
	SubscribesToAll bool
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
	BlockedTopics                  int
	Link                           string
	// Skips has the count of each reason that has one.
	Skips map[string]int64
}

type blockRow struct {
	Rule string
	*blocking.Block
}

func newView(source *Source, selected selection) *view {
	v := &view{
		Receiver: source.Receiver, Started: source.Started, Now: source.Now(), Connection: source.Connection(),
		Consumers: source.Consumers(), Selection: selected, SubscribesToAll: source.SubscribesToAll,
	}
	v.Problems = append(connectionProblems(source), deliveryProblems(source)...)
	// Without a broker or a pipeline, silence needs no further explanation.
	flowing := !slices.ContainsFunc(v.Problems, func(p problem) bool { return p.Level == outage })

	rules := source.Rules()
	wanted := newSearch(selected.Topic)
	var rows []blockRow
	var ofRules []problem
	for _, rule := range rules {
		blocks := blocksOf(rule)
		v.Rules = append(v.Rules, newRuleRow(rule, blocks))
		ofRules = append(ofRules, slices.Concat(blockProblems(rule, blocks), itemProblems(rule), skipProblems(rule))...)
		v.AllBlocks += len(blocks)
		for i := range blocks {
			if b := &blocks[i]; selected.includes(rule.Rule, b) && wanted.fits(unescape(b.Topic)) {
				rows = append(rows, blockRow{rule.Rule, b})
			}
		}
	}
	slices.SortStableFunc(ofRules, func(a, b problem) int { return cmp.Compare(b.Blocks, a.Blocks) })
	v.Problems = append(v.Problems, ofRules...)
	if flowing {
		v.Problems = append(v.Problems, silenceProblems(rules)...)
	}
	slices.SortStableFunc(v.Problems, func(a, b problem) int { return cmp.Compare(a.Level, b.Level) })

	v.SelectedBlocks, v.Pages = len(rows), max(1, (len(rows)+pageSize-1)/pageSize)
	v.Selection.Page = min(selected.Page, v.Pages)
	first := (v.Selection.Page - 1) * pageSize
	v.Blocks = rows[first:min(first+pageSize, len(rows))]
	v.Unmatched = source.Unmatched.list(wanted.fits)
	if selected.Topic != "" {
		v.Deactivations = deactivationsOver(wanted, rules, v.Consumers)
	}
	return v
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

func newRuleRow(rule *state.RuleStats, blocks []blocking.Block) ruleRow {
	topics := map[string]bool{}
	for i := range blocks {
		topics[blocks[i].Topic] = true
	}
	skips := map[string]int64{}
	for reason := range rule.Skipped {
		if times := rule.Skipped[reason].Load(); times > 0 {
			skips[outcome.Reason(reason).String()] = times
		}
	}
	itself, items := deactivations(rule)
	return ruleRow{
		Name: rule.Rule, Signal: rule.Signal.String(), Messages: rule.Messages.Load(), LastMessage: lastMessage(rule), Skips: skips,
		Deactivated: itself, PartlyDeactivated: len(items) > 0, BlockedTopics: len(topics), Link: selection{Rule: rule.Rule}.link(),
	}
}

// Verdict sums the page up.
func (v *view) Verdict() string {
	serious := 0
	for _, p := range v.Problems {
		if p.Level != note {
			serious++
		}
	}
	switch {
	case serious == 1:
		return "1 problem needs attention"
	case serious > 1:
		return count(serious, "problem") + " need attention"
	case !slices.ContainsFunc(v.Rules, func(r ruleRow) bool { return r.Messages > 0 }):
		return "Waiting for the first message"
	default:
		return "The receiver is working"
	}
}

// Tone is the style of the verdict.
func (v *view) Tone() string {
	if len(v.Problems) == 0 || v.Problems[0].Level == note {
		return "good"
	}
	return v.Problems[0].Level.String()
}

// pageLink is one step of the pager. It leads nowhere if Link is empty.
type pageLink struct {
	Text, Link string
}

// Pager returns the ways to other pages of blocks.
func (v *view) Pager() []pageLink {
	here := v.Selection.Page
	to := func(text string, page int) pageLink {
		if page == here || page < 1 || page > v.Pages {
			return pageLink{Text: text}
		}
		return pageLink{text, v.Selection.onPage(page).link()}
	}
	return []pageLink{to("First", 1), to("Previous", here-1), to("Next", here+1), to("Last", v.Pages)}
}
