package statuspage

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// apiStatus is the answer to GET /api/status. Its lists are never null.
type apiStatus struct {
	Started    *time.Time    `json:"started"`
	Connection apiConnection `json:"connection"`
	Rules      []apiRule     `json:"rules"`
	Consumers  []apiConsumer `json:"consumers"`
	Unmatched  []topicCount  `json:"unmatched"`
}

type apiConnection struct {
	Connected      bool     `json:"connected"`
	Endpoint       string   `json:"endpoint"`
	RefusedFilters []string `json:"refused_filters"`
}

type apiRule struct {
	Name             string     `json:"name"`
	Signal           string     `json:"signal"`
	Messages         int64      `json:"messages"`
	LastMessage      *time.Time `json:"last_message"`
	Deactivated      bool       `json:"deactivated"`
	DeactivatedItems []string   `json:"deactivated_items"`
	Blocked          []apiBlock `json:"blocked"`
}

type apiBlock struct {
	Topic   string     `json:"topic"`
	Item    string     `json:"item"`
	Cause   string     `json:"cause"`
	Reason  string     `json:"reason"`
	Since   *time.Time `json:"since"`
	RetryAt *time.Time `json:"retry_at"`
}

type apiConsumer struct {
	Consumer    string `json:"consumer"`
	BufferBytes int64  `json:"buffer_bytes"`
	Dropped     int64  `json:"dropped"`
}

func newAPIStatus(source *Source) apiStatus {
	state := source.Connection()
	status := apiStatus{
		Connection: apiConnection{Connected: state.Connected, Endpoint: state.Endpoint, RefusedFilters: append([]string{}, state.RefusedFilters...)},
		Rules:      []apiRule{}, Consumers: []apiConsumer{}, Unmatched: source.Unmatched.list(newSearch("").fits).Newest,
		Started: apiTime(source.Started),
	}
	for _, rule := range source.Rules() {
		status.Rules = append(status.Rules, newAPIRule(rule))
	}
	for _, consumer := range source.Consumers() {
		status.Consumers = append(status.Consumers, apiConsumer{Consumer: consumer.Name, BufferBytes: consumer.Bytes, Dropped: consumer.Dropped})
	}
	return status
}

func newAPIRule(stats *state.RuleStats) apiRule {
	rule := apiRule{
		Name: stats.Rule, Signal: stats.Signal.String(), Messages: stats.Messages.Load(), LastMessage: apiTime(lastMessage(stats)),
		Blocked: []apiBlock{},
	}
	rule.Deactivated, rule.DeactivatedItems = deactivations(stats)
	for _, b := range blocksOf(stats) {
		rule.Blocked = append(rule.Blocked, apiBlock{
			Topic: b.Topic, Item: b.Item, Cause: b.Why.Cause, Reason: explain(&b), Since: apiTime(b.Since), RetryAt: apiTime(b.RetryAt),
		})
	}
	return rule
}

// explain puts all that is known of a block's last failure in one line.
func explain(b *blocking.Block) string {
	text := b.Why.Reason
	if b.Leaf != "" {
		text = b.Leaf + ": " + text
	}
	if b.Why.Detail != "" {
		text += ": " + b.Why.Detail
	}
	return text
}

// apiTime gives whole seconds in UTC, and nil for no time.
func apiTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Truncate(time.Second))
}
