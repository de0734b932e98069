package statuspage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// examplesShown is the number of topics that a problem names.
const examplesShown = 3

// shownBlock is a block as the page and the API may show it. All that they show of a block comes through showBlock.
type shownBlock struct {
	Rule string
	blocking.Block
}

// showBlock escapes the text that came from a message, and withholds all but the topic unless the rule allows details.
func showBlock(rule *state.RuleStats, b blocking.Block) shownBlock {
	b.Topic = safelog.Text(b.Topic)
	if rule.Policy.LogMessageDetails {
		b.Leaf = safelog.Text(b.Leaf)
		b.Why.Detail = safelog.Text(b.Why.Detail)
	} else {
		b.Why.Detail = ""
		if b.Leaf != "" {
			b.Leaf = "a leaf"
		}
	}
	return shownBlock{Rule: rule.Rule, Block: b}
}

// Explanation puts all that is known of the last failure in one line.
func (b shownBlock) Explanation() string {
	text := b.Why.Reason
	if b.Leaf != "" {
		text = b.Leaf + ": " + text
	}
	if b.Why.Detail != "" {
		text += ": " + b.Why.Detail
	}
	return text
}

// blockList is one page of the blocks that the reader has selected. It only counts the others.
type blockList struct {
	Rows          []shownBlock
	Selected, All int

	selection selection
	search    *search
	// page holds the blocks of the wanted page or, until that is reached, of the latest one. So a page past the end shows the last.
	page []rawBlock
}

type rawBlock struct {
	rule  *state.RuleStats
	block blocking.Block
}

func (l *blockList) add(rule *state.RuleStats, b *blocking.Block) {
	l.All++
	if !l.selection.includes(rule.Rule, b) || !l.search.fits(b.Topic) {
		return
	}
	l.Selected++
	if l.Pages() > l.selection.Page {
		return
	}
	if len(l.page) == pageSize {
		l.page = l.page[:0]
	}
	l.page = append(l.page, rawBlock{rule: rule, block: *b})
}

func (l *blockList) finish() {
	for _, raw := range l.page {
		l.Rows = append(l.Rows, showBlock(raw.rule, raw.block))
	}
}

// Pages is the number of pages, and at least 1.
func (l *blockList) Pages() int { return max(1, (l.Selected+pageSize-1)/pageSize) }

// Page is the one that Rows are on.
func (l *blockList) Page() int { return min(l.selection.Page, l.Pages()) }

// pageLink is one step of the pager. It leads nowhere if Link is empty.
type pageLink struct {
	Text, Link string
}

// Pager returns the ways to other pages.
func (l *blockList) Pager() []pageLink {
	here := l.Page()
	to := func(text string, page int) pageLink {
		if page == here || page < 1 || page > l.Pages() {
			return pageLink{Text: text}
		}
		return pageLink{Text: text, Link: l.selection.onPage(page).link()}
	}
	return []pageLink{to("First", 1), to("Previous", here-1), to("Next", here+1), to("Last", l.Pages())}
}

// blockGroups sums up a rule's blocks, with one group for each item and cause.
type blockGroups struct {
	groups []*blockGroup
	byKind map[blockKind]*blockGroup
}

type blockKind struct {
	item, cause string
	ofLeaves    bool
}

type blockGroup struct {
	first       blocking.Block
	count       int
	topics      []string
	deactivated bool
}

func (g *blockGroups) add(b *blocking.Block) {
	kind := blockKind{item: b.Item, cause: b.Why.Cause, ofLeaves: b.Leaf != ""}
	group := g.byKind[kind]
	if group == nil {
		if g.byKind == nil {
			g.byKind = map[blockKind]*blockGroup{}
		}
		group = &blockGroup{first: *b}
		g.byKind[kind] = group
		g.groups = append(g.groups, group)
	}
	group.count++
	group.deactivated = group.deactivated || b.Deactivated
	if len(group.topics) < examplesShown && !slices.Contains(group.topics, b.Topic) {
		group.topics = append(group.topics, b.Topic)
	}
}

func (g *blockGroups) problems(rule *state.RuleStats) (problems []problem) {
	for _, group := range g.groups {
		problems = append(problems, group.problem(rule))
	}
	return problems
}

func (g *blockGroup) problem(rule *state.RuleStats) problem {
	first := showBlock(rule, g.first)
	p := problem{
		Level:    warning,
		Evidence: first.Explanation(),
		Advice:   adviceFor(first.Why),
		Then:     blockEnd(&rule.Policy),
		Blocks:   g.count,
		Link:     selection{Rule: rule.Rule, Item: first.Item, Cause: first.Why.Cause}.link(),
	}
	for _, topic := range g.topics {
		p.Examples = append(p.Examples, safelog.Text(topic))
	}
	if !rule.Policy.LogMessageDetails && g.first.Why.Detail+g.first.Leaf != "" {
		p.Advice += " To see more here and in the log, set `error_handling.log_message_details: true`."
	}
	who := subject(rule.Rule, first.Item)
	p.Title = who + " is blocked on " + count(g.count, "topic")
	if first.Leaf != "" {
		// Several leaves can be blocked on one topic.
		who = "Part of " + strings.ToLower(who[:1]) + who[1:]
		p.Title = who + " has " + count(g.count, "block")
	}
	if g.deactivated {
		p.Level = outage
		p.Title = who + " is deactivated for all topics"
		p.Then = deactivationEnd(&rule.Policy, first.Item)
	}
	return p
}

// blockEnd says when a block is lifted.
func blockEnd(policy *config.Policy) string {
	switch {
	case policy.Heals:
		return "Later messages are still tried, at least one a second. The first that works lifts the block."
	case policy.RetryAfter > 0:
		return "A message is tried again after " + span(policy.RetryAfter) + ". If it works, the block is lifted."
	default:
		return "With `error_handling.retry_after: 0`, this lasts until the Collector reloads."
	}
}

// deactivationEnd says why a rule or an item was deactivated, and when that ends.
func deactivationEnd(policy *config.Policy, item string) string {
	limit := count(policy.BlockedTopicLimit, "topic")
	if policy.Heals {
		return "It failed on more than " + limit + " in a row. Later messages are still tried, and the first that works reactivates it."
	}
	key := "deactivate_items"
	if item == "" {
		key = "deactivate_rules"
	}
	return fmt.Sprintf("It failed on more than %s. If only those devices are at fault, set `error_handling.%s: false`. %s",
		limit, key, blockEnd(policy))
}
